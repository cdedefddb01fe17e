/* The blocks of a store, and their way to its file and back. */
#include <tenon/store/store.h>

#include "core/store/memory.h"
#include "core/store/temp_file.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct store_block {
    char *bytes; /* NULL once it is in the file */
    uint64_t offset;
    size_t size;
} store_block;

/* Appends gather in the last block, which is in memory even while the store spills. */
struct tn_store {
    tn_share share;
    tn_buffer blocks;
    size_t size;
    size_t capacity; /* of the last block, or zero if it takes no more */
    int file;
    uint64_t file_size;
};

tn_store *tn_store_new_within(tn_share share)
{
    tn_store *store = tn_alloc(sizeof *store);
    *store = (tn_store){.share = share, .file = -1};
    return store;
}

tn_store *tn_store_new(void)
{
    return tn_store_new_within(TN_SHARE_WAITING);
}

static store_block *store_block_at(const tn_store *store, size_t block)
{
    return (store_block *)store->blocks.data + block;
}

size_t tn_store_size(const tn_store *store)
{
    return store->size;
}

size_t tn_store_block_count(const tn_store *store)
{
    return tn_buffer_size(&store->blocks) / sizeof(store_block);
}

size_t tn_store_block_size(const tn_store *store, size_t block)
{
    return store_block_at(store, block)->size;
}

bool tn_store_has_spilled(const tn_store *store)
{
    return store->file >= 0;
}

void tn_store_drop(tn_store *store, size_t block)
{
    tn_memory_release(store_block_at(store, block)->bytes);
    store_block_at(store, block)->bytes = NULL;
}

void tn_store_free(tn_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < tn_store_block_count(store); i++)
        tn_store_drop(store, i);
    if (tn_store_has_spilled(store))
        close(store->file);
    tn_buffer_free(&store->blocks);
    free(store);
}

static store_block store_put_on_file(tn_store *store, const char *bytes, size_t size)
{
    if (!tn_store_has_spilled(store))
        store->file = tn_temp_open();
    store_block block = {NULL, store->file_size, size};
    tn_temp_write(store->file, bytes, size, block.offset);
    store->file_size += size;
    return block;
}

/* Writes a block to the file, and returns the memory that it had. */
static char *store_evict(tn_store *store, store_block *block)
{
    char *bytes = block->bytes;
    if (bytes)
        *block = store_put_on_file(store, bytes, block->size);
    return bytes;
}

void tn_store_spill(tn_store *store)
{
    for (size_t i = 0; i < tn_store_block_count(store); i++)
        tn_memory_release(store_evict(store, store_block_at(store, i)));
    store->share = TN_SHARE_NONE;
    store->capacity = 0;
}

static void store_push(tn_store *store, store_block block, size_t capacity)
{
    tn_buffer_append(&store->blocks, &block, sizeof block);
    store->size += block.size;
    store->capacity = capacity;
}

size_t tn_store_adopt(tn_store *store, char *bytes, size_t size)
{
    store_block block = {bytes, 0, size};
    if (!tn_memory_allows(store->share, 0))
        tn_memory_release(store_evict(store, &block));
    store_push(store, block, 0);
    return tn_store_block_count(store) - 1;
}

void tn_store_write(tn_store *store, tn_str bytes)
{
    store_push(store, store_put_on_file(store, bytes.ptr, bytes.len), 0);
}

/* Blocks grow with the store, up to the size of a chunk. A large piece gets one to itself, with nothing wasted. */
static size_t store_next_capacity(const tn_store *store, size_t size)
{
    size_t largest = TN_MIN(tn_memory_block_size(), tn_limits.chunk_bytes);
    return size >= largest / 8 ? size : TN_MIN(TN_MAX(store->size / 2, 2 * size), largest);
}

/* Writes the last block out and uses its memory again, so that it stays in cache. */
static void store_append_spilling(tn_store *store, tn_str bytes)
{
    size_t capacity = tn_memory_block_size();
    char *memory = store->capacity ? store_evict(store, (store_block *)store->blocks.at - 1) : NULL;
    if (store->capacity != capacity || bytes.len > capacity / 2) {
        tn_memory_release(memory);
        memory = NULL;
    }
    if (bytes.len > capacity / 2) {
        tn_store_write(store, bytes);
        return;
    }
    memory = memory ? memory : tn_memory_take(capacity);
    store_push(store, (store_block){memcpy(memory, bytes.ptr, bytes.len), 0, bytes.len}, capacity);
}

void tn_store_append(tn_store *store, tn_str bytes)
{
    if (!bytes.len)
        return;
    store_block *last = store->capacity ? (store_block *)store->blocks.at - 1 : NULL;
    if (last && last->size + bytes.len <= store->capacity) {
        memcpy(last->bytes + last->size, bytes.ptr, bytes.len);
        last->size += bytes.len;
        store->size += bytes.len;
        return;
    }
    size_t capacity = store_next_capacity(store, bytes.len);
    if (tn_memory_allows(store->share, capacity))
        store_push(store, (store_block){memcpy(tn_memory_take(capacity), bytes.ptr, bytes.len), 0, bytes.len},
                   capacity);
    else
        store_append_spilling(store, bytes);
}

tn_str tn_store_slice(const tn_store *store, size_t block, size_t offset, size_t size, tn_buffer *spare)
{
    const store_block *whole = store_block_at(store, block);
    if (whole->bytes)
        return (tn_str){whole->bytes + offset, size};
    char *bytes = tn_buffer_push(spare, size);
    tn_temp_read(store->file, bytes, size, whole->offset + offset);
    return (tn_str){bytes, size};
}

void tn_store_copy(const tn_store *store, char *to)
{
    for (size_t i = 0; i < tn_store_block_count(store); i++) {
        const store_block *block = store_block_at(store, i);
        if (block->bytes)
            memcpy(to, block->bytes, block->size);
        else
            tn_temp_read(store->file, to, block->size, block->offset);
        to += block->size;
    }
}

tn_str tn_store_block(const tn_store *store, size_t block, tn_buffer *spare)
{
    tn_buffer_cut(spare, 0);
    return tn_store_slice(store, block, 0, tn_store_block_size(store, block), spare);
}

bool tn_store_next(tn_store_cursor *cursor)
{
    if (cursor->next_block == tn_store_block_count(cursor->store)) {
        tn_buffer_free(&cursor->spare);
        return false;
    }
    cursor->rest = tn_store_block(cursor->store, cursor->next_block++, &cursor->spare);
    return true;
}
