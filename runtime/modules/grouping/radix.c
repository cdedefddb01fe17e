/* A radix sort, most significant digit first, that leaves small buckets to an insertion sort. */
#include <tenon/grouping/radix.h>

enum { RADIX_FEW = 12, RADIX_MOST_BITS = 12 };

static tn_str radix_key(const char *records, tn_radix_entry entry)
{
    tn_str key;
    tn_unpack_text(records + entry.offset, &key);
    return key;
}

/* For two entries whose keys agree up to the end of the word at `depth`. */
static bool radix_rest_is_less(const char *records, tn_radix_entry a, tn_radix_entry b, size_t depth)
{
    tn_str left = radix_key(records, a), right = radix_key(records, b);
    while ((depth += 8) < left.len) {
        uint64_t left_word = tn_key_word(left, depth), right_word = tn_key_word(right, depth);
        if (left_word != right_word)
            return left_word < right_word;
    }
    return false;
}

TN_INLINE void radix_insert(tn_radix_entry *entries, size_t count, const char *records, size_t depth)
{
    for (size_t i = 1; i < count; i++) {
        tn_radix_entry entry = entries[i];
        size_t at = i;
        for (; at && entry.word <= entries[at - 1].word; at--) {
            if (entry.word == entries[at - 1].word &&
                !(records && radix_rest_is_less(records, entry, entries[at - 1], depth)))
                break;
            entries[at] = entries[at - 1];
        }
        entries[at] = entry;
    }
}

static uint64_t radix_differing_bits(const tn_radix_entry *entries, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= entries[i].word ^ entries[0].word;
    return bits;
}

/* Orders the entries by `bits` bits from `shift` up, and gives where each digit's bucket ends. */
static void radix_distribute(tn_radix_entry *entries, tn_radix_entry *spare, size_t count, unsigned shift,
                             unsigned bits, uint32_t *ends)
{
    size_t digits = (size_t)1 << bits, mask = digits - 1;
    memset(ends, 0, digits * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        spare[i] = entries[i];
        ends[entries[i].word >> shift & mask]++;
    }
    uint32_t start = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        uint32_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        entries[ends[spare[i].word >> shift & mask]++] = spare[i];
}

/* Loops for a bucket that has most of the entries and recurses for the others, which bounds the stack. */
static void radix_sort_from(tn_radix_entry *entries, tn_radix_entry *spare, size_t count, const char *records,
                            size_t depth)
{
    uint32_t ends[1 << RADIX_MOST_BITS];
    while (count > RADIX_FEW) {
        uint64_t differing = radix_differing_bits(entries, count);
        if (!differing) {
            depth += 8;
            if (!records || radix_key(records, entries[0]).len <= depth)
                return;
            for (size_t i = 0; i < count; i++)
                entries[i].word = tn_key_word(radix_key(records, entries[i]), depth);
            continue;
        }
        unsigned top = 64 - (unsigned)__builtin_clzll(differing), wanted = 64 - (unsigned)__builtin_clzll(count);
        unsigned bits = TN_MIN(TN_MIN(wanted, top), (unsigned)RADIX_MOST_BITS);
        radix_distribute(entries, spare, count, top - bits, bits, ends);

        /* Small buckets are not worth a call each: one insertion sort takes all that lie between two large ones. */
        size_t unsorted = 0, start = 0, most = 0, most_count = 0;
        for (size_t digit = 0; digit < (size_t)1 << bits; start = ends[digit++]) {
            size_t size = ends[digit] - start;
            if (TN_LIKELY(size <= RADIX_FEW))
                continue;
            radix_insert(entries + unsorted, start - unsorted, records, depth);
            unsorted = ends[digit];
            if (size > count / 2) {
                most = start;
                most_count = size;
            } else {
                radix_sort_from(entries + start, spare, size, records, depth);
            }
        }
        radix_insert(entries + unsorted, count - unsorted, records, depth);
        entries += most;
        count = most_count;
    }
    radix_insert(entries, count, records, depth);
}

void tn_radix_sort(tn_radix_entry *entries, tn_radix_entry *spare, size_t count, const char *records)
{
    radix_sort_from(entries, spare, count, records, 0);
}
