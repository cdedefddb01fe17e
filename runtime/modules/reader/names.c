/* The table that matches a document's keys and tags with the names that a job wants. */
#include <tenon/reader/names.h>

#include <ctype.h>
#include <stdlib.h>
#include <tenon/source/header.h>

/* Keys that are data, such as dates or ids, must not grow the table for ever. */
enum { NAMES_FIRST_SLOTS = 64, NAMES_MOST_UNWANTED = 1024, NAMES_LONGEST_UNWANTED = 256 };

typedef struct names_key {
    tn_str loose, near;
    uint32_t target;
} names_key;

/* Punctuation counts at a name's ends and between digits, since `_id` is not `id`, nor `v1_2` `v12`. */
static names_key names_key_of(tn_arena *arena, tn_str name)
{
    tn_str loose = tn_header_key(arena, name);
    char *to = tn_arena_reserve(arena, loose.len);
    for (const char *at = loose.ptr, *end = at + loose.len; at < end; at++)
        if ((*at != '_' && *at != '-' && *at != '.') || at == loose.ptr || at + 1 == end ||
            (isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1])))
            *to++ = *at;
    return (names_key){loose, tn_arena_keep(arena, to), 0};
}

static tn_name_match names_match(const tn_names *names, tn_str name, names_key key)
{
    tn_name_match match = {name, 0, TN_NAME_NEAR};
    for (const names_key *wanted = (names_key *)names->wanted.data; wanted != (names_key *)names->wanted.at; wanted++)
        if (tn_str_equal(wanted->loose, key.loose))
            return (tn_name_match){name, wanted->target, TN_NAME_LOOSE};
        else if (!match.target && tn_str_equal(wanted->near, key.near))
            match.target = wanted->target;
    return match;
}

static tn_name_match *names_place(tn_names *names, tn_name_match match)
{
    uint32_t slot = tn_names_hash(match.name);
    while (names->known[slot & names->mask].name.ptr)
        slot++;
    names->known[slot & names->mask] = match;
    return &names->known[slot & names->mask];
}

static tn_name_match *names_remember(tn_names *names, tn_name_match match)
{
    uint32_t slots = names->known ? names->mask + 1 : 0;
    if (++names->known_count * 4 > slots) {
        tn_name_match *old = names->known;
        names->mask = TN_MAX(slots * 2, NAMES_FIRST_SLOTS) - 1;
        names->known = tn_alloc(((size_t)names->mask + 1) * sizeof *old);
        for (uint32_t slot = 0; slot < slots; slot++)
            if (old[slot].name.ptr)
                names_place(names, old[slot]);
        free(old);
    }
    match.name.ptr = memcpy(tn_alloc(match.name.len + TN_PADDING), match.name.ptr, match.name.len);
    return names_place(names, match);
}

uint32_t tn_names_add(tn_names *names, const char *name, uint32_t target)
{
    tn_str padded = tn_arena_copy(&names->keys, name, strlen(name));
    names_key key = names_key_of(&names->keys, padded);
    tn_name_match earlier = names_match(names, padded, key);
    if (earlier.likeness == TN_NAME_LOOSE) {
        for (tn_name_match *known = names->known; known <= names->known + names->mask; known++)
            known->likeness = known->target == earlier.target ? TN_NAME_LOOSE : known->likeness;
        return earlier.target;
    }
    key.target = target;
    tn_buffer_append(&names->wanted, &key, sizeof key);
    names_remember(names, (tn_name_match){padded, target, TN_NAME_SAME});
    return target;
}

const tn_name_match *tn_names_learn(tn_names *names, tn_str name)
{
    tn_arena mark = names->keys;
    names->latest = names_match(names, name, names_key_of(&names->keys, name));
    tn_arena_rewind(&names->keys, &mark);
    size_t count = tn_buffer_size(&names->wanted) / sizeof(names_key);
    bool has_room = names->known_count < count + NAMES_MOST_UNWANTED && name.len <= NAMES_LONGEST_UNWANTED;
    return has_room ? names_remember(names, names->latest) : &names->latest;
}

const char *tn_names_others(const tn_names *names, tn_arena *arena)
{
    enum { NAMES_MOST_SHOWN = 20 };
    const char *list = "";
    for (uint32_t slot = 0, count = 0; names->known && slot <= names->mask && count < NAMES_MOST_SHOWN; slot++) {
        const tn_name_match *match = &names->known[slot];
        if (match->name.ptr && match->likeness != TN_NAME_SAME)
            list = tn_arena_printf(arena, "%s%s%s", list, count++ ? ", " : "", tn_arena_quote(arena, match->name)).ptr;
    }
    return list;
}

void tn_names_free(tn_names *names)
{
    for (uint32_t slot = 0; names->known && slot <= names->mask; slot++)
        free((char *)names->known[slot].name.ptr);
    free(names->known);
    tn_buffer_free(&names->wanted);
    tn_arena_free(&names->keys);
    *names = (tn_names){0};
}
