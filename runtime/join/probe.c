#include <tenon/join.h>

enum { PROBE_MOST_PAYLOADS = 8 };

const char tn_no_lead[2 * TN_PADDING] = "\xff\xff\xff\xff\xff";

/* A repeated key's rows are one step further than its record. */
static void probe_fetch_lists(const tn_probe *probes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *key_end = probes[i].lead != tn_no_lead ? tn_unpack_text(probes[i].lead, &(tn_str){0}) : NULL;
        const tn_list *list = key_end && tn_packed_is_null(key_end) ? tn_stub_list(key_end) : NULL;
        for (size_t m = 0; list && m < TN_MIN(list->count, (size_t)PROBE_MOST_PAYLOADS); m++)
            __builtin_prefetch(list->payloads[m]);
    }
}

void tn_index_guess(const tn_index *index, tn_probe *probes, size_t count)
{
    const size_t reach = index->reach;
    for (tn_probe *probe = probes, *end = index->direct.leads ? probes : probes + count; probe < end; probe++) {
        const uint16_t tag = tn_table_tag(probe->hash);
        tn_bucket *bucket = (tn_bucket *)probe->lead;
        uint32_t hits = tn_bucket_match(bucket, tag);
        /* Whether a key is there is hard to predict, so only going on past a full bucket takes a branch. */
        while (TN_UNLIKELY(hits < (bucket->tags[TN_BUCKET_SLOTS - 1] & 1U))) {
            bucket = tn_table_next(&index->tables[tn_hash_lane(probe->hash)], bucket);
            hits = tn_bucket_match(bucket, tag);
        }
        const char *key = tn_bucket_get(bucket, (unsigned)__builtin_ctz(hits | 1U << 14) / 2);
        __asm__("" : "+r"(key)); /* or compilers branch to spare the load */
        probe->lead = key = hits ? key : tn_no_lead;
        __builtin_prefetch(key);
        __builtin_prefetch(key + reach);
    }
    if (index->fetches_lists)
        probe_fetch_lists(probes, count);
}
