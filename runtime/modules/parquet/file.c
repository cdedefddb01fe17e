/* Opens one Parquet file, and finds the declared columns in its schema or in the `key=value` folders of its path. */
#include <tenon/parquet/read.h>

#include "core/store/temp_file.h"
#include "modules/parquet/reader.h"

#include <stdlib.h>
#include <tenon/escape/escape.h>
#include <tenon/source/header.h>
#include <unistd.h>

enum { BINDING_NAMES_SHOWN = 30 };

/* What a column can be matched with: a node, or the value of a folder. */
typedef struct binding_offer {
    const tn_pq_node *node;
    tn_str value;
} binding_offer;

typedef struct binding_offers {
    tn_str *names;
    binding_offer *offers;
    size_t count;
} binding_offers;

/* The footer comes last, so a pipe or an archive is first copied to a temporary file. */
static void binding_make_seekable(tn_pq_file *self, const tn_file *file)
{
    self->copy = (tn_file){.flow = file->flow, .path = self->name, .compression = "none"};
    self->copy_fd = tn_temp_open();
    tn_buffer bytes = {0};
    uint64_t size = 0;
    for (bool has_more = true; has_more; size += tn_buffer_size(&bytes)) {
        tn_buffer_cut(&bytes, 0);
        has_more = tn_input_read(self->input, &bytes);
        tn_temp_write(self->copy_fd, bytes.data, tn_buffer_size(&bytes), size);
    }
    tn_buffer_free(&bytes);
    tn_input_close(self->input);
    self->input = tn_input_borrow(&self->copy, self->copy_fd);
}

/* Offers the columns, and the fields of structs by their paths. */
static void binding_offer_nodes(binding_offers *list, const tn_pq_node *root, tn_arena *arena)
{
    for (const tn_pq_node *node = root + 1; node < root + root->span;) {
        list->names[list->count] = tn_pq_node_path(node, arena);
        list->offers[list->count++] = (binding_offer){.node = node};
        node += tn_pq_is_struct(node) ? 1 : node->span;
    }
}

/* Hive writes the bytes that a name cannot hold as %XX. */
static tn_str binding_unescape(const char *at, const char *end, tn_arena *arena)
{
    char *to = tn_arena_reserve(arena, (size_t)(end - at));
    while (at < end) {
        const int32_t byte = *at == '%' && end - at > 2 ? tn_hex_unit((char[]){'0', '0', at[1], at[2]}) : -1;
        *to++ = (char)(byte < 0 ? *at : byte);
        at += byte < 0 ? 1 : 3;
    }
    return tn_arena_keep(arena, to);
}

static size_t binding_count_named(const binding_offers *list, tn_str name)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += tn_header_same_name(list->names[i], name);
    return count;
}

/* A column of the file wins over a folder, and an inner folder over an outer one. */
static void binding_offer_folders(binding_offers *list, const char *path, tn_arena *arena)
{
    for (const char *end = strrchr(path, '/'), *start; end && end > path; end = start - (start > path)) {
        for (start = end; start > path && start[-1] != '/';)
            start--;
        const char *equals = memchr(start, '=', (size_t)(end - start));
        const tn_str key = binding_unescape(start, equals ? equals : start, arena);
        if (key.len == 0 || binding_count_named(list, key))
            continue;
        list->names[list->count] = key;
        list->offers[list->count++] = (binding_offer){.value = binding_unescape(equals + 1, end, arena)};
    }
}

static _Noreturn void binding_fail_names(tn_pq_file *self, const tn_source_column *column, const binding_offers *list,
                                         bool lacks)
{
    tn_arena *arena = &self->footer.arena;
    const tn_str wanted = {tn_column_heading(column), strlen(tn_column_heading(column))};
    tn_str shown = TN_STR("none");
    for (size_t i = 0; i < TN_MIN(list->count, (size_t)BINDING_NAMES_SHOWN); i++)
        shown =
            tn_arena_printf(arena, "%s%s%s", i ? shown.ptr : "", i ? ", " : "", tn_arena_quote(arena, list->names[i]));
    tn_fail(TN_EXIT_DATA, "%s has %s column named %s (it has %s%s); say which is meant with at = \"...\"", self->name,
            lacks ? "no" : "more than one", tn_arena_quote(arena, wanted), shown.ptr,
            list->count > BINDING_NAMES_SHOWN ? " and more" : "");
}

/* Whether a column that the job does not use could still make a row bad, by its type or by a null. */
static bool binding_needs_check(const tn_source_options *options, const tn_source_column *column,
                                const tn_pq_node *node)
{
    const tn_type from = tn_pq_node_type(node), to = column->rule.type;
    const bool has_nanos = node->physical == TN_PQ_INT96 || node->per_second > TN_MICROS_PER_SECOND;
    const bool fits = to.kind == TN_STRING || (to.kind == from.kind && !has_nanos && to.scale >= from.scale &&
                                               to.precision - to.scale >= from.precision - from.scale);
    return !fits || (column->not_null && (node->definition || options->nulls || column->nulls));
}

static tn_pq_binding binding_to_node(tn_pq_file *self, const tn_source_options *options, const tn_source_column *column,
                                     const tn_pq_node *node)
{
    const tn_type from = tn_pq_node_type(node);
    if (column->rule.is_implied && (from.scale > 0 || from.kind == TN_DOUBLE || from.kind == TN_FLOAT))
        tn_fail(TN_EXIT_DATA, "%s has numbers with a point for column '%s', but implied = true takes digits alone",
                self->name, column->name);
    if (column->is_unused && !binding_needs_check(options, column, node))
        return (tn_pq_binding){0};
    if (tn_pq_is_nested(node) && !tn_column_is_text(column))
        tn_fail(TN_EXIT_DATA,
                "%s has a list, a map or a struct for column '%s'; declare it a string to get JSON, or reach into a "
                "struct with at = \"outer.inner\"",
                self->name, column->name);
    if (!tn_pq_is_readable(node))
        tn_fail(TN_EXIT_DATA,
                "%s has a variant, a geometry, BSON or an empty struct for column '%s', which Tenon cannot read",
                self->name, column->name);
    return (tn_pq_binding){.node = node};
}

#define BINDING_NULL_FOLDER "__HIVE_DEFAULT_PARTITION__"

/* Hive and Spark name a folder for null in one way, and DuckDB in another, which could also be a string. */
static tn_pq_binding binding_to_folder(tn_pq_file *self, const tn_source_options *options,
                                       const tn_source_column *column, tn_str value)
{
    static const tn_pq_node as_text = {.physical = TN_PQ_BYTE_ARRAY};
    tn_arena *arena = &self->footer.arena;
    const bool is_null = tn_str_equal(value, TN_STR(BINDING_NULL_FOLDER)) ||
                         (!tn_column_is_text(column) && tn_str_equal(value, TN_STR("NULL")));
    const tn_pq_stored stored = {.count = !is_null, .arrays = tn_arena_alloc(arena, 2 * sizeof value)};
    *stored.arrays = value;
    return (tn_pq_binding){.is_folder = true,
                           .folder = tn_pq_cells_of(&as_text, &stored, options, column, true, arena)};
}

static void binding_find_columns(tn_pq_file *self, const char *path, const tn_source_options *options)
{
    tn_arena *arena = &self->footer.arena;
    const size_t most = self->footer.root->span + strlen(path) / 2;
    binding_offers list = {.names = tn_arena_alloc(arena, most * sizeof *list.names)};
    list.offers = tn_arena_alloc(arena, most * sizeof *list.offers);
    binding_offer_nodes(&list, self->footer.root, arena);
    binding_offer_folders(&list, path, arena);

    uint32_t *offer_of = tn_arena_alloc(arena, options->column_count * sizeof *offer_of);
    tn_header *header = tn_header_new(options);
    const bool lacks = !tn_header_match(header, list.names, list.count, offer_of);
    if (tn_header_problem(header, &(uint64_t){0}))
        binding_fail_names(self, tn_header_culprit(header), &list, lacks);
    tn_header_free(header);

    const binding_offer absent = {.value = TN_STR_INIT(BINDING_NULL_FOLDER)};
    self->bindings = tn_arena_alloc(arena, options->column_count * sizeof *self->bindings);
    for (uint32_t i = 0; i < options->column_count; i++) {
        const binding_offer *offer = offer_of[i] == TN_NO_FIELD ? &absent : &list.offers[offer_of[i]];
        self->bindings[i] = offer->node ? binding_to_node(self, options, &options->columns[i], offer->node)
                                        : binding_to_folder(self, options, &options->columns[i], offer->value);
    }
}

tn_pq_file *tn_pq_file_open(const tn_file *file, const char *path, const tn_source_options *options)
{
    tn_pq_file *self = tn_alloc(sizeof *self);
    *self = (tn_pq_file){.name = tn_input_name(path), .input = tn_input_open(file, path), .copy_fd = -1};
    if (tn_input_size(self->input) < 0)
        binding_make_seekable(self, file);
    tn_pq_footer_read(&self->footer, self->input, self->name);
    binding_find_columns(self, path, options);
    self->origin = tn_origin_add(self->name, "row");
    return self;
}

void tn_pq_file_close(tn_pq_file *file)
{
    tn_input_close(file->input);
    if (file->copy_fd >= 0)
        close(file->copy_fd);
    tn_pq_footer_free(&file->footer);
    free(file);
}
