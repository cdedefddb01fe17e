/* A pipeline carries numbered chunks from one source to several sinks.
 *
 *     claim ──► fill ──► process ──► prepare ──► commit
 *     in order  └──────── in parallel ───────┘   in order, lane by lane
 *
 * One thread takes a chunk through every step, while it is in cache. Chunks commit in
 * the order in which they were claimed, so output is the same bytes at any
 * thread count. Pipelines run one after another. */
#ifndef TENON_PIPELINE_PIPELINE_H
#define TENON_PIPELINE_PIPELINE_H

#include <pthread.h>
#include <tenon/base/hooks.h>
#include <tenon/pipeline/rows.h>
#include <tenon/pipeline/run.h>

/* Which of a pipeline's threads this is, from 0 to below tn_limits.threads. */
extern _Thread_local unsigned tn_worker;

#define TN_MAX_PARTS 2
#define TN_POSITION_BITS 37

typedef struct tn_chunk {
    uint64_t number;   /* from 0 in each pipeline */
    uint64_t sequence; /* rises through the whole job */
    uint64_t identity; /* its sequence in the first pass over its rows, if a spilled join makes several */
    void *reader;      /* the source's own state for this thread: `reader_size` bytes, at first zeroed */

    /* What the source gives, valid until this thread's next claim: */
    tn_rows parts[TN_MAX_PARTS]; /* rows from outside the job */
    unsigned part_count;
    tn_str records;   /* or records from one of the job's own sinks */
    uint64_t skipped; /* titles, blank rows and footers */

    tn_eval eval;       /* reset for each chunk */
    tn_buffer *buffers; /* every sink's lanes, numbered across the job */
    uint64_t *counts;   /* added to the job's counts when the chunk commits */
    size_t allowance;   /* the bytes that its buffers may hold, and that its arena may grow by after a mark */

    uint64_t position; /* numbers rows across the job: starts at sequence << TN_POSITION_BITS */
    void **views;      /* what this pass sees of each spillable lookup or set */
    bool collecting;   /* this pass only gathers keys: its rows, counts and errors are thrown away */

    bool failed;
    struct tn_slot *slot;
} tn_chunk;

/* Fails the job once all earlier chunks are known to have no error. Within a chunk
 * the lowest origin wins. The message is put after the origin's description.
 * A source that calls this still gives the rows before the fault. */
void tn_chunk_fail(tn_chunk *chunk, tn_exit status, tn_origin origin, const char *format, ...) TN_PRINTF(4) TN_COLD;

typedef struct tn_failure {
    char *message; /* allocated; NULL for none */
    tn_exit status;
    tn_origin origin;
} tn_failure;

/* Take a chunk's failure away and put it back, so that it can wait for a later pass over the same rows. */
tn_failure tn_chunk_withdraw_failure(tn_chunk *chunk);
void tn_chunk_restore_failure(tn_chunk *chunk, tn_failure failure);

/* Bounds the memory of a chunk that fans out: once its buffers are large,
 * waits for the chunks before it and commits what it has so far. */
void tn_chunk_flush(tn_chunk *chunk);

/* Bounds the memory of any chunk: flushes it if its buffers are past its allowance, and then rewinds its arena to
 * `mark`, unless that is NULL. The allowance is as high as the memory limit permits, since a flush idles the thread. */
void tn_chunk_release(tn_chunk *chunk, const tn_arena *mark);

/* Counts bytes that are about to be copied to the chunk's buffers. Measuring every buffer for each row costs more. */
TN_INLINE void tn_chunk_charge(tn_chunk *chunk, size_t bytes)
{
    chunk->eval.arena.load += bytes;
}

/* Whether the text computed and charged since `mark`, a copy of the chunk's arena, calls for a release. */
TN_INLINE bool tn_chunk_is_heavy(const tn_chunk *chunk, const tn_arena *mark)
{
    return TN_UNLIKELY(chunk->eval.arena.load - mark->load > chunk->allowance);
}

/* An ordered stage lets chunks through one at a time, by number. A chunk may
 * enter any number of times, and leaves once. */
void tn_chunk_enter(tn_chunk *chunk, unsigned stage);
void tn_chunk_leave(tn_chunk *chunk, unsigned stage);

/* The ordered stage in which a source hands state from one chunk's `fill` to the next.
 * A source that uses it enters and leaves it for every chunk. */
#define TN_SOURCE_STAGE 0

/* A source or sink embeds this as its first member. Hooks may be NULL unless they say otherwise. */
typedef struct tn_source {
    size_t reader_size;

    /* Required. Takes the next chunk's share of the input, or returns false at
     * the end. Calls never overlap, and should do only what must be serial. */
    bool (*claim)(struct tn_source *source, tn_chunk *chunk);
    void (*fill)(struct tn_source *source, tn_chunk *chunk);

    void (*free_reader)(struct tn_source *source, void *reader);
    void (*close)(struct tn_source *source); /* and frees it */
} tn_source;

/* A lane is a part of a sink that commits its buffers in chunk order, while other
 * lanes commit theirs. A chunk has one buffer for each lane, to which generated code appends. */
typedef struct tn_sink {
    unsigned lanes; /* 1 for a destination */
    bool collects;  /* takes the buffers of a chunk that is `collecting` too */

    void (*begin)(struct tn_sink *sink); /* just before the first pipeline that writes to it */

    /* Work on a buffer that needs no order, such as adding quotes. A destination does the same for any file. */
    void (*prepare)(struct tn_sink *sink, tn_buffer *buffer);

    /* Required. `bytes` is whole rows and never empty. A chunk that fans out commits more than once. */
    void (*commit)(struct tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence);

    /* After the last pipeline that writes to it. What must wait for the job's
     * success goes to tn_on_success(), and what must be undone to tn_on_failure(). */
    void (*finish)(struct tn_sink *sink);
} tn_sink;

void tn_sink_begin(tn_sink *sink);
void tn_sink_finish(tn_sink *sink);

/* A sink as one pipeline sees it. */
typedef struct tn_outlet {
    tn_sink *sink;
    unsigned buffer; /* the number of its first lane's buffer */
} tn_outlet;

typedef struct tn_pipeline {
    tn_source *source;
    void (*process)(tn_chunk *chunk);
    const tn_outlet *outlets; /* ends with a NULL sink */

    unsigned buffer_count, stage_count; /* across the job */
    uint64_t *counts;                   /* the job's; updated atomically */
    unsigned count_count;
    uint64_t *skipped; /* where to add the chunks' `skipped`, or NULL */

    /* Called after the counts have grown, to enforce limits on them. */
    void (*check_counts)(void);
} tn_pipeline;

/* Returns when every chunk is committed and the source is closed. Threads
 * start only when the source proves to have more than one chunk. */
void tn_pipeline_run(const tn_pipeline *pipeline);

/* Calls task(subject, i) for every i below `count`, on up to tn_limits.threads threads. */
void tn_parallel(size_t count, void (*task)(void *subject, size_t i), void *subject);

/* The stacks of a pipeline's threads, which hold batches, and of those of tn_parallel(). */
#define TN_WORKER_STACK_BYTES ((size_t)8 << 20)
#define TN_TASK_STACK_BYTES ((size_t)2 << 20)

/* Returns whether the thread started. The default stack is tiny in some C libraries, and follows ulimit in others. */
bool tn_thread_start(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *subject);

#endif
