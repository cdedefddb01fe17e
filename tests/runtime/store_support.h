/* What the tests of lookups, sets, groups and sorts share: seeded rows, a pipeline
 * to run them through, and the budgets under which every result must be the same. */
#ifndef TESTS_STORE_SUPPORT_H
#define TESTS_STORE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include <tenon/base/record.h>
#include <tenon/store/store.h>

#include "core/store/memory.h"

static const tn_budget budgets[] = {
    {1, SIZE_MAX, 128 << 10, "/tmp"}, {4, SIZE_MAX, 3000, "/tmp"}, {1, 400 << 10, 8000, "/tmp"},
    {3, 300 << 10, 2000, "/tmp"},     {2, 2 << 20, 20000, "/tmp"},
};

#define FOR_EACH_BUDGET                                                                                                \
    for (size_t budget = 0; budget < TN_COUNT(budgets) && (tn_limits = budgets[budget], true); budget++)

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

/* A different key for each number, of every length that is hashed, packed or compared in its own way. */
static inline tn_str key_of(uint64_t number, char room[static 400])
{
    static const int widths[] = {0, 8, 8, 8, 12, 16, 17, 32, 33, 8, 8, 8, 7, 9, 8, 8, 70};
    int width = number % 97 == 5 ? 300 : widths[number % TN_COUNT(widths)];
    return (tn_str){room, number ? (size_t)snprintf(room, 400, "%0*llu", width, (unsigned long long)number) : 0};
}

/* Gives numbers as chunks of `records`, which the tests read as arrays. */
typedef struct number_source {
    tn_source source;
    const uint64_t *numbers;
    size_t count, taken;
} number_source;

static inline bool claim_numbers(tn_source *source, tn_chunk *chunk)
{
    number_source *self = (number_source *)source;
    size_t count = TN_MIN(self->count - self->taken, tn_limits.chunk_bytes / 32);
    chunk->records = (tn_str){(const char *)(self->numbers + self->taken), count * sizeof(uint64_t)};
    self->taken += count;
    return count > 0;
}

static inline number_source row_numbers(size_t first, size_t count)
{
    static uint64_t numbers[1 << 17];
    assert_true(first + count <= TN_COUNT(numbers));
    for (size_t i = 0; i < TN_COUNT(numbers); i++)
        numbers[i] = i;
    return (number_source){{.claim = claim_numbers}, numbers + first, count, 0};
}

#define FOR_EACH_ROW(row, chunk)                                                                                       \
    for (uint64_t at_ = 0, row; at_ < (chunk)->records.len && ((row) = tn_load64((chunk)->records.ptr + at_), true);   \
         at_ += sizeof(uint64_t))

typedef struct collector {
    tn_sink sink;
    tn_buffer bytes;
} collector;

static inline void collect(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_buffer_append(&((collector *)sink)->bytes, bytes.ptr, bytes.len);
}

static inline collector new_collector(void)
{
    return (collector){{.lanes = 1, .commit = collect}, {0}};
}

static inline void run_into(tn_source *source, void (*process)(tn_chunk *), tn_sink *sink)
{
    const tn_outlet outlets[] = {{sink, 0}, {NULL, 0}};
    tn_pipeline_run(&(tn_pipeline){
        .source = source, .process = process, .outlets = outlets, .buffer_count = sink->lanes, .stage_count = 1});
    tn_sink_finish(sink);
}

static inline void pass_records_on(tn_chunk *chunk)
{
    tn_buffer_append(chunk->buffers, chunk->records.ptr, chunk->records.len);
}

/* Frees what was collected. */
static inline void assert_collected(collector *got, const tn_buffer *expected)
{
    assert_int_equal(tn_buffer_size(&got->bytes), tn_buffer_size(expected));
    assert_true(memcmp(tn_buffer_text(&got->bytes).ptr, tn_buffer_text(expected).ptr, tn_buffer_size(expected)) == 0);
    tn_buffer_free(&got->bytes);
}

static inline void assert_source_gives(tn_source *source, const tn_buffer *expected)
{
    collector got = new_collector();
    run_into(source, pass_records_on, &got.sink);
    assert_collected(&got, expected);
    assert_int_equal(tn_memory_used(), 0);
}

static inline void put_number(tn_buffer *out, uint64_t number)
{
    tn_buffer_append(out, &number, sizeof number);
}

#endif
