#include <tenon/xml_write.h>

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
        return is_attribute ? "&#10;" : "\n";
    case '\t':
        return is_attribute ? "&#9;" : "\t";
    default:
        return NULL;
    }
}

bool tn_xml_put_rest(tn_eval *ev, char **at, tn_str rest, tn_str text, bool is_attribute, const char *column)
{
    while (rest.len) {
        const unsigned char *bytes = (const unsigned char *)rest.ptr;
        const char *reference = xml_reference_for(*rest.ptr, is_attribute);
        if (reference)
            *at = stpcpy(*at, reference);
        else if (bytes[0] == 0xef && (bytes[1] != 0xbf || bytes[2] < 0xbe))
            *(*at)++ = *rest.ptr;
        else
            return tn_eval_fail(
                ev, "column '%s': XML cannot hold the character U+%04X in %s; remove it with translate()", column,
                bytes[0] == 0xef ? 0xfffeU + (bytes[2] & 1U) : bytes[0], tn_arena_quote_computed(&ev->arena, text));
        rest = (tn_str){rest.ptr + 1, rest.len - 1};
        *at = tn_put_until(*at, &rest, tn_xml_special);
    }
    return true;
}
