/* An input's files as text that one thread at a time works through. It counts
 * lines, and can cut the text into runs of whole lines for other threads.
 *
 *     tn_line_reader reader = tn_line_reader_of(file);
 *     while (tn_line_reader_next_file(&reader))
 *         do lines = tn_line_reader_lines(&reader, &buffer); while (!lines.last); */
#ifndef TENON_READER_LINE_READER_H
#define TENON_READER_LINE_READER_H

#include <tenon/io/input.h>

typedef struct tn_line_reader {
    const tn_file *file;
    const char *const *paths;        /* those still to come */
    uint64_t footer;                 /* how many lines, other than blank ones, to hold back from each file */
    const char *comment;             /* or NULL: lines that start so count as blank ones */
    bool (*holds_last)(tn_str line); /* or NULL: whether a line must wait until it is known to be the last or not */

    /* The file at hand: */
    tn_input *input;
    const char *name;
    tn_origin origin;
    tn_buffer text;  /* followed by a zero byte */
    size_t at;       /* how much of `text` is used up */
    uint64_t line;   /* the number of the line at `at` */
    uint64_t offset; /* of `at`, in decoded bytes */
    bool has_ended;  /* `text` reaches the end of the file */
    bool is_lines;   /* each CR that no LF follows has been made an LF */
} tn_line_reader;

tn_line_reader tn_line_reader_of(const tn_file *file);
void tn_line_reader_close(tn_line_reader *reader);

/* Closes the file at hand, and opens the next if there is one. */
bool tn_line_reader_next_file(tn_line_reader *reader);

/* Fails the job if --shard asks for a part of the file at hand, which is `what`: "an XML file". */
void tn_line_reader_require_whole(const tn_line_reader *reader, const char *what);

TN_INLINE tn_str tn_line_reader_rest(const tn_line_reader *reader)
{
    return (tn_str){reader->text.data + reader->at, tn_buffer_size(&reader->text) - reader->at};
}

/* Makes the rest about twice as long, which moves it. Returns false at the end of the file. */
bool tn_line_reader_more(tn_line_reader *reader);

/* Uses up the first `size` bytes of the rest. */
void tn_line_reader_advance(tn_line_reader *reader, size_t size);

/* Prepares the file at hand for the calls below: drops a byte order mark, and takes LF, CRLF and CR as line ends. */
void tn_line_reader_begin_lines(tn_line_reader *reader);

/* The line that starts `*from` bytes into the rest, without its end, and moves `from` past it. */
bool tn_line_reader_line_at(tn_line_reader *reader, size_t *from, tn_str *line);

typedef struct tn_lines {
    tn_str text;      /* each line ends with LF, which may follow a CR */
    tn_origin origin; /* of the first */
    tn_str footer;    /* the lines held back, which come with the file's last */
    bool last;        /* of those that this run reads from the file */
    bool ends_file;
    bool lacks_line_end; /* the file stops in the middle of the last line of `text` */
} tn_lines;

/* About a chunk of lines, in `into`. Under --shard, only those that start in this shard's part of the file. */
tn_lines tn_line_reader_lines(tn_line_reader *reader, tn_buffer *into);

/* Whole lines, less the blanks and comments at their end. `comment` may be NULL. */
tn_str tn_without_last_comments(const char *comment, tn_str text);

uint64_t tn_count_line_ends(tn_str text);

/* Spaces, tabs, line ends and the end-of-file mark of DOS. */
TN_INLINE bool tn_is_blank(char byte)
{
    return (unsigned char)byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r' || byte == 0x1a);
}

TN_INLINE tn_str tn_without_blanks(tn_str text)
{
    while (text.len && tn_is_blank(text.ptr[text.len - 1]))
        text.len--;
    while (text.len && tn_is_blank(text.ptr[0]))
        text = (tn_str){text.ptr + 1, text.len - 1};
    return text;
}

#endif
