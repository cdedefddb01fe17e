/* Grouping: a keyed sink that folds each record into its group's state.
 *
 * A group lives in one lane and gets its rows in order, so there is nothing to merge,
 * and sums of doubles, first, last and string_agg do not depend on the threads.
 *
 *     struct state { int64_t count; tn_state_text longest; };
 *
 *     static void update(const tn_group_row *rows, size_t count, tn_group_heap *heap)
 *     {
 *         for (size_t i = 0; i < count; i++) {
 *             struct state *state = rows[i].state;
 *             const char *at = rows[i].arguments;
 *             ...
 *     static void finish(const void *state, tn_str key, tn_buffer *out)
 *     {
 *         char *at = tn_record_append(out, key, payload_size);
 *         ...
 *     tn_sink *groups = tn_group_open(&(tn_group_spec){sizeof(struct state), update, finish, false, NULL, 0});
 *     char *at = tn_group_append(chunk, chunk->buffers + FIRST_LANE, key, arguments_size);
 *     tn_source *source = tn_group_source(groups);
 *
 * Neither function can fail a row: an overflow is noted in the state, passed on in
 * the payload, and raised by the pipeline that reads it. */
#ifndef TENON_GROUPING_GROUP_H
#define TENON_GROUPING_GROUP_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/source/column.h>
#include <tenon/store/hash.h>

typedef struct tn_group_row {
    void *state; /* at first zeroed; aligned to eight bytes */
    const char *arguments;
} tn_group_row;

typedef struct tn_group_heap tn_group_heap;

typedef struct tn_group_spec {
    size_t state_size;
    void (*update)(const tn_group_row *rows, size_t count, tn_group_heap *heap);

    /* Appends the group's records, under 4 GiB in all, to `out`. Their keys are for the reader alone, and may be empty.
     */
    void (*finish)(const void *state, tn_str key, tn_buffer *out);

    bool keyless; /* every key is empty, and there is one group even with no rows */

    /* Adds another state, which is unaligned and may be still zeroed. NULL unless no aggregate
     * depends on the rows' order or uses the heap; `update` may then be given no heap. */
    void (*merge)(void *state, const char *other);

    /* Room is left for the texts of a full table to double, and to grow by this many times their size besides. */
    unsigned text_growth;
} tn_group_spec;

tn_sink *tn_group_open(const tn_group_spec *spec);

/* Once the sink has finished: its records in order of first appearance, in
 * `chunk->records`. Closing the source frees the sink. */
tn_source *tn_group_source(tn_sink *groups);

/* Returns where to write exactly `arguments_size` bytes. Rows that are cut back leave no trace. */
TN_INLINE char *tn_group_append(tn_chunk *chunk, tn_buffer *lanes, tn_str key, size_t arguments_size)
{
    uint64_t position = chunk->position++;
    return tn_pack_value(tn_keyed_append(lanes, key, sizeof position + arguments_size), &position, sizeof position);
}

/* A shortcut for a spec that has `merge`, and for rows that will not be cut back. This thread has partial states
 * for some groups, and a row may update one of those instead of being appended. Gives each key's state or NULL;
 * or returns false if there are none. `keys` are `stride` bytes apart, and `count` is at most TN_LARGEST_BATCH. */
bool tn_group_find_states(tn_sink *groups, const tn_chunk *chunk, const tn_str *keys, size_t stride, size_t count,
                          void **states);

/* Text in a state. Its room is reused, and doubles when it must grow. */
typedef struct tn_state_text {
    char *ptr;
    uint32_t len, room;
} tn_state_text;

void tn_state_text_grow(tn_group_heap *heap, tn_state_text *target, size_t len);

TN_INLINE tn_str tn_state_text_get(const tn_state_text *text)
{
    return text->ptr ? (tn_str){text->ptr, text->len} : TN_STR("");
}

TN_INLINE void tn_state_text_append(tn_group_heap *heap, tn_state_text *target, tn_str text)
{
    if (TN_UNLIKELY(target->len + text.len >= target->room))
        tn_state_text_grow(heap, target, target->len + text.len);
    memcpy(target->ptr + target->len, text.ptr, text.len);
    target->len += (uint32_t)text.len;
}

TN_INLINE void tn_state_text_set(tn_group_heap *heap, tn_state_text *target, tn_str text)
{
    target->len = 0;
    tn_state_text_append(heap, target, text);
}

/* Adds one to `count`, a member of a state, unless it has counted these bytes before.
 * They need no padding. The count is up to date by the time of `finish`. */
void tn_group_count_distinct(tn_group_heap *heap, int64_t *count, tn_str value);

#endif
