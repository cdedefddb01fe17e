#include <tenon/spill/probe.h>

#include "modules/spill/saved_chunk.h"
#include "modules/spill/spillable.h"

#include <stdlib.h>

/* Each pass is a pipeline that wraps the job's own, with two more outlets: asks and saved chunks.
 *
 *     first pass    source ──► direct chunks, then late ones: saved, and asking the first use that waits
 *     next passes   saved chunks ──► asking the next use that waits
 *     last pass     saved chunks ──► the job's outlets */

enum { CONSULT_SAVED_LANE = TN_LANES, CONSULT_LANES };

typedef struct consult_run {
    tn_source source;
    tn_sink sink;
    const tn_pipeline *pipeline;
    const tn_probing *consults;
    tn_use *uses;
    unsigned use_count;
    size_t reader_offset; /* the job's source keeps its own reader first */

    bool late, replaying, collecting;
    uint64_t first_late, first_late_identity;
    tn_store *asks[TN_LANES], *saved;
    tn_frames *frames; /* by use and lane */
    tn_buffer state;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t settled;
    unsigned direct_chunks; /* being processed */
    tn_failure failure;     /* the source's, held back until the rows before it are known to be sound */
    uint32_t failed_chunk;
} consult_run;

typedef struct consult_reader {
    consult_run *run;
    bool late, failed_to_claim;
    uint32_t chunk_number; /* among the late ones */
    tn_visit *visits;
    tn_paged_buffer *answers;
    tn_buffer spare;
    tn_spellings spellings[TN_MAX_PARTS];
    void *views[];
} consult_reader;

static consult_reader *consult_reader_at(const consult_run *run, void *reader)
{
    return (consult_reader *)((char *)reader + run->reader_offset);
}

static consult_reader *consult_set_up_reader(consult_run *run, tn_chunk *chunk)
{
    consult_reader *reader = consult_reader_at(run, chunk->reader);
    if (!reader->run) {
        reader->run = run;
        reader->visits = tn_alloc((run->use_count + 1) * sizeof *reader->visits);
        reader->answers = tn_alloc((run->use_count + 1) * sizeof *reader->answers);
        for (unsigned i = 0; i < run->use_count; i++)
            reader->views[i] = tn_alloc(run->uses[i].keeper->view_size);
    }
    chunk->views = reader->views;
    return reader;
}

static void consult_free_reader(tn_source *source, void *both)
{
    consult_run *run = (consult_run *)source;
    consult_reader *reader = consult_reader_at(run, both);
    if (!run->replaying && run->pipeline->source->free_reader)
        run->pipeline->source->free_reader(run->pipeline->source, both);
    for (unsigned i = 0; reader->run && i < run->use_count; i++) {
        run->uses[i].keeper->free_view(reader->views[i]);
        free(reader->views[i]);
        tn_paged_buffer_free(&reader->answers[i]);
    }
    for (unsigned part = 0; part < TN_MAX_PARTS; part++)
        tn_buffer_free(&reader->spellings[part].noted);
    tn_buffer_free(&reader->spare);
    free(reader->visits);
    free(reader->answers);
}

static void consult_save_state(consult_run *run)
{
    const tn_buffer *buffers = run->consults->state;
    tn_buffer_append(&run->state, run->consults->state, run->consults->state_size);
    for (unsigned i = 0; i < run->consults->state_buffers; i++)
        tn_buffer_append(&run->state, buffers[i].data, tn_buffer_size(&buffers[i]));
}

static void consult_restore_state(const consult_run *run)
{
    const tn_probing *consults = run->consults;
    if (!consults->state_size)
        return;
    tn_buffer *buffers = consults->state;
    const char *bytes = run->state.data + consults->state_size;
    for (unsigned i = 0; i < consults->state_buffers; i++) {
        size_t size = tn_buffer_size((const tn_buffer *)run->state.data + i);
        tn_buffer_cut(&buffers[i], 0);
        tn_buffer_append(&buffers[i], bytes, size);
        bytes += size;
    }
    size_t plain = consults->state_buffers * sizeof *buffers;
    memcpy((char *)consults->state + plain, run->state.data + plain, consults->state_size - plain);
}

/* Lets the first use that waits ask, if there is one. */
static void consult_choose_asker(consult_run *run)
{
    tn_use *use = run->uses;
    while (use < run->uses + run->use_count && use->mode != TN_USE_WAITING)
        use++;
    run->collecting = use < run->uses + run->use_count;
    if (!run->collecting)
        return;
    use->mode = TN_USE_ASKING;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        run->asks[lane] = tn_store_new_within(TN_SHARE_NONE);
}

static void consult_turn_late_if_needed(consult_run *run, const tn_chunk *chunk)
{
    for (unsigned i = 0; i < run->use_count; i++)
        run->late |= !run->uses[i].keeper->fits(run->uses[i].keeper);
    if (!run->late)
        return;

    pthread_mutex_lock(&run->lock);
    while (run->direct_chunks)
        pthread_cond_wait(&run->settled, &run->lock);
    pthread_mutex_unlock(&run->lock);

    for (tn_use *use = run->uses; use < run->uses + run->use_count; use++) {
        if (use->keeper->remembers || !use->keeper->fits(use->keeper))
            use->mode = TN_USE_WAITING;
    }
    run->first_late = chunk->number;
    run->first_late_identity = chunk->identity;
    run->saved = tn_store_new_within(TN_SHARE_NONE);
    consult_save_state(run);
    consult_choose_asker(run);
}

static bool consult_claim(tn_source *source, tn_chunk *chunk)
{
    consult_run *run = (consult_run *)source;
    consult_reader *reader = consult_set_up_reader(run, chunk);
    if (!run->late)
        consult_turn_late_if_needed(run, chunk);
    reader->late = run->late;
    reader->chunk_number = (uint32_t)(chunk->number - run->first_late);

    pthread_mutex_lock(&run->lock);
    bool failed = run->failure.message;
    pthread_mutex_unlock(&run->lock);
    bool claimed = !failed && run->pipeline->source->claim(run->pipeline->source, chunk);

    pthread_mutex_lock(&run->lock);
    run->direct_chunks += claimed && !run->late;
    pthread_mutex_unlock(&run->lock);
    reader->failed_to_claim = !claimed && chunk->failed && run->late;
    return claimed || reader->failed_to_claim;
}

static void consult_hold_failure(consult_run *run, tn_chunk *chunk, uint32_t chunk_number)
{
    tn_failure failure = tn_chunk_withdraw_failure(chunk);
    pthread_mutex_lock(&run->lock);
    if (!run->failure.message || chunk_number < run->failed_chunk) {
        tn_failure later = run->failure;
        run->failure = failure;
        run->failed_chunk = chunk_number;
        failure = later;
    }
    pthread_mutex_unlock(&run->lock);
    free(failure.message);
}

static void consult_fill(tn_source *source, tn_chunk *chunk)
{
    consult_run *run = (consult_run *)source;
    consult_reader *reader = consult_reader_at(run, chunk->reader);
    if (run->pipeline->source->fill && !reader->failed_to_claim)
        run->pipeline->source->fill(run->pipeline->source, chunk);
    if (!reader->late)
        return;
    if (chunk->failed)
        consult_hold_failure(run, chunk, reader->chunk_number);
    chunk->collecting = true;
    tn_saved_chunk_watch(chunk, reader->spellings);
}

static bool consult_claim_saved(tn_source *source, tn_chunk *chunk)
{
    consult_run *run = (consult_run *)source;
    if (chunk->number == tn_store_block_count(run->saved) ||
        (run->failure.message && chunk->number > run->failed_chunk))
        return false;
    consult_reader *reader = consult_set_up_reader(run, chunk);
    reader->late = true;
    reader->chunk_number = (uint32_t)chunk->number;
    chunk->identity = run->first_late_identity + chunk->number;
    for (unsigned i = 0; i < run->use_count; i++) {
        tn_buffer_cut(&reader->answers[i].bytes, 0);
        if (run->uses[i].mode == TN_USE_ANSWERED)
            tn_frames_take(run->frames + (size_t)i * TN_LANES, TN_LANES, reader->chunk_number, &reader->answers[i]);
    }
    return true;
}

static void consult_fill_saved(tn_source *source, tn_chunk *chunk)
{
    consult_run *run = (consult_run *)source;
    consult_reader *reader = consult_reader_at(run, chunk->reader);
    tn_saved_chunk_read(chunk, tn_store_block(run->saved, chunk->number, &reader->spare).ptr);
    chunk->collecting = run->collecting;
    if (!run->collecting && run->failure.message && chunk->number == run->failed_chunk)
        tn_chunk_restore_failure(chunk, run->failure);
}

static void consult_process(tn_chunk *chunk)
{
    consult_reader *reader = (consult_reader *)((char *)chunk->views - offsetof(consult_reader, views));
    consult_run *run = reader->run;
    tn_buffer *lanes = chunk->buffers + run->pipeline->buffer_count;
    for (unsigned i = 0; i < run->use_count; i++) {
        const tn_use *use = &run->uses[i];
        reader->visits[i] = (tn_visit){use->keeper,          use->mode, chunk,
                                       reader->chunk_number, lanes,     tn_buffer_text(&reader->answers[i].bytes)};
        use->keeper->arrive(reader->views[i], &reader->visits[i]);
    }
    run->pipeline->process(chunk);
    for (unsigned i = 0; i < run->use_count; i++)
        run->uses[i].keeper->leave(reader->views[i]);

    if (!reader->late) {
        pthread_mutex_lock(&run->lock);
        if (--run->direct_chunks == 0)
            pthread_cond_signal(&run->settled);
        pthread_mutex_unlock(&run->lock);
    } else if (!run->replaying) {
        tn_saved_chunk_write(chunk, reader->spellings, run->consults->column_count, &lanes[CONSULT_SAVED_LANE]);
    }
}

static void consult_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)sequence;
    consult_run *run = (consult_run *)((char *)sink - offsetof(consult_run, sink));
    if (lane == CONSULT_SAVED_LANE)
        tn_store_write(run->saved, bytes);
    else
        tn_store_append(run->asks[lane], bytes);
}

static void consult_replay(consult_run *run, const tn_pipeline *pass)
{
    size_t count = (size_t)run->use_count * TN_LANES;
    run->frames = tn_alloc(count * sizeof *run->frames);
    for (size_t i = 0; i < count; i++)
        run->frames[i].run = run->uses[i / TN_LANES].answers[i % TN_LANES];
    run->replaying = true;
    run->source.claim = consult_claim_saved;
    run->source.fill = consult_fill_saved;
    consult_restore_state(run);
    tn_pipeline_run(pass);
    for (size_t i = 0; i < count; i++)
        tn_buffer_free(&run->frames[i].spare);
    free(run->frames);
}

static void consult_tear_down(consult_run *run)
{
    for (tn_use *use = run->uses; run->late && use < run->uses + run->use_count; use++) {
        for (unsigned lane = 0; lane < TN_LANES; lane++) {
            tn_store_free(use->answers[lane]);
            tn_heap_free(&use->paged[lane]);
        }
    }
    tn_store_free(run->saved);
    tn_buffer_free(&run->state);
    free(run->uses);
}

void tn_pipeline_run_probing(const tn_pipeline *pipeline, const tn_probing *consults)
{
    consult_run run = {
        .source = {.claim = consult_claim, .fill = consult_fill, .free_reader = consult_free_reader},
        .sink = {.lanes = CONSULT_LANES, .commit = consult_commit, .collects = true},
        .pipeline = pipeline,
        .consults = consults,
        .reader_offset = (pipeline->source->reader_size + 15) / 16 * 16,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .settled = PTHREAD_COND_INITIALIZER,
    };
    while (consults->uses[run.use_count])
        run.use_count++;
    run.uses = tn_alloc((run.use_count + 1) * sizeof *run.uses);
    for (unsigned i = 0; i < run.use_count; i++)
        run.uses[i].keeper = consults->uses[i];
    run.source.reader_size = run.reader_offset + sizeof(consult_reader) + run.use_count * sizeof(void *);

    tn_buffer outlets = {0};
    for (const tn_outlet *outlet = pipeline->outlets; outlet->sink; outlet++)
        tn_buffer_append(&outlets, outlet, sizeof *outlet);
    const tn_outlet own[] = {{&run.sink, pipeline->buffer_count}, {NULL, 0}};
    tn_buffer_append(&outlets, own, sizeof own);

    tn_pipeline pass = *pipeline;
    pass.source = &run.source;
    pass.process = consult_process;
    pass.outlets = (const tn_outlet *)outlets.data;
    pass.buffer_count += CONSULT_LANES;
    tn_pipeline_run(&pass);
    if (pipeline->source->close)
        pipeline->source->close(pipeline->source);

    for (tn_use *use = run.uses; use < run.uses + run.use_count; use++) {
        if (use->mode != TN_USE_ASKING)
            continue;
        tn_use_answer(use, run.asks);
        consult_choose_asker(&run);
        consult_replay(&run, &pass);
    }
    tn_buffer_free(&outlets);
    consult_tear_down(&run);
}
