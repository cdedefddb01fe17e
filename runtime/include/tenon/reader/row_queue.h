/* Rows of a document that wait for the values of their ancestors, which may stand after them.
 *
 * Each ancestor that has values has a queue. A row moves outward from queue to queue, and each adds its ancestor's
 * values to the row's end. The last queue has no ancestor, and holds the rows that are ready.
 *
 *     [ tn_queued_row ][ the row's own bytes ][ the nearest ancestor's ]...
 *
 * A queue that grows long goes to a store, so memory stays bounded. */
#ifndef TENON_READER_ROW_QUEUE_H
#define TENON_READER_ROW_QUEUE_H

#include <tenon/store/store.h>

typedef struct tn_queued_row {
    uint64_t size; /* with this head */
    uint64_t line;
} tn_queued_row;

/* Starts zeroed, but for the first three members of one that has an ancestor. */
typedef struct tn_row_queue {
    struct tn_row_queue *outer;
    bool (*has_values)(const struct tn_row_queue *queue); /* whether all are known before the ancestor's end */
    void (*pack_values)(const struct tn_row_queue *queue, tn_buffer *out);
    bool has_released; /* rows have gone on; the reader clears it when the next ancestor opens */

    tn_store *earlier; /* or NULL */
    size_t next_block;
    tn_buffer latest, values;
} tn_row_queue;

/* Starts a row, whose bytes the caller then adds to `latest`. Returns what tn_row_queue_end_row() needs. */
TN_INLINE size_t tn_row_queue_begin_row(tn_row_queue *queue)
{
    tn_buffer_push(&queue->latest, sizeof(tn_queued_row));
    return tn_buffer_size(&queue->latest) - sizeof(tn_queued_row);
}

void tn_row_queue_end_row(tn_row_queue *queue, size_t start, uint64_t line);

/* At the ancestor's end: sends all the rows on with its values. */
void tn_row_queue_release(tn_row_queue *queue);

/* Drops all the rows. The queue can be used again. */
void tn_row_queue_empty(tn_row_queue *queue);

/* Moves the earliest ready rows into `rows`, unless they have fewer than `least` bytes. Returns whether it did. */
bool tn_row_queue_take(tn_row_queue *ready, size_t least, tn_buffer *rows);

void tn_row_queue_free(tn_row_queue *queue);

#endif
