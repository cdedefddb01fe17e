/* Makes a path from a key. A value is percent-encoded, as readers of Hive's layout expect. */
#include <tenon/split/split.h>

#include "core/io/glob.h"
#include "core/io/output_path.h"
#include "modules/split/split.h"

#include <limits.h>

#define SPLIT_NULL_NAME "__HIVE_DEFAULT_PARTITION__"
#define SPLIT_EMPTY_NAME "__EMPTY__"

static const tn_split_hole *split_hole_at(const tn_split *split, const char *at)
{
    for (const tn_split_hole *hole = split->holes; *at == '$' && hole < split->holes + split->hole_count; hole++) {
        if (strncmp(at, hole->spelt, strlen(hole->spelt)) == 0)
            return hole;
    }
    return NULL;
}

bool tn_split_has_holes(const tn_split *split)
{
    const char *path = split->file->path, *lacking = NULL;
    bool has_any = false;
    for (const tn_split_hole *hole = split->holes; hole < split->holes + split->hole_count; hole++) {
        if (strstr(path, hole->spelt))
            has_any = true;
        else
            lacking = hole->spelt;
    }
    if (lacking && (has_any || strstr(path, "${")))
        tn_fail(TN_EXIT_USAGE, "--out %s=%s lacks %s; give every column of the spec's path, or none for a single file",
                split->file->flow, path, lacking);
    return has_any;
}

/* Where two strings share a name, the first is kept from holding the byte that follows it. Zero if they do not. */
static char split_separator_after(const tn_split *split, const char *rest)
{
    for (const char *at = rest; *at && *at != '/'; at++) {
        const tn_split_hole *hole = split_hole_at(split, at);
        if (hole && hole->is_string)
            return *rest;
    }
    return '\0';
}

/* Commands take a leading dash for an option, a leading dot hides a file, and Windows drops a last dot or space. */
static bool split_is_safe(tn_str value, size_t i, bool starts_name)
{
    const unsigned char *bytes = (const unsigned char *)value.ptr, byte = bytes[i];
    const bool is_first = i == 0 && starts_name, is_last = i + 1 == value.len;
    if (byte >= 0x80) /* U+0080 to U+009F are control characters. */
        return !(byte == 0xc2 && !is_last && bytes[i + 1] < 0xa0) && !(i > 0 && bytes[i - 1] == 0xc2 && byte < 0xa0);
    if (byte == '.' || byte == ' ')
        return !is_first && !is_last;
    if (byte == '-')
        return !is_first;
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9') ||
           (byte && strchr("_+,@", byte));
}

static void split_put_value(tn_buffer *path, tn_str value, char separator)
{
    const char before = (char)(tn_buffer_size(path) ? path->at[-1] : '/');
    const bool is_reserved =
        tn_str_equal(value, TN_STR(SPLIT_NULL_NAME)) || tn_str_equal(value, TN_STR(SPLIT_EMPTY_NAME));
    if (!value.len && before != '=') /* Readers take "name=" for an empty string. */
        tn_buffer_printf(path, SPLIT_EMPTY_NAME);
    for (size_t i = 0; i < value.len; i++) {
        if (split_is_safe(value, i, before == '/') && value.ptr[i] != separator && !(is_reserved && i == 0))
            tn_buffer_append(path, &value.ptr[i], 1);
        else
            tn_buffer_printf(path, "%%%02X", (unsigned char)value.ptr[i]);
    }
}

/* Puts `name` once for each name of the path that a hole fills. A date's format may have slashes. */
static void split_put_for_each_name(tn_buffer *path, const tn_split_hole *hole, const char *name)
{
    tn_buffer_printf(path, "%s", name);
    for (const char *at = hole->spelt; hole->is_formatted && (at = strchr(at, '/')); at++)
        tn_buffer_printf(path, "/%s", name);
}

static void split_put_hole(tn_buffer *path, const tn_split *split, const tn_split_hole *hole, const char *key,
                           const char *rest)
{
    tn_str value;
    for (const tn_split_hole *earlier = split->holes; earlier < hole; earlier++)
        key = tn_unpack_text(key, &value);
    tn_unpack_text(key, &value);
    if (tn_packed_is_null(key))
        split_put_for_each_name(path, hole, SPLIT_NULL_NAME);
    else if (hole->is_formatted)
        tn_buffer_append(path, value.ptr, value.len);
    else
        split_put_value(path, value, (char)(hole->is_string ? split_separator_after(split, rest) : '\0'));
}

/* With no key, gives the glob. */
static const char *split_fill_holes(const tn_split *split, const char *key, tn_arena *arena)
{
    tn_buffer path = {0};
    for (const char *at = split->file->path; *at;) {
        const tn_split_hole *hole = split_hole_at(split, at);
        at += hole ? strlen(hole->spelt) : 1;
        if (!hole)
            tn_buffer_append_escaped(&path, (const char[]){at[-1], '\0'}, key ? "" : TN_GLOB_SPECIAL);
        else if (key)
            split_put_hole(&path, split, hole, key, at);
        else
            split_put_for_each_name(&path, hole, "*");
    }
    const char *kept = tn_arena_copy(arena, path.data, tn_buffer_size(&path)).ptr;
    tn_buffer_free(&path);
    return kept;
}

const char *tn_split_path(const tn_split *split, tn_str key, tn_arena *arena)
{
    const char *path = split_fill_holes(split, key.ptr, arena);
    for (const char *name = path; *name; name += *name == '/') {
        const size_t length = strcspn(name, "/");
        if (length > NAME_MAX)
            tn_fail(TN_EXIT_LIMIT,
                    "output '%s': the name %s has %zu bytes, past the limit of %d; shorten the column in its path",
                    split->file->flow, tn_arena_quote_computed(arena, (tn_str){name, length}), length, NAME_MAX);
        name += length;
    }
    return path;
}

const char *tn_split_pattern(const tn_split *split, tn_arena *arena)
{
    return split_fill_holes(split, NULL, arena);
}

const char *tn_split_folder(const tn_split *split, tn_arena *arena)
{
    const char *path = split->file->path, *end = path;
    for (const char *at = path; *at && !split_hole_at(split, at); at++)
        end = *at == '/' ? at + 1 : end;
    return tn_output_path_find(tn_arena_printf(arena, "%.*s*", (int)(end - path), path).ptr).folder;
}
