/* Reads an input's files in turn, and cuts their text at line ends. */
#include <tenon/reader/line_reader.h>

enum { LINES_DOS_END_MARK = 0x1a };

tn_line_reader tn_line_reader_of(const tn_file *file)
{
    return (tn_line_reader){.file = file, .paths = tn_input_paths(file)};
}

void tn_line_reader_close(tn_line_reader *reader)
{
    if (reader->input)
        tn_input_close(reader->input);
    reader->input = NULL;
    tn_buffer_free(&reader->text);
}

bool tn_line_reader_next_file(tn_line_reader *reader)
{
    tn_line_reader_close(reader);
    if (!*reader->paths)
        return false;
    const char *path = *reader->paths;
    *reader = (tn_line_reader){.file = reader->file,
                               .paths = reader->paths + 1,
                               .footer = reader->footer,
                               .comment = reader->comment,
                               .holds_last = reader->holds_last,
                               .line = 1};
    reader->input = tn_input_open(reader->file, path);
    reader->name = tn_input_name(path);
    reader->origin = tn_origin_add(reader->name, "line");
    *tn_buffer_reserve(&reader->text, 0) = '\0';
    return true;
}

void tn_line_reader_require_whole(const tn_line_reader *reader, const char *what)
{
    if (tn_input_splits(reader->file))
        tn_fail(TN_EXIT_USAGE, "--shard cannot split %s, which is %s; give '%s' a glob of several files", reader->name,
                what, reader->file->flow);
}

/* A CR at the very end may be half of a CRLF, so it waits for the next read. The text is followed by a zero. */
static void lines_normalize_ends(const tn_line_reader *reader, tn_buffer *text, size_t from)
{
    char *const end = text->at - (!reader->has_ended && text->at > text->data);
    for (char *at = memchr(text->data + from, '\r', tn_buffer_size(text) - from); at && at < end; at += 16) {
        const tn_bytes16 bytes = *(const tn_bytes16 *)at, next = *(const tn_bytes16 *)(at + 1);
        for (uint32_t lone = tn_byte_mask((tn_bytes16)((bytes == '\r') & (next != '\n'))); lone; lone &= lone - 1)
            if (at + __builtin_ctz(lone) < end)
                at[__builtin_ctz(lone)] = '\n';
    }
    while (reader->has_ended && text->at > text->data && text->at[-1] == LINES_DOS_END_MARK)
        *--text->at = '\0';
}

static void lines_read(tn_line_reader *reader, tn_buffer *into)
{
    size_t start = tn_buffer_size(into);
    reader->has_ended = !tn_input_read(reader->input, into);
    *tn_buffer_reserve(into, 1) = '\0';
    if (reader->is_lines)
        lines_normalize_ends(reader, into, start - (start > 0));
}

bool tn_line_reader_more(tn_line_reader *reader)
{
    if (reader->has_ended)
        return false;
    tn_str rest = tn_line_reader_rest(reader);
    memmove(reader->text.data, rest.ptr, rest.len);
    tn_buffer_cut(&reader->text, rest.len);
    reader->at = 0;
    do
        lines_read(reader, &reader->text);
    while (!reader->has_ended &&
           tn_buffer_size(&reader->text) <= TN_MIN(2 * rest.len, rest.len + TN_MAX_ROW_BYTES / 8));
    return true;
}

uint64_t tn_count_line_ends(tn_str text)
{
    uint64_t count = 0;
    size_t done = 0;
    while (text.len - done >= 64) {
        tn_bytes16 counts = {0};
        for (int round = 0; round < 63 && text.len - done >= 64; round++, done += 64) {
            const tn_bytes16 *at = (const tn_bytes16 *)(text.ptr + done);
            counts -= (tn_bytes16)((at[0] == '\n') + (at[1] == '\n') + (at[2] == '\n') + (at[3] == '\n'));
        }
        for (int byte = 0; byte < 16; byte++)
            count += counts[byte];
    }
    for (; done < text.len; done++)
        count += text.ptr[done] == '\n';
    return count;
}

void tn_line_reader_advance(tn_line_reader *reader, size_t size)
{
    reader->line += tn_count_line_ends((tn_str){reader->text.data + reader->at, size});
    reader->at += size;
    reader->offset += size;
}

static void lines_check_size(const tn_line_reader *reader, size_t size)
{
    if (size > TN_MAX_ROW_BYTES)
        tn_fail(TN_EXIT_LIMIT, "%s, line %llu: a line is longer than the limit of %zu MiB", reader->name,
                (unsigned long long)reader->line, TN_MAX_ROW_BYTES >> 20);
}

void tn_line_reader_begin_lines(tn_line_reader *reader)
{
    reader->is_lines = true;
    lines_normalize_ends(reader, &reader->text, 0);
    while (tn_line_reader_rest(reader).len < 3 && tn_line_reader_more(reader))
        continue;
    tn_str rest = tn_line_reader_rest(reader);
    if (!strncmp(rest.ptr, "\xff\xfe", 2) || !strncmp(rest.ptr, "\xfe\xff", 2))
        tn_fail(TN_EXIT_DATA, "%s is in UTF-16; give the input encoding = \"UTF-16\"", reader->name);
    if (!strncmp(rest.ptr, "\xef\xbb\xbf", 3))
        tn_line_reader_advance(reader, 3);
}

bool tn_line_reader_line_at(tn_line_reader *reader, size_t *from, tn_str *line)
{
    const char *end;
    do {
        tn_str rest = tn_line_reader_rest(reader);
        *line = (tn_str){rest.ptr + *from, rest.len - *from};
        end = memchr(line->ptr, '\n', line->len);
        line->len = end ? (size_t)(end - line->ptr) : line->len;
        lines_check_size(reader, line->len);
    } while (!end && tn_line_reader_more(reader));
    *from += line->len + (end != NULL);
    bool is_line = end || line->len;
    line->len -= line->len && line->ptr[line->len - 1] == '\r';
    return is_line;
}

tn_str tn_without_last_comments(const char *comment, tn_str text)
{
    for (;;) {
        while (text.len && tn_is_blank(text.ptr[text.len - 1]))
            text.len--;
        const char *before = comment ? memrchr(text.ptr, '\n', text.len) : NULL;
        const size_t start = before ? (size_t)(before + 1 - text.ptr) : 0;
        /* A comment's mark may end in a space, so the text is taken on to the line's end. */
        if (!text.len || !comment || strncmp(text.ptr + start, comment, strlen(comment)) != 0)
            return text;
        text.len = start;
    }
}

/* The size of the whole lines in `text` that need not be held back. */
static size_t lines_size_before_footer(const tn_line_reader *reader, tn_str text)
{
    const char *end = memrchr(text.ptr, '\n', text.len), *cut = end;
    for (uint64_t held = 0; end && held <= reader->footer;) {
        const char *before = memrchr(text.ptr, '\n', (size_t)(end - text.ptr)), *start = before ? before + 1 : text.ptr;
        const tn_str line = tn_without_last_comments(reader->comment, (tn_str){start, (size_t)(end - start)});
        if (held < reader->footer ||
            (line.len > 0 && !reader->has_ended && reader->holds_last && reader->holds_last(line)))
            cut = before;
        held += line.len > 0;
        end = before;
    }
    return cut ? (size_t)(cut + 1 - text.ptr) : 0;
}

/* Reads straight into the thread's own buffer, so that only a part line is ever copied. */
static tn_lines lines_next(tn_line_reader *reader, tn_buffer *into)
{
    tn_str rest = tn_line_reader_rest(reader);
    tn_buffer_cut(into, 0);
    tn_buffer_append(into, rest.ptr, rest.len);
    size_t size = lines_size_before_footer(reader, tn_buffer_text(into));
    while (!size && !reader->has_ended) {
        lines_check_size(reader, tn_buffer_size(into));
        for (size_t enough = tn_buffer_size(into) * 3 / 2; !reader->has_ended && tn_buffer_size(into) <= enough;)
            lines_read(reader, into);
        size = lines_size_before_footer(reader, tn_buffer_text(into));
    }
    const bool lacks_line_end = reader->has_ended && tn_buffer_size(into) && into->at[-1] != '\n';
    if (lacks_line_end) {
        tn_buffer_append(into, "\n", 1);
        size = lines_size_before_footer(reader, tn_buffer_text(into));
    }
    tn_str text = tn_buffer_text(into), held = {text.ptr + size, text.len - size};
    const tn_lines lines = {.text = {text.ptr, size},
                            .origin = reader->origin + reader->line,
                            .footer = {held.ptr, reader->has_ended ? held.len : 0},
                            .last = reader->has_ended,
                            .ends_file = reader->has_ended,
                            .lacks_line_end = lacks_line_end && held.len == 0};
    tn_buffer_cut(&reader->text, 0);
    tn_buffer_append(&reader->text, held.ptr, held.len);
    reader->at = 0;
    reader->line += tn_count_line_ends(lines.text);
    reader->offset += size;
    return lines;
}

/* How much of `text`, which starts at `offset`, is lines that start before the end of shard `number`. */
static size_t lines_shard_end(const tn_line_reader *reader, tn_str text, uint64_t offset, unsigned number)
{
    uint64_t bound = (uint64_t)((tn_uint128)tn_input_size(reader->input) * number / tn_shard.count);
    if (number == tn_shard.count || bound >= offset + text.len)
        return text.len;
    if (bound <= offset)
        return 0;
    size_t from = (size_t)(bound - offset) - 1;
    return (size_t)((const char *)memchr(text.ptr + from, '\n', text.len - from) + 1 - text.ptr);
}

/* A shard reads the lines before its own too, which costs little and gives it their count. */
tn_lines tn_line_reader_lines(tn_line_reader *reader, tn_buffer *into)
{
    if (tn_input_size(reader->input) < 0)
        tn_line_reader_require_whole(reader, "a pipe or an archive");
    uint64_t offset = reader->offset;
    tn_lines lines = lines_next(reader, into);
    if (!tn_input_splits(reader->file))
        return lines;
    size_t start = lines_shard_end(reader, lines.text, offset, tn_shard.number - 1);
    size_t end = lines_shard_end(reader, lines.text, offset, tn_shard.number);
    lines.origin += tn_count_line_ends((tn_str){lines.text.ptr, start});
    if (tn_shard.number < tn_shard.count)
        lines.footer.len = 0;
    if (end < lines.text.len) {
        /* What is left to other shards may be only blank lines and comments. */
        lines.ends_file &=
            tn_without_last_comments(reader->comment, (tn_str){lines.text.ptr + end, lines.text.len - end}).len == 0;
        lines.lacks_line_end = false;
        lines.last = true;
    }
    lines.text = (tn_str){lines.text.ptr + start, end - start};
    return lines;
}
