/* The footer of a Parquet file: its schema, and where the pages of each row group lie. It needs no codec.
 *
 * The schema is a tree whose leaves hold the values. A row group has one column chunk, a run of pages, for each leaf.
 */
#ifndef TENON_PARQUET_FOOTER_H
#define TENON_PARQUET_FOOTER_H

#include <tenon/io/input.h>
#include <tenon/value/value.h>

/* How values are stored, by the format's own numbers. */
typedef enum tn_pq_physical {
    TN_PQ_BOOLEAN,
    TN_PQ_INT32,
    TN_PQ_INT64,
    TN_PQ_INT96,
    TN_PQ_FLOAT,
    TN_PQ_DOUBLE,
    TN_PQ_BYTE_ARRAY,
    TN_PQ_FIXED_BYTES,
    TN_PQ_GROUP /* no leaf */
} tn_pq_physical;

/* What they mean. Old and new annotations give the same. */
typedef enum tn_pq_logical {
    TN_PQ_AS_STORED, /* a signed number, a bool, text or a struct */
    TN_PQ_UNSIGNED,
    TN_PQ_DECIMAL,
    TN_PQ_DATE,
    TN_PQ_TIME,
    TN_PQ_TIMESTAMP,
    TN_PQ_INTERVAL,
    TN_PQ_UUID,
    TN_PQ_FLOAT16,
    TN_PQ_OPAQUE, /* a variant, a geometry or BSON, whose bytes are not its text */
    TN_PQ_LIST,
    TN_PQ_MAP,
} tn_pq_logical;

/* Nodes lie in an array in depth-first order, so a node's first child follows it, and its sibling is `span` further. */
typedef struct tn_pq_node {
    tn_str name;
    const struct tn_pq_node *parent; /* NULL for the root */
    uint32_t child_count, span;
    uint32_t first_leaf, leaf_count;

    bool is_repeated;
    uint32_t definition, repetition; /* the levels of a value that is present here */

    tn_pq_physical physical;
    uint32_t width; /* the bytes of a value; 0 for a byte array */
    tn_pq_logical logical;
    int precision, scale;
    int64_t per_second; /* the units of a time or a timestamp */
} tn_pq_node;

typedef struct tn_pq_chunk {
    uint64_t start, end; /* in the file */
    uint64_t value_count;
    int codec;
    bool is_encrypted;
} tn_pq_chunk;

typedef struct tn_pq_row_group {
    uint64_t row_count;
    const tn_pq_chunk *chunks;
} tn_pq_row_group;

typedef struct tn_pq_footer {
    const tn_pq_node *root;
    const tn_pq_row_group *groups;
    size_t group_count;
    uint64_t start; /* in the file */
    tn_arena arena;
} tn_pq_footer;

/* Fails the job unless `input`, a plain file that messages call `name`, has a sound footer. */
void tn_pq_footer_read(tn_pq_footer *footer, tn_input *input, const char *name);
void tn_pq_footer_free(tn_pq_footer *footer);

/* The node's name after those of its parents, joined by points. */
tn_str tn_pq_node_path(const tn_pq_node *node, tn_arena *arena);

/* Whether the node is read as JSON text: a list, a map or a struct. */
TN_INLINE bool tn_pq_is_nested(const tn_pq_node *node)
{
    return node->physical == TN_PQ_GROUP || node->is_repeated;
}

TN_INLINE bool tn_pq_is_struct(const tn_pq_node *node)
{
    return node->child_count && !node->is_repeated && node->logical == TN_PQ_AS_STORED;
}

/* Whether it holds nothing opaque, and no group without leaves. */
bool tn_pq_is_readable(const tn_pq_node *node);

/* The type that holds the node's values, or a string where Tenon has none. */
tn_type tn_pq_node_type(const tn_pq_node *node);

_Noreturn void tn_pq_fail_damaged(const char *name, const char *problem);

#endif
