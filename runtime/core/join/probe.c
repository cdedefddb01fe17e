/* The parts of a probe that are not inline: readying an index for a chunk, and prefetching for a batch. */
#include <tenon/join/join.h>

#include "core/join/lookup.h"

enum {
    PROBE_MOST_PAYLOADS = 8,            /* to prefetch for one key */
    PROBE_CACHED_LIST_BYTES = 32 << 10, /* lists this small in all stay in cache */
};

void tn_index_begin(tn_index *index, tn_lookup *lookup, const tn_join_table *substitute)
{
    size_t buckets = 0, list_bytes = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        const tn_join_table *built = lookup->is_indexed ? &lookup->lanes[lane].built : substitute;
        index->tables[lane] = built->table;
        index->stripped[lane] = lookup->lanes[lane].is_stripped ? sizeof(tn_origin) : 0;
        buckets += built->table.bucket_count;
        list_bytes += built->heap.size;
    }
    index->direct = lookup->direct;
    index->prefetch_span = TN_MIN(lookup->mean_record_size + 24, (size_t)64);
    index->prefetches_lists =
        list_bytes > buckets * sizeof(tn_bucket) / 4 && list_bytes > PROBE_CACHED_LIST_BYTES && buckets > TN_LANES;
    index->on_miss = NULL;
    index->lookup = lookup;
}

/* A repeated key's rows are one load further away than its stub. */
static void probe_prefetch_lists(const tn_probe *probes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tn_list *list = tn_candidate_list(probes[i].candidate);
        for (size_t m = 0; list && m < TN_MIN(list->count, (size_t)PROBE_MOST_PAYLOADS); m++)
            __builtin_prefetch(list->payloads[m]);
    }
}

tn_probes tn_index_prefetch(const tn_index *restrict index, tn_probe *probes, size_t count)
{
    for (tn_probe *probe = probes; probe < probes + count && probe->hash; probe++) {
        probe->candidate =
            tn_table_candidate(&index->tables[tn_hash_lane(probe->hash)], (tn_bucket *)probe->candidate, probe->hash);
        tn_index_prefetch_record(index, probe->candidate);
    }
    if (index->prefetches_lists)
        probe_prefetch_lists(probes, count);
    return (tn_probes){probes, probes + count};
}
