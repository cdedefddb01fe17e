#include <tenon/names.h>

#include <stdlib.h>
#include <tenon/header.h>

/* Keys that are data, such as dates or ids, must not grow the table for ever. */
enum { NAMES_FIRST_SLOTS = 64, NAMES_MOST_UNWANTED = 1024, NAMES_LONGEST_UNWANTED = 256 };

static tn_name_match *names_wanted(const tn_names *names, size_t *count)
{
    *count = tn_buffer_size(&names->wanted) / sizeof(tn_name_match);
    return (tn_name_match *)names->wanted.data;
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
    size_t count;
    const tn_name_match *wanted = names_wanted(names, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(wanted[i].name.ptr, name) == 0)
            return wanted[i].target;
    char *padded = tn_format("%s", name);
    const tn_name_match *kept = names_remember(names, (tn_name_match){{padded, strlen(name)}, target, false});
    tn_buffer_append(&names->wanted, kept, sizeof *kept);
    free(padded);
    return target;
}

const tn_name_match *tn_names_learn(tn_names *names, tn_str name)
{
    size_t count;
    const tn_name_match *wanted = names_wanted(names, &count);
    names->latest = (tn_name_match){name, 0, true};
    for (size_t i = 0; i < count && !names->latest.target; i++)
        if (tn_header_same_name(wanted[i].name, name))
            names->latest.target = wanted[i].target;
    bool has_room = names->known_count < count + NAMES_MOST_UNWANTED && name.len <= NAMES_LONGEST_UNWANTED;
    return has_room ? names_remember(names, names->latest) : &names->latest;
}

const char *tn_names_others(const tn_names *names, tn_arena *arena)
{
    enum { NAMES_MOST_SHOWN = 20 };
    const char *list = "";
    for (uint32_t slot = 0, count = 0; names->known && slot <= names->mask && count < NAMES_MOST_SHOWN; slot++) {
        const tn_name_match *match = &names->known[slot];
        if (match->name.ptr && !match->target)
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
}
