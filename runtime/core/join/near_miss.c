#include <tenon/join/join.h>

#include "core/join/lookup.h"

#include <tenon/base/unicode.h>

/* A sample of the keys that missed is folded, and compared with a sample of the lookup's keys:
 * all of them if it is small. A fault that runs through a file shows in any two such samples. */

enum { NEAR_MISS_KEYS_PER_LANE = 1024, NEAR_MISS_LONGEST_KEY = 1024 };

typedef struct near_miss_search {
    const tn_lookup_spec *spec;
    tn_set misses; /* folded; before each is the missed key itself */
    tn_arena arena;
    tn_buffer folded;
} near_miss_search;

/* Takes the next part off a key, and says whether it is text. */
static bool near_miss_take_part(const char **at, const char *end, int kind, tn_str *part)
{
    if (kind == TN_PART_PACKED_TEXT && !tn_packed_is_null(*at)) {
        *at = tn_unpack_text(*at, part);
        return true;
    }
    *part = (tn_str){*at, kind == TN_PART_BARE_TEXT ? (size_t)(end - *at) : kind > 0 ? (size_t)kind : 1};
    *at += part->len;
    return kind == TN_PART_BARE_TEXT;
}

/* Valid until the next call. */
static tn_str near_miss_fold(near_miss_search *search, tn_str key)
{
    tn_arena_reset(&search->arena);
    tn_buffer_cut(&search->folded, 0);
    const char *at = key.ptr;
    for (const int *kind = search->spec->key_parts; *kind != TN_PART_END; kind++) {
        tn_str part;
        bool is_text = near_miss_take_part(&at, key.ptr + key.len, *kind, &part);
        part = is_text ? tn_fold_loosely(&search->arena, part) : part;
        char *room = tn_buffer_reserve(&search->folded, tn_packed_size(part.len));
        search->folded.at =
            tn_put(is_text && *kind == TN_PART_PACKED_TEXT ? tn_pack_length(room, part.len) : room, part);
    }
    return tn_buffer_text(&search->folded);
}

static const char *near_miss_show(near_miss_search *search, tn_str key)
{
    const char *shown = "", *at = key.ptr;
    for (const int *kind = search->spec->key_parts; *kind != TN_PART_END; kind++) {
        tn_str part;
        if (near_miss_take_part(&at, key.ptr + key.len, *kind, &part))
            shown = tn_arena_printf(&search->arena, "%s%s%s", shown, *shown ? ", " : "",
                                    tn_arena_quote_computed(&search->arena, part))
                        .ptr;
    }
    return shown;
}

static void near_miss_warn(near_miss_search *search, tn_str missed, tn_str kept)
{
    tn_warn("the key %s found no match in '%s', which has %s: they differ only in spaces, letter case, leading "
            "zeros or Unicode form. If they are the same, clean both sides in `on` with trim(), lower(), ltrim(x, '0') "
            "or nfc_normalize()",
            near_miss_show(search, missed), search->spec->name, near_miss_show(search, kept));
}

/* Adds the missed keys. A clean lookup of any size is caught here, as it holds a folded key as it is. */
static bool near_miss_add_misses(near_miss_search *search, tn_str misses, const tn_record_index *indexes)
{
    for (const char *at = misses.ptr; at < misses.ptr + misses.len;) {
        tn_str missed;
        at = tn_unpack_text(at, &missed);
        tn_str folded = near_miss_fold(search, missed);
        uint64_t hash = tn_hash(folded);
        if (indexes && tn_table_find(&indexes[tn_hash_lane(hash)].table, folded, hash).key) {
            near_miss_warn(search, missed, folded);
            return true;
        }
        tn_set_reserve(&search->misses, 1);
        tn_place place = tn_table_find(&search->misses.table, folded, hash);
        if (!place.key)
            memcpy(tn_set_add(&search->misses, place, folded, hash), &missed, sizeof missed);
    }
    return false;
}

static bool near_miss_try_key(near_miss_search *search, tn_str kept)
{
    if (kept.len > NEAR_MISS_LONGEST_KEY)
        return false;
    tn_str folded = near_miss_fold(search, kept), missed;
    const char *found = tn_table_find(&search->misses.table, folded, tn_hash(folded)).key;
    if (!found)
        return false;
    memcpy(&missed, found - sizeof missed, sizeof missed);
    near_miss_warn(search, missed, kept);
    return true;
}

static bool near_miss_try_lane(near_miss_search *search, const tn_store *lane)
{
    tn_buffer spare = {0};
    size_t left = NEAR_MISS_KEYS_PER_LANE;
    bool found = false;
    for (size_t block = 0; block < tn_store_block_count(lane) && left && !found; block++) {
        tn_str records = tn_store_block(lane, block, &spare);
        for (const char *at = records.ptr; at < records.ptr + records.len && left && !found; left--) {
            tn_record record;
            at = tn_record_read(at, &record);
            found = near_miss_try_key(search, record.key);
        }
    }
    tn_buffer_free(&spare);
    return found;
}

void tn_warn_of_near_miss(const tn_lookup_spec *spec, tn_str misses, tn_store *const *lanes,
                          const tn_record_index *indexes)
{
    near_miss_search search = {.spec = spec, .misses.before = sizeof(tn_str)};
    bool found = near_miss_add_misses(&search, misses, indexes);
    for (unsigned lane = 0; lane < TN_LANES && !found; lane++)
        found = near_miss_try_lane(&search, lanes[lane]);
    tn_set_free(&search.misses);
    tn_arena_free(&search.arena);
    tn_buffer_free(&search.folded);
}
