#include <tenon/grouping/sort.h>

#include "modules/grouping/sort_partition.h"
#include "modules/grouping/sorted_source.h"

#include <stdlib.h>

typedef struct sorted_source {
    tn_source source;
    tn_buffer piles; /* a stack */
    bool limited;
    uint64_t wanted; /* records, if it is limited */
} sorted_source;

typedef struct sorted_reader {
    tn_sort_partition pile;
    tn_buffer unsorted, scratch, sorted;
} sorted_reader;

static bool sorted_pop(sorted_source *self, tn_sort_partition *pile)
{
    if (!tn_buffer_size(&self->piles))
        return false;
    self->piles.at -= sizeof *pile;
    *pile = *(tn_sort_partition *)self->piles.at;
    return true;
}

/* Dividing a pile holds up the other claims, but has all the threads that it wants. */
static bool sorted_claim(tn_source *source, tn_chunk *chunk)
{
    sorted_source *self = (sorted_source *)source;
    sorted_reader *reader = chunk->reader;
    while (__atomic_load_n(&self->wanted, __ATOMIC_RELAXED) && sorted_pop(self, &reader->pile)) {
        if (tn_sort_partition_is_small(&reader->pile))
            return true;
        tn_sort_partition_divide(reader->pile, &self->piles);
    }
    return false;
}

static void sorted_apply_limit(sorted_source *self, tn_chunk *chunk, size_t count)
{
    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    uint64_t wanted = __atomic_load_n(&self->wanted, __ATOMIC_RELAXED);
    __atomic_store_n(&self->wanted, wanted - TN_MIN(wanted, count), __ATOMIC_RELAXED);
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);
    if (wanted >= count)
        return;
    const char *end = chunk->records.ptr;
    for (; wanted; wanted--)
        end = tn_record_read(end, &(tn_record){0});
    chunk->records.len = (size_t)(end - chunk->records.ptr);
}

static void sorted_fill(tn_source *source, tn_chunk *chunk)
{
    sorted_source *self = (sorted_source *)source;
    sorted_reader *reader = chunk->reader;
    tn_buffer_cut(&reader->unsorted, 0);
    tn_buffer_cut(&reader->sorted, 0);
    tn_sort_partition_read(&reader->pile, &reader->unsorted);
    tn_sort_partition_release(reader->pile);
    size_t count = tn_records_sort(tn_buffer_text(&reader->unsorted), TN_NO_LIMIT, &reader->scratch, &reader->sorted);
    chunk->records = tn_buffer_text(&reader->sorted);
    if (self->limited)
        sorted_apply_limit(self, chunk, count);
}

static void sorted_free_reader(tn_source *source, void *subject)
{
    (void)source;
    sorted_reader *reader = subject;
    tn_buffer_free(&reader->unsorted);
    tn_buffer_free(&reader->scratch);
    tn_buffer_free(&reader->sorted);
}

static void sorted_close(tn_source *source)
{
    sorted_source *self = (sorted_source *)source;
    for (tn_sort_partition pile; sorted_pop(self, &pile);)
        tn_sort_partition_release(pile);
    tn_buffer_free(&self->piles);
    free(self);
}

tn_source *tn_sorted_source(tn_store *records, uint64_t limit)
{
    sorted_source *self = tn_alloc(sizeof *self);
    *self = (sorted_source){
        .source = {.reader_size = sizeof(sorted_reader),
                   .claim = sorted_claim,
                   .fill = sorted_fill,
                   .free_reader = sorted_free_reader,
                   .close = sorted_close},
        .limited = limit != TN_NO_LIMIT,
        .wanted = limit,
    };
    *(tn_sort_partition *)tn_buffer_push(&self->piles, sizeof(tn_sort_partition)) = tn_sort_partition_of_store(records);
    return &self->source;
}
