#include <tenon/join/join.h>

#include "core/join/origins.h"

/* Short appends leave little of a block unused. */
enum { ORIGINS_IN_FULL = 255, ORIGINS_APPEND_BYTES = 1024 };

static void origins_flush(tn_buffer *records, tn_store *store)
{
    tn_store_append(store, tn_buffer_text(records));
    tn_buffer_cut(records, 0);
}

TN_INLINE char *origins_note(char *at, tn_origin previous, tn_origin origin)
{
    *at = (char)TN_MIN(origin - previous, (tn_origin)ORIGINS_IN_FULL);
    return TN_LIKELY(origin - previous < ORIGINS_IN_FULL) ? at + 1 : tn_pack_value(at + 1, &origin, sizeof origin);
}

size_t tn_origins_set_aside(tn_origins *origins, tn_str records, tn_store *store)
{
    tn_buffer bare = {0};
    char *to = tn_buffer_reserve(&bare, records.len);
    char *step = tn_buffer_reserve(&origins->steps, records.len); /* a record is longer than its step */
    tn_origin latest = origins->latest;
    size_t count = 0;
    for (const char *at = records.ptr, *end = at + records.len; at < end; count++) {
        tn_record record;
        const char *start = at;
        at = tn_record_read(at, &record);
        tn_origin origin = tn_load64(record.payload.ptr);
        step = origins_note(step, latest, origin);
        latest = origin;
        tn_str rest = {record.payload.ptr + sizeof origin, record.payload.len - sizeof origin};
        to = tn_put(to, (tn_str){start, (size_t)(record.key.ptr + record.key.len - start)});
        to = tn_put_record(tn_pack_length(to, rest.len), rest);
        if (TN_UNLIKELY(to - bare.data >= ORIGINS_APPEND_BYTES || at == end)) {
            tn_store_append(store, (tn_str){bare.data, (size_t)(to - bare.data)});
            to = bare.data;
        }
    }
    origins->steps.at = step;
    origins->latest = latest;
    tn_buffer_free(&bare);
    return count;
}

tn_store *tn_origins_put_back(tn_origins *origins, tn_store *bare)
{
    tn_store *store = tn_store_new_within(tn_store_has_spilled(bare) ? TN_SHARE_NONE : TN_SHARE_ANY);
    tn_buffer spare = {0}, whole = {0};
    const char *step = origins->steps.data;
    tn_origin origin = 0;
    for (size_t block = 0; block < tn_store_block_count(bare); block++) {
        tn_str records = tn_store_block(bare, block, &spare);
        for (const char *at = records.ptr; at < records.ptr + records.len;) {
            tn_record record;
            at = tn_record_read(at, &record);
            origin += (unsigned char)*step;
            step =
                (unsigned char)*step < ORIGINS_IN_FULL ? step + 1 : tn_unpack_value(step + 1, &origin, sizeof origin);
            char *payload = tn_record_append(&whole, record.key, sizeof origin + record.payload.len);
            tn_put_record(tn_pack_value(payload, &origin, sizeof origin), record.payload);
            if (tn_buffer_size(&whole) >= ORIGINS_APPEND_BYTES)
                origins_flush(&whole, store);
        }
        tn_store_drop(bare, block);
    }
    origins_flush(&whole, store);
    tn_buffer_free(&spare);
    tn_buffer_free(&whole);
    tn_buffer_free(&origins->steps);
    tn_store_free(bare);
    return store;
}
