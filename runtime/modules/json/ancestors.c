/* Gives each row a copy of every object around it that columns reach with ../, cut down to the members that they want.
 * The parser then reads those copies by the same rules as the row. */
#include <tenon/json/read.h>

#include <stdlib.h>
#include <tenon/base/record.h>
#include <tenon/reader/row_queue.h>

#include "modules/json/json.h"

/* What is wanted of the value at one step. */
typedef struct json_wanted {
    tn_names keys;
    uint32_t key_count, item_count;
    bool is_whole;
    uint64_t object; /* for a key of an ancestor: the latest of those objects that had it */
} json_wanted;

typedef struct json_ancestor {
    tn_row_queue waiting; /* first, so that its hooks can reach the rest */
    const json_wanted *wanted;
    tn_buffer members; /* each after a comma */
    uint64_t object;   /* counts them from 1 */
    uint32_t keys_met;
} json_ancestor;

struct json_ancestors {
    const tn_json_input *input;
    json_wanted *wanted;     /* for each step */
    json_ancestor *list;     /* in the input's order */
    json_ancestor **at_step; /* for each step of the loop, or NULL */
    tn_row_queue ready;
    tn_buffer taken, key;
    json_parser checker;

    /* The member whose value comes next: */
    json_ancestor *owner;
    uint32_t member;
};

static bool json_ancestor_has_values(const tn_row_queue *waiting)
{
    const json_ancestor *ancestor = (const json_ancestor *)waiting;
    return ancestor->keys_met == ancestor->wanted->key_count;
}

/* Makes an object of the members, each of which stands after a comma, from `start` on. */
static void json_enclose(tn_buffer *out, size_t start, const char brackets[2])
{
    if (tn_buffer_size(out) == start)
        tn_buffer_push(out, 1);
    out->data[start] = brackets[0];
    tn_buffer_append(out, &brackets[1], 1);
}

static void json_ancestor_pack(const tn_row_queue *waiting, tn_buffer *out)
{
    const tn_str members = tn_buffer_text(&((const json_ancestor *)waiting)->members);
    const size_t start = tn_buffer_size(out);
    tn_buffer_append(out, members.ptr, members.len);
    json_enclose(out, start, "{}");
    tn_buffer_append(out, "", 1);
}

json_ancestors *tn_json_ancestors_open(const tn_json_input *input)
{
    json_ancestors *ancestors = tn_alloc(sizeof *ancestors);
    ancestors->input = input;
    ancestors->wanted = tn_alloc(input->step_count * sizeof *ancestors->wanted);
    for (uint32_t index = 1; index < input->step_count; index++) {
        const tn_json_step *step = &input->steps[index];
        json_wanted *parent = &ancestors->wanted[step->parent];
        ancestors->wanted[index].is_whole = step->field != TN_JSON_NO_FIELD;
        parent->key_count += step->key != NULL;
        if (step->key) {
            const uint32_t first_alike = tn_names_add(&parent->keys, step->key, index);
            ancestors->wanted[first_alike].is_whole |= first_alike != index;
        } else if (step->parent != index) {
            parent->item_count = TN_MAX(parent->item_count, step->index + 1);
        }
    }
    ancestors->list = tn_alloc(input->ancestor_count * sizeof *ancestors->list);
    ancestors->at_step = tn_alloc(input->loop_count * sizeof(json_ancestor *));
    for (uint32_t i = 0; i < input->ancestor_count; i++) {
        tn_row_queue *outer = i + 1 < input->ancestor_count ? &ancestors->list[i + 1].waiting : &ancestors->ready;
        ancestors->list[i] = (json_ancestor){
            .waiting = {.outer = outer, .has_values = json_ancestor_has_values, .pack_values = json_ancestor_pack},
            .wanted = &ancestors->wanted[input->ancestors[i].root]};
        ancestors->at_step[input->ancestors[i].loop_step] = &ancestors->list[i];
    }
    return ancestors;
}

void tn_json_ancestors_close(json_ancestors *ancestors)
{
    for (uint32_t step = 0; step < ancestors->input->step_count; step++)
        tn_names_free(&ancestors->wanted[step].keys);
    for (uint32_t i = 0; i < ancestors->input->ancestor_count; i++) {
        tn_row_queue_free(&ancestors->list[i].waiting);
        tn_buffer_free(&ancestors->list[i].members);
    }
    tn_row_queue_free(&ancestors->ready);
    tn_buffer_free(&ancestors->taken);
    tn_buffer_free(&ancestors->key);
    free(ancestors->wanted);
    free(ancestors->list);
    free(ancestors->at_step);
    free(ancestors);
}

static json_ancestor *json_ancestor_at(const json_ancestors *ancestors, uint32_t loop_step)
{
    return loop_step < ancestors->input->loop_count ? ancestors->at_step[loop_step] : NULL;
}

void tn_json_ancestors_enter(json_ancestors *ancestors, uint32_t loop_step)
{
    json_ancestor *ancestor = json_ancestor_at(ancestors, loop_step);
    if (!ancestor)
        return;
    tn_buffer_cut(&ancestor->members, 0);
    ancestor->object++;
    ancestor->keys_met = 0;
    ancestor->waiting.has_released = false;
}

void tn_json_ancestors_leave(json_ancestors *ancestors, uint32_t loop_step)
{
    json_ancestor *ancestor = json_ancestor_at(ancestors, loop_step);
    if (ancestor)
        tn_row_queue_release(&ancestor->waiting);
}

/* Keys that are only near a wanted one are kept too, so that the parser can report them. */
static tn_name_match json_find_wanted(json_ancestors *ancestors, uint32_t step, tn_str key)
{
    char *start = tn_buffer_reserve(&ancestors->key, key.len);
    const char *end = tn_json_unescape(start, (tn_str){key.ptr + 1, key.len - 2});
    return end ? *tn_names_find(&ancestors->wanted[step].keys, (tn_str){start, (size_t)(end - start)})
               : (tn_name_match){0};
}

static void json_put_key(tn_buffer *out, tn_str key)
{
    tn_buffer_append(out, ",", 1);
    tn_buffer_append(out, key.ptr, key.len);
    tn_buffer_append(out, ":", 1);
}

bool tn_json_ancestors_want(json_ancestors *ancestors, uint32_t loop_step, tn_str key)
{
    json_ancestor *ancestor = json_ancestor_at(ancestors, loop_step);
    if (!ancestor)
        return false;
    const tn_name_match match = json_find_wanted(ancestors, (uint32_t)(ancestor->wanted - ancestors->wanted), key);
    if (!match.target || (match.likeness == TN_NAME_NEAR && ancestor->waiting.has_released))
        return false;
    json_wanted *member = &ancestors->wanted[match.target];
    if (match.likeness == TN_NAME_SAME && member->object != ancestor->object) {
        member->object = ancestor->object;
        ancestor->keys_met++;
    }
    json_put_key(&ancestor->members, key);
    ancestors->owner = ancestor;
    ancestors->member = match.target;
    return true;
}

/* Takes the next key or value from within an object or an array that has been checked. It is empty at the end. */
static tn_str json_next_part(json_ancestors *ancestors, const char **at)
{
    const char *start = *at + strspn(*at, " \t\r\n,:");
    *at = *start == '}' || *start == ']' ? start : tn_json_skip(&ancestors->checker, start);
    return (tn_str){start, (size_t)(*at - start)};
}

/* Every row gets a copy, so what no column wants is left out. A value of another kind stays whole, to be refused. */
static void json_put_wanted(json_ancestors *ancestors, uint32_t step, tn_str value, tn_buffer *out)
{
    const json_wanted *wanted = &ancestors->wanted[step];
    const bool is_object = *value.ptr == '{' && !wanted->item_count, is_array = *value.ptr == '[' && !wanted->key_count;
    if (wanted->is_whole || !(is_object || is_array)) {
        tn_buffer_append(out, value.ptr, value.len);
        return;
    }
    const size_t start = tn_buffer_size(out);
    const char *at = value.ptr + 1;
    for (tn_str key; is_object && (key = json_next_part(ancestors, &at)).len;) {
        const tn_str inner = json_next_part(ancestors, &at);
        const uint32_t member = json_find_wanted(ancestors, step, key).target;
        if (member) {
            json_put_key(out, key);
            json_put_wanted(ancestors, member, inner, out);
        }
    }
    tn_str item;
    for (uint32_t i = 0; is_array && i < wanted->item_count && (item = json_next_part(ancestors, &at)).len; i++) {
        tn_buffer_append(out, ",", 1);
        tn_buffer_append(out, item.ptr, item.len);
    }
    json_enclose(out, start, is_object ? "{}" : "[]");
}

bool tn_json_ancestors_keep(json_ancestors *ancestors, tn_str value, tn_chunk *chunk, tn_origin origin)
{
    if (ancestors->owner->waiting.has_released) {
        tn_chunk_fail(chunk, TN_EXIT_DATA, origin,
                      "the key '%s' stands again in its object, after rows have taken its first value",
                      ancestors->input->steps[ancestors->member].key);
        return false;
    }
    json_put_wanted(ancestors, ancestors->member, value, &ancestors->owner->members);
    if (tn_buffer_size(&ancestors->owner->members) <= TN_MAX_ROW_BYTES)
        return true;
    tn_chunk_fail(chunk, TN_EXIT_LIMIT, origin, "the values that ../ takes are longer than the limit of %zu MiB",
                  TN_MAX_ROW_BYTES >> 20);
    return false;
}

void tn_json_ancestors_add_row(json_ancestors *ancestors, tn_str row, uint64_t line)
{
    tn_row_queue *queue = &ancestors->list[0].waiting;
    const size_t start = tn_row_queue_begin_row(queue);
    const uint32_t size = (uint32_t)row.len;
    *tn_put(tn_pack_value(tn_buffer_push(&queue->latest, sizeof size + size + 1), &size, sizeof size), row) = '\0';
    tn_row_queue_end_row(queue, start, line);
}

bool tn_json_ancestors_take(json_ancestors *ancestors, tn_buffer *text, tn_buffer *rows, uint64_t *first_line)
{
    if (!tn_row_queue_take(&ancestors->ready, 1, &ancestors->taken))
        return false;
    for (const char *at = ancestors->taken.data; at != ancestors->taken.at;) {
        tn_queued_row head;
        uint32_t size;
        const char *body = tn_unpack_value(tn_unpack_value(at, &head, sizeof head), &size, sizeof size);
        at += head.size;
        if (tn_buffer_size(rows) == 0)
            *first_line = head.line;
        const uint32_t start = (uint32_t)tn_buffer_size(text);
        *(json_row *)tn_buffer_push(rows, sizeof(json_row)) =
            (json_row){.start = start, .end = start + size, .line = (uint32_t)(head.line - *first_line)};
        tn_put(tn_buffer_push(text, (size_t)(at - body)), (tn_str){body, (size_t)(at - body)});
    }
    return true;
}
