/* Moves rows from queue to queue, and keeps each from growing in memory. */
#include <tenon/reader/row_queue.h>

#include <tenon/base/record.h>

/* Rows wait for their ancestor's end, in case one of its values repeats, until
 * they fill this much. It is fixed, so that the outcome is the same on any machine. */
enum { QUEUE_MOST_WAITING = 256 << 10, QUEUE_MOST_READY = 2 << 20 };

static void queue_bound(tn_row_queue *queue)
{
    if (tn_buffer_size(&queue->latest) < (queue->outer ? QUEUE_MOST_WAITING : QUEUE_MOST_READY))
        return;
    if (queue->outer && queue->has_values(queue)) {
        tn_row_queue_release(queue);
        return;
    }
    if (!queue->earlier)
        queue->earlier = tn_store_new();
    tn_store_append(queue->earlier, tn_buffer_text(&queue->latest));
    tn_buffer_cut(&queue->latest, 0);
}

void tn_row_queue_end_row(tn_row_queue *queue, size_t start, uint64_t line)
{
    const tn_queued_row head = {tn_buffer_size(&queue->latest) - start, line};
    memcpy(queue->latest.data + start, &head, sizeof head);
    queue_bound(queue);
}

static void queue_pass_on(const tn_row_queue *queue, tn_str rows)
{
    const tn_str values = tn_buffer_text(&queue->values);
    for (const char *row = rows.ptr; row < rows.ptr + rows.len;) {
        tn_queued_row head;
        tn_str body = {tn_unpack_value(row, &head, sizeof head), 0};
        body.len = head.size - sizeof head;
        row += head.size;
        head.size += values.len;
        char *at = tn_buffer_push(&queue->outer->latest, head.size);
        tn_put(tn_put(tn_pack_value(at, &head, sizeof head), body), values);
        queue_bound(queue->outer);
    }
}

static void queue_drop_earlier(tn_row_queue *queue)
{
    if (queue->earlier)
        tn_store_free(queue->earlier);
    queue->earlier = NULL;
    queue->next_block = 0;
}

void tn_row_queue_empty(tn_row_queue *queue)
{
    queue_drop_earlier(queue);
    tn_buffer_cut(&queue->latest, 0);
}

void tn_row_queue_release(tn_row_queue *queue)
{
    tn_buffer_cut(&queue->values, 0);
    queue->pack_values(queue, &queue->values);
    if (queue->earlier) {
        tn_buffer spare = {0};
        for (size_t block = 0; block < tn_store_block_count(queue->earlier); block++)
            queue_pass_on(queue, tn_store_block(queue->earlier, block, &spare));
        tn_buffer_free(&spare);
    }
    queue_pass_on(queue, tn_buffer_text(&queue->latest));
    tn_row_queue_empty(queue);
    queue->has_released = true;
}

bool tn_row_queue_take(tn_row_queue *ready, size_t least, tn_buffer *rows)
{
    tn_buffer_cut(rows, 0);
    if (ready->earlier) {
        const tn_str block = tn_store_block(ready->earlier, ready->next_block++, rows);
        if (block.ptr == rows->data)
            tn_buffer_cut(rows, block.len);
        else
            tn_buffer_append(rows, block.ptr, block.len);
        if (ready->next_block == tn_store_block_count(ready->earlier))
            queue_drop_earlier(ready);
    } else if (tn_buffer_size(&ready->latest) >= least) {
        const tn_buffer full = ready->latest;
        ready->latest = *rows;
        *rows = full;
    }
    return tn_buffer_size(rows) > 0;
}

void tn_row_queue_free(tn_row_queue *queue)
{
    queue_drop_earlier(queue);
    tn_buffer_free(&queue->latest);
    tn_buffer_free(&queue->values);
}
