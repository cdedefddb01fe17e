/* A query as a source. Claims fetch batches of packed rows; fills index them. */
#include <tenon/database.h>

#include <stdlib.h>
#include <strings.h>
#include <tenon/row_builder.h>
#include <tenon/store.h>

#include "db/database.h"

/* Stands before the rows of each batch. */
typedef struct db_batch {
    uint64_t rows_before;
    size_t rows, bytes;
} db_batch;

typedef struct db_reader {
    tn_buffer batch, cells;
    tn_row_builder builder;
} db_reader;

typedef struct db_source {
    tn_source source;
    const tn_db_input *input;
    tn_database *database;
    const char *subject;
    bool is_open, has_started;

    tn_db_link *link; /* while the result is coming */
    uint64_t rows;
    tn_origin origin;
    uint32_t column_count, field_count;
    uint32_t *field_of; /* the result's column for each declared one */

    /* The batches of a result that had to be read ahead. */
    tn_store *store;
    size_t next_block;
    tn_str unread;
    tn_buffer spare;

    struct db_source *next;
} db_source;

static db_source *db_sources; /* those not yet closed */

/* Returns how many of the result's columns have this name, in its own letter case or else in any. */
static unsigned db_source_find(const tn_str *names, uint32_t count, const char *name, uint32_t *field)
{
    unsigned matches = 0;
    for (int exact = 1; exact >= 0 && matches == 0; exact--) {
        for (uint32_t i = 0; i < count; i++) {
            if (names[i].len == strlen(name) &&
                (exact ? strncmp : strncasecmp)(names[i].ptr, name, names[i].len) == 0) {
                *field = i;
                matches++;
            }
        }
    }
    return matches;
}

static const char *db_source_list(const db_source *self, const tn_str *names)
{
    tn_buffer list = {0};
    for (uint32_t i = 0; i < self->field_count; i++)
        tn_buffer_printf(&list, "%s%.*s", i ? ", " : "", (int)names[i].len, names[i].ptr);
    const char *listed = tn_arena_copy(&self->link->arena, list.data, tn_buffer_size(&list)).ptr;
    tn_buffer_free(&list);
    return listed;
}

/* Returns false if the columns must go by position instead, and fails if they cannot. */
static bool db_source_match_names(db_source *self, const tn_str *names)
{
    const char *const *columns = self->input->columns;
    const char *unmatched = NULL, *misplaced = NULL;
    for (uint32_t i = 0; i < self->column_count; i++) {
        if (db_source_find(names, self->field_count, columns[i], &self->field_of[i]) != 1)
            unmatched = unmatched ? unmatched : columns[i];
        else if (self->field_of[i] != i)
            misplaced = misplaced ? misplaced : columns[i];
    }
    if (unmatched && self->field_count != self->column_count) {
        tn_db_fail(self->link, TN_EXIT_DATA,
                   "%u columns are declared, but the query gives %u (%s), and not exactly one is named '%s'; name "
                   "them with 'as', or select just the declared columns, in order",
                   self->column_count, self->field_count, db_source_list(self, names), unmatched);
    }
    if (unmatched && misplaced) {
        tn_warn("%s: the query's columns (%s) are taken by position, since not exactly one is named '%s', though "
                "'%s' is declared in another position",
                self->subject, db_source_list(self, names), unmatched, misplaced);
    }
    return !unmatched;
}

static void db_source_match(db_source *self, const tn_str *names)
{
    self->field_of = tn_alloc(self->column_count * sizeof *self->field_of);
    if (!self->input->by_position && db_source_match_names(self, names))
        return;
    if (self->field_count < self->column_count) {
        tn_db_fail(self->link, TN_EXIT_DATA, "%u columns are declared, but the query gives only %u (%s)",
                   self->column_count, self->field_count, db_source_list(self, names));
    }
    for (uint32_t i = 0; i < self->column_count; i++)
        self->field_of[i] = i;
}

static void db_source_start(db_source *self, tn_db_link *link)
{
    tn_buffer packed = {0}, names = {0};
    self->has_started = true;
    self->link = link;
    link->driver->query(link, tn_db_bind(link, &self->input->query), &packed);
    for (const char *at = packed.data; at != packed.at; self->field_count++)
        at = tn_unpack_text(at, tn_buffer_push(&names, sizeof(tn_str)));
    if (self->field_count == 0)
        tn_db_fail(link, TN_EXIT_DATA, "the query gives no columns");
    db_source_match(self, (const tn_str *)names.data);
    tn_buffer_free(&packed);
    tn_buffer_free(&names);
}

static void db_source_start_alone(db_source *self)
{
    db_source_start(self, tn_db_connect(self->database, self->subject, false));
}

static void db_source_let_go(db_source *self)
{
    if (self->link != self->database->link)
        tn_db_disconnect(self->link);
    self->link = NULL;
}

/* Puts the next batch in `out`, or returns false. */
static bool db_source_fetch(db_source *self, tn_buffer *out)
{
    db_batch batch = {.rows_before = self->rows};
    tn_buffer_cut(out, 0);
    tn_buffer_push(out, sizeof batch);
    while (self->link && batch.bytes < tn_limits.chunk_bytes) {
        if (!self->link->driver->fetch(self->link, out)) {
            db_source_let_go(self);
            break;
        }
        size_t row_bytes = tn_buffer_size(out) - sizeof batch - batch.bytes;
        batch.bytes += row_bytes;
        batch.rows++;
        self->rows++;
        if (row_bytes > TN_MAX_ROW_BYTES) {
            tn_db_fail(self->link, TN_EXIT_LIMIT, "row %llu is longer than the limit of %zu MiB",
                       (unsigned long long)self->rows, TN_MAX_ROW_BYTES >> 20);
        }
    }
    memcpy(out->data, &batch, sizeof batch);
    return batch.rows > 0;
}

static void db_source_store(db_source *self)
{
    self->store = tn_store_new();
    while (db_source_fetch(self, &self->spare))
        tn_store_append(self->store, tn_buffer_text(&self->spare));
}

static bool db_source_recall(db_source *self, tn_buffer *out)
{
    while (self->unread.len == 0) {
        if (self->next_block == tn_store_block_count(self->store))
            return false;
        self->unread = tn_store_block(self->store, self->next_block++, &self->spare);
    }
    db_batch batch;
    memcpy(&batch, self->unread.ptr, sizeof batch);
    size_t size = sizeof batch + batch.bytes;
    tn_buffer_cut(out, 0);
    tn_buffer_append(out, self->unread.ptr, size);
    self->unread = (tn_str){self->unread.ptr + size, self->unread.len - size};
    return true;
}

static bool db_source_claim(tn_source *source, tn_chunk *chunk)
{
    db_source *self = (db_source *)source;
    db_reader *reader = chunk->reader;
    if (!self->has_started)
        db_source_start_alone(self);
    return self->store ? db_source_recall(self, &reader->batch) : db_source_fetch(self, &reader->batch);
}

static void db_source_fill(tn_source *source, tn_chunk *chunk)
{
    const db_source *self = (db_source *)source;
    db_reader *reader = chunk->reader;
    tn_row_builder *builder = &reader->builder;
    const char **cells = (const char **)tn_buffer_reserve(&reader->cells, self->field_count * sizeof *cells);

    db_batch batch;
    tn_str text;
    const char *at = tn_unpack_value(reader->batch.data, &batch, sizeof batch);
    tn_row_builder_start(builder, self->input->source);
    for (size_t row = 1; row <= batch.rows; row++) {
        for (uint32_t field = 0; field < self->field_count; field++) {
            cells[field] = at;
            at = tn_unpack_text(at, &text);
        }
        for (uint32_t column = 0; column < self->column_count; column++) {
            const char *cell = cells[self->field_of[column]];
            tn_unpack_text(cell, &text);
            char *end = tn_put(tn_row_builder_reserve(builder, text.len), text);
            tn_row_builder_end_field(builder, end, tn_packed_is_null(cell));
        }
        tn_row_builder_end_row(builder, self->origin + batch.rows_before + row, NULL);
    }
    tn_row_builder_finish(builder, &chunk->parts[chunk->part_count++]);
}

static void db_source_free_reader(tn_source *source, void *state)
{
    (void)source;
    db_reader *reader = state;
    tn_buffer_free(&reader->batch);
    tn_buffer_free(&reader->cells);
    tn_row_builder_free(&reader->builder);
}

static void db_source_close(tn_source *source)
{
    db_source *self = (db_source *)source, **place = &db_sources;
    while (*place != self)
        place = &(*place)->next;
    *place = self->next;

    /* The transaction cannot commit with a result half read. */
    while (self->link && self->link == self->database->link)
        db_source_fetch(self, &self->spare);
    if (self->link)
        db_source_let_go(self);
    if (self->store)
        tn_store_free(self->store);
    tn_buffer_free(&self->spare);
    free(self->field_of);
    free(self);
}

void tn_db_input_declare(const tn_db_input *input)
{
    if (input->refuses_shards && tn_shard.count > 1) {
        tn_fail(
            TN_EXIT_USAGE,
            "--shard cannot split input '%s' unless its query picks a part, as in: where id %% :shards + 1 = :shard",
            input->flow);
    }
    tn_database *database = tn_db_find(&input->address);
    db_source *self = tn_alloc(sizeof *self);
    self->source = (tn_source){.reader_size = sizeof(db_reader),
                               .claim = db_source_claim,
                               .fill = db_source_fill,
                               .free_reader = db_source_free_reader,
                               .close = db_source_close};
    self->input = input;
    self->database = database;
    self->subject = tn_arena_printf(&database->arena, "input '%s'", input->flow).ptr;
    while (input->columns[self->column_count])
        self->column_count++;
    self->next = db_sources;
    db_sources = self;
}

tn_source *tn_db_source_open(const tn_db_input *input)
{
    db_source *self = db_sources;
    while (self->input != input)
        self = self->next;
    tn_database *database = self->database;
    self->is_open = true;
    self->origin = tn_origin_add(input->flow, "row");
    if (input->sees_outputs && database->link) {
        db_source_start(self, tn_db_take_link(database, self->subject));
        if (database->unfinished_sinks > 0)
            db_source_store(self);
    }
    return &self->source;
}

void tn_db_read_ahead(tn_database *database)
{
    for (db_source *self = db_sources; self; self = self->next) {
        if (self->database == database && !self->has_started && (self->is_open || !self->input->sees_outputs)) {
            db_source_start_alone(self);
            db_source_store(self);
        }
    }
}
