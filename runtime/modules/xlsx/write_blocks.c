/* Queues a sheet's blocks, so that any thread can compress them while their order is kept. */
#include <tenon/xlsx/write.h>

#include <stdlib.h>

#include "modules/xlsx/write_archive.h"
#include "modules/xlsx/write_blocks.h"

enum { XLSX_BLOCK_BYTES = 256 << 10, XLSX_BLOCK_COST = 2 * XLSX_BLOCK_BYTES, XLSX_BLOCKS_PER_THREAD = 16 };

typedef struct xlsx_block {
    tn_buffer xml, piece;
    bool is_done;
} xlsx_block;

struct xlsx_blocks {
    xlsx_piece_taker *take;
    void *subject;
    size_t count, handed;

    pthread_mutex_t lock; /* guards this group, and each block's `is_done` */
    pthread_cond_t block_done;
    size_t claimed, filled;   /* only the thread that appends changes `filled` */
    tn_buffer idle_deflaters; /* a stack of pointers */

    xlsx_block ring[];
};

xlsx_blocks *tn_xlsx_blocks_new(size_t memory, xlsx_piece_taker *take, void *subject)
{
    size_t count = TN_MIN((size_t)tn_limits.threads * XLSX_BLOCKS_PER_THREAD, memory / XLSX_BLOCK_COST + 1);
    xlsx_blocks *blocks = tn_alloc(sizeof *blocks + count * sizeof(xlsx_block));
    *blocks = (xlsx_blocks){.take = take,
                            .subject = subject,
                            .count = count,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .block_done = PTHREAD_COND_INITIALIZER};
    return blocks;
}

static xlsx_deflater *xlsx_pop_deflater(xlsx_blocks *blocks)
{
    tn_buffer *stack = &blocks->idle_deflaters;
    return tn_buffer_size(stack) ? *(xlsx_deflater **)(stack->at -= sizeof(xlsx_deflater *)) : NULL;
}

void tn_xlsx_blocks_compress(xlsx_blocks *blocks)
{
    pthread_mutex_lock(&blocks->lock);
    while (blocks->claimed < blocks->filled) {
        xlsx_block *block = &blocks->ring[blocks->claimed++ % blocks->count];
        xlsx_deflater *deflater = xlsx_pop_deflater(blocks);
        pthread_mutex_unlock(&blocks->lock);
        deflater = deflater ? deflater : tn_xlsx_deflater_new();
        tn_xlsx_compress(deflater, tn_buffer_text(&block->xml), &block->piece);
        pthread_mutex_lock(&blocks->lock);
        tn_buffer_append(&blocks->idle_deflaters, &deflater, sizeof(xlsx_deflater *));
        block->is_done = true;
        pthread_cond_signal(&blocks->block_done);
    }
    pthread_mutex_unlock(&blocks->lock);
}

static void xlsx_compress_task(void *blocks, size_t number)
{
    (void)number;
    tn_xlsx_blocks_compress(blocks);
}

/* Passes on the compressed blocks, and compresses or waits for more until at most `most_left` remain. */
static void xlsx_hand_on(xlsx_blocks *blocks, size_t most_left)
{
    for (; blocks->handed < blocks->filled; blocks->handed++) {
        xlsx_block *block = &blocks->ring[blocks->handed % blocks->count];
        bool is_needed = blocks->filled - blocks->handed > most_left;
        pthread_mutex_lock(&blocks->lock);
        if (is_needed && blocks->claimed == blocks->handed) {
            /* No other thread has claimed this block, so none is likely to. */
            size_t waiting = blocks->filled - blocks->claimed;
            pthread_mutex_unlock(&blocks->lock);
            tn_parallel(waiting, xlsx_compress_task, blocks);
            pthread_mutex_lock(&blocks->lock);
        }
        while (is_needed && !block->is_done)
            pthread_cond_wait(&blocks->block_done, &blocks->lock);
        bool is_done = block->is_done;
        block->is_done = false;
        pthread_mutex_unlock(&blocks->lock);
        if (!is_done)
            return;
        blocks->take(blocks->subject, tn_buffer_text(&block->piece));
        tn_buffer_cut(&block->xml, 0);
    }
}

static tn_buffer *xlsx_open_block(xlsx_blocks *blocks)
{
    return &blocks->ring[blocks->filled % blocks->count].xml;
}

static void xlsx_close_block(xlsx_blocks *blocks)
{
    pthread_mutex_lock(&blocks->lock);
    blocks->filled++;
    pthread_mutex_unlock(&blocks->lock);
    xlsx_hand_on(blocks, blocks->count - 1);
}

void tn_xlsx_blocks_append(xlsx_blocks *blocks, tn_str xml)
{
    while (xml.len) {
        tn_buffer *block = xlsx_open_block(blocks);
        size_t room = XLSX_BLOCK_BYTES - tn_buffer_size(block), size = TN_MIN(room, xml.len);
        tn_buffer_append(block, xml.ptr, size);
        xml = (tn_str){xml.ptr + size, xml.len - size};
        if (size == room)
            xlsx_close_block(blocks);
    }
}

void tn_xlsx_blocks_finish(xlsx_blocks *blocks)
{
    if (tn_buffer_size(xlsx_open_block(blocks)))
        xlsx_close_block(blocks);
    xlsx_hand_on(blocks, 0);
    for (size_t i = 0; i < blocks->count; i++) {
        tn_buffer_free(&blocks->ring[i].xml);
        tn_buffer_free(&blocks->ring[i].piece);
    }
    for (xlsx_deflater *deflater; (deflater = xlsx_pop_deflater(blocks));)
        tn_xlsx_deflater_free(deflater);
    tn_buffer_free(&blocks->idle_deflaters);
    free(blocks);
}
