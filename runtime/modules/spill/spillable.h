/* What tn_pipeline_run_probing() needs of a lookup or a set, and how one that has spilled is asked.
 *
 *     chunks ──► asks ──► by lane and partition ──► answers ──► chunks again
 *                              ▲
 *                            kept
 *
 * An ask is a record whose payload starts with its chunk's number. Answers come in frames
 * with that number (frames.h). Both stay in the order of the chunks. */
#ifndef TENON_MODULES_SPILL_SPILLABLE_H
#define TENON_MODULES_SPILL_SPILLABLE_H

#include <tenon/spill/probe.h>

#include "core/store/frames.h"
#include "core/store/set.h"

typedef enum tn_use_mode {
    TN_USE_DIRECT,   /* it is in memory */
    TN_USE_WAITING,  /* its turn comes in a later pass: defer every row */
    TN_USE_ASKING,   /* note each key, and defer the row */
    TN_USE_ANSWERED, /* each chunk comes with its answers */
} tn_use_mode;

typedef struct tn_use {
    tn_spillable *keeper;
    tn_use_mode mode;
    tn_store *answers[TN_LANES];
    tn_heap paged[TN_LANES]; /* what answers point to */
} tn_use;

/* One chunk's turn at one use. */
typedef struct tn_visit {
    tn_spillable *keeper;
    tn_use_mode mode;
    tn_chunk *chunk;
    uint32_t chunk_number;
    tn_buffer *asks; /* the lanes */
    tn_str answers;
} tn_visit;

/* Returns where to write `size` more bytes of payload. */
TN_INLINE char *tn_visit_ask(const tn_visit *visit, tn_str key, size_t size)
{
    tn_chunk_charge(visit->chunk, key.len + sizeof visit->chunk_number + size);
    char *at = tn_keyed_append(visit->asks, key, sizeof visit->chunk_number + size);
    return tn_pack_value(at, &visit->chunk_number, sizeof visit->chunk_number);
}

TN_INLINE uint32_t tn_chunk_number_at(const char *at)
{
    uint32_t number;
    tn_unpack_value(at, &number, sizeof number);
    return number;
}

/* All that is kept and asked about some of the keys. */
typedef struct tn_partition {
    const tn_store *kept, *asks;
    size_t kept_count;
    bool oversized; /* it does not fit, and dividing it does not help */
    tn_heap *paged;
} tn_partition;

struct tn_spillable {
    bool remembers; /* asking changes it, so that no pass may ask it twice */
    bool (*fits)(tn_spillable *keeper);

    /* A view belongs to one thread, and is at first zeroed. `visit` lasts until `leave`. */
    size_t view_size;
    void (*arrive)(void *view, const tn_visit *visit);
    void (*leave)(void *view);
    void (*free_view)(void *view);

    /* Fills in `kept` and `kept_count` for a lane, and gives up the memory that it can. */
    void (*spill)(tn_spillable *keeper, unsigned lane, tn_partition *partition);
    size_t (*memory_needed)(const tn_partition *partition);
    void (*answer)(tn_spillable *keeper, const tn_partition *partition, tn_framer *out);

    /* If not NULL, takes over a lane's asks once they are answered. */
    void (*keep_asks)(tn_spillable *keeper, unsigned lane, tn_store *asks);
};

/* Fills in the use's answers, and frees the lanes of `asks`. */
void tn_use_answer(tn_use *use, tn_store **asks);

#endif
