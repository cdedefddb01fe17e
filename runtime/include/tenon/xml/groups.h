/* A sink for XML whose rows stand in groups. Rows may come in any order.
 *
 * Generated code prints each row as if it were the document's only one, in parts:
 *
 *     [ opens level 1 ]...[ opens level n ][ the loop's element ][ closes level n ]...[ closes level 1 ]
 *
 * Rows share a level's element where its two parts, and those of all outer levels, are equal. */
#ifndef TENON_XML_GROUPS_H
#define TENON_XML_GROUPS_H

#include <tenon/io/output.h>

#define TN_XML_MAX_LEVELS 64

typedef struct tn_xml_groups {
    const tn_file *file;
    uint32_t levels;
    const char *head; /* what follows the declaration */
    tn_str tail;

    /* Where the root has leaves, it is level 1 and must be the same in every row.
     * This is then the document that has no rows; otherwise it is empty. */
    tn_str bare_root;
} tn_xml_groups;

tn_sink *tn_xml_groups_open(const tn_xml_groups *groups);

/* A part is a head, which holds its size, and then its text. */
#define TN_XML_PART_HEAD sizeof(uint64_t)

/* Ends the part that starts at `*part`, and starts the next. */
TN_INLINE char *tn_xml_end_part(char **part, char *at)
{
    uint64_t size = (uint64_t)(at - *part) - sizeof size;
    memcpy(*part, &size, sizeof size);
    *part = at;
    return at + sizeof size;
}

#endif
