/* Converts the encodings of Chinese, Japanese and Korean.
 *
 * An encoding is a tree with a level for each byte of a character. An entry is a character, TN_NO_CHARACTER, or the
 * number of the next node, written as a surrogate since no character is one. Encoding uses the tree's inverse. */
#include <tenon/encodings/east_asian.h>

#include "core/io/converter.h"

#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>

enum { ASIAN_FIRST_NODE = 0xd800, ASIAN_MOST_NODES = 0x800, ASIAN_COUNT_SHIFT = 24 };

typedef struct asian_node {
    uint32_t start; /* in asian_entries */
    uint8_t first, last;
} asian_node;

/* A character that is not written as the first bytes that decode to it. */
typedef struct asian_exception {
    uint32_t code, spelling;
} asian_exception;

typedef struct asian_encoding {
    const char *names;
    const asian_node *nodes;
    const asian_exception *exceptions; /* up to a code of 0 */
} asian_encoding;

#include "tables/east_asian.inc"

typedef struct asian_converter {
    tn_converter converter;
    const asian_node *nodes;
    uint32_t spellings[]; /* for encoding, by character: the bytes from the low end, and their count at the top */
} asian_converter;

TN_INLINE uint32_t asian_entry(const asian_node *node, unsigned byte)
{
    return byte >= node->first && byte <= node->last ? asian_entries[node->start + byte - node->first]
                                                     : TN_NO_CHARACTER;
}

TN_INLINE bool asian_is_node(uint32_t entry)
{
    return entry - ASIAN_FIRST_NODE < ASIAN_MOST_NODES;
}

static bool asian_decode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    const asian_node *nodes = ((asian_converter *)converter)->nodes;
    const char *from = text->ptr, *end = from + text->len;
    char *to = tn_buffer_reserve(into, 3 * text->len);
    uint32_t entry = ASIAN_FIRST_NODE;
    for (const char *at = from; at < end && entry != TN_NO_CHARACTER;) {
        entry = asian_entry(&nodes[entry - ASIAN_FIRST_NODE], (unsigned char)*at++);
        if (!asian_is_node(entry) && entry != TN_NO_CHARACTER) {
            to = tn_unicode_put(to, entry);
            from = at;
            entry = ASIAN_FIRST_NODE;
        }
    }
    return tn_converted(text, from, into, to, entry != TN_NO_CHARACTER);
}

static bool asian_encode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    const uint32_t *spellings = ((asian_converter *)converter)->spellings;
    const char *from = text->ptr, *end = from + text->len;
    char *to = tn_buffer_reserve(into, 2 * text->len);
    while (from < end) {
        size_t length = (unsigned char)*from < 0x80 ? 1 : tn_utf8_char_length(from, end);
        uint32_t code = length ? tn_unicode_read(from, length) : TN_NO_CHARACTER;
        if (code >= TN_NO_CHARACTER || !spellings[code])
            break;
        memcpy(to, &spellings[code], sizeof *spellings);
        to += spellings[code] >> ASIAN_COUNT_SHIFT;
        from += length;
    }
    return tn_converted(text, from, into, to, from == end);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a character is long
static void asian_invert(asian_converter *asian, const asian_node *node, uint32_t prefix, uint32_t depth)
{
    for (unsigned byte = node->first; byte <= node->last; byte++) {
        uint32_t entry = asian_entry(node, byte), bytes = prefix | byte << 8 * depth;
        if (asian_is_node(entry))
            asian_invert(asian, &asian->nodes[entry - ASIAN_FIRST_NODE], bytes, depth + 1);
        else if (entry != TN_NO_CHARACTER && !asian->spellings[entry])
            asian->spellings[entry] = bytes | (depth + 1) << ASIAN_COUNT_SHIFT;
    }
}

static const asian_encoding *asian_find(const char *name)
{
    const asian_encoding *encoding = asian_encodings;
    while (encoding->names && !tn_encoding_is_named(encoding->names, name))
        encoding++;
    return encoding->names ? encoding : NULL;
}

bool tn_east_asian_has(const char *name)
{
    return asian_find(name);
}

static tn_converter *asian_open(const char *name, tn_direction direction)
{
    const asian_encoding *encoding = asian_find(name);
    if (!encoding)
        return NULL;
    asian_converter *asian =
        tn_alloc(sizeof *asian + (direction == TN_ENCODE ? TN_NO_CHARACTER * sizeof(uint32_t) : 0));
    asian->converter.convert = direction == TN_ENCODE ? asian_encode : asian_decode;
    asian->nodes = encoding->nodes;
    if (direction == TN_ENCODE) {
        asian_invert(asian, asian->nodes, 0, 0);
        for (const asian_exception *exception = encoding->exceptions; exception->code; exception++)
            asian->spellings[exception->code] = exception->spelling;
    }
    return &asian->converter;
}

void tn_east_asian_enable(void)
{
    tn_converter_open_extra = asian_open;
}
