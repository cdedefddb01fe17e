/* The queue of blocks between a writer and the threads that compress them. */
#include <tenon/compression/compressor.h>

#include <stdlib.h>

enum { COMPRESSOR_BLOCK_BYTES = 256 << 10, COMPRESSOR_WAITING_PER_THREAD = 8 };

typedef struct compressor_block {
    struct compressor_block *next;
    tn_buffer plain, compressed;
    bool is_compressed; /* atomic */
} compressor_block;

typedef struct compressor_queue {
    tn_compressor base;
    const tn_block_format *format;
    tn_byte_writer *write;
    void *subject;
    tn_block_totals totals;
    bool is_started;

    compressor_block *oldest, *filling; /* the ends of the list of blocks that are not yet written */
    compressor_block *spare;

    pthread_mutex_t lock;      /* guards this group */
    compressor_block *waiting; /* the first that no thread has taken */
    size_t waiting_count;
} compressor_queue;

static compressor_block *compressor_new_block(compressor_queue *queue)
{
    compressor_block *block = queue->spare ? queue->spare : tn_alloc(sizeof *block);
    queue->spare = block->next;
    *block = (compressor_block){.plain = block->plain, .compressed = block->compressed};
    tn_buffer_cut(&block->plain, 0);
    tn_buffer_cut(&block->compressed, 0);
    return block;
}

static void compressor_run_next(void *subject, size_t unused)
{
    (void)unused;
    compressor_queue *queue = subject;
    pthread_mutex_lock(&queue->lock);
    compressor_block *block = queue->waiting_count ? queue->waiting : NULL;
    if (block) {
        queue->waiting = block->next;
        queue->waiting_count--;
    }
    pthread_mutex_unlock(&queue->lock);
    if (block) {
        queue->format->compress(tn_buffer_text(&block->plain), &block->compressed);
        __atomic_store_n(&block->is_compressed, true, __ATOMIC_RELEASE);
    }
}

static void compressor_help(tn_compressor *base, size_t size)
{
    compressor_queue *queue = (compressor_queue *)base;
    for (size_t done = 0; done < size; done += COMPRESSOR_BLOCK_BYTES)
        compressor_run_next(queue, 0);
}

/* Queues the block that was filling, unless it is empty, and gives the number of blocks that are waiting. */
static size_t compressor_end_block(compressor_queue *queue)
{
    bool has_text = tn_buffer_size(&queue->filling->plain) > 0;
    if (has_text) {
        queue->filling->next = compressor_new_block(queue);
        queue->filling = queue->filling->next;
    }
    pthread_mutex_lock(&queue->lock);
    size_t count = queue->waiting_count += has_text;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static void compressor_write(compressor_queue *queue, tn_str bytes)
{
    if (!queue->is_started)
        queue->write(queue->subject, queue->format->header);
    queue->is_started = true;
    queue->write(queue->subject, bytes);
}

static void compressor_write_finished(compressor_queue *queue)
{
    while (__atomic_load_n(&queue->oldest->is_compressed, __ATOMIC_ACQUIRE)) {
        compressor_block *block = queue->oldest;
        compressor_write(queue, queue->format->account(&queue->totals, tn_buffer_text(&block->compressed)));
        queue->oldest = block->next;
        block->next = queue->spare;
        queue->spare = block;
    }
}

static void compressor_add(tn_compressor *base, tn_str text)
{
    compressor_queue *queue = (compressor_queue *)base;
    size_t most_waiting = tn_limits.threads > 1 ? (size_t)tn_limits.threads * COMPRESSOR_WAITING_PER_THREAD : 1;
    while (text.len) {
        tn_buffer *plain = &queue->filling->plain;
        size_t size = TN_MIN(text.len, COMPRESSOR_BLOCK_BYTES - tn_buffer_size(plain));
        tn_buffer_append(plain, text.ptr, size);
        text = (tn_str){text.ptr + size, text.len - size};
        if (tn_buffer_size(plain) < COMPRESSOR_BLOCK_BYTES)
            return;

        /* Some writers have no pipeline's threads to help them. */
        if (compressor_end_block(queue) >= most_waiting)
            tn_parallel(most_waiting, compressor_run_next, queue);
        compressor_write_finished(queue);
    }
}

static void compressor_close(tn_compressor *base)
{
    compressor_queue *queue = (compressor_queue *)base;
    tn_parallel(compressor_end_block(queue), compressor_run_next, queue);
    compressor_write_finished(queue);

    compressor_block *last = queue->filling;
    queue->format->trailer(&queue->totals, &last->compressed);
    compressor_write(queue, tn_buffer_text(&last->compressed));

    last->next = queue->spare;
    for (compressor_block *block = last, *next; block; block = next) {
        next = block->next;
        tn_buffer_free(&block->plain);
        tn_buffer_free(&block->compressed);
        free(block);
    }
    free(queue);
}

tn_compressor *tn_compressor_open(const tn_block_format *format, tn_byte_writer *write, void *subject)
{
    compressor_queue *queue = tn_alloc(sizeof *queue);
    *queue = (compressor_queue){
        {compressor_add, compressor_help, compressor_close}, format, write, subject, .lock = PTHREAD_MUTEX_INITIALIZER};
    queue->oldest = queue->waiting = queue->filling = compressor_new_block(queue);
    return &queue->base;
}
