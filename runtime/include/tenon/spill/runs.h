/* A run is a store of segments, whose numbers never fall. Each lane or partition writes a run of its
 * own, and numbers its results by where they belong in the flow of rows. Reading the runs side by
 * side then restores that order with no sort.
 *
 *     segment   [ 64-bit number ][ 64-bit size ][ bytes ]
 *
 * A number with more than a block of bytes has several segments in a row. */
#ifndef TENON_SPILL_RUNS_H
#define TENON_SPILL_RUNS_H

#include <tenon/store/store.h>

#define TN_NO_SEGMENT UINT64_MAX

typedef struct tn_run_writer {
    tn_store *run;
    uint64_t number;
    size_t full_size; /* of a segment */
    tn_buffer segment;
} tn_run_writer;

tn_run_writer tn_run_open(tn_share share);
void tn_run_start_segment(tn_run_writer *writer, uint64_t number);
tn_store *tn_run_close(tn_run_writer *writer);

/* The buffer in which to add bytes under this number. */
TN_INLINE tn_buffer *tn_run_segment(tn_run_writer *writer, uint64_t number)
{
    if (TN_UNLIKELY(writer->number != number || tn_buffer_size(&writer->segment) > writer->full_size))
        tn_run_start_segment(writer, number);
    return &writer->segment;
}

/* For bytes that must be contiguous and are almost always few: past a thread's allowance they move to
 * paged memory. Starts zeroed. `bytes` may be read and cut, but grows and is freed only by these calls. */
typedef struct tn_paged_buffer {
    tn_buffer bytes;
    bool is_paged;
} tn_paged_buffer;

char *tn_paged_buffer_push(tn_paged_buffer *buffer, size_t size);
void tn_paged_buffer_free(tn_paged_buffer *buffer);

/* The lowest number that any of the runs has next, or TN_NO_SEGMENT. */
uint64_t tn_runs_lowest(tn_store_cursor *runs, size_t count);

/* Moves each run past its next segments that have this number, and adds their bytes to `out`. */
void tn_runs_take(tn_store_cursor *runs, size_t count, uint64_t number, tn_paged_buffer *out);

/* Merges runs into one on disk, and frees them. Reading one run takes only one buffer. */
tn_store *tn_runs_merge(tn_store_cursor *runs, size_t count);

#endif
