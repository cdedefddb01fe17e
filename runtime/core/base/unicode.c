/* Display widths and case folding, from generated tables. */
#include <tenon/base/unicode.h>

#include <tenon/base/utf8.h>

/* unicode_width_runs   first code << 2 | width, for each run of characters of one width
 * unicode_fold_codes   the characters beyond ASCII that fold or decompose, in order
 * unicode_fold_starts  where each one's result starts in unicode_fold_text */
#include "tables/unicode.inc"

enum {
    UNICODE_FOLD_GROWTH = 4,

    /* Hangul syllables decompose by arithmetic. */
    UNICODE_SYLLABLES = 0xac00,
    UNICODE_SYLLABLE_COUNT = 11172,
    UNICODE_INITIALS = 0x1100,
    UNICODE_VOWELS = 0x1161,
    UNICODE_VOWEL_COUNT = 21,
    UNICODE_FINALS = 0x11a7,
    UNICODE_FINAL_COUNT = 28,
};

/* The place of the last entry that is not above `wanted`, or 0. */
static size_t unicode_search(const uint32_t *sorted, size_t count, uint32_t wanted)
{
    size_t at = 0;
    while (count > 1) {
        size_t half = count / 2;
        at += sorted[at + half] <= wanted ? half : 0;
        count -= half;
    }
    return at;
}

static size_t unicode_width(uint32_t code)
{
    if (code < 0x300)
        return 1;
    return unicode_width_runs[unicode_search(unicode_width_runs, TN_COUNT(unicode_width_runs), code << 2 | 3)] & 3;
}

static size_t unicode_wide_length(const char *at, const char *end)
{
    return (unsigned char)*at < 0x80 ? 0 : tn_utf8_char_length(at, end);
}

size_t tn_display_width(tn_str text)
{
    size_t width = 0;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        size_t length = unicode_wide_length(at, end);
        width += length ? unicode_width(tn_unicode_read(at, length)) : 1;
        at += length ? length : 1;
    }
    return width;
}

static char *unicode_put_folded(char *to, uint32_t code)
{
    uint32_t syllable = code - UNICODE_SYLLABLES;
    if (syllable < UNICODE_SYLLABLE_COUNT) {
        uint32_t open = syllable / UNICODE_FINAL_COUNT, last = syllable % UNICODE_FINAL_COUNT;
        to = tn_unicode_put(to, UNICODE_INITIALS + open / UNICODE_VOWEL_COUNT);
        to = tn_unicode_put(to, UNICODE_VOWELS + open % UNICODE_VOWEL_COUNT);
        return last ? tn_unicode_put(to, UNICODE_FINALS + last) : to;
    }
    size_t at = unicode_search(unicode_fold_codes, TN_COUNT(unicode_fold_codes), code);
    if (unicode_fold_codes[at] != code)
        return tn_unicode_put(to, code);
    size_t length = (size_t)(unicode_fold_starts[at + 1] - unicode_fold_starts[at]);
    memcpy(to, unicode_fold_text + unicode_fold_starts[at], length);
    return to + length;
}

static bool unicode_is_blank(uint32_t code)
{
    return code <= ' ' || code == 0xa0 || code == 0xad || (code >= 0x2000 && code <= 0x200f) || code == 0x202f ||
           code == 0x205f || code == 0x2060 || code == 0x3000 || code == 0xfeff;
}

static tn_str unicode_fold(tn_arena *arena, tn_str text, bool drop_blanks)
{
    char *to = tn_arena_reserve(arena, UNICODE_FOLD_GROWTH * text.len);
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        size_t length = unicode_wide_length(at, end);
        uint32_t code = length ? tn_unicode_read(at, length) : (unsigned char)*at;
        at += length ? length : 1;
        if (drop_blanks && (length || code < 0x80) && unicode_is_blank(code))
            continue;
        if (length)
            to = unicode_put_folded(to, code);
        else
            *to++ = (char)(code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code);
    }
    return tn_arena_keep(arena, to);
}

tn_str tn_fold_case(tn_arena *arena, tn_str text)
{
    return unicode_fold(arena, text, false);
}

tn_str tn_fold_loosely(tn_arena *arena, tn_str text)
{
    tn_str folded = unicode_fold(arena, text, true);
    while (folded.len > 1 && folded.ptr[0] == '0')
        folded = (tn_str){folded.ptr + 1, folded.len - 1};
    return folded;
}
