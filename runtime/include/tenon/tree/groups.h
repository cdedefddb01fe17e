/* A sink for JSON or XML whose rows stand in groups. Rows may come in any order.
 *
 * Generated code prints each row as if it were the document's only one, in parts:
 *
 *     [ opens level 1 ]...[ opens level n ][ the loop's element ][ closes level n ]...[ closes level 1 ]
 *
 * Rows share a level's element where its two parts, and those of all outer levels, are equal. */
#ifndef TENON_TREE_GROUPS_H
#define TENON_TREE_GROUPS_H

#include <tenon/io/file.h>

#define TN_TREE_MAX_LEVELS 64

typedef struct tn_tree_groups {
    uint32_t levels;
    char separator; /* between the rows or groups within a group, or 0 */

    /* Where the root has leaves, it is level 1 and must be the same in every row.
     * This is then the document that has no rows; otherwise it is empty. */
    tn_str bare_root;
} tn_tree_groups;

/* `text` is the sink of `file`, and takes the groups in order. */
tn_sink *tn_tree_groups_open(const tn_file *file, const tn_tree_groups *groups, tn_sink *text);

/* A part is a head, which holds its size, and then its text. */
#define TN_TREE_PART_HEAD sizeof(uint64_t)

/* Ends the part that starts at `*part`, and starts the next. */
TN_INLINE char *tn_tree_end_part(char **part, char *at)
{
    uint64_t size = (uint64_t)(at - *part) - sizeof size;
    memcpy(*part, &size, sizeof size);
    *part = at;
    return at + sizeof size;
}

#endif
