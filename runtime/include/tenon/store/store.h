/* A store holds rows for later: an append-only list of blocks, which stay in memory while the
 * job is within tn_limits.memory and go to a nameless temporary file past it. */
#ifndef TENON_STORE_STORE_H
#define TENON_STORE_STORE_H

#include <tenon/pipeline/pipeline.h>

typedef struct tn_store tn_store;

/* A kind of data stays in memory while the whole job uses less than this percentage of the limit. */
typedef enum tn_share {
    TN_SHARE_NONE = 0,
    TN_SHARE_WAITING = 50, /* rows that are only read back in order */
    TN_SHARE_TABLES = 70,  /* lookups, groups and distinct sets */
    TN_SHARE_WORK = 85,    /* the partitions of a spill, while they are processed */
    TN_SHARE_ALL = 100,
    TN_SHARE_ANY, /* never spills unless it is told to */
} tn_share;

tn_store *tn_store_new(void); /* with TN_SHARE_WAITING */
tn_store *tn_store_new_within(tn_share share);
void tn_store_free(tn_store *store);

/* Copies `bytes`, which are never split between blocks. One thread at a time. */
void tn_store_append(tn_store *store, tn_str bytes);

/* Adds a whole block, which came from tn_memory_take(), with no copy, and returns its number. */
size_t tn_store_adopt(tn_store *store, char *bytes, size_t size);

/* Adds a whole block straight to the file. */
void tn_store_write(tn_store *store, tn_str bytes);

/* Moves what it holds in memory to its file, and sends all later blocks there. */
void tn_store_spill(tn_store *store);
bool tn_store_has_spilled(const tn_store *store);

size_t tn_store_size(const tn_store *store);
size_t tn_store_block_count(const tn_store *store);
size_t tn_store_block_size(const tn_store *store, size_t block);

/* A block's bytes, read into `spare` if it was spilled. Any number of threads
 * may read once the appending is over. */
tn_str tn_store_block(const tn_store *store, size_t block, tn_buffer *spare);

/* The same for part of a block. If it is read, it goes after what `spare` holds. */
tn_str tn_store_slice(const tn_store *store, size_t block, size_t offset, size_t size, tn_buffer *spare);

/* Reads a store in order. Starts zeroed but for `store`. */
typedef struct tn_store_cursor {
    tn_store *store;
    size_t next_block;
    tn_str rest;     /* the current block, or what its reader has left of it */
    tn_buffer spare; /* to be freed by a reader that stops before the end */
} tn_store_cursor;

/* Moves to the next block, or returns false at the end. */
bool tn_store_next(tn_store_cursor *cursor);

/* Copies all tn_store_size() bytes. */
void tn_store_copy(const tn_store *store, char *to);

/* Frees the memory of a block that nobody will read again. */
void tn_store_drop(tn_store *store, size_t block);

/* A spool keeps records for a later pipeline. The source gives them in order,
 * in `chunk->records`, and frees the spool when it is closed. */
tn_sink *tn_spool_open(void);
tn_source *tn_spool_source(tn_sink *sink);

#endif
