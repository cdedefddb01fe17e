/* The memory of everything that keeps rows, counted against tn_limits.memory.
 *
 *     0 ─── rows that wait ─── 50% ── tables ── 70% ── work on spills ── 85% ── chunks in flight
 *
 * Each kind of data may grow until the job's total reaches its share (tn_share). The data that is
 * cheapest to spill has the lowest share, so memory never has to be taken back from its owner. */
#ifndef TENON_CORE_STORE_MEMORY_H
#define TENON_CORE_STORE_MEMORY_H

#include <tenon/store/store.h>

size_t tn_memory_used(void);
bool tn_memory_allows(tn_share share, size_t more);

/* What each thread may use to work through its part of a spill. */
size_t tn_memory_allowance(void);

/* How much to read or write at a time, where many such buffers are open at once. */
size_t tn_memory_block_size(void);

/* Padded, and aligned to a cache line. Past the limit these give paged memory. */
void *tn_memory_take(size_t size);
void *tn_memory_take_zeroed(size_t size);

/* The last resort, for what cannot be split, such as the rows of one key: zeroed
 * memory that lives in a temporary file, and is slow to access out of order. */
void *tn_memory_take_paged(size_t size);

void tn_memory_release(void *memory);

typedef struct tn_heap_block {
    struct tn_heap_block *next;
    char *end; /* of its pieces, once there is a next block */
    char pieces[];
} tn_heap_block;

/* Allocates small pieces, which are released together. Starts zeroed. */
typedef struct tn_heap {
    char *at, *end;
    tn_heap_block *first, *last;
    size_t size;
    bool paged; /* always takes paged memory */
} tn_heap;

void tn_heap_grow(tn_heap *heap, size_t room);
void tn_heap_free(tn_heap *heap);

/* Frees the blocks that come before one of the heap's own. */
TN_INLINE void tn_heap_free_before(tn_heap *heap, const tn_heap_block *block)
{
    while (TN_UNLIKELY(heap->first != block)) {
        tn_heap_block *done = heap->first;
        heap->first = done->next;
        tn_memory_release(done);
    }
}

/* Unset and padded. `alignment` is a power of two. */
TN_INLINE char *tn_heap_take(tn_heap *heap, size_t size, size_t alignment)
{
    if (TN_UNLIKELY((uintptr_t)heap->end - (uintptr_t)heap->at < size + alignment))
        tn_heap_grow(heap, size + alignment);
    char *start = heap->at + (-(uintptr_t)heap->at & (alignment - 1));
    heap->at = start + size;
    return start;
}

/* tn_parallel(), unless the tasks cover too few `bytes` to be worth a thread. */
void tn_parallel_over(size_t bytes, size_t count, void (*task)(void *subject, size_t i), void *subject);

#endif
