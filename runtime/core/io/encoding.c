/* Finds an encoding's converter by name: a built-in one, or else iconv. */
#include <tenon/io/encoding.h>

#include "core/io/converter.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/types.h>
#include <tenon/base/utf8.h>

enum { ENCODING_SHIFT_BYTES = 32 };

typedef struct encoding_page {
    const char *name, *aliases;
    uint16_t characters[256];
} encoding_page;

#include "tables/encodings.inc"

static const struct encoding_form {
    const char *name;
    size_t unit;
    tn_byte_order order;
} encoding_forms[] = {
    {"UTF-8", 1, TN_ORDER_LITTLE}, {"UTF-16", 2, TN_ORDER_MARKED}, {"UTF-16LE", 2, TN_ORDER_LITTLE},
    {"UTF-16BE", 2, TN_ORDER_BIG}, {"UTF-32", 4, TN_ORDER_MARKED}, {"UTF-32LE", 4, TN_ORDER_LITTLE},
    {"UTF-32BE", 4, TN_ORDER_BIG},
};

typedef struct encoding_library {
    tn_converter converter;
    iconv_t handle;
} encoding_library;

tn_converter *(*tn_converter_open_extra)(const char *name, tn_direction direction);

bool tn_encoding_is_named(const char *names, const char *name)
{
    for (const char *known = names; known; known = strchr(known, ' ')) {
        const char *given = name;
        for (known += *known == ' ';; known++, given++) {
            known += strspn(known, "-_.");
            given += strspn(given, "-_. ");
            if (!*given || *known != toupper((unsigned char)*given))
                break;
        }
        if (*name && !*given && (!*known || *known == ' ') && known > names)
            return true;
    }
    return false;
}

/* Gives what iconv() does: how many characters it has replaced, or -1. The room is enough for any of musl's
 * encodings, since the count is lost where iconv() stops early. */
static ssize_t encoding_library_step(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    ssize_t replaced;
    do {
        size_t room = 4 * text->len + ENCODING_SHIFT_BYTES;
        tn_buffer_reserve(into, room);
        replaced =
            (ssize_t)iconv(((encoding_library *)converter)->handle, (char **)&text->ptr, &text->len, &into->at, &room);
    } while (replaced < 0 && errno == E2BIG);
    return replaced;
}

static bool encoding_library_decode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    return encoding_library_step(converter, text, into) >= 0 || errno == EINVAL;
}

/* POSIX lets iconv() replace a character that the encoding lacks, and musl writes "*". It is then sought one by one. */
static bool encoding_library_encode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    tn_str whole = *text;
    ssize_t replaced = encoding_library_step(converter, text, into);
    if (replaced <= 0)
        return replaced == 0 || errno == EINVAL;
    for (*text = whole; text->len;) {
        tn_str character = {text->ptr, tn_utf8_char_length(text->ptr, text->ptr + text->len)};
        size_t length = character.len;
        if (length == 0 || length == text->len || encoding_library_step(converter, &character, into) != 0)
            break;
        *text = (tn_str){text->ptr + length, text->len - length};
    }
    return false;
}

static void encoding_library_finish(tn_converter *converter, tn_buffer *into)
{
    size_t room = ENCODING_SHIFT_BYTES;
    tn_buffer_reserve(into, room);
    (void)iconv(((encoding_library *)converter)->handle, NULL, NULL, &into->at, &room);
}

static void encoding_library_release(tn_converter *converter)
{
    iconv_close(((encoding_library *)converter)->handle);
}

/* Refuses //TRANSLIT and //IGNORE, which would change text silently, and the empty name, which is the locale's. */
static tn_converter *encoding_library_open(const char *name, tn_direction direction)
{
    if (!isalnum((unsigned char)*name) || strchr(name, '/'))
        return NULL;
    iconv_t handle = direction == TN_DECODE ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
    if ((intptr_t)handle == -1)
        return NULL;
    encoding_library *library = tn_alloc(sizeof *library);
    library->converter =
        (tn_converter){.convert = direction == TN_DECODE ? encoding_library_decode : encoding_library_encode,
                       .finish = encoding_library_finish,
                       .release = encoding_library_release};
    library->handle = handle;
    return &library->converter;
}

static bool encoding_open_built_in(const char *name, tn_direction direction, tn_converter **converter)
{
    for (const struct encoding_form *form = encoding_forms; form < encoding_forms + TN_COUNT(encoding_forms); form++) {
        if (tn_encoding_is_named(form->name, name)) {
            *converter = form->unit == 1 ? NULL : tn_wide_units_open(form->unit, form->order, direction);
            return true;
        }
    }
    for (const encoding_page *page = encoding_pages; page < encoding_pages + TN_COUNT(encoding_pages); page++) {
        if (tn_encoding_is_named(page->name, name) || tn_encoding_is_named(page->aliases, name)) {
            *converter = tn_code_page_open(page->characters, direction);
            return true;
        }
    }
    *converter = tn_converter_open_extra ? tn_converter_open_extra(name, direction) : NULL;
    return *converter;
}

bool tn_encoding_is_built_in(const char *name)
{
    tn_converter *converter;
    bool is_built_in = encoding_open_built_in(name, TN_DECODE, &converter);
    tn_converter_close(converter);
    return is_built_in;
}

bool tn_encoding_is_in_iconv(const char *name)
{
    tn_converter *converter = encoding_library_open(name, TN_DECODE);
    bool is_known = converter;
    tn_converter_close(converter);
    return is_known;
}

const char *tn_encoding_name(size_t index)
{
    if (index < TN_COUNT(encoding_forms))
        return encoding_forms[index].name;
    index -= TN_COUNT(encoding_forms);
    return index < TN_COUNT(encoding_pages) ? encoding_pages[index].name : NULL;
}

tn_converter *tn_converter_open(const char *name, tn_direction direction, const char *flow)
{
    tn_converter *converter = NULL;
    if (!name || encoding_open_built_in(name, direction, &converter))
        return converter;
    converter = encoding_library_open(name, direction);
    if (!converter)
        tn_fail(TN_EXIT_USAGE,
                "%s.encoding: '%s' is neither built into this job nor known to this machine's iconv; "
                "names are such as UTF-16 and WINDOWS-1252, and a static job has East Asian ones if its spec names one",
                flow, name);
    return converter;
}

void tn_converter_close(tn_converter *converter)
{
    if (converter && converter->release)
        converter->release(converter);
    free(converter);
}

bool tn_convert(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    return converter->convert(converter, text, into);
}

void tn_converter_finish(tn_converter *converter, tn_buffer *into)
{
    if (converter->finish)
        converter->finish(converter, into);
}

bool tn_converter_is_bytewise(const tn_converter *converter)
{
    return converter->is_bytewise;
}

bool tn_converter_needs_mark(const tn_converter *converter)
{
    return converter->needs_mark;
}

void tn_line_count_add(tn_line_count *count, tn_str text)
{
    const char *at = text.ptr, *end = at + text.len;
    while (end - at >= 16) {
        tn_bytes16 newlines = {0}, returns = {0};
        for (int round = 0; round < UINT8_MAX && end - at >= 16; round++, at += 16) {
            newlines -= (tn_bytes16)(*(const tn_bytes16 *)at == '\n');
            returns -= (tn_bytes16)(*(const tn_bytes16 *)at == '\r');
        }
        for (int i = 0; i < 16; i++) {
            count->newlines += newlines[i];
            count->returns += returns[i];
        }
    }
    for (; at < end; at++) {
        count->newlines += *at == '\n';
        count->returns += *at == '\r';
    }
}
