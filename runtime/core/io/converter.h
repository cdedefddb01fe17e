/* The interface of a converter between encodings. Each kind embeds tn_converter as its first member. */
#ifndef TENON_CORE_IO_CONVERTER_H
#define TENON_CORE_IO_CONVERTER_H

#include <tenon/io/encoding.h>

struct tn_converter {
    bool (*convert)(tn_converter *converter, tn_str *text, tn_buffer *into);
    void (*finish)(tn_converter *converter, tn_buffer *into); /* may be NULL */
    void (*release)(tn_converter *converter);                 /* likewise */
    bool is_bytewise, needs_mark;
};

enum { TN_NO_CHARACTER = 0xffff };

/* Whether `name` is one of `names`, which are in capitals with spaces between them. */
bool tn_encoding_is_named(const char *names, const char *name);

/* Set by a module that adds encodings. It returns NULL for a name that it does not know. */
extern tn_converter *(*tn_converter_open_extra)(const char *name, tn_direction direction);

/* An encoding of one byte, given the character that each byte stands for. */
tn_converter *tn_code_page_open(const uint16_t characters[256], tn_direction direction);

typedef enum tn_byte_order { TN_ORDER_MARKED, TN_ORDER_LITTLE, TN_ORDER_BIG } tn_byte_order;

/* UTF-16 or UTF-32, for a `unit` of 2 or 4 bytes. */
tn_converter *tn_wide_units_open(size_t unit, tn_byte_order order, tn_direction direction);

/* Copies the ASCII at the start of `*from`, and moves both starts past it. */
TN_INLINE void tn_copy_ascii(const char **from, const char *end, char **to)
{
    for (size_t run = 16; run == 16;) {
        tn_bytes16 bytes = *(const tn_bytes16 *)*from;
        *(tn_bytes16 *)*to = bytes;
        run = (size_t)__builtin_ctz(tn_byte_mask(bytes) | 1U << TN_MIN(end - *from, 16));
        *from += run;
        *to += run;
    }
}

/* Ends a `convert` that has read up to `from` and written up to `to`. */
TN_INLINE bool tn_converted(tn_str *text, const char *from, tn_buffer *into, char *to, bool is_valid)
{
    *text = (tn_str){from, text->len - (size_t)(from - text->ptr)};
    into->at = to;
    return is_valid;
}

#endif
