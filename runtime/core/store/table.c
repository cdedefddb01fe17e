/* Sizes and resizes hash tables, and reads records in batches. */
#include <tenon/store/table.h>

#include "core/store/table.h"
#include "core/store/temp_file.h"

enum {
    /* Up to this many keys a table is cheap, and is kept emptier so that fewer buckets overflow. */
    TABLE_SMALL = 32 << 10,
    /* Past this many, fresh memory costs more than the searches of a fuller table. */
    TABLE_LARGE = 256 << 10,
    BATCH_BYTES_TO_TRIM = 256 << 10,
};

const char tn_no_candidate[2 * TN_PADDING] = "\xff\xff\xff\xff\xff";

static size_t table_slots_for(size_t count)
{
    if (count <= TABLE_SMALL && count * 16 < tn_limits.memory / 256)
        return 2 * count;
    return count > TABLE_LARGE ? count * 7 / 6 : count * 4 / 3;
}

tn_table tn_table_new(size_t count)
{
    size_t bucket_count = table_slots_for(count) / TN_BUCKET_SLOTS + 1;
    size_t size = bucket_count * sizeof(tn_bucket);
    return (tn_table){tn_memory_take_zeroed(size), bucket_count};
}

void tn_table_free(tn_table *table)
{
    tn_memory_release(table->buckets);
    *table = (tn_table){0};
}

/* `lengths` gathers the bits of all lengths so far. While every key is one word, or every key is short,
 * a quicker form of the hash applies, behind a branch that is easy to predict. */
TN_INLINE uint64_t table_hash(tn_str key, size_t *lengths)
{
    *lengths |= key.len;
    if (*lengths == sizeof(uint64_t) && key.len == sizeof(uint64_t))
        return tn_hash((tn_str){key.ptr, sizeof(uint64_t)});
    return *lengths < 16 ? tn_hash((tn_str){key.ptr, key.len % 16}) : tn_hash(key);
}

void tn_table_add_absent(const tn_table *table, const char *const *packed, size_t count)
{
    const tn_table local = *table; /* which stores to buckets cannot alias */
    uint64_t hashes[TN_BATCH];
    for (size_t i = 0, lengths = 0; i < count; i++) {
        tn_str key;
        tn_unpack_text(packed[i], &key);
        hashes[i] = table_hash(key, &lengths);
        __builtin_prefetch(tn_table_home(&local, hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        tn_bucket *bucket = tn_table_home(&local, hashes[i]);
        while (bucket->tags[TN_BUCKET_SLOTS - 1])
            bucket = tn_table_next(&local, bucket);
        tn_bucket_add(bucket, hashes[i], packed[i]);
    }
}

void tn_table_resize(tn_table *table, size_t count)
{
    tn_table resized = tn_table_new(count);
    for (size_t slot = 0; slot < tn_table_slot_count(table);) {
        const char *packed[TN_BATCH];
        size_t found = 0;
        for (; found < TN_BATCH && slot < tn_table_slot_count(table); slot++) {
            packed[found] = tn_table_key(table, slot);
            __builtin_prefetch(packed[found]);
            found += packed[found] != NULL;
        }
        tn_table_add_absent(&resized, packed, found);
    }
    tn_table_free(table);
    *table = resized;
}

TN_INLINE const char *batch_read_record(const char *at, tn_record *record)
{
    const char *key_end = tn_unpack_text(at, &record->key), *end = tn_unpack_text(key_end, &record->payload);
    return TN_UNLIKELY(tn_packed_is_null(key_end)) ? end + sizeof(void *) : end;
}

bool tn_batch_read(tn_batch *batch, tn_str *rest, const tn_table *table)
{
    const char *at = rest->ptr, *end = at + rest->len;
    tn_table fetched = table ? *table : (tn_table){0};
    size_t count = 0, lengths = 0;
    for (; count < TN_BATCH && at < end; count++) {
        tn_record record;
        batch->starts[count] = at;
        at = batch_read_record(at, &record);
        uint64_t hash = table_hash(record.key, &lengths);
        batch->records[count] = record;
        batch->hashes[count] = hash;
        if (fetched.buckets)
            __builtin_prefetch(tn_table_home(&fetched, hash));
    }
    batch->starts[count] = at;
    batch->count = count;
    batch->prefetch_end = 0;
    batch->is_short = lengths < 16;
    *rest = (tn_str){at, (size_t)(end - at)};
    if (tn_batch_size(batch) > BATCH_BYTES_TO_TRIM) /* the records may be in paged memory */
        tn_temp_trim();
    return count > 0;
}

size_t tn_records_count(tn_str records)
{
    size_t count = 0;
    tn_record record;
    for (const char *at = records.ptr; at < records.ptr + records.len; count++)
        at = batch_read_record(at, &record);
    return count;
}
