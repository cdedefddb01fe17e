#include <tenon/io/output.h>

#include "core/io/compressor.h"

#include <stdlib.h>

enum { COMPRESSOR_BLOCK_BYTES = 256 << 10, COMPRESSOR_WAITING_PER_THREAD = 8 };

typedef struct compressor_block {
    struct compressor_block *next;
    tn_buffer plain, piece;
    bool is_packed; /* atomic */
} compressor_block;

struct tn_compressor {
    const tn_codec *codec;
    void (*put)(void *subject, tn_str bytes);
    void *subject;
    tn_archive_sum sum;
    bool is_started;

    compressor_block *oldest, *filling; /* the ends of the list of blocks that are not yet put */
    compressor_block *spare;

    pthread_mutex_t lock;      /* guards this group */
    compressor_block *waiting; /* the first that no thread has taken */
    size_t waiting_count;
};

static compressor_block *compressor_new_block(tn_compressor *compressor)
{
    compressor_block *block = compressor->spare ? compressor->spare : tn_alloc(sizeof *block);
    compressor->spare = block->next;
    *block = (compressor_block){.plain = block->plain, .piece = block->piece};
    tn_buffer_cut(&block->plain, 0);
    tn_buffer_cut(&block->piece, 0);
    return block;
}

tn_compressor *tn_compressor_open(const tn_codec *codec, void (*put)(void *subject, tn_str bytes), void *subject)
{
    tn_compressor *compressor = tn_alloc(sizeof *compressor);
    *compressor = (tn_compressor){.codec = codec, .put = put, .subject = subject, .lock = PTHREAD_MUTEX_INITIALIZER};
    compressor->oldest = compressor->waiting = compressor->filling = compressor_new_block(compressor);
    return compressor;
}

static void compressor_pack_next(void *subject, size_t unused)
{
    (void)unused;
    tn_compressor *compressor = subject;
    pthread_mutex_lock(&compressor->lock);
    compressor_block *block = compressor->waiting_count ? compressor->waiting : NULL;
    if (block) {
        compressor->waiting = block->next;
        compressor->waiting_count--;
    }
    pthread_mutex_unlock(&compressor->lock);
    if (block) {
        compressor->codec->pack(tn_buffer_text(&block->plain), &block->piece);
        __atomic_store_n(&block->is_packed, true, __ATOMIC_RELEASE);
    }
}

void tn_compressor_help(tn_compressor *compressor, size_t size)
{
    for (size_t done = 0; done < size; done += COMPRESSOR_BLOCK_BYTES)
        compressor_pack_next(compressor, 0);
}

/* Lets the block that was filling wait, unless it is empty, and gives the number that wait. */
static size_t compressor_end_block(tn_compressor *compressor)
{
    bool has_text = tn_buffer_size(&compressor->filling->plain) > 0;
    if (has_text) {
        compressor->filling->next = compressor_new_block(compressor);
        compressor->filling = compressor->filling->next;
    }
    pthread_mutex_lock(&compressor->lock);
    size_t count = compressor->waiting_count += has_text;
    pthread_mutex_unlock(&compressor->lock);
    return count;
}

static void compressor_put(tn_compressor *compressor, tn_str bytes)
{
    if (!compressor->is_started)
        compressor->put(compressor->subject, compressor->codec->opening);
    compressor->is_started = true;
    compressor->put(compressor->subject, bytes);
}

static void compressor_put_packed(tn_compressor *compressor)
{
    while (__atomic_load_n(&compressor->oldest->is_packed, __ATOMIC_ACQUIRE)) {
        compressor_block *block = compressor->oldest;
        compressor_put(compressor, compressor->codec->join(&compressor->sum, tn_buffer_text(&block->piece)));
        compressor->oldest = block->next;
        block->next = compressor->spare;
        compressor->spare = block;
    }
}

void tn_compressor_add(tn_compressor *compressor, tn_str text)
{
    size_t most_waiting = tn_limits.threads > 1 ? (size_t)tn_limits.threads * COMPRESSOR_WAITING_PER_THREAD : 1;
    while (text.len) {
        tn_buffer *plain = &compressor->filling->plain;
        size_t size = TN_MIN(text.len, COMPRESSOR_BLOCK_BYTES - tn_buffer_size(plain));
        tn_buffer_append(plain, text.ptr, size);
        text = (tn_str){text.ptr + size, text.len - size};
        if (tn_buffer_size(plain) < COMPRESSOR_BLOCK_BYTES)
            return;

        /* Some writers have no pipeline's threads to help them. */
        if (compressor_end_block(compressor) >= most_waiting)
            tn_parallel(most_waiting, compressor_pack_next, compressor);
        compressor_put_packed(compressor);
    }
}

void tn_compressor_close(tn_compressor *compressor)
{
    tn_parallel(compressor_end_block(compressor), compressor_pack_next, compressor);
    compressor_put_packed(compressor);

    compressor_block *last = compressor->filling;
    compressor->codec->close_archive(&compressor->sum, &last->piece);
    compressor_put(compressor, tn_buffer_text(&last->piece));

    last->next = compressor->spare;
    for (compressor_block *block = last, *next; block; block = next) {
        next = block->next;
        tn_buffer_free(&block->plain);
        tn_buffer_free(&block->piece);
        free(block);
    }
    free(compressor);
}
