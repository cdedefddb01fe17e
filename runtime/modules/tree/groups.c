/* Numbers the groups of a tree, sorts its rows by them, and writes each group once. */
#include <tenon/tree/groups.h>

#include <stdlib.h>
#include <tenon/grouping/sort.h>
#include <tenon/store/hash.h>

/* Groups are numbered as they first appear, so sorting rows by their groups' numbers gives the document's order. */
typedef struct tree_group {
    uint64_t hash;
    uint32_t parent;
    tn_str opening, closing;
} tree_group;

typedef struct tree_grouper {
    tn_sink sink;
    const tn_tree_groups *spec;
    const char *path;
    tn_sink *text, *sorted;

    tn_buffer groups; /* number n is at n - 1 */
    tn_arena texts;
    size_t text_size;
    uint32_t *slots; /* open addressing: a group's number, or 0 */
    size_t slot_count;

    tn_buffer scratch;
    uint32_t open[TN_TREE_MAX_LEVELS]; /* while writing; 0 where none is */
    bool is_just_opened;
} tree_grouper;

typedef struct tree_printer {
    tn_sink sink;
    tree_grouper *grouper;
} tree_printer;

static const tree_group *tree_group_numbered(const tree_grouper *grouper, uint32_t number)
{
    return (const tree_group *)grouper->groups.data + number - 1;
}

static uint32_t tree_group_count(const tree_grouper *grouper)
{
    return (uint32_t)(tn_buffer_size(&grouper->groups) / sizeof(tree_group));
}

static uint32_t *tree_group_slot(const tree_grouper *grouper, const tree_group *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        uint32_t *slot = &grouper->slots[at & (grouper->slot_count - 1)];
        const tree_group *group = *slot ? tree_group_numbered(grouper, *slot) : NULL;
        if (!group || (group->hash == wanted->hash && group->parent == wanted->parent &&
                       tn_str_equal(group->opening, wanted->opening) && tn_str_equal(group->closing, wanted->closing)))
            return slot;
    }
}

static void tree_grow_slots(tree_grouper *grouper)
{
    free(grouper->slots);
    grouper->slot_count = TN_MAX(grouper->slot_count * 2, 64);
    grouper->slots = tn_alloc(grouper->slot_count * sizeof(uint32_t));
    for (uint32_t number = 1; number <= tree_group_count(grouper); number++)
        *tree_group_slot(grouper, tree_group_numbered(grouper, number)) = number;
}

static uint32_t tree_group_number(tree_grouper *grouper, uint32_t parent, tn_str opening, tn_str closing)
{
    if (tree_group_count(grouper) >= grouper->slot_count / 2)
        tree_grow_slots(grouper);
    uint64_t hash = tn_hash(opening) + 3 * tn_hash(closing) + 5 * tn_hash(TN_KEY_OF(parent));
    tree_group group = {hash, parent, opening, closing};
    uint32_t *slot = tree_group_slot(grouper, &group);
    if (*slot)
        return *slot;

    const char *path = grouper->path;
    if (!parent && grouper->spec->bare_root.len && tree_group_count(grouper))
        tn_fail(TN_EXIT_DATA,
                "%s: the rows differ in a leaf that stands outside every group and loop; move it into one", path);
    grouper->text_size += opening.len + closing.len + 2 * sizeof group;
    if (grouper->text_size > tn_limits.memory || tree_group_count(grouper) == INT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "%s: its %u groups do not fit in the memory limit; raise --memory", path,
                tree_group_count(grouper));
    group.opening = tn_arena_copy(&grouper->texts, opening.ptr, opening.len);
    group.closing = tn_arena_copy(&grouper->texts, closing.ptr, closing.len);
    tn_buffer_append(&grouper->groups, &group, sizeof group);
    return *slot = tree_group_count(grouper);
}

static void tree_grouper_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    tree_grouper *grouper = (tree_grouper *)sink;
    size_t levels = grouper->spec->levels;
    tn_buffer_cut(&grouper->scratch, 0);
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        tn_str parts[2 * TN_TREE_MAX_LEVELS + 1];
        for (size_t part = 0; part <= 2 * levels; part++) {
            parts[part] = (tn_str){at + sizeof(uint64_t), tn_load64(at)};
            at = parts[part].ptr + parts[part].len;
        }
        char key[TN_TREE_MAX_LEVELS * sizeof(uint32_t) + TN_PADDING], *end = key;
        uint32_t number = 0;
        for (size_t level = 0; level < levels; level++) {
            number = tree_group_number(grouper, number, parts[level], parts[2 * levels - level]);
            end = tn_key_uint32(end, number, false);
        }
        tn_put(tn_record_append(&grouper->scratch, (tn_str){key, (size_t)(end - key)}, parts[levels].len),
               parts[levels]);
    }
    if (grouper->sorted->prepare)
        grouper->sorted->prepare(grouper->sorted, &grouper->scratch);
    grouper->sorted->commit(grouper->sorted, lane, tn_buffer_text(&grouper->scratch), sequence);
}

static void tree_grouper_flush(tree_grouper *grouper)
{
    if (tn_buffer_size(&grouper->scratch))
        grouper->text->commit(grouper->text, 0, tn_buffer_text(&grouper->scratch), 0);
    tn_buffer_cut(&grouper->scratch, 0);
}

static void tree_grouper_write(tree_grouper *grouper, tn_str text)
{
    tn_buffer *out = &grouper->scratch;
    tn_put(tn_buffer_push(out, text.len), text);
    if (tn_buffer_size(out) >= tn_limits.chunk_bytes)
        tree_grouper_flush(grouper);
}

static void tree_write_child(tree_grouper *grouper, tn_str text, bool is_group)
{
    if (grouper->spec->separator && grouper->open[0] && !grouper->is_just_opened && text.len)
        tn_buffer_append(&grouper->scratch, &grouper->spec->separator, 1);
    tree_grouper_write(grouper, text);
    grouper->is_just_opened = is_group;
}

static void tree_close_groups(tree_grouper *grouper, size_t from)
{
    for (size_t level = grouper->spec->levels; level-- > from && grouper->open[level];) {
        tree_grouper_write(grouper, tree_group_numbered(grouper, grouper->open[level])->closing);
        grouper->open[level] = 0;
    }
}

static void tree_printer_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tree_grouper *grouper = ((tree_printer *)sink)->grouper;
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        for (size_t level = 0; level < grouper->spec->levels; level++) {
            uint32_t number = (uint32_t)(tn_key_word(record.key, level * sizeof number) >> 32);
            if (number == grouper->open[level])
                continue;
            tree_close_groups(grouper, level);
            tree_write_child(grouper, tree_group_numbered(grouper, number)->opening, true);
            grouper->open[level] = number;
        }
        tree_write_child(grouper, record.payload, false);
    }
}

static void tree_grouper_finish(tn_sink *sink)
{
    tree_grouper *grouper = (tree_grouper *)sink;
    const tn_tree_groups *spec = grouper->spec;
    tree_printer printer = {{.lanes = 1, .commit = tree_printer_commit}, grouper};
    tn_buffer_cut(&grouper->scratch, 0);
    if (!tree_group_count(grouper) && spec->bare_root.len)
        tree_grouper_write(grouper, spec->bare_root);
    tn_sort_drain(grouper->sorted, &printer.sink);
    tree_close_groups(grouper, 0);
    tree_grouper_flush(grouper);
    tn_sink_finish(grouper->text);

    tn_buffer_free(&grouper->groups);
    tn_buffer_free(&grouper->scratch);
    tn_arena_free(&grouper->texts);
    free(grouper->slots);
}

static void tree_grouper_begin(tn_sink *sink)
{
    tn_sink_begin(((tree_grouper *)sink)->sorted);
}

tn_sink *tn_tree_groups_open(const tn_file *file, const tn_tree_groups *groups, tn_sink *text)
{
    tree_grouper *grouper = tn_alloc(sizeof *grouper);
    grouper->sink = (tn_sink){
        .lanes = 1, .begin = tree_grouper_begin, .commit = tree_grouper_commit, .finish = tree_grouper_finish};
    grouper->spec = groups;
    grouper->path = file->path;
    grouper->text = text;
    grouper->sorted = tn_sort_open(TN_NO_LIMIT);
    tn_on_success(TN_PHASE_RELEASE, free, grouper);
    return &grouper->sink;
}
