/* The contract that all sources share: the declared columns, and the options that mean the same in every format.
 *
 *     tenon/source/header.h   matches the columns' names
 *     tenon/source/grid.h     tells data from titles, totals and footers, in formats that are laid out as a table
 *     tenon/source/fields.h   gives the fields their types, and knows what is null
 *
 * A reader only splits its format into fields or vectors (tenon/pipeline/rows.h), and leaves every such rule to these.
 */
#ifndef TENON_SOURCE_SOURCE_H
#define TENON_SOURCE_SOURCE_H

#include <tenon/base/setting.h>
#include <tenon/value/value.h>

typedef struct tn_source_column {
    const char *name;
    tn_value_rule rule;
    const char *at;             /* its name in a header, if the spec gives one */
    const char **also_at;       /* NULL, or the names to take in turn where a header lacks that, up to a NULL */
    const char **nulls;         /* NULL, or its own in place of the source's, up to a NULL */
    const tn_date_shape *shape; /* of the first date format, if that alone decides such values */
    const char *fallback;       /* the default text of what stands in for null */
    bool not_null;
    bool is_optional; /* a file may lack it */

    /* The job reads none of its values, though a cell that does not fit still makes a bad row. Only the formats
     * that are `typed` are told. */
    bool is_unused;
} tn_source_column;

typedef enum tn_header_rule {
    TN_HEADER_BY_NAME, /* header = true */
    TN_HEADER_IF_ANY,  /* a fixed-width file may have one or not */
    TN_HEADER_SKIP,    /* header = "skip" */
    TN_HEADER_NONE,    /* header = false */
} tn_header_rule;

typedef enum tn_totals_rule { TN_TOTALS_ARE_BAD, TN_TOTALS_SKIP, TN_TOTALS_KEEP } tn_totals_rule;

/* What a list of `nulls` comes to. */
typedef struct tn_null_rule {
    const tn_str *markers; /* its texts other than the empty one */
    uint32_t marker_count;
    bool has_empty;
    bool lists_value; /* a number or a date is among them, so a source's own values must be compared as text */
} tn_null_rule;

typedef struct tn_source_options {
    const char *flow;
    const tn_source_column *columns;
    uint32_t column_count;

    const char **nulls;              /* ends with NULL; or is NULL */
    bool has_null_flags;             /* the reader flags nulls, so empty text is not null unless `nulls` lists it */
    const char *decimal, *thousands; /* NULL for the default */
    bool accounting;
    const char **currencies; /* the signs that `accounting` names, up to a NULL; or NULL */
    bool trim;

    /* For formats that are laid out as a table: */
    tn_header_rule header;
    uint64_t skip, footer;
    const char *comment; /* NULL, or what starts a line that is no row */
    bool ragged;
    const char *totals; /* "skip", "keep" or NULL */
    bool quiet;         /* gives no warnings */

    /* Set by tn_source_resolve(): */
    tn_number_style numbers;
    tn_totals_rule totals_rule;
    tn_null_rule null_rule;
    const tn_null_rule *own_null_rules; /* by column, for those that have `nulls` */
    bool has_typed_column;
} tn_source_options;

/* For formats whose values are text, and for those that are also laid out as a table. */
extern const tn_setting tn_text_settings[], tn_grid_settings[];

/* Checks the options, once parameters and --set have been applied, and derives the rest. */
void tn_source_resolve(tn_source_options *options);

/* The name that a header has for the column, or the first of those that it may have. */
TN_INLINE const char *tn_column_heading(const tn_source_column *column)
{
    return column->at ? column->at : column->name;
}

/* Each of those in turn, from 0, and then NULL. */
TN_INLINE const char *tn_column_nth_heading(const tn_source_column *column, size_t rank)
{
    return rank == 0 ? tn_column_heading(column) : column->also_at ? column->also_at[rank - 1] : NULL;
}

TN_INLINE bool tn_column_is_text(const tn_source_column *column)
{
    return column->rule.type.kind == TN_STRING;
}

/* `column` is one of the source's own, and not a copy. */
TN_INLINE const tn_null_rule *tn_column_nulls(const tn_source_options *options, const tn_source_column *column)
{
    return column->nulls ? &options->own_null_rules[column - options->columns] : &options->null_rule;
}

TN_INLINE bool tn_is_null_marker(const tn_null_rule *nulls, tn_str text)
{
    for (uint32_t i = 0; i < nulls->marker_count; i++)
        if (tn_str_equal(text, nulls->markers[i]))
            return true;
    return false;
}

TN_INLINE bool tn_starts_with_text(tn_str text, const char *start)
{
    return text.len >= strlen(start) && memcmp(text.ptr, start, strlen(start)) == 0;
}

/* `comment` is the source's option. */
TN_INLINE bool tn_is_comment(const char *comment, tn_str line)
{
    return comment && tn_starts_with_text(line, comment);
}

TN_INLINE tn_str tn_without_spaces(tn_str text)
{
    while (text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    while (text.len && text.ptr[0] == ' ')
        text = (tn_str){text.ptr + 1, text.len - 1};
    return text;
}

/* What `trim` does to a string. Counts it if it changes. */
TN_INLINE tn_str tn_trim_string(tn_str text, uint64_t *trimmed)
{
    const tn_str bare = tn_without_spaces(text);
    *trimmed += bare.len != text.len;
    return bare;
}

/* Any field as `trim` leaves it. Other types always lose their spaces. */
TN_INLINE tn_str tn_trim_field(const tn_source_options *options, const tn_source_column *column, tn_str field,
                               uint64_t *trimmed)
{
    if (!tn_column_is_text(column))
        return tn_without_spaces(field);
    return options->trim ? tn_trim_string(field, trimmed) : field;
}

/* Adds that count to the job's summary. */
void tn_source_count_trimmed(const tn_source_options *options, uint64_t trimmed);

#endif
