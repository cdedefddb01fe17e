#include <tenon/grouping/group.h>

#include "modules/grouping/group_source.h"

#include <stdlib.h>

enum { RUNS_PLACES = 1 << TN_GROUP_FRAME_BITS };

typedef struct runs_source {
    tn_source source;
    tn_frames lanes[TN_LANES];
} runs_source;

typedef struct runs_reader {
    tn_paged_buffer frames, records;
    tn_buffer frame_ends;
} runs_reader;

static bool runs_claim(tn_source *source, tn_chunk *chunk)
{
    runs_source *self = (runs_source *)source;
    runs_reader *reader = chunk->reader;
    tn_buffer *const frames = &reader->frames.bytes;
    tn_buffer_cut(frames, 0);
    tn_buffer_cut(&reader->frame_ends, 0);
    for (uint64_t number; tn_buffer_size(frames) < tn_limits.chunk_bytes &&
                          (number = tn_frames_next(self->lanes, TN_LANES)) != TN_NO_FRAME;) {
        tn_frames_take(self->lanes, TN_LANES, number, &reader->frames);
        *(size_t *)tn_buffer_push(&reader->frame_ends, sizeof(size_t)) = tn_buffer_size(frames);
    }
    return tn_buffer_size(frames) > 0;
}

/* No two groups start at one row, so each has a place of its own and nothing needs comparing. */
static char *runs_put_in_order(char *out, const char *at, const char *end)
{
    tn_str records[RUNS_PLACES];
    uint64_t taken[RUNS_PLACES / 64] = {0};
    while (at < end) {
        uint16_t place;
        const char *start = tn_unpack_value(at, &place, sizeof place);
        at = tn_record_read(start, &(tn_record){0});
        records[place] = (tn_str){start, (size_t)(at - start)};
        taken[place / 64] |= (uint64_t)1 << place % 64;
    }
    for (size_t word = 0; word < TN_COUNT(taken); word++) {
        for (uint64_t bits = taken[word]; bits; bits &= bits - 1)
            out = tn_put_record(out, records[word * 64 + (size_t)__builtin_ctzll(bits)]);
    }
    return out;
}

static void runs_fill(tn_source *source, tn_chunk *chunk)
{
    (void)source;
    runs_reader *reader = chunk->reader;
    const tn_str frames = tn_buffer_text(&reader->frames.bytes);
    tn_buffer_cut(&reader->records.bytes, 0);
    char *start = tn_paged_buffer_push(&reader->records, frames.len), *out = start;
    const char *frame = frames.ptr;
    for (const size_t *end = (size_t *)reader->frame_ends.data; end != (size_t *)reader->frame_ends.at; end++) {
        out = runs_put_in_order(out, frame, frames.ptr + *end);
        frame = frames.ptr + *end;
    }
    chunk->records = (tn_str){start, (size_t)(out - start)};
}

static void runs_free_reader(tn_source *source, void *subject)
{
    (void)source;
    runs_reader *reader = subject;
    tn_paged_buffer_free(&reader->frames);
    tn_buffer_free(&reader->frame_ends);
    tn_paged_buffer_free(&reader->records);
}

static void runs_close(tn_source *source)
{
    runs_source *self = (runs_source *)source;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_store_free(self->lanes[lane].run);
        tn_buffer_free(&self->lanes[lane].spare);
    }
    free(self);
}

tn_source *tn_group_runs_source(tn_store *const *runs)
{
    runs_source *self = tn_alloc(sizeof *self);
    self->source = (tn_source){.reader_size = sizeof(runs_reader),
                               .claim = runs_claim,
                               .fill = runs_fill,
                               .free_reader = runs_free_reader,
                               .close = runs_close};
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        self->lanes[lane].run = runs[lane];
    return &self->source;
}
