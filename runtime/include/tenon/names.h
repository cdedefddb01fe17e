/* Finds a document's keys and tags among the names that a job wants. A name is
 * taken as a header's is, in any letter case, unless it is wanted as it stands.
 * Documents repeat a few names many times, so each answer is remembered. */
#ifndef TENON_NAMES_H
#define TENON_NAMES_H

#include <tenon/buffer.h>

typedef struct tn_name_match {
    tn_str name;
    uint32_t target; /* what the wanted name was added with, or 0 if none matches */
    bool is_loose;   /* spelt otherwise than the wanted name */
} tn_name_match;

/* Starts zeroed, and belongs to one thread. */
typedef struct tn_names {
    tn_name_match *known; /* open addressing; NULL until a name is wanted */
    uint32_t mask, known_count;
    tn_buffer wanted;
    tn_name_match latest; /* the answer for a name that there was no room to remember */
} tn_names;

/* Wants `name`, and returns its target: `target`, or the earlier one if it was wanted already. */
uint32_t tn_names_add(tn_names *names, const char *name, uint32_t target);
void tn_names_free(tn_names *names);

/* For a message: some of the names that were met and not wanted, or "". */
const char *tn_names_others(const tn_names *names, tn_arena *arena);

const tn_name_match *tn_names_learn(tn_names *names, tn_str name) TN_COLD;

TN_INLINE uint32_t tn_names_hash(tn_str name)
{
    uint64_t head = tn_low_bytes(tn_load64(name.ptr), TN_MIN(name.len, 8));
    uint64_t tail = name.len > 8 ? tn_load64(name.ptr + name.len - 8) : 0;
    return (uint32_t)(((head ^ head >> 29) * 0x9e3779b97f4a7c15 + (tail ^ tail >> 31) * 0xc2b2ae3d27d4eb4f) >> 44);
}

/* Some name must be wanted. The answer is valid until the next call. */
TN_INLINE const tn_name_match *tn_names_find(tn_names *names, tn_str name)
{
    for (uint32_t slot = tn_names_hash(name);; slot++) {
        const tn_name_match *match = &names->known[slot & names->mask];
        if (TN_UNLIKELY(!match->name.ptr))
            return tn_names_learn(names, name);
        if (TN_LIKELY(tn_str_equal(match->name, name)))
            return match;
    }
}

#endif
