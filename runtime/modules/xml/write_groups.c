/* Numbers the groups of an XML output, sorts its rows by them, and writes each group once. */
#include <tenon/xml/groups.h>

#include <stdlib.h>
#include <tenon/grouping/sort.h>
#include <tenon/store/hash.h>
#include <tenon/xml/write.h>

/* Groups are numbered as they first appear, so sorting rows by their groups' numbers gives the document's order. */
typedef struct xml_group {
    uint64_t hash;
    uint32_t parent;
    tn_str opening, closing;
} xml_group;

typedef struct xml_grouper {
    tn_sink sink;
    const tn_xml_groups *spec;
    tn_output *output;
    tn_sink *sorted;

    tn_buffer groups; /* number n is at n - 1 */
    tn_arena texts;
    size_t text_size;
    uint32_t *slots; /* open addressing: a group's number, or 0 */
    size_t slot_count;

    tn_buffer scratch;
    uint32_t open[TN_XML_MAX_LEVELS]; /* while writing; 0 where none is */
} xml_grouper;

typedef struct xml_printer {
    tn_sink sink;
    xml_grouper *grouper;
} xml_printer;

static const xml_group *xml_group_numbered(const xml_grouper *grouper, uint32_t number)
{
    return (const xml_group *)grouper->groups.data + number - 1;
}

static uint32_t xml_group_count(const xml_grouper *grouper)
{
    return (uint32_t)(tn_buffer_size(&grouper->groups) / sizeof(xml_group));
}

static uint32_t *xml_group_slot(const xml_grouper *grouper, const xml_group *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        uint32_t *slot = &grouper->slots[at & (grouper->slot_count - 1)];
        const xml_group *group = *slot ? xml_group_numbered(grouper, *slot) : NULL;
        if (!group || (group->hash == wanted->hash && group->parent == wanted->parent &&
                       tn_str_equal(group->opening, wanted->opening) && tn_str_equal(group->closing, wanted->closing)))
            return slot;
    }
}

static void xml_grow_slots(xml_grouper *grouper)
{
    free(grouper->slots);
    grouper->slot_count = TN_MAX(grouper->slot_count * 2, 64);
    grouper->slots = tn_alloc(grouper->slot_count * sizeof(uint32_t));
    for (uint32_t number = 1; number <= xml_group_count(grouper); number++)
        *xml_group_slot(grouper, xml_group_numbered(grouper, number)) = number;
}

static uint32_t xml_group_number(xml_grouper *grouper, uint32_t parent, tn_str opening, tn_str closing)
{
    if (xml_group_count(grouper) >= grouper->slot_count / 2)
        xml_grow_slots(grouper);
    uint64_t hash = tn_hash(opening) + 3 * tn_hash(closing) + 5 * tn_hash(TN_KEY_OF(parent));
    xml_group group = {hash, parent, opening, closing};
    uint32_t *slot = xml_group_slot(grouper, &group);
    if (*slot)
        return *slot;

    const char *path = grouper->spec->file->path;
    if (!parent && grouper->spec->bare_root.len && xml_group_count(grouper))
        tn_fail(TN_EXIT_DATA,
                "%s: the rows differ in a leaf that stands outside every group and loop; move it into one", path);
    grouper->text_size += opening.len + closing.len + 2 * sizeof group;
    if (grouper->text_size > tn_limits.memory || xml_group_count(grouper) == INT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "%s: its %u groups do not fit in the memory limit; raise --memory", path,
                xml_group_count(grouper));
    group.opening = tn_arena_copy(&grouper->texts, opening.ptr, opening.len);
    group.closing = tn_arena_copy(&grouper->texts, closing.ptr, closing.len);
    tn_buffer_append(&grouper->groups, &group, sizeof group);
    return *slot = xml_group_count(grouper);
}

static void xml_grouper_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    xml_grouper *grouper = (xml_grouper *)sink;
    size_t levels = grouper->spec->levels;
    tn_buffer_cut(&grouper->scratch, 0);
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        tn_str parts[2 * TN_XML_MAX_LEVELS + 1];
        for (size_t part = 0; part <= 2 * levels; part++) {
            parts[part] = (tn_str){at + sizeof(uint64_t), tn_load64(at)};
            at = parts[part].ptr + parts[part].len;
        }
        char key[TN_XML_MAX_LEVELS * sizeof(uint32_t) + TN_PADDING], *end = key;
        uint32_t number = 0;
        for (size_t level = 0; level < levels; level++) {
            number = xml_group_number(grouper, number, parts[level], parts[2 * levels - level]);
            end = tn_key_uint32(end, number, false);
        }
        tn_put(tn_record_append(&grouper->scratch, (tn_str){key, (size_t)(end - key)}, parts[levels].len),
               parts[levels]);
    }
    if (grouper->sorted->prepare)
        grouper->sorted->prepare(grouper->sorted, &grouper->scratch);
    grouper->sorted->commit(grouper->sorted, lane, tn_buffer_text(&grouper->scratch), sequence);
}

static void xml_grouper_write(xml_grouper *grouper, tn_str text, bool flushes)
{
    tn_buffer *out = &grouper->scratch;
    tn_put(tn_buffer_push(out, text.len), text);
    if (flushes || tn_buffer_size(out) >= tn_limits.chunk_bytes) {
        tn_output_write(grouper->output, out->data, tn_buffer_size(out));
        tn_buffer_cut(out, 0);
    }
}

static void xml_close_groups(xml_grouper *grouper, size_t from)
{
    for (size_t level = grouper->spec->levels; level-- > from && grouper->open[level];) {
        xml_grouper_write(grouper, xml_group_numbered(grouper, grouper->open[level])->closing, false);
        grouper->open[level] = 0;
    }
}

static void xml_printer_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    xml_grouper *grouper = ((xml_printer *)sink)->grouper;
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        for (size_t level = 0; level < grouper->spec->levels; level++) {
            uint32_t number = (uint32_t)(tn_key_word(record.key, level * sizeof number) >> 32);
            if (number == grouper->open[level])
                continue;
            xml_close_groups(grouper, level);
            grouper->open[level] = number;
            xml_grouper_write(grouper, xml_group_numbered(grouper, number)->opening, false);
        }
        xml_grouper_write(grouper, record.payload, false);
    }
}

static void xml_pass_records(tn_chunk *chunk)
{
    tn_buffer_append(chunk->buffers, chunk->records.ptr, chunk->records.len);
}

static void xml_grouper_finish(tn_sink *sink)
{
    xml_grouper *grouper = (xml_grouper *)sink;
    const tn_xml_groups *spec = grouper->spec;
    xml_printer printer = {{.lanes = 1, .commit = xml_printer_commit}, grouper};
    tn_sink_finish(grouper->sorted);
    tn_buffer_cut(&grouper->scratch, 0);
    xml_grouper_write(grouper, tn_xml_head(spec->file, spec->head), false);
    if (!xml_group_count(grouper) && spec->bare_root.len)
        xml_grouper_write(grouper, spec->bare_root, false);
    tn_pipeline_run(&(tn_pipeline){
        .source = tn_sort_source(grouper->sorted),
        .process = xml_pass_records,
        .outlets = (const tn_outlet[]){{&printer.sink, 0}, {0}},
        .buffer_count = 1,
        .stage_count = 1,
    });
    xml_close_groups(grouper, 0);
    xml_grouper_write(grouper, spec->tail, true);
    tn_output_finish(grouper->output);

    tn_buffer_free(&grouper->groups);
    tn_buffer_free(&grouper->scratch);
    tn_arena_free(&grouper->texts);
    free(grouper->slots);
}

static void xml_grouper_begin(tn_sink *sink)
{
    tn_sink_begin(((xml_grouper *)sink)->sorted);
}

tn_sink *tn_xml_groups_open(const tn_xml_groups *groups)
{
    xml_grouper *grouper = tn_alloc(sizeof *grouper);
    grouper->sink =
        (tn_sink){.lanes = 1, .begin = xml_grouper_begin, .commit = xml_grouper_commit, .finish = xml_grouper_finish};
    grouper->spec = groups;
    grouper->output = tn_output_open(groups->file);
    grouper->sorted = tn_sort_open(TN_NO_LIMIT);
    tn_on_success(TN_PHASE_RELEASE, free, grouper);
    return &grouper->sink;
}
