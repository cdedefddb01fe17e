/* Brings together the rows that each key has in one buffer. */
#include <tenon/split/split.h>

#include "modules/split/split.h"

#include <tenon/store/hash.h>

typedef struct gathered_row {
    size_t start;
    uint32_t size;
    uint32_t next; /* the number of the key's next row, or 0 */
} gathered_row;

/* Rows are numbered from 1, and so are keys. */
typedef struct gathered_key {
    tn_str key;
    size_t size;
    uint32_t first;
} gathered_key;

static uint32_t *gather_slot(const tn_split_scratch *scratch, tn_str key)
{
    const gathered_key *keys = (const gathered_key *)scratch->keys.data;
    const size_t mask = tn_buffer_size(&scratch->slots) / sizeof(uint32_t) - 1;
    for (size_t at = tn_hash(key) >> 16;; at++) {
        uint32_t *slot = (uint32_t *)scratch->slots.data + (at & mask);
        if (!*slot || tn_str_equal(keys[*slot - 1].key, key))
            return slot;
    }
}

static void gather_size_slots(tn_split_scratch *scratch, size_t size)
{
    tn_buffer_cut(&scratch->slots, 0);
    memset(tn_buffer_push(&scratch->slots, size), 0, size);
    for (uint32_t i = 0; i < tn_buffer_size(&scratch->keys) / sizeof(gathered_key); i++)
        *gather_slot(scratch, ((const gathered_key *)scratch->keys.data)[i].key) = i + 1;
}

static gathered_key *gather_find(tn_split_scratch *scratch, tn_str key)
{
    uint32_t *slot = gather_slot(scratch, key), number = *slot;
    if (TN_UNLIKELY(!number)) {
        tn_buffer_append(&scratch->keys, &(gathered_key){.key = key}, sizeof(gathered_key));
        number = *slot = (uint32_t)(tn_buffer_size(&scratch->keys) / sizeof(gathered_key));
        if (number > tn_buffer_size(&scratch->slots) / sizeof *slot / 4)
            gather_size_slots(scratch, 4 * tn_buffer_size(&scratch->slots));
    }
    return (gathered_key *)scratch->keys.data + number - 1;
}

/* Rows are read from the last, so putting each at the front of its key's list leaves that in order. */
static void gather_link_rows(const tn_buffer *buffer, bool by_key, tn_split_scratch *scratch)
{
    tn_buffer_cut(&scratch->rows, 0);
    tn_buffer_cut(&scratch->keys, 0);
    gather_size_slots(scratch, 1024 * sizeof(uint32_t));
    uint32_t number = 0;
    for (const char *at = buffer->at; at > buffer->data;) {
        tn_split_sizes sizes;
        memcpy(&sizes, at - sizeof sizes, sizeof sizes);
        at -= sizeof sizes + sizes.key;
        gathered_key *key = gather_find(scratch, (tn_str){at, by_key ? sizes.key : 0});
        at -= sizes.row;
        *(gathered_row *)tn_buffer_push(&scratch->rows, sizeof(gathered_row)) =
            (gathered_row){(size_t)(at - buffer->data), sizes.row, key->first};
        key->first = ++number;
        key->size += sizes.row;
    }
}

void tn_split_gather(tn_buffer *buffer, tn_sink *format, bool by_key, tn_split_scratch *scratch)
{
    if (tn_buffer_size(buffer) > UINT32_MAX) /* The pipeline refuses it. */
        return;
    gather_link_rows(buffer, by_key, scratch);
    const gathered_row *rows = (const gathered_row *)scratch->rows.data;
    tn_buffer *text = &scratch->text, records = scratch->records;
    tn_buffer_cut(&records, 0);
    for (const gathered_key *key = (const gathered_key *)scratch->keys.data; (char *)key < scratch->keys.at; key++) {
        tn_buffer_cut(text, 0);
        char *at = tn_buffer_push(text, key->size);
        for (uint32_t number = key->first; number; number = rows[number - 1].next)
            at = tn_put_record(at, (tn_str){buffer->data + rows[number - 1].start, rows[number - 1].size});
        if (format->prepare)
            format->prepare(format, text);
        tn_put(tn_record_append(&records, key->key, tn_buffer_size(text)), tn_buffer_text(text));
    }
    scratch->records = *buffer;
    *buffer = records;
}

void tn_split_scratch_free(tn_split_scratch *scratch)
{
    tn_buffer *buffers[] = {&scratch->rows, &scratch->slots, &scratch->keys, &scratch->text, &scratch->records};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
}
