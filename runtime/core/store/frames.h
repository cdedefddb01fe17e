/* A run is bytes in numbered frames, which rise. Lanes and partitions each write a run on their
 * own, numbering what they find by where it belongs in the main flow. Reading the runs side by
 * side then restores that order with no sort.
 *
 *     frame   [ 64-bit number ][ 64-bit size ][ bytes ]
 *
 * A number with more than a block of bytes has several frames in a row. */
#ifndef TENON_CORE_STORE_FRAMES_H
#define TENON_CORE_STORE_FRAMES_H

#include <tenon/store/store.h>

#include "core/store/memory.h"

#define TN_NO_FRAME UINT64_MAX

typedef struct tn_framer {
    tn_store *run;
    uint64_t number;
    size_t full_size; /* of a frame */
    tn_buffer frame;
} tn_framer;

tn_framer tn_framer_open(tn_share share);
void tn_framer_turn(tn_framer *framer, uint64_t number);
tn_store *tn_framer_close(tn_framer *framer);

/* The buffer to which this frame's bytes are added. */
TN_INLINE tn_buffer *tn_framer_for(tn_framer *framer, uint64_t number)
{
    if (TN_UNLIKELY(framer->number != number || tn_buffer_size(&framer->frame) > framer->full_size))
        tn_framer_turn(framer, number);
    return &framer->frame;
}

/* Reads a run. Starts zeroed but for `run`; `spare` is the caller's to free. */
typedef struct tn_frames {
    tn_store *run;
    size_t next_block;
    tn_str rest;
    tn_buffer spare;
} tn_frames;

/* The lowest number that any of several runs has next, or TN_NO_FRAME. */
uint64_t tn_frames_next(tn_frames *frames, size_t count);

/* Adds to `out` the bytes of the frames with this number that each run has next. */
void tn_frames_take(tn_frames *frames, size_t count, uint64_t number, tn_paged_buffer *out);

/* Makes one run on disk of several, which it frees. Reading that takes only one buffer. */
tn_store *tn_runs_merge(tn_store **runs, size_t count);

#endif
