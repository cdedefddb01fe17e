/* Turns a console's packed rows into text. */
#ifndef TENON_CORE_CONSOLE_LAYOUT_H
#define TENON_CORE_CONSOLE_LAYOUT_H

#include <tenon/console/console.h>

/* Text as it is shown, with the terminal columns that it takes. */
typedef struct tn_shown {
    tn_str text;
    size_t width;
} tn_shown;

typedef struct tn_layout {
    const tn_console_form *form;
    tn_shown title, *names;
    tn_str separator;
    size_t *widths; /* of a table's columns */
    size_t key_width;
    tn_arena arena;
} tn_layout;

void tn_layout_start(tn_layout *layout, const tn_console_form *form);
void tn_layout_free(tn_layout *layout);

/* Widens the columns to hold `rows`. Threads may call it at once. */
void tn_layout_measure(tn_layout *layout, tn_str rows);
uint64_t tn_layout_count_rows(const tn_layout *layout, tn_str rows);

void tn_layout_head(const tn_layout *layout, tn_buffer *out);
void tn_layout_tail(const tn_layout *layout, tn_buffer *out);

/* Prints the row at `at`, which is the `number`th from 1, and returns the next. */
const char *tn_layout_row(const tn_layout *layout, const char *at, uint64_t number, tn_buffer *out, tn_arena *scratch);

#endif
