/* Runs the scanner's kernel over a stretch of text, and finds where a row likely starts in text cut anywhere. */
#include <tenon/csv/read.h>

#include "core/csv/scan.h"
#include <tenon/kernels/kernels.h>

enum { SCAN_SPAN = 64 * SCAN_BLOCK, SCAN_LOOKAHEAD = 16384 };

/* Goes on from `scan->base` to `end`. */
static void scan_stretch(csv_scan *scan, char *text, uint32_t start, uint32_t end, csv_index *index)
{
    /* Zeros fill out the last block, which spares every block a test for the end. */
    char beyond[SCAN_BLOCK];
    memcpy(beyond, text + end, sizeof beyond);
    memset(text + end, 0, sizeof beyond);
    while (scan->base < end) {
        const uint32_t blocks = (scan->base - start) / SCAN_BLOCK;
        scan->bounds = (uint32_t *)(void *)tn_buffer_reserve(&index->bounds, SCAN_SPAN * sizeof *scan->bounds);
        scan->marks = (uint32_t *)(void *)tn_buffer_reserve(&index->marks, SCAN_SPAN * sizeof *scan->marks);
        scan->density = blocks > 0 ? csv_count(&index->bounds) / blocks : SCAN_BLOCK;
        tn_cpu->scan_csv(scan, text, TN_MIN(end, scan->base + SCAN_SPAN));
        index->bounds.at = (char *)scan->bounds;
        index->marks.at = (char *)scan->marks;
    }
    memcpy(text + end, beyond, sizeof beyond);
}

/* Scans up to each line that starts as a comment does, and passes over it unless it lies within quotes. */
static void scan_around_comments(csv_scan *scan, const char *comment, char *text, uint32_t start, uint32_t end,
                                 csv_index *index)
{
    const char *found;
    for (uint32_t at = start; at < end && (found = memmem(text + at, end - at, comment, strlen(comment))); at++) {
        at = (uint32_t)(found - text);
        if (at > start && !csv_is_line_end(found[-1]))
            continue;
        scan_stretch(scan, text, start, at, index);
        scan->carry = (scan_carry){.field_start = 1, .inside = scan->carry.inside};
        while (!scan->carry.inside && at < end && !csv_is_line_end(text[at]))
            at++;
        index->has_comments |= !scan->carry.inside;
        scan->base = at;
    }
}

void tn_csv_scan(const csv_dialect *dialect, char *text, uint32_t start, uint32_t end, csv_index *index)
{
    tn_buffer_cut(&index->bounds, 0);
    tn_buffer_cut(&index->marks, 0);
    csv_push(&index->bounds, start - 1);
    index->has_comments = false;

    const scan_syntax syntax = {dialect->separator, dialect->separator_size, dialect->quote, dialect->escape,
                                dialect->trim ? ' ' : '\n'};
    csv_scan scan = {.syntax = syntax, .base = start, .carry.field_start = 1};
    if (dialect->comment)
        scan_around_comments(&scan, dialect->comment, text, start, end, index);
    scan_stretch(&scan, text, start, end, index);

    index->line_ends = scan.line_ends;
    index->empty_fields = (uint32_t)scan.empty_fields;
    index->has_quotes = scan.quotes;
    index->has_edge_spaces = scan.edge_spaces;
    index->has_high_bytes = scan.high_bytes;
    index->ends_in_quotes = scan.carry.inside;
}

/* Whether a quote at `at` has a field's edge on the side that `step` leads to. */
static bool scan_faces_edge(const csv_dialect *dialect, const char *at, int step, const char *limit)
{
    do
        at += step;
    while (at != limit && *at == ' ' && dialect->separator[0] != ' ');
    return at == limit || csv_is_line_end(*at) || *at == dialect->quote ||
           (dialect->escape && *at == dialect->escape) || memchr(dialect->separator, *at, dialect->separator_size);
}

/* A quote with an edge on one side only shows which of its sides is inside. Counting back gives the state at `from`. */
static bool scan_seems_inside(const csv_dialect *dialect, const char *from, const char *end)
{
    const char *reach = from + TN_MIN(end - from, SCAN_LOOKAHEAD);
    bool odd = false;
    for (const char *at = from; (at = memchr(at, dialect->quote, (size_t)(reach - at))); at++, odd = !odd) {
        bool may_close = scan_faces_edge(dialect, at, 1, end);
        if (may_close != scan_faces_edge(dialect, at, -1, from - 1))
            return may_close != odd;
    }
    return false;
}

uint32_t tn_csv_guess_row_start(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end)
{
    bool inside = dialect->quote && scan_seems_inside(dialect, text + start, text + end);
    for (uint32_t at = start; at + 1 < end; at++) {
        inside ^= dialect->quote && text[at] == dialect->quote;
        if (!inside && csv_is_line_end(text[at]))
            return at + 1 + (text[at] == '\r' && text[at + 1] == '\n');
    }
    return 0;
}
