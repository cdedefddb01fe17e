/* Escapes text for XML, and writes the declaration. */
#include <tenon/xml/write.h>

#include <stdlib.h>
#include <tenon/io/encoding.h>

#include "core/io/converter.h"

/* Parsers know Unicode's encodings only by their usual names. */
tn_str tn_xml_head(const tn_file *file, const char *rest)
{
    const char *encoding = file->encoding ? file->encoding : "UTF-8";
    for (size_t i = 0; tn_encoding_name(i); i++)
        encoding = tn_encoding_is_named(tn_encoding_name(i), encoding) ? tn_encoding_name(i) : encoding;
    char *head = tn_format("<?xml version=\"1.0\" encoding=\"%s\"?>%s", encoding, rest);
    tn_on_success(TN_PHASE_RELEASE, free, head);
    return (tn_str){head, strlen(head)};
}

/* A parser turns a bare CR into LF, and in an attribute turns tabs and line breaks into spaces. */
static const char *xml_reference_for(char byte, bool is_attribute)
{
    switch (byte) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '\r':
        return "&#13;";
    case '"':
        return is_attribute ? "&quot;" : "\"";
    case '\n':
        return is_attribute ? TN_XML_LINE_BREAK : "\n";
    case '\t':
        return is_attribute ? "&#9;" : "\t";
    default:
        return NULL;
    }
}

/* A reader takes a line break among a value's leading blanks for indentation, unless the first is a reference. */
static const char *xml_leading_break(tn_str text)
{
    const char *at = text.ptr, *end = at + text.len;
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at < end && *at == '\n' ? at : NULL;
}

bool tn_xml_put_rest(tn_eval *ev, char **at, tn_str rest, tn_str text, bool is_attribute, const char *column)
{
    if (!text.len) /* An attribute's mark stands in for its `="`, and leaves the closing quote to the caller. */
        *at = is_attribute ? stpcpy(*at - 2, TN_XML_EMPTY_ATTRIBUTE) - 1 : stpcpy(*at, TN_XML_EMPTY_TEXT);
    const char *leading_break = xml_leading_break(text);
    while (rest.len) {
        const unsigned char *bytes = (const unsigned char *)rest.ptr;
        const char *reference =
            rest.ptr == leading_break ? TN_XML_LINE_BREAK : xml_reference_for(*rest.ptr, is_attribute);
        size_t size = 1;
        if (reference) {
            *at = stpcpy(*at, reference);
        } else if (bytes[0] == 0xef && (bytes[1] != 0xbf || bytes[2] < 0xbe)) {
            *(*at)++ = *rest.ptr;
        } else {
            uint32_t code = bytes[0] == 0xef ? 0xfffeU + (bytes[2] & 1U) : bytes[0];
            if (column)
                return tn_eval_fail(
                    ev, "column '%s': XML cannot hold the character U+%04X in %s; remove it with translate()", column,
                    code, tn_arena_quote_computed(&ev->arena, text));
            *at = tn_put_hex_unit(stpcpy(*at, "\\u"), code);
            size = bytes[0] == 0xef ? 3 : 1;
        }
        rest = (tn_str){rest.ptr + size, rest.len - size};
        *at = tn_put_until(*at, &rest, tn_xml_special);
    }
    return true;
}
