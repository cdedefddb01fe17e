#include <tenon/join.h>

#include "join/origins.h"

/* Short appends leave little of a block unused. */
enum { ORIGINS_IN_FULL = 255, ORIGINS_APPEND_BYTES = 1024 };

static void origins_flush(tn_buffer *records, tn_store *store)
{
    tn_store_append(store, tn_buffer_text(records));
    tn_buffer_cut(records, 0);
}

TN_INLINE void origins_note(tn_buffer *steps, tn_origin previous, tn_origin origin)
{
    char *at = tn_buffer_reserve(steps, 1 + sizeof origin);
    *at = (char)TN_MIN(origin - previous, (tn_origin)ORIGINS_IN_FULL);
    steps->at = origin - previous < ORIGINS_IN_FULL ? at + 1 : tn_pack_value(at + 1, &origin, sizeof origin);
}

size_t tn_origins_set_aside(tn_origins *origins, tn_str records, tn_store *store)
{
    tn_buffer bare = {0};
    size_t count = 0;
    for (const char *at = records.ptr; at < records.ptr + records.len; count++) {
        tn_record record;
        at = tn_record_read(at, &record);
        tn_origin origin = tn_load64(record.payload.ptr);
        origins_note(&origins->steps, origins->latest, origin);
        origins->latest = origin;
        tn_str rest = {record.payload.ptr + sizeof origin, record.payload.len - sizeof origin};
        tn_put_record(tn_record_append(&bare, record.key, rest.len), rest);
        if (tn_buffer_size(&bare) >= ORIGINS_APPEND_BYTES)
            origins_flush(&bare, store);
    }
    origins_flush(&bare, store);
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
