#include <tenon/map/map.h>

#include "core/base/messages.h"

#include <stdio.h>
#include <tenon/base/utf8.h>

void tn_mark_bad_row(tn_bad_rows *bad_rows, size_t row, int column)
{
    if (!bad_rows->any)
        *bad_rows = (tn_bad_rows){.any = true};
    if (!bad_rows->columns[row])
        bad_rows->columns[row] = (int16_t)column;
}

void tn_bad_rows_start(tn_bad_rows *bad_rows, const tn_rows *rows, size_t first, size_t count)
{
    bad_rows->any = false;
    for (size_t row = 0; rows->faults && row < count; row++) {
        if (rows->faults[first + row])
            tn_mark_bad_row(bad_rows, row, -1);
    }
}

tn_str tn_make_valid(tn_arena *arena, tn_str text)
{
    enum { ESCAPE_SIZE = sizeof "\\xff" };
    if (!tn_has_secrets() && tn_utf8_valid(text))
        return text;
    char *at = tn_arena_reserve(arena, text.len * ESCAPE_SIZE);
    for (const char *from = text.ptr, *end = from + text.len; from < end;) {
        size_t secret = tn_secret_length(from, end), length = secret ? secret : tn_utf8_char_length(from, end);
        if (secret)
            at = stpcpy(at, TN_MASK);
        else if (length)
            at = tn_pack_value(at, from, length);
        else
            at += snprintf(at, ESCAPE_SIZE, "\\x%02x", (unsigned char)*from);
        from += length ? length : 1;
    }
    return tn_arena_keep(arena, at);
}

tn_bad_row tn_bad_row_of(tn_eval *ev, const tn_rows *rows, uint32_t row, tn_fault fault)
{
    tn_arena *arena = &ev->arena;
    tn_origin origin = tn_rows_origin(rows, row);
    tn_bad_row bad = {.line = tn_origin_line(origin), .column = TN_STR_INIT("")};
    bad.file = tn_make_valid(arena, tn_origin_name(origin));
    if (fault.column)
        bad.column = tn_make_valid(arena, tn_arena_copy(arena, fault.column, strlen(fault.column)));
    bad.reason = tn_make_valid(arena, tn_arena_copy(arena, fault.reason, strlen(fault.reason)));
    bad.text = tn_make_valid(arena, rows->spelling(rows, row, arena));
    return bad;
}

void tn_bad_row_stop(tn_chunk *chunk, const tn_rows *rows, uint32_t row, tn_fault fault)
{
    tn_arena *arena = &chunk->eval.arena;
    const char *subject = fault.column ? tn_arena_printf(arena, "column '%s'", fault.column).ptr
                                       : tn_arena_quote(arena, rows->spelling(rows, row, arena));
    tn_chunk_fail(chunk, TN_EXIT_DATA, tn_rows_origin(rows, row), "%s: %s (the input's bad_rows sets such rows aside)",
                  subject, fault.reason);
}
