#include <tenon/store/table.h>

#include "core/store/set.h"

enum {
    /* Up to this many keys a table is cheap, and is kept emptier so that fewer buckets overflow. */
    TABLE_SMALL = 32 << 10,
    /* Past this many, fresh memory costs more than the searches of a fuller table. */
    TABLE_LARGE = 256 << 10,
    TABLE_LOOK_AHEAD = 32,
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

size_t tn_table_bytes(const tn_table *table)
{
    return table->bucket_count * sizeof(tn_bucket);
}

void tn_table_free(tn_table *table)
{
    tn_memory_release(table->buckets);
    *table = (tn_table){0};
}

/* Hashes more quickly for as long as all the keys are one word or short, which makes for a branch that is easy to
 * predict. */
TN_INLINE uint64_t table_hash(tn_str key, size_t *lengths)
{
    *lengths |= key.len;
    if (*lengths == sizeof(uint64_t) && key.len == sizeof(uint64_t))
        return tn_hash((tn_str){key.ptr, sizeof(uint64_t)});
    return *lengths < 16 ? tn_hash((tn_str){key.ptr, key.len % 16}) : tn_hash(key);
}

TN_INLINE void table_add_absent(const tn_table *table, uint64_t hash, const char *packed)
{
    tn_bucket *bucket = tn_table_home(table, hash);
    while (bucket->tags[TN_BUCKET_SLOTS - 1])
        bucket = tn_table_next(table, bucket);
    tn_bucket_add(bucket, hash, packed);
}

/* Buckets are in order of hash in any table, so only the keys are visited at random. */
void tn_table_resize(tn_table *table, size_t count)
{
    tn_table resized = tn_table_new(count);
    size_t slot_count = tn_table_slot_count(table), lengths = 0;
    for (size_t first = 0; first < slot_count; first += TN_BUCKET_SLOTS) {
        for (size_t i = 0; i < TN_BUCKET_SLOTS && first + TABLE_LOOK_AHEAD < slot_count; i++)
            __builtin_prefetch(tn_table_key(table, first + TABLE_LOOK_AHEAD + i));
        const char *packed;
        for (size_t i = 0; i < TN_BUCKET_SLOTS && (packed = tn_table_key(table, first + i)); i++) {
            tn_str key;
            tn_unpack_text(packed, &key);
            table_add_absent(&resized, table_hash(key, &lengths), packed);
        }
    }
    tn_table_free(table);
    *table = resized;
}

/* Steps over the address in a stub (join.h), which only a null payload can begin. */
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
            tn_table_prefetch(&fetched, hash);
    }
    batch->starts[count] = at;
    batch->count = count;
    batch->peeked_until = 0;
    batch->is_short = lengths < 16;
    *rest = (tn_str){at, (size_t)(end - at)};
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

void tn_set_reserve(tn_set *set, size_t more)
{
    if (set->table.buckets && set->count + more <= set->capacity)
        return;
    set->capacity = TN_MAX(set->count + more, 2 * set->capacity);
    tn_table_free(&set->table);
    const tn_table table = set->table = tn_table_new(set->capacity);

    /* The keys lie together, so reading them in turn is quicker than following the old table. */
    tn_set_walk walk = tn_set_start_walk(set);
    for (size_t left = set->count, count; (count = TN_MIN(left, (size_t)TN_BATCH)); left -= count) {
        size_t lengths = 0;
        uint64_t hashes[TN_BATCH];
        const char *packed[TN_BATCH];
        for (size_t i = 0; i < count; i++) {
            tn_str key = {0};
            packed[i] = tn_set_step(&walk, &key) + set->before;
            hashes[i] = table_hash(key, &lengths);
            tn_table_prefetch(&table, hashes[i]);
        }
        for (size_t i = 0; i < count; i++)
            table_add_absent(&table, hashes[i], packed[i]);
    }
}

size_t tn_set_bytes(const tn_set *set)
{
    return tn_table_bytes(&set->table) + set->heap.size;
}

void tn_set_free(tn_set *set)
{
    tn_table_free(&set->table);
    tn_heap_free(&set->heap);
    *set = (tn_set){0};
}

void tn_set_add_batch(tn_set *set, tn_batch *batch, bool *is_new)
{
    tn_set_reserve(set, batch->count);
    tn_batch_peek(batch, &set->table, 0);
    for (size_t i = 0; i < batch->count; i++) {
        tn_place place = tn_batch_find(batch, i, &set->table);
        is_new[i] = !place.key;
        if (!place.key)
            tn_set_add(set, place, batch->records[i].key, batch->hashes[i]);
    }
}
