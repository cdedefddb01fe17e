/*     text ──► encode ──► compress ──► a staged file, or a stream
 *
 * Text goes through in order. Compressing is the slow step, so a text sink's threads share it. */
#include <tenon/io/output.h>

#include "core/base/messages.h"
#include "core/io/compressor.h"
#include "core/io/paths.h"
#include "core/io/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>
#include <tenon/io/codec.h>
#include <tenon/io/encoding.h>
#include <tenon/io/input.h>
#include <unistd.h>

enum { OUTPUT_SAMPLE_BYTES = 256 << 10 };

struct tn_output {
    tn_sink sink;
    const tn_file *file;
    const char *name;

    tn_staged *staged; /* or NULL for a stream */
    int fd;
    bool owns_fd, is_terminal;

    tn_buffer head, tail;
    bool is_started;
    tn_buffer *joint; /* while one is made, it takes the bytes */

    tn_reviser *revise;
    const void *revise_subject;
    tn_append_check *check_old;
    const void *check_subject;

    tn_converter *converter;
    tn_line_count lines;
    tn_buffer plain, encoded;

    const tn_codec *codec;
    tn_compressor *compressor; /* while an archive is open */
};

static const tn_file *output_stdout_writer;

bool tn_output_uses_stdout(void)
{
    return output_stdout_writer;
}

static void output_put(void *subject, tn_str bytes)
{
    tn_output *output = subject;
    if (output->joint) {
        tn_buffer_append(output->joint, bytes.ptr, bytes.len);
    } else if (output->staged) {
        tn_staged_write(output->staged, bytes.ptr, bytes.len);
    } else {
        if (output->is_terminal)
            tn_message_status_end();
        tn_write_or_fail(output->fd, bytes, output->name);
    }
}

static void output_put_encoded(tn_output *output, tn_str bytes)
{
    if (output->compressor)
        tn_compressor_add(output->compressor, bytes);
    else
        output_put(output, bytes);
}

static _Noreturn void output_fail_encoding(const tn_output *output, tn_str rest)
{
    size_t length = TN_MAX(tn_utf8_char_length(rest.ptr, rest.ptr + rest.len), (size_t)1);
    tn_fail(TN_EXIT_DATA, "%s, line %llu%s: '%.*s' (U+%04X) cannot be written in %s; choose another encoding for '%s'",
            output->name, tn_line_count_current(&output->lines), output->file->append ? " of the new rows" : "",
            (int)length, rest.ptr, tn_unicode_read(rest.ptr, length), output->file->encoding, output->file->flow);
}

static void output_put_text(tn_output *output, tn_str text)
{
    if (output->converter) {
        tn_str rest = text;
        tn_buffer_cut(&output->encoded, 0);
        (void)tn_convert(output->converter, &rest, &output->encoded);
        tn_line_count_add(&output->lines, (tn_str){text.ptr, text.len - rest.len});
        if (rest.len)
            output_fail_encoding(output, rest);
        text = tn_buffer_text(&output->encoded);
    }
    output_put_encoded(output, text);
}

static void output_open_archive(tn_output *output)
{
    if (output->codec)
        output->compressor = tn_compressor_open(output->codec, output_put, output);
}

static void output_close_archive(tn_output *output)
{
    if (output->converter) {
        tn_buffer_cut(&output->encoded, 0);
        tn_converter_finish(output->converter, &output->encoded);
        output_put_encoded(output, tn_buffer_text(&output->encoded));
    }
    if (output->compressor)
        tn_compressor_close(output->compressor);
    output->compressor = NULL;
}

static void output_put_head(tn_output *output, tn_str first_text)
{
    tn_str head = tn_buffer_text(&output->head);
    if (output->converter && tn_converter_needs_mark(output->converter) &&
        !tn_starts_with_mark(head.len ? head : first_text))
        output_put_text(output, TN_STR(TN_BYTE_ORDER_MARK));
    output_put_text(output, head);
}

static bool output_appends(const tn_output *output)
{
    return output->staged && output->file->append;
}

/* Waits for the first rows, so that a job which fails early writes nothing to a stream. */
static void output_start(tn_output *output, tn_str first_text)
{
    if (output->is_started)
        return;
    output->is_started = true;
    if (!output_appends(output))
        output_put_head(output, first_text);
}

static bool output_ends_with_crlf(tn_str text)
{
    return text.len >= 2 && memcmp(text.ptr + text.len - 2, "\r\n", 2) == 0;
}

static tn_str output_without_mark(tn_str text)
{
    size_t mark = tn_starts_with_mark(text) ? strlen(TN_BYTE_ORDER_MARK) : 0;
    return (tn_str){text.ptr + mark, text.len - mark};
}

static void output_check_byte_order(const tn_output *output, tn_input *old)
{
    char mark[4] = {0};
    if (output->converter && tn_converter_needs_mark(output->converter) && tn_input_size(old) > 0)
        tn_input_read_at(old, mark, TN_MIN(sizeof mark, (size_t)tn_input_size(old)), 0);
    bool is_wide = memcmp(mark, "\0\0\xfe\xff", 4) == 0;
    if (is_wide || memcmp(mark, "\xfe\xff", 2) == 0)
        tn_fail(TN_EXIT_DATA, "%s is big-endian; to append to it, give --set %s.encoding=UTF-%dBE", output->name,
                output->file->flow, is_wide ? 32 : 16);
}

static void output_check_old(const tn_output *output, const tn_old_file *old, bool is_sequel)
{
    if (!output->check_old)
        return;
    tn_str text = old->start;
    while (!old->is_whole && text.len && (unsigned char)text.ptr[text.len - 1] >= 0x80)
        text.len--;
    if (!tn_utf8_valid(text))
        tn_fail(TN_EXIT_DATA, "cannot append to %s, which is not UTF-8; give its own with --set %s.encoding=NAME",
                output->name, output->file->flow);

    /* After another output of the job, rows with no header are a layout that the spec asks for, such as a trailer. */
    tn_arena arena = {0};
    const char *problem =
        is_sequel && !old->needs_header ? NULL : output->check_old(output->check_subject, old, &arena);
    if (problem)
        tn_fail(TN_EXIT_DATA, "cannot append to %s: %s; make output '%s' match it, or set append = \"unchecked\"",
                output->name, problem, output->file->flow);
    tn_arena_free(&arena);
}

typedef struct output_old_end {
    bool is_blank, is_unended;
} output_old_end;

/* Reads the file that is appended to, and checks that the new rows suit it. */
static output_old_end output_examine_old(const tn_output *output, int fd, bool is_sequel)
{
    tn_input *input = tn_input_borrow(output->file, fd);
    output_check_byte_order(output, input);

    tn_buffer text = {0};
    bool has_more = true;
    while (has_more && tn_buffer_size(&text) < OUTPUT_SAMPLE_BYTES + 2 * tn_buffer_size(&output->head))
        has_more = tn_input_read(input, &text);
    *tn_buffer_reserve(&text, 1) = '\0';
    tn_old_file old = {output_without_mark(tn_buffer_text(&text)), !has_more,
                       output_without_mark(tn_buffer_text(&output->head)).len > 0};
    bool is_blank = old.is_whole && strspn(old.start.ptr, "\r\n") == old.start.len;
    if (!is_blank)
        output_check_old(output, &old, is_sequel);

    int last = old.start.len ? text.at[-1] : '\n';
    if (has_more)
        (void)tn_input_seek(input, (uint64_t)tn_input_size(input) - 1);
    while (has_more) {
        tn_buffer_cut(&text, 0);
        has_more = tn_input_read(input, &text);
        last = tn_buffer_size(&text) ? text.at[-1] : last;
    }
    tn_buffer_free(&text);
    tn_input_close(input);
    return (output_old_end){is_blank, last != '\n' && last != '\r'};
}

/* In an archive, a joint is a member of its own. */
static void output_make_joint(void *subject, int old, bool is_sequel, tn_buffer *joint)
{
    tn_output *output = subject;
    bool has_content = lseek(old, 0, SEEK_CUR) > 0;
    output_old_end end = has_content ? output_examine_old(output, old, is_sequel) : (output_old_end){.is_blank = true};
    if (!end.is_blank && !end.is_unended)
        return;
    tn_str head = tn_buffer_text(&output->head);
    output->joint = joint;
    output_open_archive(output);
    if (!has_content)
        output_put_head(output, TN_STR(""));
    else if (end.is_blank)
        output_put_text(output, output_without_mark(head));
    else
        output_put_text(output, output_ends_with_crlf(head) ? TN_STR("\r\n") : TN_STR("\n"));
    output_close_archive(output);
    output->joint = NULL;
}

/* Opens anything that is not a regular file, and returns false for what is one or will be. */
static bool output_open_stream(tn_output *output)
{
    const tn_file *file = output->file;
    output->fd = tn_path_descriptor(file->path, STDOUT_FILENO);
    if (output->fd == STDOUT_FILENO) {
        if (output_stdout_writer)
            tn_fail(TN_EXIT_USAGE, "outputs '%s' and '%s' both write stdout", output_stdout_writer->flow, file->flow);
        output_stdout_writer = file;
        output->name = "stdout";
    } else if (output->fd < 0) {
        struct stat status;
        if (*file->path && file->path[strlen(file->path) - 1] == '/')
            tn_fail(TN_EXIT_USAGE, "output '%s' needs the name of a file, not the folder %s", file->flow, file->path);
        if (stat(file->path, &status) != 0 || S_ISREG(status.st_mode))
            return false;
        output->fd = open(file->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        output->owns_fd = true;
        if (output->fd < 0)
            tn_fail_errno("cannot open %s for '%s'", file->path, file->flow);
    }
    output->is_terminal = isatty(output->fd);
    tn_pipe_widen(output->fd);
    return true;
}

static void output_free(void *subject)
{
    tn_output *output = subject;
    if (output_stdout_writer == output->file)
        output_stdout_writer = NULL;
    tn_converter_close(output->converter);
    tn_buffer *buffers[] = {&output->head, &output->tail, &output->plain, &output->encoded};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    free(output);
}

tn_output *tn_output_open(const tn_file *file)
{
    tn_output *output = tn_alloc(sizeof *output);
    tn_on_success(TN_PHASE_RELEASE, output_free, output);
    output->file = file;
    output->name = file->path;
    output->codec = tn_codec_for(file, file->path);
    output->converter = tn_converter_open(file->encoding, TN_ENCODE, file->flow);
    output_open_archive(output);
    if (output_open_stream(output))
        return output;
    if (tn_shard.count > 1 && !file->own_to_shard)
        tn_fail(TN_EXIT_USAGE, "every shard would write %s; put ${shard} in the path, or give --out %s=PATH",
                file->path, file->flow);
    output->staged = tn_staged_open(file, file->append ? output_make_joint : NULL, output);
    return output;
}

void tn_output_write(tn_output *output, const void *bytes, size_t size)
{
    tn_str text = {bytes, size};
    if (output->converter) { /* Converters read in whole vectors, and these bytes have no padding. */
        tn_buffer_cut(&output->plain, 0);
        tn_buffer_append(&output->plain, bytes, size);
        text = tn_buffer_text(&output->plain);
    }
    output_start(output, text);
    output_put_text(output, text);
}

void tn_output_finish(tn_output *output)
{
    output_start(output, TN_STR(""));
    output_put_text(output, tn_buffer_text(&output->tail));
    output_close_archive(output);
    if (output->staged)
        tn_staged_finish(output->staged);
    if (output->owns_fd && close(output->fd) != 0)
        tn_fail_errno("cannot write %s", output->name);
}

static void output_prepare(tn_sink *sink, tn_buffer *buffer)
{
    const tn_output *output = (const tn_output *)sink;
    if (output->revise)
        output->revise(output->revise_subject, buffer);
    if (output->compressor)
        tn_compressor_help(output->compressor, tn_buffer_size(buffer));
}

static void output_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_output *output = (tn_output *)sink;
    output_start(output, bytes);
    output_put_text(output, bytes);
}

static void output_finish_sink(tn_sink *sink)
{
    tn_output_finish((tn_output *)sink);
}

tn_sink *tn_text_sink_open(const tn_file *file, tn_str head, tn_str tail)
{
    tn_output *output = tn_output_open(file);
    tn_buffer_append(&output->head, head.ptr, head.len);
    tn_buffer_append(&output->tail, tail.ptr, tail.len);
    output->sink = (tn_sink){
        .lanes = 1,
        .prepare = output_prepare,
        .commit = output_commit,
        .finish = output_finish_sink,
    };
    return &output->sink;
}

void tn_text_sink_revise(tn_sink *sink, tn_reviser *revise, const void *subject)
{
    tn_output *output = (tn_output *)sink;
    output->revise = revise;
    output->revise_subject = subject;
}

void tn_text_sink_check_old(tn_sink *sink, tn_append_check *check, const void *subject)
{
    tn_output *output = (tn_output *)sink;
    output->check_old = check;
    output->check_subject = subject;
}
