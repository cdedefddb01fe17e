/* Cuts a line of a fixed-width file into cells, and finds the file's header. */
#ifndef TENON_MODULES_FIXED_LINE_H
#define TENON_MODULES_FIXED_LINE_H

#include <tenon/fixed/read.h>
#include <tenon/reader/line_reader.h>
#include <tenon/source/grid.h>

/* A place in a line. Columns mostly come in order, so each search goes on from the last. */
typedef struct fixed_cursor {
    tn_str line;
    bool is_ascii;
    size_t characters, bytes;
} fixed_cursor;

TN_INLINE fixed_cursor fixed_cursor_of(tn_str line)
{
    uint32_t high = 0;
    size_t done = 0;
    for (; done + 16 <= line.len; done += 16)
        high |= tn_byte_mask(*(const tn_bytes16 *)(line.ptr + done));
    high |= tn_byte_mask(*(const tn_bytes16 *)(line.ptr + done)) & ((1U << (line.len - done)) - 1);
    return (fixed_cursor){line, !high, 0, 0};
}

/* The offset of a character, or of the line's end. */
TN_INLINE size_t fixed_seek(fixed_cursor *cursor, size_t character)
{
    if (TN_LIKELY(cursor->is_ascii))
        return cursor->characters = TN_MIN(character, cursor->line.len);
    if (character < cursor->characters)
        cursor->characters = cursor->bytes = 0;
    for (; cursor->characters < character && cursor->bytes < cursor->line.len; cursor->characters++)
        do
            cursor->bytes++;
        while (cursor->bytes < cursor->line.len && (cursor->line.ptr[cursor->bytes] & 0xc0) == 0x80);
    return cursor->bytes;
}

TN_INLINE tn_str fixed_cell(fixed_cursor *cursor, tn_fixed_place place)
{
    size_t start = fixed_seek(cursor, place.start);
    return (tn_str){cursor->line.ptr + start, fixed_seek(cursor, (size_t)place.start + place.width) - start};
}

/* Whether a line is a comment, or a record of another type. */
TN_INLINE bool fixed_is_foreign(const tn_fixed_input *input, tn_str line)
{
    const char **start = input->starts_with;
    while (start && *start && !tn_starts_with_text(line, *start))
        start++;
    return (start && !*start) || tn_is_comment(input->source->comment, line);
}

/* The declared columns of any line, for the rules of tenon/source/grid.h. */
tn_line tn_fixed_line(const tn_fixed_input *input, tn_str text, tn_buffer *cells);

/* Passes over all that stands above the rows of the file at hand, and returns how many lines count as skipped.
 * `header` gains the line of names, if there is one. */
uint64_t tn_fixed_pass_head(const tn_fixed_input *input, tn_line_reader *line_reader, const tn_grid *grid,
                            tn_buffer *header);

#endif
