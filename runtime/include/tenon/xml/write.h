/* Writes XML. Generated code prints each row's elements, and a sink puts them in their groups. */
#ifndef TENON_XML_WRITE_H
#define TENON_XML_WRITE_H

#include <tenon/escape/escape.h>
#include <tenon/io/output.h>

/* The most bytes that one byte of text becomes, and that empty text does. */
enum { TN_XML_GROWTH = 6, TN_XML_EMPTY_BYTES = sizeof TN_XML_EMPTY_TEXT };

/* The declaration for the encoding that `file` has in this run, and then `rest`. It lasts for the job. */
tn_str tn_xml_head(const tn_file *file, const char *rest);

/* 0xef starts U+FFFE and U+FFFF, which XML cannot hold. */
TN_INLINE tn_bytes16 tn_xml_special(tn_bytes16 bytes)
{
    return (tn_bytes16)((bytes < ' ') | (bytes == '&') | ((bytes | 2) == '>') | (bytes == '"') | (bytes == 0xef));
}

bool tn_xml_put_rest(tn_eval *ev, char **at, tn_str rest, tn_str text, bool is_attribute, const char *column);

/* Escapes `text` into padded room, which for an attribute follows its opening quote. A character that XML cannot
 * hold is a row error that names `column`. If that is NULL, as for bad rows, the character is spelt as \u0007. */
TN_INLINE bool tn_xml_put(tn_eval *ev, char **at, tn_str text, bool is_attribute, const char *column)
{
    tn_str rest = text;
    char *end = tn_put_until(*at, &rest, tn_xml_special);
    if (TN_UNLIKELY(rest.len || !text.len)) {
        char *moved = end; /* so that `at` can stay in a register */
        if (!tn_xml_put_rest(ev, &moved, rest, text, is_attribute, column))
            return false;
        end = moved;
    }
    *at = end;
    return true;
}

#endif
