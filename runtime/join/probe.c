#include <tenon/join.h>

enum { PROBE_STRETCH = 64, PROBE_MOST_PAYLOADS = 8 };

/* The list that a hash most likely leads to, if any. */
static const tn_list *probe_guess_list(const tn_index *index, uint64_t hash)
{
    const tn_bucket *bucket = tn_table_home(&index->tables[tn_hash_lane(hash)], hash);
    uint32_t hits = tn_bucket_match(bucket, tn_table_tag(hash));
    if (!hits)
        return NULL;
    tn_str key;
    const char *key_end = tn_unpack_text(tn_bucket_get(bucket, (unsigned)__builtin_ctz(hits) / 2), &key);
    return tn_packed_is_null(key_end) ? tn_stub_list(key_end) : NULL;
}

/* A repeated key's rows are one step further than tn_probe_next() looks. */
static void probe_fetch_lists(const tn_index *index, const uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tn_index_prefetch(index, hashes[i]);
    for (size_t i = 0; i < count; i++)
        tn_table_peek(&index->tables[tn_hash_lane(hashes[i])], hashes[i], 0, sizeof(tn_bucket));
    for (size_t i = 0; i < count; i++) {
        const tn_list *list = probe_guess_list(index, hashes[i]);
        for (size_t m = 0; list && m < TN_MIN(list->count, (size_t)PROBE_MOST_PAYLOADS); m++)
            __builtin_prefetch(list->payloads[m]);
    }
}

tn_probe tn_probe_start(tn_index *index, uint64_t *hashes, size_t count)
{
    for (size_t done = 0; index->fetches_lists && done < count; done += PROBE_STRETCH)
        probe_fetch_lists(index, hashes + done, TN_MIN(count - done, (size_t)PROBE_STRETCH));
    if (index->reach) {
        memset(hashes + count, 0, TN_PROBE_LEAD * sizeof *hashes);
        for (size_t i = 0; i < TN_PROBE_LEAD; i++)
            tn_index_prefetch(index, hashes[i]);
        for (size_t i = 0; i < TN_PROBE_LEAD / 2; i++)
            tn_index_peek(index, hashes[i]);
    }
    return (tn_probe){index, hashes};
}
