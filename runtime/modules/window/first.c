/* Each group's state is a text, which holds its best record so far. */
#include <tenon/window/first.h>

static bool first_precedes(tn_str key, const tn_state_text *kept)
{
    tn_str best;
    tn_unpack_text(kept->ptr, &best);
    const uint64_t word = tn_key_word(key, 0), best_word = tn_key_word(best, 0);
    return word != best_word ? word < best_word : tn_str_compare(key, best) < 0;
}

static void first_update(const tn_group_row *rows, size_t count, tn_group_heap *heap)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(((const tn_state_text *)rows[i].state)->ptr);
    for (size_t i = 0; i < count; i++) {
        tn_state_text *kept = rows[i].state;
        tn_record record;
        const char *start = rows[i].arguments, *end = tn_record_read(start, &record);
        if (!kept->ptr || first_precedes(record.key, kept))
            tn_state_text_set(heap, kept, (tn_str){start, (size_t)(end - start)});
    }
}

static void first_finish(const void *state, tn_str key, tn_buffer *out)
{
    (void)key;
    tn_record record;
    tn_record_read(((const tn_state_text *)state)->ptr, &record);
    tn_put(tn_record_append(out, TN_STR(""), record.payload.len), record.payload);
}

tn_sink *tn_first_rows_open(void)
{
    return tn_group_open(
        &(tn_group_spec){.state_size = sizeof(tn_state_text), .update = first_update, .finish = first_finish});
}
