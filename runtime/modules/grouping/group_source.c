/* The source of a grouping's results: interleaves the lanes' runs in order of first appearance. */
#include <tenon/grouping/group.h>

#include "modules/grouping/group.h"

#include <stdlib.h>

typedef struct grouped_source {
    tn_source source;
    tn_store_cursor lanes[TN_LANES];
} grouped_source;

typedef struct grouped_reader {
    tn_paged_buffer windows, records;
    tn_buffer window_ends;
} grouped_reader;

static bool grouped_claim(tn_source *source, tn_chunk *chunk)
{
    grouped_source *self = (grouped_source *)source;
    grouped_reader *reader = chunk->reader;
    tn_buffer *const windows = &reader->windows.bytes;
    tn_buffer_cut(windows, 0);
    tn_buffer_cut(&reader->window_ends, 0);
    for (uint64_t number; tn_buffer_size(windows) < tn_limits.chunk_bytes &&
                          (number = tn_runs_lowest(self->lanes, TN_LANES)) != TN_NO_SEGMENT;) {
        tn_runs_take(self->lanes, TN_LANES, number, &reader->windows);
        *(size_t *)tn_buffer_push(&reader->window_ends, sizeof(size_t)) = tn_buffer_size(windows);
    }
    return tn_buffer_size(windows) > 0;
}

/* Orders one window. No two groups start at one row, so their offsets differ and nothing needs comparing. */
static char *grouped_put_in_order(char *out, const char *at, const char *end)
{
    tn_str records[TN_GROUP_WINDOW];
    uint64_t taken[TN_GROUP_WINDOW / 64] = {0};
    while (at < end) {
        uint16_t offset;
        const char *start = tn_unpack_value(at, &offset, sizeof offset);
        at = tn_record_read(start, &(tn_record){0});
        records[offset] = (tn_str){start, (size_t)(at - start)};
        taken[offset / 64] |= (uint64_t)1 << offset % 64;
    }
    for (size_t word = 0; word < TN_COUNT(taken); word++) {
        for (uint64_t bits = taken[word]; bits; bits &= bits - 1)
            out = tn_put_record(out, records[word * 64 + (size_t)__builtin_ctzll(bits)]);
    }
    return out;
}

static void grouped_fill(tn_source *source, tn_chunk *chunk)
{
    (void)source;
    grouped_reader *reader = chunk->reader;
    const tn_str windows = tn_buffer_text(&reader->windows.bytes);
    tn_buffer_cut(&reader->records.bytes, 0);
    char *start = tn_paged_buffer_push(&reader->records, windows.len), *out = start;
    const char *window = windows.ptr;
    for (const size_t *end = (size_t *)reader->window_ends.data; end != (size_t *)reader->window_ends.at; end++) {
        out = grouped_put_in_order(out, window, windows.ptr + *end);
        window = windows.ptr + *end;
    }
    chunk->records = (tn_str){start, (size_t)(out - start)};
}

static void grouped_free_reader(tn_source *source, void *subject)
{
    (void)source;
    grouped_reader *reader = subject;
    tn_paged_buffer_free(&reader->windows);
    tn_buffer_free(&reader->window_ends);
    tn_paged_buffer_free(&reader->records);
}

static void grouped_close(tn_source *source)
{
    grouped_source *self = (grouped_source *)source;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_store_free(self->lanes[lane].store);
        tn_buffer_free(&self->lanes[lane].spare);
    }
    free(self);
}

tn_source *tn_group_runs_source(const tn_store_cursor *runs)
{
    grouped_source *self = tn_alloc(sizeof *self);
    self->source = (tn_source){.reader_size = sizeof(grouped_reader),
                               .claim = grouped_claim,
                               .fill = grouped_fill,
                               .free_reader = grouped_free_reader,
                               .close = grouped_close};
    memcpy(self->lanes, runs, sizeof self->lanes);
    return &self->source;
}
