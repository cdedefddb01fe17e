/* Each group's state is a text, which holds its best records so far, in order. */
#include <tenon/window/first.h>

static bool first_precedes(tn_str key, tn_str other)
{
    const uint64_t word = tn_key_word(key, 0), other_word = tn_key_word(other, 0);
    return word != other_word ? word < other_word : tn_str_compare(key, other) < 0;
}

/* Puts a record in at `place`, and lets no more than `followers` records stay after it. */
static void first_insert(tn_group_heap *heap, tn_state_text *kept, size_t place, tn_str bytes, unsigned followers)
{
    size_t end = place;
    for (tn_record record; followers && end < kept->len; followers--)
        end = (size_t)(tn_record_read(kept->ptr + end, &record) - kept->ptr);
    kept->len = (uint32_t)end;
    tn_state_text_append(heap, kept, bytes);
    if (end > place) {
        memmove(kept->ptr + place + bytes.len, kept->ptr + place, end - place);
        memcpy(kept->ptr + place, bytes.ptr, bytes.len);
    }
}

static void first_update(const tn_group_row *rows, size_t count, tn_group_heap *heap)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(((const tn_state_text *)rows[i].state)->ptr);
    for (size_t i = 0; i < count; i++) {
        tn_state_text *kept = rows[i].state;
        tn_record record, other;
        unsigned left = (unsigned char)*rows[i].arguments;
        const char *start = rows[i].arguments + 1, *end = tn_record_read(start, &record);
        size_t place = 0;
        for (; left && place < kept->len; left--) {
            const char *next = tn_record_read(kept->ptr + place, &other);
            if (first_precedes(record.key, other.key))
                break;
            place = (size_t)(next - kept->ptr);
        }
        if (left)
            first_insert(heap, kept, place, (tn_str){start, (size_t)(end - start)}, left - 1);
    }
}

static void first_finish(const void *state, tn_str key, tn_buffer *out)
{
    (void)key;
    const tn_state_text *kept = state;
    char number[1 + TN_PADDING] = {0};
    for (const char *at = kept->ptr; at < kept->ptr + kept->len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        number[0]++;
        tn_put(tn_record_append(out, (tn_str){number, 1}, record.payload.len), record.payload);
    }
}

tn_sink *tn_first_rows_open(unsigned char most)
{
    return tn_group_open(&(tn_group_spec){.state_size = sizeof(tn_state_text),
                                          .update = first_update,
                                          .finish = first_finish,
                                          .text_growth = 3 * (most - 1U)});
}
