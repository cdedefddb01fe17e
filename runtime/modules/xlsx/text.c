/* Gathers the text of a part's strings and values. */
#include <tenon/xlsx/read.h>

#include <expat.h>
#include <tenon/base/unicode.h>
#include <tenon/escape/escape.h>

#include "modules/xlsx/xlsx.h"

const char *tn_xlsx_attribute(const char **attributes, const char *local_name)
{
    for (; *attributes; attributes += 2)
        if (!strcmp(tn_markup_local_name(attributes[0]), local_name))
            return attributes[1];
    return NULL;
}

static void xlsx_on_text(void *subject, const char *bytes, int size)
{
    xlsx_text *text = subject;
    if (TN_UNLIKELY(tn_buffer_size(text->into) - text->start + (size_t)size > XLSX_MAX_TEXT))
        tn_markup_stop(&text->markup, TN_EXIT_LIMIT, "a cell is longer than the limit of %d MiB", XLSX_MAX_TEXT >> 20);
    else
        memcpy(tn_buffer_push(text->into, (size_t)size), bytes, (size_t)size);
}

void tn_xlsx_text_listen(xlsx_text *text, bool listens)
{
    XML_SetCharacterDataHandler(text->markup.parser, listens ? xlsx_on_text : NULL);
}

bool tn_xlsx_is_wrapper(const char *tag)
{
    return !strcmp(tag, "AlternateContent") || !strcmp(tag, "Fallback");
}

bool tn_xlsx_is_left_out(const char *tag)
{
    return !strcmp(tag, "Choice") || !strcmp(tag, "extLst") || !strcmp(tag, "rPh");
}

char *tn_xlsx_unescape(char *start, char *end)
{
    char *to = memchr(start, '_', (size_t)(end - start));
    if (!to)
        return end;
    for (const char *at = to; at < end;) {
        int32_t code = tn_xlsx_escape_at(at, end), length = 7;
        if (tn_is_surrogate(code)) {
            code = tn_join_surrogates(code, tn_xlsx_escape_at(at + 7, end));
            length = 14;
        }
        if (code < 0) {
            *to++ = *at++;
        } else {
            to = tn_unicode_put(to, (uint32_t)code);
            at += length;
        }
    }
    return to;
}
