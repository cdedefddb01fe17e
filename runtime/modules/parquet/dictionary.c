/* Finds the distinct values of a column chunk. Their order depends on the values alone, though the hash is seeded. */
#include <tenon/parquet/write.h>

#include "modules/parquet/writer.h"

#include <tenon/store/hash.h>

enum {
    DICTIONARY_MOST_BYTES = 1 << 20,
    DICTIONARY_FIRST_SLOTS = 256,
    DICTIONARY_SLOTS_PER_ENTRY = 8, /* A sparse table is seldom probed twice, which keeps the branches predictable. */

    /* If so many values hardly repeat, the rest will not repeat enough. */
    DICTIONARY_TRIAL = 8192,
    DICTIONARY_MOST_IN_TRIAL = DICTIONARY_TRIAL / 16 * 15,
};

/* Numbers in a narrow range need no hash: each is looked up by its distance from the least. */
static bool dictionary_by_position(tn_pq_encoder *encoder, const tn_pq_values *values, int64_t least, size_t span,
                                   size_t most, tn_pq_values *entries)
{
    const int64_t *numbers = values->numbers;
    const size_t count = values->count;
    uint32_t *table = memset(tn_pq_scratch(&encoder->table, span * sizeof *table), 0, span * sizeof *table);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        table[numbers[i] - least] = 1;

    int64_t *distinct = tn_pq_scratch(&encoder->entry_slots, (span + 1) * sizeof *distinct);
    uint32_t found = 0;
    for (size_t i = 0; i < span; i++) {
        const uint32_t is_used = table[i];
        distinct[found] = least + (int64_t)i;
        table[i] = found;
        found += is_used;
    }
    if (found > most)
        return false;

    uint32_t *indices = tn_pq_scratch(&encoder->indices, count * sizeof *indices);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        indices[i] = table[numbers[i] - least];
    *entries = (tn_pq_values){.count = found, .numbers = distinct};
    return true;
}

/* An open-addressed table of entry numbers from 1. Entry n is `text` from starts[n] to starts[n + 1]. */
typedef struct dictionary_table {
    uint32_t *slots, *starts;
    char *text;
    size_t mask;
    uint32_t count;
} dictionary_table;

TN_INLINE tn_str dictionary_entry(const dictionary_table *table, uint32_t number)
{
    return (tn_str){table->text + table->starts[number], table->starts[number + 1] - table->starts[number]};
}

static uint32_t *dictionary_rehash(tn_pq_encoder *encoder, dictionary_table table)
{
    const size_t size = (table.mask + 1) * sizeof *table.slots;
    uint32_t *slots = memset(tn_pq_scratch(&encoder->table, size), 0, size);
    for (uint32_t number = 1; number <= table.count; number++) {
        size_t slot = tn_hash(dictionary_entry(&table, number));
        while (slots[slot & table.mask])
            slot++;
        slots[slot & table.mask] = number;
    }
    return slots;
}

/* A number is taken as a text of eight bytes. */
TN_INLINE bool dictionary_by_hash(tn_pq_encoder *encoder, const tn_pq_values *values, const bool is_text, size_t most,
                                  tn_pq_values *entries)
{
    const size_t count = values->count;
    const size_t room = TN_MIN(is_text ? values->text.len : count * sizeof(int64_t), (size_t)DICTIONARY_MOST_BYTES);
    const uint32_t *lengths = values->lengths;
    const char *next = is_text ? values->text.ptr : (const char *)values->numbers;
    uint32_t *indices = tn_pq_scratch(&encoder->indices, count * sizeof *indices);
    dictionary_table table = {.starts = tn_pq_scratch(&encoder->entry_slots, (most + 2) * sizeof *table.starts),
                              .text = tn_pq_scratch(&encoder->entry_text, room),
                              .mask = DICTIONARY_FIRST_SLOTS - 1};
    table.starts[1] = 0;
    table.slots = dictionary_rehash(encoder, table);
    for (size_t i = 0; i < count; i++) {
        const tn_str key = {next, is_text ? lengths[i] : sizeof(int64_t)};
        next += key.len;
        size_t slot = tn_hash(key) & table.mask;
        uint32_t number;
        while ((number = table.slots[slot]) &&
               TN_UNLIKELY(is_text ? !tn_str_equal(key, dictionary_entry(&table, number))
                                   : tn_load64(key.ptr) != tn_load64(table.text + (number - 1) * sizeof(int64_t))))
            slot = (slot + 1) & table.mask;
        if (TN_UNLIKELY(!number)) {
            const uint32_t start = table.starts[table.count + 1];
            if (table.count == most || start + key.len > room ||
                (table.count > DICTIONARY_MOST_IN_TRIAL && i < DICTIONARY_TRIAL))
                return false;
            number = table.slots[slot] = ++table.count;
            table.starts[number + 1] = (uint32_t)(tn_put(table.text + start, key) - table.text);
            if ((size_t)table.count * DICTIONARY_SLOTS_PER_ENTRY > table.mask) {
                table.mask = 4 * table.mask + 3;
                table.slots = dictionary_rehash(encoder, table);
            }
        }
        indices[i] = number - 1;
    }

    const tn_str text = {table.text, table.starts[table.count + 1]};
    for (uint32_t i = 0; i < table.count; i++)
        table.starts[i] = table.starts[i + 2] - table.starts[i + 1];
    *entries = (tn_pq_values){table.count, is_text ? NULL : (const void *)table.text, table.starts, text};
    return true;
}

bool tn_pq_build_dictionary(tn_pq_encoder *encoder, const tn_pq_values *values, const tn_pq_range *range, size_t most,
                            tn_pq_values *entries)
{
    const uint64_t distance = range ? (uint64_t)range->greatest - (uint64_t)range->least : UINT64_MAX;
    if (distance < values->count / 2)
        return dictionary_by_position(encoder, values, range->least, distance + 1, most, entries);
    return values->numbers ? dictionary_by_hash(encoder, values, false, most, entries)
                           : dictionary_by_hash(encoder, values, true, most, entries);
}
