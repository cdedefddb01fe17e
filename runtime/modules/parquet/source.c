/* The source: shares the pages of Parquet files among the threads, and their rows among chunks.
 *
 *     column a   [ page      ][ page           ][ page    ]
 *     column b   [ page             ][ page               ]
 *     spans      |           |       |          |         |     each is cut into chunks
 *
 * A claim reads page headers ahead, a batch at a time, and queues a load for each page. Every thread empties that queue
 * before it fills its chunk. So pages are decoded side by side, and all threads share the rows of even one row group.
 * A page is kept until the chunks of its last span are done. */
#include <tenon/parquet/read.h>

#include "modules/parquet/reader.h"

#include <stdlib.h>

enum {
    SPANS_LOADS_PER_THREAD = 3,
    SPANS_CHUNKS_AHEAD = 4, /* for each thread: those that it can work on while another finishes a load */
    SPANS_MOST_AHEAD = 64,  /* since each may hold a file open */
    SPANS_BYTES_PER_CELL = 4,
};

/* A page to decode, or a whole row group of a nested column. */
typedef struct spans_load {
    struct spans_load *next_queued, *next_unused;
    const tn_pq_file *file;
    size_t group;
    uint32_t column;
    tn_pq_pages pages;
    tn_pq_page_header header;
    const struct spans_load *dictionary;
    size_t weight; /* about the bytes that it holds */

    bool is_ready; /* atomic */
    tn_pq_typed_page page;
    tn_arena arena;
} spans_load;

/* A page, and a row in it. */
typedef struct spans_place {
    spans_load *load;
    size_t row;
} spans_place;

/* Rows that lie within one page of each column. */
typedef struct spans_span {
    struct spans_span *next;
    tn_pq_file *file;
    tn_origin origin;
    size_t count, claimed, chunk_rows;
    unsigned users;     /* the threads whose chunks lie in it */
    spans_load *unused; /* the loads that no later span needs */
    bool ends_file;
    spans_place places[];
} spans_span;

typedef struct spans_column {
    tn_pq_pages pages;
    spans_place place;
    spans_load *dictionary;
    spans_load *spares[2]; /* for pages and for dictionaries, with arenas of about the right size */
} spans_column;

typedef struct spans_source {
    tn_source source;
    const tn_file *given;
    const tn_source_options *options;

    /* Where the planning has got to. Only claims touch this group and the next. */
    const char *const *paths;
    tn_pq_file *file;
    size_t group, end_group;
    uint64_t row, rows_left; /* in the file, and in the row group */
    spans_column *columns;

    spans_span *oldest, *current, *newest; /* `current` is the first with rows to claim */
    size_t spans_ahead, chunks_ahead, loads_planned, weight;

    pthread_mutex_t lock; /* guards the queue */
    pthread_cond_t loaded;
    spans_load *queue, **queue_end;
} spans_source;

typedef struct spans_reader {
    tn_pq_decoder decoder;
    spans_span *span;
    size_t first, count;
} spans_reader;

static spans_load *spans_queue_load(spans_source *self, uint32_t index, tn_pq_page_header header)
{
    spans_column *column = &self->columns[index];
    spans_load **spares = &column->spares[header.kind == TN_PQ_DICTIONARY_PAGE];
    spans_load *load = *spares ? *spares : tn_alloc(sizeof *load);
    *spares = load->next_unused;
    tn_arena_reset(&load->arena);
    *load = (spans_load){.file = self->file,
                         .group = self->group,
                         .column = index,
                         .pages = column->pages,
                         .header = header,
                         .dictionary = column->dictionary,
                         .weight = header.plain_size + header.count * sizeof(int64_t),
                         .arena = load->arena};
    self->weight += load->weight;
    self->loads_planned++;
    pthread_mutex_lock(&self->lock);
    __atomic_store_n(self->queue_end, load, __ATOMIC_RELAXED);
    self->queue_end = &load->next_queued;
    pthread_mutex_unlock(&self->lock);
    return load;
}

static spans_load *spans_next_page(spans_source *self, uint32_t index)
{
    spans_column *column = &self->columns[index];
    const tn_pq_node *node = self->file->bindings[index].node;
    if (tn_pq_is_nested(node)) {
        const tn_pq_chunk *chunks = self->file->footer.groups[self->group].chunks + node->first_leaf;
        tn_pq_page_header whole = {.count = self->rows_left};
        for (uint32_t i = 0; i < node->leaf_count; i++) /* JSON is several times the size of the pages. */
            whole.plain_size += 8 * (chunks[i].end - chunks[i].start);
        return spans_queue_load(self, index, whole);
    }
    tn_pq_page_header header = tn_pq_pages_next(&column->pages);
    if (header.kind == TN_PQ_DICTIONARY_PAGE) {
        column->dictionary = spans_queue_load(self, index, header);
        header = tn_pq_pages_next(&column->pages);
    }
    return spans_queue_load(self, index, header);
}

/* Under --shard, a single file is divided by its row groups. */
static void spans_open_file(spans_source *self)
{
    self->file = tn_pq_file_open(self->given, *self->paths++, self->options);
    const tn_pq_footer *footer = &self->file->footer;
    const bool splits = tn_input_splits(self->given);
    self->group = splits ? footer->group_count * (tn_shard.number - 1) / tn_shard.count : 0;
    self->end_group = splits ? footer->group_count * tn_shard.number / tn_shard.count : footer->group_count;
    self->row = 0;
    for (size_t i = 0; i < self->group; i++)
        self->row += footer->groups[i].row_count;
}

/* Moves on to a row group that has rows, and returns whether the file has one. */
static bool spans_find_group(spans_source *self)
{
    while (self->group < self->end_group && self->file->footer.groups[self->group].row_count == 0)
        self->group++;
    return self->group < self->end_group;
}

/* Returns false at the end of the input. */
static bool spans_start_group(spans_source *self)
{
    while (!self->file) {
        if (!*self->paths)
            return false;
        spans_open_file(self);
        if (!spans_find_group(self)) {
            tn_pq_file_close(self->file);
            self->file = NULL;
        }
    }
    const tn_pq_file *file = self->file;
    self->rows_left = file->footer.groups[self->group].row_count;
    for (uint32_t i = 0; i < self->options->column_count; i++) {
        const tn_pq_node *node = file->bindings[i].node;
        if (node && !tn_pq_is_nested(node))
            self->columns[i].pages = tn_pq_pages_open(file->input, file->name, &file->footer, self->group, node);
    }
    if (file->copy_fd < 0)
        __atomic_fetch_add(&tn_input_bytes_read, (uint64_t)tn_input_size(file->input) / file->footer.group_count,
                           __ATOMIC_RELAXED);
    return true;
}

/* About the bytes of a value, so that a chunk of long texts has few rows. */
static size_t spans_cell_bytes(const spans_load *load)
{
    const bool is_indexed =
        load->header.encoding == TN_PQ_RLE_DICTIONARY || load->header.encoding == TN_PQ_PLAIN_DICTIONARY;
    const tn_pq_page_header *header = is_indexed && load->dictionary ? &load->dictionary->header : &load->header;
    return TN_MAX(header->plain_size / (header->count + 1), (size_t)SPANS_BYTES_PER_CELL);
}

static void spans_hand_over(spans_span *span, spans_load **load)
{
    if (*load) {
        (*load)->next_unused = span->unused;
        span->unused = *load;
    }
    *load = NULL;
}

/* Moves the planning past the span, which takes over what ends with it. */
static void spans_pass(spans_source *self, spans_span *span)
{
    self->row += span->count;
    self->rows_left -= span->count;
    for (spans_column *column = self->columns; column < self->columns + self->options->column_count; column++) {
        if (column->place.load && (column->place.row += span->count) == column->place.load->header.count)
            spans_hand_over(span, &column->place.load);
        if (!self->rows_left)
            spans_hand_over(span, &column->dictionary);
    }
    if (self->rows_left)
        return;
    self->group++;
    span->ends_file = !spans_find_group(self);
    if (span->ends_file)
        self->file = NULL;
}

/* Plans one more span, or returns false at the end. */
static bool spans_plan(spans_source *self)
{
    if (!self->rows_left && !spans_start_group(self))
        return false;
    spans_span *span = tn_alloc(sizeof *span + self->options->column_count * sizeof *span->places);
    span->file = self->file;
    span->origin = self->file->origin + self->row + 1;
    span->count = self->rows_left;
    size_t row_bytes = SPANS_BYTES_PER_CELL;
    for (uint32_t i = 0; i < self->options->column_count; i++) {
        spans_place *place = &self->columns[i].place;
        if (!self->file->bindings[i].node)
            continue;
        if (!place->load)
            *place = (spans_place){spans_next_page(self, i), 0};
        span->places[i] = *place;
        span->count = TN_MIN(span->count, place->load->header.count - place->row);
        row_bytes += spans_cell_bytes(place->load);
    }
    span->chunk_rows = TN_MIN(tn_limits.chunk_bytes / row_bytes + 1, (size_t)TN_PQ_MOST_CHUNK_ROWS);
    spans_pass(self, span);

    *(self->oldest ? &self->newest->next : &self->oldest) = span;
    self->newest = span;
    self->current = self->current ? self->current : span;
    self->spans_ahead++;
    self->chunks_ahead += (span->count + span->chunk_rows - 1) / span->chunk_rows;
    return true;
}

static bool spans_has_room(const spans_source *self)
{
    return self->spans_ahead < SPANS_MOST_AHEAD && self->weight < tn_limits.memory / 8;
}

/* Loads come in batches, since a thread that has one holds up the others once they are a few chunks past it. */
static void spans_plan_ahead(spans_source *self)
{
    const size_t others = tn_limits.threads - 1, few = others ? tn_limits.threads * (size_t)SPANS_CHUNKS_AHEAD : 1;
    if (self->chunks_ahead >= few)
        return;
    self->loads_planned = 0;
    while (!self->current ||
           (others && spans_has_room(self) &&
            (self->chunks_ahead < 2 * few || self->loads_planned < tn_limits.threads * (size_t)SPANS_LOADS_PER_THREAD)))
        if (!spans_plan(self))
            return;
}

static void spans_free_oldest(spans_source *self)
{
    spans_span *span = self->oldest;
    for (spans_load *load; (load = span->unused);) {
        spans_load **spares = &self->columns[load->column].spares[load->header.kind == TN_PQ_DICTIONARY_PAGE];
        span->unused = load->next_unused;
        load->next_unused = *spares;
        *spares = load;
        self->weight -= load->weight;
    }
    if (span->ends_file)
        tn_pq_file_close(span->file);
    self->oldest = span->next;
    free(span);
}

static bool spans_claim(tn_source *source, tn_chunk *chunk)
{
    spans_source *self = (spans_source *)source;
    spans_reader *reader = chunk->reader;
    if (reader->span)
        reader->span->users--;
    reader->span = NULL;
    while (self->oldest != self->current && self->oldest->users == 0)
        spans_free_oldest(self);
    spans_plan_ahead(self);
    spans_span *span = self->current;
    if (!span)
        return false;

    /* Threads start with the second chunk, so an empty first one lets them share the first loads. */
    if (chunk->number == 0 && self->chunks_ahead > 1)
        return true;
    reader->span = span;
    reader->first = span->claimed;
    reader->count = TN_MIN(span->chunk_rows, span->count - span->claimed);
    span->claimed += reader->count;
    span->users++;
    self->chunks_ahead--;
    if (span->claimed == span->count) {
        self->current = span->next;
        self->spans_ahead--;
    }
    return true;
}

static void spans_do_load(const spans_source *self, spans_load *load, tn_pq_decoder *decoder)
{
    const tn_pq_file *file = load->file;
    const tn_pq_node *node = file->bindings[load->column].node;
    if (tn_pq_is_nested(node)) {
        load->page.cells =
            tn_pq_read_nested(decoder, file->input, file->name, &file->footer, load->group, node, &load->arena);
        return;
    }
    const tn_pq_page page = tn_pq_page_read(decoder, &load->pages, &load->header, &load->arena);
    load->page = tn_pq_type_page(&load->pages, &load->header, &page, self->options,
                                 &self->options->columns[load->column], &load->arena);
}

static void spans_empty_queue(spans_source *self, tn_pq_decoder *decoder)
{
    if (!__atomic_load_n(&self->queue, __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&self->lock);
    for (spans_load *load; (load = self->queue);) {
        __atomic_store_n(&self->queue, load->next_queued, __ATOMIC_RELAXED);
        if (!load->next_queued)
            self->queue_end = &self->queue;
        pthread_mutex_unlock(&self->lock);
        spans_do_load(self, load, decoder);
        pthread_mutex_lock(&self->lock);
        __atomic_store_n(&load->is_ready, true, __ATOMIC_RELEASE);
        pthread_cond_broadcast(&self->loaded);
    }
    pthread_mutex_unlock(&self->lock);
}

static const tn_pq_typed_page *spans_await(spans_source *self, const spans_load *load)
{
    if (!__atomic_load_n(&load->is_ready, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&self->lock);
        while (!load->is_ready)
            pthread_cond_wait(&self->loaded, &self->lock);
        pthread_mutex_unlock(&self->lock);
    }
    return &load->page;
}

static tn_pq_slice spans_slice(spans_source *self, const spans_reader *reader, uint32_t index)
{
    static uint32_t first_cell[TN_PQ_MOST_CHUNK_ROWS]; /* Zeros, which take no room in the program unless const. */
    const tn_pq_binding *binding = &reader->span->file->bindings[index];
    const spans_place place = reader->span->places[index];
    if (binding->is_folder)
        return (tn_pq_slice){.cells = &binding->folder, .indices = first_cell, .has_nulls = binding->folder.count == 0};
    if (!place.load)
        return (tn_pq_slice){0};
    const tn_pq_typed_page *page = spans_await(self, place.load);
    const tn_pq_typed_page *dictionary = place.load->dictionary ? spans_await(self, place.load->dictionary) : page;
    const size_t first = place.row + reader->first;
    return (tn_pq_slice){page->uses_dictionary ? &dictionary->cells : &page->cells,
                         page->indices ? page->indices + first : NULL, first, page->has_nulls};
}

static void spans_fill(tn_source *source, tn_chunk *chunk)
{
    spans_source *self = (spans_source *)source;
    spans_reader *reader = chunk->reader;
    if (!reader->span)
        return;
    spans_empty_queue(self, &reader->decoder);
    tn_pq_slice *slices = tn_arena_alloc(&chunk->eval.arena, self->options->column_count * sizeof *slices);
    for (uint32_t i = 0; i < self->options->column_count; i++)
        slices[i] = spans_slice(self, reader, i);
    tn_pq_give_rows(chunk, self->options, slices, reader->count, reader->span->origin + reader->first);
}

static void spans_free_reader(tn_source *source, void *reader)
{
    (void)source;
    tn_pq_decoder_free(&((spans_reader *)reader)->decoder);
}

static void spans_free_loads(spans_load *load)
{
    for (spans_load *next; load; load = next) {
        next = load->next_unused;
        tn_arena_free(&load->arena);
        free(load);
    }
}

static void spans_close(tn_source *source)
{
    spans_source *self = (spans_source *)source;
    while (self->oldest)
        spans_free_oldest(self);
    for (spans_column *column = self->columns; column < self->columns + self->options->column_count; column++) {
        spans_free_loads(column->spares[0]);
        spans_free_loads(column->spares[1]);
    }
    free(self->columns);
    free(self);
}

tn_source *tn_parquet_source_open(const tn_file *file, const tn_source_options *options)
{
    spans_source *self = tn_alloc(sizeof *self);
    *self = (spans_source){
        .source = {sizeof(spans_reader), spans_claim, spans_fill, spans_free_reader, spans_close},
        .given = file,
        .options = options,
        .paths = tn_input_paths(file),
        .columns = tn_alloc(options->column_count * sizeof *self->columns),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .loaded = PTHREAD_COND_INITIALIZER,
        .queue_end = &self->queue,
    };
    return &self->source;
}
