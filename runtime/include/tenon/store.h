/* Rows that wait: an append-only list of blocks, which stay in memory while the
 * job is within tn_limits.memory and go to a nameless temporary file past it. */
#ifndef TENON_STORE_H
#define TENON_STORE_H

#include <tenon/pipeline.h>

typedef struct tn_store tn_store;

tn_store *tn_store_new(void);
void tn_store_free(tn_store *store);

/* Copies `bytes`, which are never split between blocks. One thread at a time. */
void tn_store_append(tn_store *store, tn_str bytes);

size_t tn_store_block_count(const tn_store *store);

/* A block's bytes, read into `spare` if it was spilled. Any number of threads
 * may read once the appending is over. */
tn_str tn_store_block(const tn_store *store, size_t block, tn_buffer *spare);

/* A spool keeps records for a later pipeline. The source gives them in order,
 * in `chunk->records`, and frees the spool when it is closed. */
tn_sink *tn_spool_open(void);
tn_source *tn_spool_source(tn_sink *spool);

#endif
