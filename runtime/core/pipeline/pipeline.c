/* The scheduler. A chunk's results wait in a slot, so that its thread can go on to the next chunk.
 *
 *     ... retired │ being committed │ being processed, or done early │ unclaimed ...
 *             `retired`       `committable`                      `claimed`
 *
 * A lane that is idle and behind `committable` is drained by the thread that filled the slot, since the bytes are in
 * that core's cache, or by any thread that has nothing else to do. Threads wait by sleeping: spinning would be many
 * times slower when another process has taken a core. */
#include <tenon/pipeline/pipeline.h>

#include <stdlib.h>

enum {
    PIPELINE_SLOTS_PER_THREAD = 4,
    PIPELINE_HEAVY_BYTES = 1 << 20,
    PIPELINE_LARGEST_ALLOWANCE = 64 << 20,
    PIPELINE_POLLS = 400, /* some microseconds: less than falling asleep costs */
};

typedef struct tn_slot {
    struct pipeline_run *run;
    struct tn_slot *next_free;
    unsigned owner;
    tn_buffer *buffers;
    uint64_t *counts, skipped;
    size_t lanes_left;
    tn_failure failure;
} tn_slot;

typedef struct pipeline_lane {
    tn_sink *sink;
    unsigned number, buffer;
    uint64_t next_chunk;
    bool busy;
} pipeline_lane;

typedef struct pipeline_run {
    const tn_pipeline *pipeline;
    uint64_t first_sequence;
    size_t allowance; /* of each chunk */
    unsigned workers; /* atomic: those that have started */

    pthread_mutex_t claim_lock; /* guards this group */
    uint64_t claimed;
    bool ended;
    pthread_t *threads;
    unsigned thread_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t slot_freed, turn_passed;
    tn_slot *slots, *free_slots, **done; /* `done` is a ring, by chunk number */
    size_t slot_count;
    pipeline_lane *lanes;
    size_t lane_count;
    uint64_t committable, retired;
    bool is_ending;  /* from then on, any thread drains any slot */
    uint64_t *turns; /* for each ordered stage, the chunk that may enter */
} pipeline_run;

_Thread_local unsigned tn_worker;
static uint64_t pipeline_next_sequence;

void tn_sink_begin(tn_sink *sink)
{
    if (sink->begin)
        sink->begin(sink);
}

void tn_sink_finish(tn_sink *sink)
{
    if (sink->finish)
        sink->finish(sink);
}

void tn_chunk_fail(tn_chunk *chunk, tn_exit status, tn_origin origin, const char *format, ...)
{
    tn_slot *slot = chunk->slot;
    if (chunk->collecting || (chunk->failed && slot->failure.origin <= origin))
        return;
    va_list arguments;
    va_start(arguments, format);
    tn_str message = tn_arena_vprintf(&chunk->eval.arena, format, arguments);
    va_end(arguments);

    free(slot->failure.message);
    const char *place = tn_origin_describe(&chunk->eval.arena, origin);
    tn_chunk_restore_failure(chunk,
                             (tn_failure){tn_format("%s%s%s", place, origin ? ": " : "", message.ptr), status, origin});
}

tn_failure tn_chunk_withdraw_failure(tn_chunk *chunk)
{
    tn_failure failure = chunk->slot->failure;
    chunk->slot->failure = (tn_failure){0};
    chunk->failed = false;
    return failure;
}

void tn_chunk_restore_failure(tn_chunk *chunk, tn_failure failure)
{
    chunk->slot->failure = failure;
    chunk->failed = true;
}

static void pipeline_pause(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

void tn_chunk_enter(tn_chunk *chunk, unsigned stage)
{
    pipeline_run *run = chunk->slot->run;
    for (int poll = 0; poll < PIPELINE_POLLS; poll++) {
        if (__atomic_load_n(&run->turns[stage], __ATOMIC_ACQUIRE) == chunk->number)
            return;
        pipeline_pause();
    }
    pthread_mutex_lock(&run->lock);
    while (run->turns[stage] != chunk->number)
        pthread_cond_wait(&run->turn_passed, &run->lock);
    pthread_mutex_unlock(&run->lock);
}

void tn_chunk_leave(tn_chunk *chunk, unsigned stage)
{
    pipeline_run *run = chunk->slot->run;
    tn_chunk_enter(chunk, stage);
    pthread_mutex_lock(&run->lock);
    __atomic_store_n(&run->turns[stage], chunk->number + 1, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&run->lock);
    pthread_cond_broadcast(&run->turn_passed);
}

static void pipeline_prepare(const pipeline_run *run, tn_chunk *chunk)
{
    for (const pipeline_lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        tn_buffer *buffer = &chunk->buffers[lane->buffer];
        if (chunk->collecting && !lane->sink->collects)
            tn_buffer_cut(buffer, 0);
        if (lane->sink->prepare && tn_buffer_size(buffer))
            lane->sink->prepare(lane->sink, buffer);
    }
}

static void pipeline_empty(const pipeline_lane *lane, tn_slot *slot)
{
    tn_buffer_empty(&slot->buffers[lane->buffer], 8 * slot->run->allowance / lane->sink->lanes);
}

static void pipeline_commit(const pipeline_lane *lane, tn_slot *slot, uint64_t sequence)
{
    tn_buffer *buffer = &slot->buffers[lane->buffer];
    if (tn_buffer_size(buffer) > UINT32_MAX) /* Records and sorts have lengths of 32 bits. */
        tn_fail(TN_EXIT_LIMIT, "one main row makes more than the limit of 4 GiB for one output");
    if (tn_buffer_size(buffer))
        lane->sink->commit(lane->sink, lane->number, tn_buffer_text(buffer), sequence);
    pipeline_empty(lane, slot);
}

/* A thread takes the latest of its own slots to be freed, as that is likeliest to be in its cache. */
static void pipeline_free_slot(pipeline_run *run, tn_slot *slot)
{
    slot->next_free = run->free_slots;
    run->free_slots = slot;
    pthread_cond_broadcast(&run->slot_freed);
}

static void pipeline_add_counts(const tn_pipeline *pipeline, tn_slot *slot)
{
    for (unsigned i = 0; i < pipeline->count_count; i++) {
        if (slot->counts[i])
            __atomic_fetch_add(&pipeline->counts[i], slot->counts[i], __ATOMIC_RELAXED);
        slot->counts[i] = 0;
    }
    if (pipeline->skipped)
        __atomic_fetch_add(pipeline->skipped, slot->skipped, __ATOMIC_RELAXED);
}

/* Moves `committable` and `retired` on as far as they go, and raises a failure that has nothing left before it. */
static void pipeline_advance(pipeline_run *run)
{
    for (tn_slot *slot; run->committable < run->retired + run->slot_count; run->committable++) {
        slot = run->done[run->committable % run->slot_count];
        if (!slot || slot->failure.message)
            break;
        pipeline_add_counts(run->pipeline, slot);
        if (run->pipeline->check_counts)
            run->pipeline->check_counts();
    }
    for (tn_slot *slot; (slot = run->done[run->retired % run->slot_count]); run->retired++) {
        if (slot->failure.message) {
            pipeline_add_counts(run->pipeline, slot);
            tn_fail(slot->failure.status, "%s", slot->failure.message);
        }
        if (slot->lanes_left)
            break;
        run->done[run->retired % run->slot_count] = NULL;
        pipeline_free_slot(run, slot);
    }
}

/* Returns whether the lane advanced, in which case other lanes may have new work. */
static bool pipeline_drain_lane(pipeline_run *run, pipeline_lane *lane, bool helps)
{
    const uint64_t first = lane->next_chunk;
    while (!lane->busy && lane->next_chunk < run->committable) {
        tn_slot *slot = run->done[lane->next_chunk % run->slot_count];
        if (!helps && !run->is_ending && slot->owner != tn_worker && tn_buffer_size(&slot->buffers[lane->buffer]))
            break;
        if (tn_buffer_size(&slot->buffers[lane->buffer])) {
            uint64_t sequence = run->first_sequence + lane->next_chunk;
            lane->busy = true;
            pthread_mutex_unlock(&run->lock);
            pipeline_commit(lane, slot, sequence);
            pthread_mutex_lock(&run->lock);
            lane->busy = false;
        }
        lane->next_chunk++;
        if (--slot->lanes_left == 0)
            pipeline_advance(run);
    }
    return lane->next_chunk > first;
}

/* Returns whether there was anything to drain. */
static bool pipeline_drain(pipeline_run *run, bool helps)
{
    size_t rounds = 0;
    for (bool again = true; again; rounds++) {
        again = false;
        for (size_t i = 0; i < run->lane_count; i++)
            again |= pipeline_drain_lane(run, &run->lanes[i], helps);
    }
    return rounds > 1;
}

static void pipeline_hand_in(pipeline_run *run, const tn_chunk *chunk)
{
    tn_slot *slot = chunk->slot;
    if (chunk->collecting)
        memset(chunk->counts, 0, run->pipeline->count_count * sizeof *chunk->counts);
    slot->skipped = chunk->skipped;
    slot->lanes_left = run->lane_count;
    pthread_mutex_lock(&run->lock);
    run->done[chunk->number % run->slot_count] = slot;
    pipeline_advance(run);
    run->is_ending |= chunk->failed;
    pipeline_drain(run, false);
    pthread_mutex_unlock(&run->lock);
}

static void pipeline_help_or_wait(pipeline_run *run)
{
    if (!pipeline_drain(run, true))
        pthread_cond_wait(&run->slot_freed, &run->lock);
}

static void pipeline_flush(tn_chunk *chunk, size_t most)
{
    tn_slot *slot = chunk->slot;
    pipeline_run *run = slot->run;
    size_t held = 0;
    for (size_t i = 0; i < run->lane_count; i++)
        held += tn_buffer_size(&slot->buffers[run->lanes[i].buffer]);
    if (held < most)
        return;
    if (chunk->failed) { /* It goes on only to find its earliest error. */
        for (size_t i = 0; i < run->lane_count; i++)
            pipeline_empty(&run->lanes[i], slot);
        return;
    }

    pipeline_prepare(run, chunk);
    pthread_mutex_lock(&run->lock);
    while (run->retired != chunk->number)
        pipeline_help_or_wait(run);
    pthread_mutex_unlock(&run->lock);
    for (size_t i = 0; i < run->lane_count; i++)
        pipeline_commit(&run->lanes[i], slot, chunk->sequence);
}

void tn_chunk_flush(tn_chunk *chunk)
{
    pipeline_flush(chunk, PIPELINE_HEAVY_BYTES);
}

void tn_chunk_release(tn_chunk *chunk, const tn_arena *mark)
{
    pipeline_flush(chunk, chunk->allowance);
    if (mark)
        tn_arena_rewind(&chunk->eval.arena, mark);
}

static tn_slot *pipeline_take_slot(pipeline_run *run)
{
    pthread_mutex_lock(&run->lock);
    while (!run->free_slots)
        pipeline_help_or_wait(run);
    tn_slot **link = &run->free_slots;
    while ((*link)->next_free && (*link)->buffers && (*link)->owner != tn_worker)
        link = &(*link)->next_free;
    tn_slot *slot = *link;
    *link = slot->next_free;
    slot->owner = tn_worker;
    pthread_mutex_unlock(&run->lock);
    if (!slot->buffers) {
        slot->run = run;
        slot->buffers = tn_alloc((run->pipeline->buffer_count + 1) * sizeof *slot->buffers);
        slot->counts = tn_alloc((run->pipeline->count_count + 1) * sizeof *slot->counts);
    }
    return slot;
}

static void *pipeline_work(void *shared);

/* Returns whether the source gave a chunk. One that fails as it ends still has a place in the order. */
static bool pipeline_claim(pipeline_run *run, tn_chunk *chunk)
{
    tn_source *source = run->pipeline->source;
    pthread_mutex_lock(&run->claim_lock);
    chunk->number = run->claimed;
    chunk->identity = chunk->sequence = run->first_sequence + run->claimed;
    chunk->position = chunk->sequence << TN_POSITION_BITS;
    bool claimed = !run->ended && source->claim(source, chunk);
    run->ended = !claimed || chunk->failed;
    run->claimed += claimed || chunk->failed;

    /* Each chunk after the first starts a thread. One that cannot start only leaves more work for the others. */
    if (!run->ended && chunk->number > 0 && run->thread_count + 1 < tn_limits.threads)
        run->thread_count +=
            tn_thread_start(&run->threads[run->thread_count], TN_WORKER_STACK_BYTES, pipeline_work, run);
    pthread_mutex_unlock(&run->claim_lock);
    return claimed;
}

static void *pipeline_work(void *shared)
{
    pipeline_run *run = shared;
    tn_source *source = run->pipeline->source;
    tn_worker = __atomic_fetch_add(&run->workers, 1, __ATOMIC_RELAXED);
    tn_chunk chunk = {.reader = tn_alloc(source->reader_size + 1)};
    for (;;) {
        tn_slot *slot = pipeline_take_slot(run);
        tn_arena_reset(&chunk.eval.arena);
        chunk = (tn_chunk){
            .reader = chunk.reader,
            .records = TN_STR(""),
            .eval = {.arena = chunk.eval.arena, .error = TN_STR("")},
            .buffers = slot->buffers,
            .counts = slot->counts,
            .allowance = run->allowance,
            .slot = slot,
        };
        if (pipeline_claim(run, &chunk)) {
            if (source->fill)
                source->fill(source, &chunk);
            run->pipeline->process(&chunk);
        } else if (!chunk.failed) {
            break;
        }
        if (!chunk.failed)
            pipeline_prepare(run, &chunk);
        pipeline_hand_in(run, &chunk);
    }
    pthread_mutex_lock(&run->lock);
    pipeline_free_slot(run, chunk.slot);
    run->is_ending = true;
    pipeline_drain(run, true);
    pthread_mutex_unlock(&run->lock);
    if (source->free_reader)
        source->free_reader(source, chunk.reader);
    free(chunk.reader);
    tn_arena_free(&chunk.eval.arena);
    return NULL;
}

static void pipeline_set_up(pipeline_run *run)
{
    tn_buffer lanes = {0};
    for (const tn_outlet *outlet = run->pipeline->outlets; outlet->sink; outlet++) {
        for (unsigned number = 0; number < outlet->sink->lanes; number++) {
            pipeline_lane lane = {.sink = outlet->sink, .number = number, .buffer = outlet->buffer + number};
            tn_buffer_append(&lanes, &lane, sizeof lane);
        }
    }
    run->lanes = (pipeline_lane *)lanes.data;
    run->lane_count = tn_buffer_size(&lanes) / sizeof *run->lanes;

    size_t affordable = tn_limits.memory / 8 / PIPELINE_HEAVY_BYTES, threads = tn_limits.threads;
    run->slot_count = TN_MIN(threads * PIPELINE_SLOTS_PER_THREAD, TN_MAX(affordable, threads + 2));
    run->allowance = TN_MIN(TN_MAX(affordable / run->slot_count, (size_t)1) * PIPELINE_HEAVY_BYTES,
                            (size_t)PIPELINE_LARGEST_ALLOWANCE);
    run->slots = tn_alloc(run->slot_count * sizeof *run->slots);
    run->done = tn_alloc(run->slot_count * sizeof(tn_slot *));
    for (size_t i = 0; i < run->slot_count; i++)
        pipeline_free_slot(run, &run->slots[i]);
    run->threads = tn_alloc(tn_limits.threads * sizeof *run->threads);
    run->turns = tn_alloc((run->pipeline->stage_count + 1) * sizeof *run->turns);
}

static void pipeline_tear_down(pipeline_run *run)
{
    for (tn_slot *slot = run->slots; slot < run->slots + run->slot_count; slot++) {
        for (unsigned i = 0; slot->buffers && i < run->pipeline->buffer_count; i++)
            tn_buffer_free(&slot->buffers[i]);
        free(slot->buffers);
        free(slot->counts);
    }
    free(run->lanes);
    free(run->slots);
    free(run->done);
    free(run->threads);
    free(run->turns);
}

void tn_pipeline_run(const tn_pipeline *pipeline)
{
    pipeline_run run = {
        .pipeline = pipeline,
        .first_sequence = pipeline_next_sequence,
        .claim_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
    };
    pipeline_set_up(&run);
    pipeline_work(&run);
    for (unsigned i = 0; i < run.thread_count; i++)
        pthread_join(run.threads[i], NULL);
    pipeline_next_sequence += run.claimed;
    pipeline_tear_down(&run);
    if (pipeline->source->close)
        pipeline->source->close(pipeline->source);
}
