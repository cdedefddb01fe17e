/* Finds the declared columns among the names of a header or of a query's result.
 *
 *     tn_header *header = tn_header_new(options);
 *     do
 *         for each of the first TN_HEADER_LINES lines, until it is found
 *             found = tn_header_try(header, cells, cell_count, line, field_of);
 *     while (!found && tn_header_relax(header));
 *     if (tn_header_problem(header, &line)) fail with it
 *
 * Names match whatever their letter case and outer spaces. Within a name, a run of spaces and line breaks is like an
 * underscore. Where two cells match a column, the one with its exact spelling is taken, provided that the column names
 * it with `at` or that the other cell is exactly another column's. */
#ifndef TENON_SOURCE_HEADER_H
#define TENON_SOURCE_HEADER_H

#include <tenon/source/source.h>

#define TN_HEADER_LINES 50

typedef struct tn_header tn_header;

/* One search. `options` must outlive it. */
tn_header *tn_header_new(const tn_source_options *options);
void tn_header_free(tn_header *header);

/* The normal form of a name. Names match if their keys are equal. */
tn_str tn_header_key(tn_arena *arena, tn_str name);

/* Whether two names match. It is too slow to call for every row. */
bool tn_header_same_name(tn_str a, tn_str b);

/* Whether one of the column's headings matches the name. It is as slow. */
bool tn_header_names_column(tn_str name, const tn_source_column *column);

/* Returns true if the cells hold all the names, and then `field_of` gives the cell of each, or TN_NO_FIELD. */
bool tn_header_try(tn_header *header, const tn_str *cells, size_t cell_count, uint64_t line, uint32_t *field_of);

/* Lets the header lack optional columns, but no more than the fullest line that was tried, so that a title with some
 * of the names does not pass for it. Returns whether one of those lines will now be taken. */
bool tn_header_relax(tn_header *header);

/* The whole search, for a source that has one list of names. Returns false if that lacks a column which it must have.
 */
bool tn_header_match(tn_header *header, const tn_str *names, size_t count, uint32_t *field_of);

/* After a problem: the first column that the latest line lacks, or else the first that it has twice. */
const tn_source_column *tn_header_culprit(const tn_header *header);

/* NULL once a usable header is found. Otherwise the message, with its mend, for a
 * name that stands twice or for the closest line; `line` says which. It lasts as long as `header`. */
const char *tn_header_problem(tn_header *header, uint64_t *line);

#endif
