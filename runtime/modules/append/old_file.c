/* Reads the file that is appended to: its start, to check that the new rows suit it, and its last byte. */
#include <tenon/append/append.h>

#include "modules/append/old_file.h"

#include <tenon/base/utf8.h>
#include <tenon/io/encoding.h>
#include <tenon/io/input.h>

enum { APPEND_SAMPLE_BYTES = 256 << 10 };

static void append_check_byte_order(const tn_new_rows *rows, tn_input *old)
{
    char mark[4] = {0};
    if (rows->needs_mark && tn_input_size(old) > 0)
        tn_input_read_at(old, mark, TN_MIN(sizeof mark, (size_t)tn_input_size(old)), 0);
    bool is_wide = memcmp(mark, "\0\0\xfe\xff", 4) == 0;
    if (is_wide || memcmp(mark, "\xfe\xff", 2) == 0)
        tn_fail(TN_EXIT_DATA, "%s is big-endian; to append to it, give --set %s.encoding=UTF-%dBE", rows->file->path,
                rows->file->flow, is_wide ? 32 : 16);
}

static void append_check_layout(const tn_new_rows *rows, const tn_old_file *old)
{
    tn_str text = old->start;
    while (!old->is_whole && text.len && (unsigned char)text.ptr[text.len - 1] >= 0x80)
        text.len--;
    if (!tn_utf8_valid(text))
        tn_fail(TN_EXIT_DATA, "cannot append to %s, which is not UTF-8; give its own with --set %s.encoding=NAME",
                rows->file->path, rows->file->flow);

    /* After another output of the job, rows with no header may differ on purpose, as a trailer does. */
    tn_arena arena = {0};
    const char *problem =
        rows->follows_output && !old->needs_header ? NULL : rows->layout->check(rows->layout, old, &arena);
    if (problem)
        tn_fail(TN_EXIT_DATA, "cannot append to %s: %s; make output '%s' match it, or set append = \"unchecked\"",
                rows->file->path, problem, rows->file->flow);
    tn_arena_free(&arena);
}

tn_old_end tn_append_examine(const tn_new_rows *rows, int old)
{
    tn_input *input = tn_input_borrow(rows->file, old);
    append_check_byte_order(rows, input);

    tn_buffer text = {0};
    bool has_more = true;
    while (has_more && tn_buffer_size(&text) < APPEND_SAMPLE_BYTES + 2 * rows->head.len)
        has_more = tn_input_read(input, &text);
    *tn_buffer_reserve(&text, 1) = '\0';
    tn_old_file sample = {tn_without_mark(tn_buffer_text(&text)), !has_more, tn_without_mark(rows->head).len > 0};
    bool is_blank = sample.is_whole && strspn(sample.start.ptr, "\r\n") == sample.start.len;
    if (!is_blank && rows->layout)
        append_check_layout(rows, &sample);

    int last = sample.start.len ? text.at[-1] : '\n';
    if (has_more)
        (void)tn_input_seek(input, (uint64_t)tn_input_size(input) - 1);
    while (has_more) {
        tn_buffer_cut(&text, 0);
        has_more = tn_input_read(input, &text);
        last = tn_buffer_size(&text) ? text.at[-1] : last;
    }
    tn_buffer_free(&text);
    tn_input_close(input);
    return is_blank ? TN_OLD_IS_BLANK : last == '\n' || last == '\r' ? TN_OLD_HAS_LINE_END : TN_OLD_LACKS_LINE_END;
}
