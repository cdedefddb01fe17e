/* What the parts of a lookup share. */
#ifndef TENON_CORE_JOIN_LOOKUP_H
#define TENON_CORE_JOIN_LOOKUP_H

#include <tenon/join/join.h>

#include "modules/spill/spillable.h"

/* An index of records that lie elsewhere. Starts zeroed. */
typedef struct tn_record_index {
    tn_table table;
    tn_heap heap; /* stubs, lists and ranges */
} tn_record_index;

typedef struct tn_index_source {
    const tn_str *blocks; /* records in lookup order, which must outlive the index */
    size_t block_count;
    size_t count; /* or zero, for a table that grows as it needs to */
    const tn_lookup_spec *spec;
    bool is_bare; /* the records lack their origins */
} tn_index_source;

/* Returns false, and leaves no index, if the records are bare and a key needs a list. */
bool tn_record_index_build(tn_record_index *index, const tn_index_source *source);
void tn_record_index_free(tn_record_index *index);

/* Writes tn_stub_size() bytes. A stub may stand among records, as the only one with its key. */
void tn_stub_write(char *at, tn_str key, const tn_list *list);

TN_INLINE size_t tn_stub_size(tn_str key)
{
    return tn_packed_size(key.len) + 1 + sizeof(tn_list *);
}

/* The list of the key that a search has led to, if it has one. */
TN_INLINE const tn_list *tn_lead_list(const char *lead)
{
    const char *key_end = lead != tn_no_candidate ? tn_unpack_text(lead, &(tn_str){0}) : NULL;
    return key_end && tn_packed_is_null(key_end) ? tn_stub_list(key_end) : NULL;
}

/* Gives a list its range index, if the lookup has bounds and the list is long enough to gain by one. */
void tn_ranges_build(tn_list *list, const tn_lookup_spec *spec, tn_heap *heap);

/* What a range index takes for each row, while it is built. */
#define TN_RANGE_ROW_BYTES 88

typedef struct tn_lookup_view {
    tn_index index;
    const tn_visit *visit;
    tn_record_index answers;
    tn_buffer misses;           /* packed keys */
    tn_buffer places, narrowed; /* for tn_ranges_search() */
} tn_lookup_view;

/* Warns if one of `misses`, which are packed keys, nearly matches a key in `lanes`.
 * `indexes` is NULL unless the lookup is in memory. */
void tn_warn_of_near_miss(const tn_lookup_spec *spec, tn_str misses, tn_store *const *lanes,
                          const tn_record_index *indexes);

#endif
