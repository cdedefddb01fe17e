/* Letter case, normal forms and grapheme clusters, with tables in front of utf8proc for the common scripts. */
#include <tenon/functions/unicode.h>

#include <pthread.h>
#include <stdlib.h>
#include <tenon/base/unicode.h>
#include <utf8proc.h>

enum {
    LETTERS_TWO_BYTE_END = 0x800,
    LETTERS_FIRST_ARABIC = 0x600,
    LETTERS_LONGEST_FORM = 8,
    LETTERS_DROPPED = 0xfffe,
    LETTERS_COMPLEX = 0xffff, /* its normal form depends on its neighbours, or is several characters */
};

/* utf8proc's answers for Latin, Greek, Cyrillic, Hebrew and Arabic, each indexed by the choice that it is for. */
static uint16_t letters_cased[2][LETTERS_TWO_BYTE_END], letters_normal[2][LETTERS_TWO_BYTE_END];
static pthread_once_t letters_once = PTHREAD_ONCE_INIT;

static utf8proc_option_t letters_options(bool strip_marks)
{
    return UTF8PROC_STABLE | UTF8PROC_COMPOSE | (strip_marks ? UTF8PROC_STRIPMARK : 0);
}

static uint16_t letters_normal_form(int32_t code, bool strip_marks)
{
    utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return strip_marks ? LETTERS_DROPPED : LETTERS_COMPLEX;
    utf8proc_int32_t form[LETTERS_LONGEST_FORM];
    int boundary = 0;
    utf8proc_option_t options = letters_options(strip_marks);
    utf8proc_ssize_t length = utf8proc_decompose_char(code, form, LETTERS_LONGEST_FORM, options, &boundary);
    if (length > 0 && length <= LETTERS_LONGEST_FORM)
        length = utf8proc_normalize_utf32(form, length, options);
    return length == 1 && form[0] < LETTERS_TWO_BYTE_END ? (uint16_t)form[0] : LETTERS_COMPLEX;
}

static uint32_t letters_change(uint32_t code, bool to_upper)
{
    return (uint32_t)(to_upper ? utf8proc_toupper : utf8proc_tolower)((utf8proc_int32_t)code);
}

static void letters_fill_tables(void)
{
    for (int choice = 0; choice < 2; choice++) {
        for (int32_t code = 0; code < LETTERS_TWO_BYTE_END; code++) {
            letters_cased[choice][code] = (uint16_t)letters_change((uint32_t)code, choice);
            letters_normal[choice][code] = letters_normal_form(code, choice);
        }
    }
}

static bool letters_is_ideograph(uint32_t code)
{
    return code >= 0x4e00 && code <= 0x9fff;
}

/* Reads a character that is not ASCII, and moves past it. */
static inline uint32_t letters_take(const char **at)
{
    const unsigned char *bytes = (const unsigned char *)*at;
    if (TN_LIKELY(bytes[0] < 0xe0)) {
        *at += 2;
        return (bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU);
    }
    size_t size = tn_fn_char_size(**at);
    *at += size;
    return tn_unicode_read((const char *)bytes, size);
}

static inline char *letters_put(char *at, uint32_t code)
{
    if (code - 0x80 >= LETTERS_TWO_BYTE_END - 0x80)
        return tn_unicode_put(at, code);
    at[0] = (char)(0xc0 | code >> 6);
    at[1] = (char)(0x80 | (code & 0x3f));
    return at + 2;
}

/* How many of the next sixteen bytes are ASCII and before `end`. */
static inline size_t letters_ascii_run(const char *at, const char *end)
{
    size_t run = (size_t)__builtin_ctz(tn_byte_mask(*(const tn_bytes16 *)at) | 1U << 16);
    return TN_MIN(run, (size_t)(end - at));
}

tn_str tn_fn_change_any_case(tn_eval *ev, tn_str text, bool to_upper)
{
    pthread_once(&letters_once, letters_fill_tables);
    const char *from = text.ptr, *end = from + text.len;
    char *at = tn_arena_reserve(&ev->arena, text.len + text.len / 2); /* two bytes may become three */
    while (from < end) {
        size_t run = letters_ascii_run(from, end);
        tn_fn_change_ascii_case(at, from, to_upper);
        at += run;
        from += run;
        while (from < end && *from & 0x80) {
            uint32_t code = letters_take(&from);
            if (code < LETTERS_TWO_BYTE_END)
                code = letters_cased[to_upper][code];
            else if (!letters_is_ideograph(code))
                code = letters_change(code, to_upper);
            at = letters_put(at, code);
        }
    }
    return tn_arena_keep(&ev->arena, at);
}

static tn_str letters_normalize_fully(tn_eval *ev, tn_str text, bool strip_marks)
{
    utf8proc_uint8_t *normal;
    utf8proc_ssize_t size = utf8proc_map((const utf8proc_uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &normal,
                                         letters_options(strip_marks));
    if (size < 0)
        tn_fail(TN_EXIT_LIMIT, "cannot normalize a text of %zu bytes: %s", text.len, utf8proc_errmsg(size));
    tn_str kept = tn_arena_copy(&ev->arena, normal, (size_t)size);
    free(normal);
    return kept;
}

tn_str tn_fn_normalize(tn_eval *ev, tn_str text, bool strip_marks)
{
    pthread_once(&letters_once, letters_fill_tables);
    const char *from = text.ptr, *end = from + text.len;
    char *at = tn_arena_reserve(&ev->arena, text.len);
    while (from < end) {
        size_t run = letters_ascii_run(from, end);
        *(tn_bytes16 *)at = *(const tn_bytes16 *)from;
        at += run;
        from += run;
        while (from < end && *from & 0x80) {
            uint32_t code = letters_take(&from);
            if (!letters_is_ideograph(code))
                code = code < LETTERS_TWO_BYTE_END ? letters_normal[strip_marks][code] : LETTERS_COMPLEX;
            if (code == LETTERS_COMPLEX)
                return letters_normalize_fully(ev, text, strip_marks);
            if (code != LETTERS_DROPPED)
                at = letters_put(at, code);
        }
    }
    return tn_arena_keep(&ev->arena, at);
}

/* Whether a cluster always ends between two such characters. */
static inline bool letters_stands_alone(uint32_t code)
{
    return code < LETTERS_FIRST_ARABIC ? code != '\r' && letters_normal[true][code] != LETTERS_DROPPED
                                       : letters_is_ideograph(code);
}

static tn_str letters_reverse_bytes(tn_eval *ev, tn_str text)
{
    char *start = tn_arena_reserve(&ev->arena, text.len);
    for (size_t at = 0; at < text.len; at += 8) {
        size_t size = TN_MIN(8, text.len - at);
        uint64_t word = __builtin_bswap64(tn_load64(text.ptr + text.len - at - size) << (64 - 8 * size));
        memcpy(start + at, &word, sizeof word);
    }
    return tn_arena_keep(&ev->arena, start + text.len);
}

/* Reverses the bytes, and then puts those of each longer cluster back in order. */
tn_str tn_fn_reverse(tn_eval *ev, tn_str text)
{
    tn_str reversed = letters_reverse_bytes(ev, text);
    if (tn_fn_length(text) == text.len)
        return reversed;
    pthread_once(&letters_once, letters_fill_tables);
    const char *cluster = text.ptr, *end = text.ptr + text.len;
    char *start = ev->arena.at - text.len;
    uint32_t before = 0;
    utf8proc_int32_t state = 0;
    for (const char *at = cluster; cluster < end;) {
        const char *here = at;
        uint32_t code = at == end ? 0 : *at & 0x80 ? letters_take(&at) : (uint32_t)*at++;
        if (here == end || (letters_stands_alone(before) && letters_stands_alone(code))) {
            state = 0;
        } else if (!utf8proc_grapheme_break_stateful((int32_t)before, (int32_t)code, &state)) {
            here = cluster;
        }
        for (char *to = start + (end - here); cluster < here;)
            *to++ = *cluster++;
        before = code;
    }
    return reversed;
}
