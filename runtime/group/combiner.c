#include <tenon/group.h>

#include "group/combiner.h"

#include <stdlib.h>

enum { COMBINER_MOST_BYTES = 4 << 20, COMBINER_TRIAL_ROWS = 1 << 16 };

typedef struct group_combiner {
    struct group_combiner *next;
    pthread_t thread;
    tn_set set;
    size_t tried, folded; /* rows, since the table filled */
} group_combiner;

static group_combiner *combiner_of_this_thread(tn_combiners *all, const tn_set *empty)
{
    pthread_mutex_lock(&all->lock);
    group_combiner *own = all->first;
    while (own && !pthread_equal(own->thread, pthread_self()))
        own = own->next;
    if (!own) {
        own = tn_alloc(sizeof *own);
        *own = (group_combiner){.next = all->first, .thread = pthread_self(), .set = *empty};
        all->first = own;
    }
    pthread_mutex_unlock(&all->lock);
    return own;
}

void tn_combiners_fold(tn_combiners *all, const tn_group_spec *spec, const tn_set *empty, tn_buffer *rows)
{
    group_combiner *own = combiner_of_this_thread(all, empty);
    if (own->tried > COMBINER_TRIAL_ROWS && own->folded < own->tried / 2)
        return;
    const size_t most_bytes = TN_MIN(tn_limits.memory / 32 / tn_limits.threads, (size_t)COMBINER_MOST_BYTES);
    char *kept = rows->data;
    tn_batch batch;
    for (tn_str rest = tn_buffer_text(rows); tn_batch_read(&batch, &rest, &own->set.table);) {
        bool has_room = tn_set_bytes(&own->set) < most_bytes;
        tn_set_reserve(&own->set, has_room ? batch.count : 0);
        tn_batch_peek(&batch, &own->set.table, empty->before);

        tn_group_row folded[TN_BATCH];
        size_t passed[TN_BATCH], fold_count = 0, pass_count = 0;
        const tn_table table = own->set.table;
        for (size_t i = 0; i < batch.count; i++) {
            tn_place place = tn_batch_find(&batch, i, &table);
            if (TN_LIKELY(place.key)) {
                const char *arguments = batch.records[i].payload.ptr + sizeof(uint64_t);
                folded[fold_count++] = (tn_group_row){(char *)place.key - empty->before, arguments};
                continue;
            }
            if (has_room)
                memset(tn_set_add(&own->set, place, batch.records[i].key, batch.hashes[i]), 0, spec->state_size);
            passed[pass_count++] = i;
        }
        spec->update(folded, fold_count, NULL);
        own->tried += has_room ? 0 : batch.count;
        own->folded += has_room ? 0 : fold_count;

        for (size_t i = 0; i < pass_count; i++) {
            tn_str record = tn_batch_bytes(&batch, passed[i]);
            kept = (char *)memmove(kept, record.ptr, record.len) + record.len;
        }
    }
    rows->at = kept;
}

void tn_combiners_empty(tn_combiners *all, const tn_group_spec *spec, tn_buffer *lanes)
{
    const uint64_t position = TN_PARTIAL_STATE;
    for (group_combiner *own; (own = all->first); free(own)) {
        all->first = own->next;
        tn_set_walk walk = tn_set_start_walk(&own->set);
        tn_str key;
        for (const char *state; (state = tn_set_step(&walk, &key));) {
            char *at = tn_keyed_append(lanes, key, sizeof position + spec->state_size);
            tn_pack_value(tn_pack_value(at, &position, sizeof position), state, spec->state_size);
        }
        tn_set_free(&own->set);
    }
}
