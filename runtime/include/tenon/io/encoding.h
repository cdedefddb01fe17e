/* Converts text between UTF-8 and another encoding. Nothing is ever replaced or dropped.
 *
 * Encodings of one byte, UTF-16 and UTF-32 are built in, because a static job
 * cannot load iconv's modules. The others go through iconv. */
#ifndef TENON_IO_ENCODING_H
#define TENON_IO_ENCODING_H

#include <tenon/base/buffer.h>

/* Built-in encodings take iconv's names, in any letter case and with any punctuation. */
bool tn_encoding_is_built_in(const char *name);
bool tn_encoding_is_in_iconv(const char *name);

/* The usual name of each built-in encoding, and then NULL. */
const char *tn_encoding_name(size_t index);

typedef enum tn_direction { TN_DECODE, TN_ENCODE } tn_direction;

typedef struct tn_converter tn_converter;

/* Gives NULL for UTF-8 or a NULL name. An unknown name fails the job, in the name of `flow`. */
tn_converter *tn_converter_open(const char *name, tn_direction direction, const char *flow);
void tn_converter_close(tn_converter *converter);

/* Converts as much of `*text` as it can, and leaves the rest in `*text`. The rest starts with a
 * character that was cut short or, if this returns false, with one that cannot be converted. */
bool tn_convert(tn_converter *converter, tn_str *text, tn_buffer *into);

/* Appends what an encoding with shift states holds back to the end. */
void tn_converter_finish(tn_converter *converter, tn_buffer *into);

/* Whether each byte is a character. Threads may then decode at once, from anywhere in
 * a file, and tn_convert() reserves at most TN_BYTEWISE_GROWTH bytes for each. */
bool tn_converter_is_bytewise(const tn_converter *converter);
#define TN_BYTEWISE_GROWTH 3

/* Whether a file in this encoding must start with a byte order mark. */
bool tn_converter_needs_mark(const tn_converter *converter);

#define TN_BYTE_ORDER_MARK "\xef\xbb\xbf"

TN_INLINE bool tn_starts_with_mark(tn_str text)
{
    return text.len >= 3 && memcmp(text.ptr, TN_BYTE_ORDER_MARK, 3) == 0;
}

TN_INLINE tn_str tn_without_mark(tn_str text)
{
    return tn_starts_with_mark(text) ? (tn_str){text.ptr + 3, text.len - 3} : text;
}

/* Counts lines, for the message about a character that cannot be converted. Starts zeroed. */
typedef struct tn_line_count {
    uint64_t newlines, returns;
} tn_line_count;

void tn_line_count_add(tn_line_count *count, tn_str text);

/* The number of the line in which the text so far ends, whichever way its lines end. */
TN_INLINE unsigned long long tn_line_count_current(const tn_line_count *count)
{
    return TN_MAX(count->newlines, count->returns) + 1;
}

#endif
