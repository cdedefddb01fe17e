#include <tenon/join/join.h>

#include "core/join/lookup.h"

enum { PROBE_MOST_PAYLOADS = 8 };

/* A repeated key's rows are one step further than its record. */
static void probe_fetch_lists(const tn_probe *probes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tn_list *list = tn_lead_list(probes[i].lead);
        for (size_t m = 0; list && m < TN_MIN(list->count, (size_t)PROBE_MOST_PAYLOADS); m++)
            __builtin_prefetch(list->payloads[m]);
    }
}

tn_probes tn_index_prefetch(const tn_index *restrict index, tn_probe *probes, size_t count)
{
    for (tn_probe *probe = probes; probe < probes + count && probe->hash; probe++) {
        probe->lead =
            tn_table_candidate(&index->tables[tn_hash_lane(probe->hash)], (tn_bucket *)probe->lead, probe->hash);
        tn_index_prefetch_record(index, probe->lead);
    }
    if (index->fetches_lists)
        probe_fetch_lists(probes, count);
    return (tn_probes){probes, probes + count};
}
