/* Gathers blocks of columns into row groups, has all threads encode them, and writes the file.
 *
 * A row group ends at a fixed count of rows or bytes, so the file does not depend on how the rows arrived. Full groups
 * wait until their column chunks can keep every thread busy. The pipeline's own threads soon run out of slots and
 * sleep while those are encoded, so the job stays within --threads. */
#include <tenon/parquet/write.h>

#include "modules/parquet/writer.h"

#include <stdlib.h>
#include <tenon/base/hooks.h>
#include <tenon/io/output.h>

enum {
    PARQUET_GROUP_ROWS = 1 << 17,
    PARQUET_GROUP_BYTES = 32 << 20,
    PARQUET_CHUNKS_PER_THREAD = 4,
    PARQUET_BYTES_PER_THREAD = 128 << 10, /* Less is not worth starting one. */
    PARQUET_LARGEST_SPARE = 8 << 20,
};

/* One column of a block. */
typedef struct parquet_block_column {
    const char *nulls, *slots, *text;
} parquet_block_column;

typedef struct parquet_sink {
    tn_sink sink;
    tn_file file; /* a copy that says "none", since only the pages are compressed */
    tn_output *output;
    tn_pq_table table;
    parquet_block_column *block;

    tn_buffer chunks;               /* of tn_pq_column_chunk: the full groups, the open one, and spares */
    size_t full_groups, full_bytes; /* that wait */
    size_t open_rows, open_bytes;   /* of the group that is filling */
    tn_pq_column_chunk **queue;     /* the chunks to encode, largest first */
    size_t queued, next;            /* `next` is atomic */
    tn_pq_encoder *encoders;        /* one for each thread, once there is work */

    tn_buffer metadata; /* of the groups that have been written */
    size_t group_count;
    uint64_t row_count, offset;
} parquet_sink;

static tn_pq_column_chunk *parquet_group(parquet_sink *self, size_t number)
{
    const size_t size = self->table.column_count * sizeof(tn_pq_column_chunk);
    if (tn_buffer_size(&self->chunks) == number * size)
        memset(tn_buffer_push(&self->chunks, size), 0, size);
    return (tn_pq_column_chunk *)(void *)(self->chunks.data + number * size);
}

static void parquet_write(parquet_sink *self, tn_str bytes)
{
    tn_output_write(self->output, bytes.ptr, bytes.len);
    self->offset += bytes.len;
}

static void parquet_encode_queue(void *subject, size_t thread)
{
    parquet_sink *self = subject;
    for (size_t i; (i = __atomic_fetch_add(&self->next, 1, __ATOMIC_RELAXED)) < self->queued;) {
        const size_t column = (size_t)(self->queue[i] - (tn_pq_column_chunk *)(void *)self->chunks.data);
        tn_pq_encode_column(&self->encoders[thread], self->queue[i],
                            self->table.columns[column % self->table.column_count].type, self->table.codec);
    }
}

static int parquet_compare_work(const void *a, const void *b)
{
    const size_t left = tn_buffer_size(&(*(tn_pq_column_chunk *const *)a)->text);
    const size_t right = tn_buffer_size(&(*(tn_pq_column_chunk *const *)b)->text);
    return (left < right) - (left > right);
}

static void parquet_encode_groups(parquet_sink *self)
{
    self->queued = self->full_groups * self->table.column_count;
    self->next = 0;
    self->queue = (tn_pq_column_chunk **)tn_alloc(self->queued * sizeof(void *));
    for (size_t i = 0; i < self->queued; i++)
        self->queue[i] = parquet_group(self, 0) + i;
    qsort((void *)self->queue, self->queued, sizeof(void *), parquet_compare_work);
    if (!self->encoders)
        self->encoders = tn_alloc(tn_limits.threads * sizeof *self->encoders);
    const size_t threads = TN_MIN(self->full_bytes / PARQUET_BYTES_PER_THREAD + 1, (size_t)tn_limits.threads);
    tn_parallel(TN_MIN(threads, self->queued), parquet_encode_queue, self);
    free((void *)self->queue);
}

static void parquet_write_groups(parquet_sink *self)
{
    if (self->offset == 0)
        parquet_write(self, TN_STR(TN_PQ_MAGIC));
    if (self->full_groups)
        parquet_encode_groups(self);
    for (size_t number = 0; number < self->full_groups; number++) {
        tn_pq_column_chunk *chunks = parquet_group(self, number);
        const size_t row_count = tn_buffer_size(&chunks->nulls);
        tn_pq_put_row_group(&self->metadata, &self->table, chunks, row_count, self->offset);
        for (tn_pq_column_chunk *chunk = chunks; chunk < chunks + self->table.column_count; chunk++) {
            parquet_write(self, tn_buffer_text(&chunk->pages));
            tn_buffer_cut(&chunk->nulls, 0);
            tn_buffer_cut(&chunk->slots, 0);
            tn_buffer_empty(&chunk->text, TN_MAX(4 * tn_buffer_size(&chunk->text), (size_t)PARQUET_LARGEST_SPARE));
        }
        self->group_count++;
        self->row_count += row_count;
    }
    self->full_groups = self->full_bytes = 0;
}

static void parquet_end_group(parquet_sink *self)
{
    if (self->open_bytes > TN_PQ_LARGEST_PAGE)
        tn_fail(TN_EXIT_LIMIT, "a row of '%s' is past Parquet's limit of about 1 GiB", self->file.flow);
    self->full_groups += self->open_rows > 0;
    self->full_bytes += self->open_bytes;
    self->open_rows = self->open_bytes = 0;
}

static size_t parquet_sum_lengths(const char *slots, size_t count)
{
    uint64_t pairs = 0; /* Two sums of 32 bits, which cannot carry: a buffer is smaller than that. */
#pragma GCC unroll 4
    for (size_t i = 0; i < count / 2; i++)
        pairs += tn_load64(slots + i * sizeof pairs);
    return (uint32_t)pairs + (pairs >> 32) + (count % 2 ? tn_pq_load32(slots + (count - 1) * sizeof(uint32_t)) : 0);
}

/* Finds the columns of a block that has `rows`, and returns its end. */
static const char *parquet_open_block(parquet_sink *self, const char *at, size_t rows)
{
    for (uint32_t i = 0; i < self->table.column_count; i++) {
        const tn_type type = self->table.columns[i].type;
        const parquet_block_column column = {at, at + rows, at + rows + rows * tn_pq_slot_bytes(type)};
        self->block[i] = column;
        at = column.text + (tn_pq_holds_text(type) ? parquet_sum_lengths(column.slots, rows) : 0);
    }
    return at;
}

/* How many of the block's next `rows` bring the open group to its limit of bytes. */
static size_t parquet_rows_that_fit(const parquet_sink *self, size_t rows)
{
    size_t row = 0;
    for (size_t bytes = self->open_bytes; row < rows && bytes < PARQUET_GROUP_BYTES; row++) {
        bytes += self->table.fixed_bytes;
        for (uint32_t i = 0; i < self->table.column_count; i++)
            if (tn_pq_holds_text(self->table.columns[i].type))
                bytes += tn_pq_load32(self->block[i].slots + row * sizeof(uint32_t));
    }
    return row;
}

/* Moves the block's next rows to the open group. */
static void parquet_take_rows(parquet_sink *self, size_t rows)
{
    tn_pq_column_chunk *chunks = parquet_group(self, self->full_groups);
    for (uint32_t i = 0; i < self->table.column_count; i++) {
        const tn_type type = self->table.columns[i].type;
        const parquet_block_column from = self->block[i];
        const size_t slots = rows * tn_pq_slot_bytes(type);
        const size_t text = tn_pq_holds_text(type) ? parquet_sum_lengths(from.slots, rows) : 0;
        tn_buffer_append(&chunks[i].nulls, from.nulls, rows);
        tn_buffer_append(&chunks[i].slots, from.slots, slots);
        tn_buffer_append(&chunks[i].text, from.text, text);
        self->block[i] = (parquet_block_column){from.nulls + rows, from.slots + slots, from.text + text};
        self->open_bytes += rows + slots + text;
    }
    self->open_rows += rows;
}

static bool parquet_has_enough_work(const parquet_sink *self)
{
    const size_t wanted = tn_limits.threads > 1 ? (size_t)tn_limits.threads * PARQUET_CHUNKS_PER_THREAD : 1;
    return self->full_groups * self->table.column_count >= wanted || self->full_bytes >= tn_limits.memory / 16;
}

static void parquet_prepare(tn_sink *sink, tn_buffer *buffer)
{
    tn_pq_transpose(&((const parquet_sink *)sink)->table, buffer);
}

static void parquet_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    parquet_sink *self = (parquet_sink *)sink;
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        size_t left = tn_pq_load32(at);
        const char *end = parquet_open_block(self, at + sizeof(uint32_t), left);
        while (left) {
            size_t rows = TN_MIN(left, PARQUET_GROUP_ROWS - self->open_rows);
            if (self->open_bytes + (size_t)(end - at) >= PARQUET_GROUP_BYTES)
                rows = parquet_rows_that_fit(self, rows);
            parquet_take_rows(self, rows);
            left -= rows;
            if (self->open_rows < PARQUET_GROUP_ROWS && self->open_bytes < PARQUET_GROUP_BYTES)
                continue;
            parquet_end_group(self);
            if (parquet_has_enough_work(self))
                parquet_write_groups(self);
        }
        at = end;
    }
}

static void parquet_free_work(parquet_sink *self)
{
    for (char *at = self->chunks.data; at != self->chunks.at; at += sizeof(tn_pq_column_chunk)) {
        tn_pq_column_chunk *chunk = (void *)at;
        tn_buffer *buffers[] = {&chunk->nulls, &chunk->slots, &chunk->text,
                                &chunk->pages, &chunk->least, &chunk->greatest};
        for (size_t i = 0; i < TN_COUNT(buffers); i++)
            tn_buffer_free(buffers[i]);
    }
    for (unsigned i = 0; self->encoders && i < tn_limits.threads; i++)
        tn_pq_encoder_free(&self->encoders[i]);
    free(self->encoders);
    free(self->block);
    tn_buffer_free(&self->chunks);
    tn_buffer_free(&self->metadata);
}

static void parquet_finish(tn_sink *sink)
{
    parquet_sink *self = (parquet_sink *)sink;
    parquet_end_group(self);
    parquet_write_groups(self);
    tn_buffer footer = {0};
    tn_pq_put_footer(&footer, &self->table, tn_buffer_text(&self->metadata), self->group_count, self->row_count);
    parquet_write(self, tn_buffer_text(&footer));
    tn_buffer_free(&footer);
    tn_output_finish(self->output);
    parquet_free_work(self);
}

static tn_pq_codec parquet_codec(const tn_file *file)
{
    if (!file->compression || strcmp(file->compression, "zstd") == 0)
        return TN_PQ_ZSTD;
    if (strcmp(file->compression, "snappy") == 0)
        return TN_PQ_SNAPPY;
    if (strcmp(file->compression, "none") != 0)
        tn_fail(TN_EXIT_USAGE, "%s.compression is zstd, snappy or none, not '%s'", file->flow, file->compression);
    return TN_PQ_UNCOMPRESSED;
}

tn_sink *tn_parquet_sink_open(const tn_file *file, const tn_parquet_column *columns, uint32_t column_count)
{
    parquet_sink *self = tn_alloc(sizeof *self);
    self->sink = (tn_sink){.lanes = 1, .prepare = parquet_prepare, .commit = parquet_commit, .finish = parquet_finish};
    self->table = (tn_pq_table){.columns = columns, .column_count = column_count, .codec = parquet_codec(file)};
    for (uint32_t i = 0; i < column_count; i++)
        self->table.fixed_bytes += 1 + tn_pq_slot_bytes(columns[i].type);
    self->block = tn_alloc(column_count * sizeof *self->block);
    self->file = *file;
    self->file.compression = "none";
    self->output = tn_output_open(&self->file);
    tn_on_success(TN_PHASE_RELEASE, free, self);
    return &self->sink;
}
