/* Quotes users' data for messages. */
#include <tenon/base/buffer.h>

#include "core/base/messages.h"

#include <stdio.h>
#include <tenon/base/utf8.h>

enum { QUOTE_LONGEST = 120, QUOTE_ESCAPE_SIZE = sizeof "\\xff" };

const char *tn_arena_quote(tn_arena *arena, tn_str text)
{
    char quoted[QUOTE_LONGEST + 4 * QUOTE_ESCAPE_SIZE] = "'", *at = quoted + 1;
    const char *from = text.ptr, *end = text.ptr + text.len;
    while (from < end && at - quoted <= QUOTE_LONGEST) {
        unsigned char byte = (unsigned char)*from;
        size_t length = byte < ' ' || byte == 0x7f ? 0 : tn_utf8_char_length(from, end);
        size_t secret = tn_secret_length(from, end);
        if (secret) {
            at = stpcpy(at, TN_MASK);
            length = secret;
        } else if (length) {
            memcpy(at, from, length);
            at += length;
        } else if (byte == '\n' || byte == '\r' || byte == '\t') {
            *at++ = '\\';
            *at++ = (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
        } else {
            at += snprintf(at, QUOTE_ESCAPE_SIZE, "\\x%02x", byte);
        }
        from += length ? length : 1;
    }
    at = stpcpy(at, from < end ? "...'" : "'");
    return tn_arena_copy(arena, quoted, (size_t)(at - quoted)).ptr;
}

bool tn_computes_on_secret;

const char *tn_arena_quote_computed(tn_arena *arena, tn_str text)
{
    return tn_arena_quote(arena, tn_computes_on_secret ? TN_STR(TN_MASK) : text);
}
