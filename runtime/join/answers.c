#include <tenon/consult.h>

#include "join/keeper.h"
#include "store/partitions.h"

/* A frame starts with room for the longest head that a record can have. */
enum { FRAME_HEAD = 1 + sizeof(uint32_t) + 1 + sizeof(uint32_t) };

static const uint32_t frames_none = UINT32_MAX;

static tn_framer framer_open(void)
{
    return (tn_framer){.store = tn_store_new_within(TN_SHARE_NONE), .chunk_number = frames_none};
}

void tn_framer_turn(tn_framer *framer, uint32_t chunk_number)
{
    size_t size = tn_buffer_size(&framer->frame);
    if (size > FRAME_HEAD) {
        if (size > UINT32_MAX)
            tn_fail(TN_EXIT_LIMIT, "one chunk of rows matches more than 4 GiB of a lookup that is on disk");
        char *at = tn_pack_length(framer->frame.data, sizeof chunk_number);
        at = tn_pack_value(at, &framer->chunk_number, sizeof chunk_number);
        *at = (char)TN_PACKED_LONG;
        tn_pack_value(at + 1, &(uint32_t){(uint32_t)(size - FRAME_HEAD)}, sizeof(uint32_t));
        tn_store_append(framer->store, tn_buffer_text(&framer->frame));
    }
    tn_buffer_cut(&framer->frame, 0);
    tn_buffer_push(&framer->frame, FRAME_HEAD);
    framer->chunk_number = chunk_number;
}

static tn_store *framer_close(tn_framer *framer)
{
    tn_framer_turn(framer, frames_none);
    tn_buffer_free(&framer->frame);
    tn_store_spill(framer->store);
    return framer->store;
}

static uint32_t frames_next_chunk(tn_frames *frames)
{
    if (!frames->rest.len) {
        if (frames->next_block == tn_store_block_count(frames->store))
            return frames_none;
        frames->rest = tn_store_block(frames->store, frames->next_block++, &frames->spare);
    }
    return tn_chunk_number_at(frames->rest.ptr + 1);
}

void tn_frames_take(tn_frames *frames, uint32_t chunk_number, tn_buffer *out)
{
    if (frames_next_chunk(frames) != chunk_number)
        return;
    tn_record frame;
    const char *next = tn_record_read(frames->rest.ptr, &frame);
    tn_buffer_append(out, frame.payload.ptr, frame.payload.len);
    frames->rest = (tn_str){next, frames->rest.len - (size_t)(next - frames->rest.ptr)};
}

/* Gives each chunk one frame, so that reading the answers takes one buffer a lane. Frees `stores`. */
static tn_store *answers_merge(tn_store **stores, unsigned count)
{
    tn_framer out = framer_open();
    tn_frames frames[TN_MOST_PARTITIONS];
    for (unsigned i = 0; i < count; i++)
        frames[i] = (tn_frames){.store = stores[i]};
    for (;;) {
        uint32_t first = frames_none;
        for (unsigned i = 0; i < count; i++) {
            uint32_t next = frames_next_chunk(&frames[i]);
            first = TN_MIN(first, next);
        }
        if (first == frames_none)
            break;
        for (unsigned i = 0; i < count; i++)
            tn_frames_take(&frames[i], first, tn_framer_for(&out, first));
    }
    for (unsigned i = 0; i < count; i++) {
        tn_buffer_free(&frames[i].spare);
        tn_store_free(stores[i]);
    }
    return framer_close(&out);
}

typedef struct answers_work {
    tn_use *use;
    tn_store **asks;
    tn_partition lanes[TN_LANES];
    size_t allowance;
} answers_work;

static tn_store *answers_find(const answers_work *work, const tn_partition *partition, unsigned depth)
{
    tn_keeper *keeper = work->use->keeper;
    size_t needed = keeper->memory_needed(partition);
    if (needed <= work->allowance || partition->oversized || !tn_store_size(partition->asks)) {
        tn_framer out = framer_open();
        if (tn_store_size(partition->asks))
            keeper->answer(keeper, partition, &out);
        return framer_close(&out);
    }

    tn_partitions kept = tn_partitions_open(needed, work->allowance, depth);
    tn_partitions_add_store(&kept, partition->kept);
    tn_partitions_close(&kept);
    tn_partitions asks = tn_partitions_open(needed, work->allowance, depth);
    tn_partitions_add_store(&asks, partition->asks);
    tn_partitions_close(&asks);

    tn_store *answers[TN_MOST_PARTITIONS];
    for (unsigned i = 0; i < kept.count; i++) {
        tn_partition part = {kept.stores[i], asks.stores[i], kept.record_counts[i], false, partition->paged};
        size_t part_needs = keeper->memory_needed(&part);
        part.oversized = part_needs > work->allowance && part_needs > needed - needed / 16;
        answers[i] = answers_find(work, &part, depth + 1);
        tn_store_free(kept.stores[i]);
        tn_store_free(asks.stores[i]);
    }
    return answers_merge(answers, kept.count);
}

static void answers_spill_lane(void *subject, size_t lane)
{
    answers_work *work = subject;
    tn_store_spill(work->asks[lane]);
    work->use->paged[lane].paged = true;
    work->lanes[lane] = (tn_partition){.asks = work->asks[lane], .paged = &work->use->paged[lane]};
    work->use->keeper->spill(work->use->keeper, (unsigned)lane, &work->lanes[lane]);
}

static void answers_find_lane(void *subject, size_t lane)
{
    answers_work *work = subject;
    tn_keeper *keeper = work->use->keeper;
    work->use->answers[lane] = answers_find(work, &work->lanes[lane], 0);
    if (keeper->keep_asks)
        keeper->keep_asks(keeper, (unsigned)lane, work->asks[lane]);
    else
        tn_store_free(work->asks[lane]);
    work->asks[lane] = NULL;
}

void tn_use_answer(tn_use *use, tn_store **asks)
{
    answers_work work = {.use = use, .asks = asks};
    tn_parallel(TN_LANES, answers_spill_lane, &work);
    work.allowance = tn_memory_allowance();
    tn_parallel(TN_LANES, answers_find_lane, &work);
    use->mode = TN_USE_ANSWERED;
}
