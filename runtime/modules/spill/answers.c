#include <tenon/spill/probe.h>

#include "core/store/partitions.h"
#include "modules/spill/spillable.h"

typedef struct answers_work {
    tn_use *use;
    tn_store **asks;
    tn_partition lanes[TN_LANES];
    size_t allowance;
} answers_work;

static tn_store *answers_find(const answers_work *work, const tn_partition *partition, unsigned depth)
{
    tn_spillable *keeper = work->use->keeper;
    size_t needed = keeper->memory_needed(partition);
    if (needed <= work->allowance || partition->oversized || !tn_store_size(partition->asks)) {
        tn_framer out = tn_framer_open(TN_SHARE_NONE);
        if (tn_store_size(partition->asks))
            keeper->answer(keeper, partition, &out);
        return tn_framer_close(&out);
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
    return tn_runs_merge(answers, kept.count);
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
    tn_spillable *keeper = work->use->keeper;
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
