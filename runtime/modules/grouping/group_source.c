/* The sources of a grouping's results, which interleave the lanes' runs or tables in order of first appearance. */
#include <tenon/grouping/group.h>

#include "modules/grouping/group.h"

#include <stdlib.h>

/* Orders one window. No two groups start at one row, so their offsets differ and nothing needs comparing. */
typedef struct grouped_order {
    uint64_t taken[TN_GROUP_WINDOW / 64];
    const char *groups[TN_GROUP_WINDOW];
} grouped_order;

TN_INLINE void grouped_place(grouped_order *order, tn_group_offset offset, const char *group)
{
    order->groups[offset] = group;
    order->taken[offset / 64] |= (uint64_t)1 << offset % 64;
}

/* Moves the groups that were placed to the front, and counts them. The next window may then be placed. */
static size_t grouped_close_gaps(grouped_order *order)
{
    size_t count = 0;
    for (size_t word = 0; word < TN_COUNT(order->taken); word++) {
        for (uint64_t bits = order->taken[word]; bits; bits &= bits - 1)
            order->groups[count++] = order->groups[word * 64 + (size_t)__builtin_ctzll(bits)];
        order->taken[word] = 0;
    }
    return count;
}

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

static char *grouped_put_in_order(char *out, const char *at, const char *end)
{
    grouped_order order;
    memset(order.taken, 0, sizeof order.taken);
    uint32_t size;
    while (at < end) {
        tn_group_offset offset;
        const char *start = tn_unpack_value(at, &offset, sizeof offset);
        at = tn_unpack_value(start, &size, sizeof size);
        at += size;
        grouped_place(&order, offset, start);
    }
    for (size_t i = 0, count = grouped_close_gaps(&order); i < count; i++) {
        const char *records = tn_unpack_value(order.groups[i], &size, sizeof size);
        out = tn_put_record(out, (tn_str){records, size});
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

typedef struct tables_source {
    tn_source source;
    tn_group_spec spec;
    tn_group_table *lanes; /* each one's `first_window` is the next to claim */
    size_t chunk_groups;
} tables_source;

typedef struct tables_reader {
    tn_buffer windows; /* copies of those claimed, by number */
    tn_buffer records;
    const tn_heap_block *reached[TN_LANES]; /* no later chunk reads a block before these; NULL if unknown */
} tables_reader;

static uint64_t tables_lowest_window(const tn_group_table *lanes)
{
    uint64_t lowest = TN_NO_SEGMENT;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        lowest = lanes[lane].first_window ? TN_MIN(lowest, lanes[lane].first_window->number) : lowest;
    return lowest;
}

static bool tables_claim(tn_source *source, tn_chunk *chunk)
{
    tables_source *self = (tables_source *)source;
    tables_reader *reader = chunk->reader;
    tn_buffer_cut(&reader->windows, 0);
    memset(reader->reached, 0, sizeof reader->reached);
    size_t count = 0;
    for (uint64_t number;
         count < self->chunk_groups && (number = tables_lowest_window(self->lanes)) != TN_NO_SEGMENT;) {
        for (unsigned lane = 0; lane < TN_LANES; lane++) {
            const tn_group_window *window = self->lanes[lane].first_window;
            if (!window || window->number != number)
                continue;
            tn_buffer_append(&reader->windows, window, sizeof *window);
            reader->reached[lane] = window->start.block;
            count += window->count;
            self->lanes[lane].first_window = window->next;
        }
    }
    return count > 0;
}

static void tables_fill(tn_source *source, tn_chunk *chunk)
{
    tables_source *self = (tables_source *)source;
    tables_reader *reader = chunk->reader;
    const tn_group_spec spec = self->spec;
    grouped_order order;
    memset(order.taken, 0, sizeof order.taken);
    tn_buffer_cut(&reader->records, 0);
    tn_str key;
    const tn_group_window *window = (void *)reader->windows.data, *end = (void *)reader->windows.at;
    while (window != end) {
        for (const uint64_t number = window->number; window != end && window->number == number; window++) {
            tn_set_cursor cursor = window->start;
            for (size_t i = 0; window + 1 != end && i < TN_SET_READ_AHEAD; i += 64)
                __builtin_prefetch(window[1].start.at + i);
            for (size_t i = 0; i < window->count; i++) {
                const char *state = tn_set_step(&cursor, &key);
                grouped_place(&order, tn_group_offset_of(&spec, state), state);
            }
        }
        for (size_t i = 0, count = grouped_close_gaps(&order); i < count; i++) {
            tn_unpack_text(order.groups[i] + spec.state_size + sizeof(tn_group_offset), &key);
            spec.finish(order.groups[i], key, &reader->records);
        }
    }
    chunk->records = tn_buffer_text(&reader->records);

    /* Once the chunks before are filled too, the blocks that they read can serve the next sink. */
    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        if (reader->reached[lane])
            tn_heap_free_before(&self->lanes[lane].set.heap, reader->reached[lane]);
    }
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);
}

static void tables_free_reader(tn_source *source, void *subject)
{
    (void)source;
    tables_reader *reader = subject;
    tn_buffer_free(&reader->windows);
    tn_buffer_free(&reader->records);
}

static void tables_close(tn_source *source)
{
    tables_source *self = (tables_source *)source;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_set_free(&self->lanes[lane].set);
        tn_heap_free(&self->lanes[lane].heap.texts);
    }
    tn_memory_release(self->lanes);
    free(self);
}

tn_source *tn_group_tables_source(tn_group_table *lanes, const tn_group_spec *spec)
{
    size_t bytes = 0, count = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        bytes += lanes[lane].set.heap.size + lanes[lane].heap.texts.size;
        count += lanes[lane].set.count;
    }
    tables_source *self = tn_alloc(sizeof *self);
    *self = (tables_source){.source = {.reader_size = sizeof(tables_reader),
                                       .claim = tables_claim,
                                       .fill = tables_fill,
                                       .free_reader = tables_free_reader,
                                       .close = tables_close},
                            .spec = *spec,
                            .lanes = lanes,
                            .chunk_groups = count / (bytes / tn_limits.chunk_bytes + 1) + 1};
    return &self->source;
}
