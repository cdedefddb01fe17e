/* Parses and checks a file's footer. */
#include <tenon/parquet/footer.h>

#include "modules/parquet/format.h"
#include "modules/parquet/thrift.h"

enum {
    FOOTER_TAIL_BYTES = 4 + TN_PQ_MAGIC_BYTES, /* the footer's size, and the magic */
    FOOTER_MOST_BYTES = 256 << 20,
    FOOTER_SEARCH_BYTES = 16 << 10,
    FOOTER_FIRST_BYTE = 0x15, /* Thrift's header for the format's version */
    FOOTER_MOST_NODES = 1 << 20,
    FOOTER_DEEPEST = 100,
    FOOTER_MOST_DIGITS = 76, /* those of Arrow's widest decimal */
};

#define FOOTER_MOST_ROWS ((uint64_t)1 << 39) /* An origin holds no more. */

typedef struct footer_parser {
    tn_pq_cursor from;
    tn_pq_footer *footer;
    const char *name;
    tn_pq_node *nodes;
    size_t node_count;
} footer_parser;

void tn_pq_fail_damaged(const char *name, const char *problem)
{
    tn_fail(TN_EXIT_DATA, "%s is damaged: %s", name, problem);
}

static void footer_require(const footer_parser *parser, bool holds, const char *problem)
{
    if (parser->from.failed || !holds)
        tn_pq_fail_damaged(parser->name, parser->from.failed ? "its footer cannot be parsed" : problem);
}

static void footer_take_old_annotation(tn_pq_node *node, int64_t annotation)
{
    static const struct {
        tn_pq_logical logical;
        int per_second;
    } meanings[] = {
        [TN_PQ_OLD_MAP] = {TN_PQ_MAP, 0},
        [TN_PQ_OLD_MAP_KEY_VALUE] = {TN_PQ_MAP, 0},
        [TN_PQ_OLD_LIST] = {TN_PQ_LIST, 0},
        [TN_PQ_OLD_DECIMAL] = {TN_PQ_DECIMAL, 0},
        [TN_PQ_OLD_DATE] = {TN_PQ_DATE, 0},
        [TN_PQ_OLD_TIME_MILLIS] = {TN_PQ_TIME, 1000},
        [TN_PQ_OLD_TIME_MICROS] = {TN_PQ_TIME, 1000000},
        [TN_PQ_OLD_TIMESTAMP_MILLIS] = {TN_PQ_TIMESTAMP, 1000},
        [TN_PQ_OLD_TIMESTAMP_MICROS] = {TN_PQ_TIMESTAMP, 1000000},
        [TN_PQ_OLD_UINT_32] = {TN_PQ_UNSIGNED, 0},
        [TN_PQ_OLD_UINT_64] = {TN_PQ_UNSIGNED, 0},
        [TN_PQ_OLD_BSON] = {TN_PQ_OPAQUE, 0},
        [TN_PQ_OLD_INTERVAL] = {TN_PQ_INTERVAL, 0},
    };
    if ((uint64_t)annotation < TN_COUNT(meanings)) {
        node->logical = meanings[annotation].logical;
        node->per_second = meanings[annotation].per_second;
    }
}

static int64_t footer_read_time_unit(tn_thrift_field unit)
{
    int64_t per_second = 0;
    while (tn_thrift_next(&unit))
        per_second = unit.id >= 1 && unit.id <= 3 ? (int64_t)tn_power_of_ten(3 * (size_t)unit.id) : 0;
    return per_second;
}

static void footer_read_new_annotation(tn_pq_node *node, tn_thrift_field choice)
{
    static const tn_pq_logical meanings[] = {
        [TN_PQ_NEW_MAP] = TN_PQ_MAP,         [TN_PQ_NEW_LIST] = TN_PQ_LIST,
        [TN_PQ_NEW_DECIMAL] = TN_PQ_DECIMAL, [TN_PQ_NEW_DATE] = TN_PQ_DATE,
        [TN_PQ_NEW_TIME] = TN_PQ_TIME,       [TN_PQ_NEW_TIMESTAMP] = TN_PQ_TIMESTAMP,
        [TN_PQ_NEW_BSON] = TN_PQ_OPAQUE,     [TN_PQ_NEW_UUID] = TN_PQ_UUID,
        [TN_PQ_NEW_FLOAT16] = TN_PQ_FLOAT16, [TN_PQ_NEW_VARIANT] = TN_PQ_OPAQUE,
        [TN_PQ_NEW_GEOMETRY] = TN_PQ_OPAQUE, [TN_PQ_NEW_GEOGRAPHY] = TN_PQ_OPAQUE,
    };
    while (tn_thrift_next(&choice)) {
        if ((size_t)choice.id >= TN_COUNT(meanings))
            continue;
        node->logical = meanings[choice.id];
        for (tn_thrift_field field = tn_thrift_struct(&choice); tn_thrift_next(&field);) {
            if (node->logical == TN_PQ_DECIMAL && field.id <= 2)
                *(field.id == 1 ? &node->scale : &node->precision) = (int)tn_thrift_count(&field, INT32_MAX);
            else if ((node->logical == TN_PQ_TIME || node->logical == TN_PQ_TIMESTAMP) && field.id == 2)
                node->per_second = footer_read_time_unit(tn_thrift_struct(&field));
            else if (choice.id == TN_PQ_NEW_INTEGER && field.id == 2 && !tn_thrift_bool(&field)) /* isSigned */
                node->logical = TN_PQ_UNSIGNED;
        }
    }
}

/* Reads a SchemaElement, with the levels that it adds to its parent's. */
static void footer_read_node(footer_parser *parser, tn_pq_node *node)
{
    static const uint32_t widths[TN_PQ_GROUP + 1] = {1, 4, 8, 12, 4, 8};
    *node = (tn_pq_node){.name = TN_STR_INIT(""), .physical = TN_PQ_GROUP};
    for (tn_thrift_field field = {.from = &parser->from}; tn_thrift_next(&field);) {
        if (field.id == 1) {
            node->physical = (tn_pq_physical)tn_thrift_count(&field, TN_PQ_FIXED_BYTES);
        } else if (field.id == 2) {
            node->width = (uint32_t)tn_thrift_number(&field);
        } else if (field.id == 3) {
            const uint64_t repetition = tn_thrift_count(&field, TN_PQ_REPEATED);
            node->definition = repetition != TN_PQ_REQUIRED;
            node->repetition = node->is_repeated = repetition == TN_PQ_REPEATED;
        } else if (field.id == 4) {
            const tn_str name = tn_thrift_binary(&field);
            node->name = tn_arena_copy(&parser->footer->arena, name.ptr, name.len);
        } else if (field.id == 5) {
            node->child_count = (uint32_t)tn_thrift_count(&field, parser->node_count);
        } else if (field.id == 6) {
            footer_take_old_annotation(node, tn_thrift_number(&field));
        } else if (field.id == 7 || field.id == 8) {
            *(field.id == 7 ? &node->scale : &node->precision) = (int)tn_thrift_number(&field);
        } else if (field.id == 10) {
            footer_read_new_annotation(node, tn_thrift_struct(&field));
        }
    }
    if (node->child_count)
        node->physical = TN_PQ_GROUP;
    if (node->physical != TN_PQ_FIXED_BYTES)
        node->width = widths[node->physical];
}

/* Whether the annotation suits the way that the values are stored. */
static bool footer_is_consistent(const tn_pq_node *node)
{
    const bool is_integer = node->physical == TN_PQ_INT32 || node->physical == TN_PQ_INT64;
    const bool is_fixed = node->physical == TN_PQ_FIXED_BYTES;
    if (is_fixed && (node->width == 0 || node->width > TN_PQ_LARGEST_PAGE))
        return false;
    switch (node->logical) {
    case TN_PQ_UNSIGNED:
        return is_integer;
    case TN_PQ_DECIMAL:
        return (is_integer || is_fixed || node->physical == TN_PQ_BYTE_ARRAY) && node->scale >= 0 &&
               node->scale <= FOOTER_MOST_DIGITS;
    case TN_PQ_DATE:
        return node->physical == TN_PQ_INT32;
    case TN_PQ_TIME:
    case TN_PQ_TIMESTAMP:
        return node->physical == TN_PQ_INT96 || (is_integer && node->per_second);
    case TN_PQ_INTERVAL:
        return is_fixed && node->width == 12;
    case TN_PQ_UUID:
        return is_fixed && node->width == 16;
    case TN_PQ_FLOAT16:
        return is_fixed && node->width == 2;
    case TN_PQ_LIST:
    case TN_PQ_MAP:
        return node->physical == TN_PQ_GROUP;
    default:
        return true;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void footer_read_tree(footer_parser *parser, tn_pq_node *node, const tn_pq_node *parent, int depth)
{
    footer_require(parser, node < parser->nodes + parser->node_count, "its schema is cut short");
    if (depth > FOOTER_DEEPEST)
        tn_fail(TN_EXIT_LIMIT, "%s nests its columns past the limit of %d levels", parser->name, FOOTER_DEEPEST);
    footer_read_node(parser, node);
    footer_require(parser, footer_is_consistent(node), "a column's logical type does not suit its physical type");
    if (node->physical == TN_PQ_INT96)
        node->logical = TN_PQ_TIMESTAMP;
    node->parent = parent;
    node->definition = parent ? node->definition + parent->definition : 0;
    node->repetition = parent ? node->repetition + parent->repetition : 0;
    node->first_leaf = parent ? parent->first_leaf + parent->leaf_count : 0;
    node->leaf_count = node->physical != TN_PQ_GROUP;
    node->span = 1;
    for (uint32_t i = 0; i < node->child_count; i++) {
        tn_pq_node *child = node + node->span;
        footer_read_tree(parser, child, node, depth + 1);
        node->span += child->span;
        node->leaf_count += child->leaf_count;
    }
}

static void footer_read_schema(footer_parser *parser, tn_thrift_field *field)
{
    parser->node_count = tn_thrift_structs(field);
    if (parser->node_count > FOOTER_MOST_NODES)
        tn_fail(TN_EXIT_LIMIT, "%s has more than the limit of %d columns", parser->name, FOOTER_MOST_NODES);
    parser->nodes = tn_arena_alloc(&parser->footer->arena, (parser->node_count + 1) * sizeof *parser->nodes);
    footer_read_tree(parser, parser->nodes, NULL, 0);
    footer_require(parser, parser->nodes->span == parser->node_count && parser->nodes->physical == TN_PQ_GROUP,
                   "its schema is no tree");
    parser->footer->root = parser->nodes;
}

/* Reads a ColumnMetaData. Some writers give an offset of 0 to a kind of page that the chunk lacks. */
static void footer_read_chunk_details(footer_parser *parser, tn_thrift_field field, const tn_pq_node *leaf,
                                      tn_pq_chunk *chunk)
{
    uint64_t size = 0;
    while (tn_thrift_next(&field)) {
        if (field.id == 1) {
            footer_require(parser, tn_thrift_number(&field) == leaf->physical, "a column's type is not its schema's");
        } else if (field.id == 4) {
            chunk->codec = (int)tn_thrift_count(&field, INT32_MAX);
        } else if (field.id == 5) {
            chunk->value_count = tn_thrift_count(&field, INT64_MAX);
        } else if (field.id == 7) {
            size = tn_thrift_count(&field, INT64_MAX);
        } else if (field.id == 9 || field.id == 11) { /* data_page_offset, dictionary_page_offset */
            const uint64_t offset = tn_thrift_count(&field, INT64_MAX);
            if (offset >= TN_PQ_MAGIC_BYTES && (!chunk->start || offset < chunk->start))
                chunk->start = offset;
        }
    }
    chunk->end = chunk->start + size;
    footer_require(parser, chunk->end <= parser->footer->start, "a column lies outside the file");
}

static tn_pq_chunk footer_read_chunk(footer_parser *parser, const tn_pq_node *leaf)
{
    tn_pq_chunk chunk = {0};
    bool has_details = false;
    for (tn_thrift_field field = {.from = &parser->from}; tn_thrift_next(&field);) {
        if (field.id == 1 && tn_thrift_binary(&field).len) /* file_path */
            tn_fail(TN_EXIT_DATA, "%s only lists other files; read those through a glob that leaves it out",
                    parser->name);
        if (field.id == 3)
            footer_read_chunk_details(parser, tn_thrift_struct(&field), leaf, &chunk);
        has_details |= field.id == 3;
        chunk.is_encrypted |= field.id == 8;
    }
    footer_require(parser, has_details || chunk.is_encrypted, "its footer does not say where a column lies");
    return chunk;
}

static tn_pq_row_group footer_read_row_group(footer_parser *parser)
{
    const tn_pq_node *root = parser->nodes;
    tn_pq_row_group group = {0};
    for (tn_thrift_field field = {.from = &parser->from}; tn_thrift_next(&field);) {
        if (field.id == 1) {
            footer_require(parser, tn_thrift_structs(&field) == root->leaf_count, "a row group lacks columns");
            tn_pq_chunk *chunks = tn_arena_alloc(&parser->footer->arena, root->leaf_count * sizeof *chunks + 1);
            for (const tn_pq_node *node = root; node < root + root->span; node++)
                if (node->physical != TN_PQ_GROUP)
                    chunks[node->first_leaf] = footer_read_chunk(parser, node);
            group.chunks = chunks;
        } else if (field.id == 3) {
            group.row_count = tn_thrift_count(&field, FOOTER_MOST_ROWS);
        }
    }
    footer_require(parser, group.chunks, "a row group lacks columns");
    return group;
}

/* The list grows with what has been parsed, so a false length allocates nothing. */
static void footer_read_row_groups(footer_parser *parser, size_t count)
{
    tn_pq_footer *footer = parser->footer;
    tn_pq_row_group *groups = NULL;
    for (size_t i = 0; i < count; i++) {
        if ((i & (i - 1)) == 0) {
            tn_pq_row_group *larger = tn_arena_alloc(&footer->arena, (2 * i + 1) * sizeof *groups);
            groups = groups ? memcpy(larger, groups, i * sizeof *groups) : larger;
        }
        groups[i] = footer_read_row_group(parser);
    }
    footer->groups = groups;
    footer->group_count = count;
}

static void footer_parse(footer_parser *parser)
{
    uint64_t rows = 0, grouped = 0;
    for (tn_thrift_field field = {.from = &parser->from}; tn_thrift_next(&field);) {
        if (field.id == 2 && !parser->nodes)
            footer_read_schema(parser, &field);
        else if (field.id == 3)
            rows = tn_thrift_count(&field, FOOTER_MOST_ROWS);
        else if (field.id == 4 && parser->nodes)
            footer_read_row_groups(parser, tn_thrift_structs(&field));
    }
    footer_require(parser, parser->nodes, "it has no schema");
    for (size_t i = 0; i < parser->footer->group_count; i++)
        grouped += parser->footer->groups[i].row_count;

    /* Early versions of parquet-rs left the total at 0. */
    footer_require(parser, (grouped == rows || rows == 0) && grouped <= FOOTER_MOST_ROWS,
                   "its row groups do not add up to its count of rows");
}

/* Whether a footer, and not a value that happens to hold the magic, ends at `magic`. */
static bool footer_ends_at(tn_input *input, uint64_t magic)
{
    char tail[1 + 4] = {0}, first = 0; /* the footer's last byte, and its size */
    if (magic < TN_PQ_MAGIC_BYTES + sizeof tail)
        return false;
    tn_input_read_at(input, tail, sizeof tail, magic - sizeof tail);
    const uint32_t length = tn_pq_load32(tail + 1);
    if (tail[0] != 0 || length > magic - 4 - TN_PQ_MAGIC_BYTES)
        return false;
    tn_input_read_at(input, &first, 1, magic - 4 - length);
    return first == FOOTER_FIRST_BYTE;
}

/* In files that were joined end to end, the last footer's offsets would lead to the pages of the first file. The
 * earlier files are no longer than the bytes that the footer leaves unexplained, so a seam lies within that many. */
static void footer_refuse_joined(const tn_pq_footer *footer, tn_input *input, const char *name)
{
    static const char seam[] = TN_PQ_MAGIC TN_PQ_MAGIC;
    uint64_t pages_end = TN_PQ_MAGIC_BYTES;
    for (size_t group = 0; group < footer->group_count; group++)
        for (uint32_t leaf = 0; leaf < footer->root->leaf_count; leaf++)
            pages_end = TN_MAX(pages_end, footer->groups[group].chunks[leaf].end);

    const uint64_t end = footer->start - pages_end + TN_PQ_MAGIC_BYTES;
    char block[FOOTER_SEARCH_BYTES];
    for (uint64_t offset = 0; offset < end; offset += sizeof block - sizeof seam) {
        const size_t size = TN_MIN(end - offset, sizeof block);
        tn_input_read_at(input, block, size, offset);
        for (const char *at = block; (at = memmem(at, size - (size_t)(at - block), seam, sizeof seam - 1)); at++)
            if (footer_ends_at(input, offset + (uint64_t)(at - block)))
                tn_fail(TN_EXIT_DATA, "%s is several Parquet files joined end to end; read them through a glob", name);
    }
}

void tn_pq_footer_read(tn_pq_footer *footer, tn_input *input, const char *name)
{
    const uint64_t size = (uint64_t)tn_input_size(input);
    char head[TN_PQ_MAGIC_BYTES] = {0}, tail[FOOTER_TAIL_BYTES] = {0};
    tn_input_read_at(input, head, TN_MIN(size, sizeof head), 0);
    if (size >= sizeof head + sizeof tail)
        tn_input_read_at(input, tail, sizeof tail, size - sizeof tail);
    if (memcmp(head, "PARE", sizeof head) == 0 || memcmp(tail + 4, "PARE", sizeof head) == 0)
        tn_fail(TN_EXIT_DATA, "%s is encrypted, which Tenon cannot read", name);
    if (memcmp(head, TN_PQ_MAGIC, sizeof head) != 0)
        tn_fail(TN_EXIT_DATA, "%s is %snot a Parquet file", name, size ? "" : "empty, and so is ");
    if (memcmp(tail + 4, TN_PQ_MAGIC, sizeof head) != 0)
        tn_fail(TN_EXIT_DATA, "%s is cut short: it starts as a Parquet file does, but has no footer", name);

    const uint32_t length = tn_pq_load32(tail);
    if (length > size - sizeof head - sizeof tail)
        tn_pq_fail_damaged(name, "its footer is larger than the file");
    if (length > FOOTER_MOST_BYTES)
        tn_fail(TN_EXIT_LIMIT, "%s has a footer past the limit of %d MiB", name, FOOTER_MOST_BYTES >> 20);
    *footer = (tn_pq_footer){.start = size - sizeof tail - length};
    tn_buffer bytes = {0};
    tn_input_read_at(input, tn_buffer_push(&bytes, length), length, footer->start);
    footer_parse(&(footer_parser){.from = tn_pq_cursor_over(tn_buffer_text(&bytes)), .footer = footer, .name = name});
    tn_buffer_free(&bytes);
    footer_refuse_joined(footer, input, name);
}

void tn_pq_footer_free(tn_pq_footer *footer)
{
    tn_arena_free(&footer->arena);
}

tn_str tn_pq_node_path(const tn_pq_node *node, tn_arena *arena)
{
    tn_str path = node->name;
    for (node = node->parent; node && node->parent; node = node->parent)
        path = tn_arena_printf(arena, "%s.%s", node->name.ptr, path.ptr);
    return path;
}

bool tn_pq_is_readable(const tn_pq_node *node)
{
    for (const tn_pq_node *each = node; each < node + node->span; each++)
        if (each->logical == TN_PQ_OPAQUE || each->leaf_count == 0)
            return false;
    return true;
}

tn_type tn_pq_node_type(const tn_pq_node *node)
{
    static const tn_kind stored[TN_PQ_GROUP] = {TN_BOOL, TN_INT, TN_INT, TN_TIMESTAMP, TN_FLOAT, TN_DOUBLE};
    const int digits = TN_MAX(TN_MAX(node->precision, node->scale), 1);
    switch (tn_pq_is_nested(node) ? TN_PQ_OPAQUE : node->logical) {
    case TN_PQ_AS_STORED:
        return (tn_type){.kind = stored[node->physical]};
    case TN_PQ_UNSIGNED:
        return node->physical == TN_PQ_INT32 ? (tn_type){.kind = TN_INT} : (tn_type){TN_DECIMAL, 20, 0};
    case TN_PQ_DECIMAL:
        return digits <= 38 ? (tn_type){TN_DECIMAL, digits, node->scale} : (tn_type){.kind = TN_STRING};
    case TN_PQ_DATE:
        return (tn_type){.kind = TN_DATE};
    case TN_PQ_TIMESTAMP:
        return (tn_type){.kind = TN_TIMESTAMP};
    case TN_PQ_FLOAT16:
        return (tn_type){.kind = TN_FLOAT};
    default:
        return (tn_type){.kind = TN_STRING};
    }
}
