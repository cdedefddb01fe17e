/* Lookups: a keyed sink that indexes its records when it finishes.
 *
 *     tn_sink *customers = tn_lookup_open(&(tn_lookup_spec){.name = "customers", .origin_size = 8});
 *     char *at = tn_keyed_append(chunk->buffers + FIRST_LANE, key, payload_size);
 *
 * Later pipelines run under tn_pipeline_run_probing(), and probe a batch of rows at a time. A search is a chain
 * of loads, so it is cut into short loops, in which a CPU works on many rows at once:
 *
 *     tn_index *index = tn_chunk_index(chunk, USE);
 *     for each row: probes[i] = tn_index_hash(index, key);
 *     tn_probes guessed = tn_index_prefetch(index, probes, count);
 *     for each row:
 *         tn_matches matches = tn_index_find(index, key, tn_probes_take(index, &guessed));
 *         if (!matches.count && tn_index_miss(index, key))
 *             continue;                                       deferred: neither matched nor unmatched
 *         matches = tn_index_narrow(index, matches, x, x);    only for a range
 *         for (size_t m = 0; m < matches.count; m++)
 *             const char *payload = tn_match(matches, m);
 *
 *     tn_lookup_free(customers);
 *
 * The empty key serves cross joins and scans. */
#ifndef TENON_JOIN_JOIN_H
#define TENON_JOIN_JOIN_H

#include <tenon/spill/probe.h>
#include <tenon/store/table.h>

/* The parts of a key, other than a fixed number of bytes. */
enum { TN_PART_END = 0, TN_PART_PACKED_TEXT = -1, TN_PART_BARE_TEXT = -2 };

/* Which rows of a key the join can have a use for. All but the default are for a join that tests nothing but its key.
 */
typedef enum tn_picks {
    TN_PICKS_ALL,
    TN_PICKS_FIRST,
    TN_PICKS_LAST,
    TN_PICKS_ONE, /* the first, and the first that disagrees with it */
} tn_picks;

typedef struct tn_lookup_spec {
    const char *name; /* for the warning about near misses, or NULL for none */
    tn_picks picks;

    /* NULL where all keys have one length. For a key with text in it, each part's size or kind, then TN_PART_END. Must
     * outlive the lookup. */
    const int *key_parts;

    /* Zero, or the size of a tn_origin if each payload starts with one. That does not count
     * towards `agree`, and may be read only where a key has several rows. */
    unsigned origin_size;

    /* For a range, the bounds that come next: low, then high. Each is a packed text, never
     * null, that orders as its value does: plain text, or a number as key.h writes it. */
    bool has_low, has_high;
} tn_lookup_spec;

tn_sink *tn_lookup_open(const tn_lookup_spec *spec);
tn_spillable *tn_lookup_spillable(tn_sink *sink);

/* Warns first if a key that missed would have matched but for its spelling. */
void tn_lookup_free(tn_sink *sink);

/* The rows of a repeated key. The table then points to a stub: the key, a null
 * in place of the payload, and the address of this list. */
typedef struct tn_list {
    size_t count;
    bool agree;
    const struct tn_ranges *ranges; /* NULL unless the list has a range index */
    const struct tn_list *copy;     /* its twin in paged memory, once a spilled lookup has made one */
    const char *payloads[];         /* packed */
} tn_list;

/* Leads to the keys by their place, for keys that are numbers from `first` on. One more stands for all the others. */
typedef struct tn_direct {
    const char **leads; /* or NULL */
    uint64_t first, count;
} tn_direct;

/* For a key of at most eight bytes. */
TN_INLINE uint64_t tn_direct_number(tn_str key)
{
    return tn_key_is_fixed(key.len) ? tn_load_few(key.ptr, key.len) : tn_low_bytes(tn_load64(key.ptr), key.len);
}

/* One chunk's access to one use of a lookup. */
typedef struct tn_index {
    tn_table tables[TN_LANES];
    uint8_t left_out[TN_LANES]; /* bytes of origin that a lane's records lack */
    tn_direct direct;           /* only where that is the same in all */
    size_t reach;               /* how far into a record to fetch ahead */
    bool fetches_lists;         /* many keys repeat, so their rows are fetched ahead too */
    size_t misses_wanted;
} tn_index;

TN_INLINE tn_index *tn_chunk_index(tn_chunk *chunk, unsigned use)
{
    return chunk->views[use];
}

/* In lookup order. Payloads last as long as the chunk. */
typedef struct tn_matches {
    size_t count;
    uint8_t left_out;
    bool agree;        /* true only if the payloads are all the same past their origins */
    const char *first; /* packed, like those in `all` */
    const char *const *all;
    const struct tn_ranges *ranges;
} tn_matches;

TN_INLINE const char *tn_match(tn_matches matches, size_t i)
{
    const char *packed = i ? matches.all[i] : matches.first;
    if (TN_RARELY((unsigned char)*packed == TN_PACKED_LONG))
        packed += sizeof(uint32_t);
    return packed + 1 - matches.left_out;
}

/* One row's search. */
typedef struct tn_probe {
    uint64_t hash;    /* odd, or zero where the lead was found directly */
    const void *lead; /* its bucket, and then its tn_table_candidate() */
} tn_probe;

TN_INLINE void tn_index_prefetch_record(const tn_index *index, const char *lead)
{
    __builtin_prefetch(lead);
    __builtin_prefetch(lead + index->reach);
}

TN_INLINE tn_probe tn_index_hash(const tn_index *index, tn_str key)
{
    if (tn_key_is_fixed(key.len) && key.len <= sizeof(uint64_t) && index->direct.leads) {
        const char *lead =
            index->direct.leads[TN_MIN(tn_direct_number(key) - index->direct.first, index->direct.count)];
        tn_index_prefetch_record(index, lead);
        return (tn_probe){0, lead};
    }
    uint64_t hash = tn_hash(key) | 1;
    const tn_bucket *home = tn_table_home(&index->tables[tn_hash_lane(hash)], hash);
    __builtin_prefetch(home);
    return (tn_probe){hash, home};
}

/* Those of a batch that are still to be used. */
typedef struct tn_probes {
    const tn_probe *next, *end;
} tn_probes;

/* Takes the probes from their buckets to their keys, and starts to fetch the records. */
tn_probes tn_index_prefetch(const tn_index *index, tn_probe *probes, size_t count);

/* Fetches a later record again, as a CPU drops some of the fetches of a short loop. */
TN_INLINE tn_probe tn_probes_take(const tn_index *index, tn_probes *probes)
{
    enum { LEAD = 16 };
    if (probes->end - probes->next > LEAD)
        tn_index_prefetch_record(index, probes->next[LEAD].lead);
    return *probes->next++;
}

/* The list of a stub, from the end of its key. */
TN_INLINE tn_list *tn_stub_list(const char *key_end)
{
    void *list;
    tn_unpack_value(key_end + 1, &list, sizeof list);
    return list;
}

TN_INLINE tn_matches tn_index_find(const tn_index *index, tn_str key, tn_probe probe)
{
    const char *payload = tn_key_match(probe.lead, key);
    if (TN_UNLIKELY(!payload) && TN_UNLIKELY(probe.lead != tn_no_candidate))
        payload = tn_table_find(&index->tables[tn_hash_lane(probe.hash)], key, probe.hash).key_end;
    if (!payload)
        return (tn_matches){.agree = true};
    if (TN_LIKELY(!tn_packed_is_null(payload)))
        return (tn_matches){
            .count = 1, .left_out = index->left_out[tn_hash_lane(probe.hash)], .agree = true, .first = payload};
    const tn_list *list = tn_stub_list(payload);
    return (tn_matches){list->count, 0, list->agree, list->payloads[0], list->payloads, list->ranges};
}

bool tn_index_note_miss(tn_index *index, tn_str key);

/* Must follow every tn_index_find() that finds nothing. Returns true if the answer is
 * deferred to a later pass: this row, or this match of an earlier join, goes no further. */
TN_INLINE bool tn_index_miss(tn_index *index, tn_str key)
{
    if (TN_LIKELY(!index->misses_wanted))
        return false;
    if (!tn_key_is_fixed(key.len))
        return tn_index_note_miss(index, key);
    char padded[16 + TN_PADDING] = {0};
    memcpy(padded, key.ptr, key.len);
    return tn_index_note_miss(index, (tn_str){padded, key.len});
}

/* For a range, after tn_index_prefetch(): fetches the rows that tn_index_narrow() will most likely give for each `a`.
 */
void tn_ranges_prefetch(const tn_probe *probes, const tn_str *bounds, size_t count);

tn_matches tn_ranges_search(tn_index *index, const struct tn_ranges *ranges, tn_str a, tn_str b);

/* Keeps at least the matches with low <= a and high >= b; the caller tests each. Both are
 * padded and written like the bounds. The result lasts until this index narrows again. */
TN_INLINE tn_matches tn_index_narrow(tn_index *index, tn_matches matches, tn_str a, tn_str b)
{
    return matches.ranges ? tn_ranges_search(index, matches.ranges, a, b) : matches;
}

#endif
