/* The start of a delimited file: what stands above its rows, and what that says of them. */
#ifndef TENON_CORE_CSV_HEAD_H
#define TENON_CORE_CSV_HEAD_H

#include "core/csv/rows.h"
#include <tenon/io/input.h>

typedef struct csv_head {
    uint32_t start;    /* of the first row, in the part's text */
    uint64_t position; /* the same, from the start of the input */
    uint64_t line;     /* the number of its line, or of the one at fault */
    uint64_t skipped;  /* lines that were neither header nor rows */
    bool at_end;       /* the input has no more */
    char *problem;     /* or NULL; release with free() */
    tn_exit status;    /* for the problem */
} csv_head;

/* Reads the first blocks into `part->text`. `layout->options` is given, and the rest of `layout` is filled. */
csv_head tn_csv_read_head(tn_input *input, csv_part *part, csv_layout *layout);
void tn_csv_layout_free(csv_layout *layout);

/* Why a file cannot be split by this separator, or NULL. */
const char *tn_csv_separator_problem(const char *separator, const tn_csv_options *options);

/* At the end of the input: drops a DOS end mark, and ends the last line. */
void tn_csv_finish_text(tn_buffer *text);

#endif
