/* Spares the lanes most rows of a grouping that has few groups, and so spares the cores passing them around.
 *
 * Each thread has a small table. The first row of a key that it meets goes on to its lane, which therefore
 * still makes groups in order of first appearance. Later rows are folded into the thread's own state, and
 * those states are merged into the lanes' at the end. */
#ifndef TENON_MODULES_GROUPING_COMBINER_H
#define TENON_MODULES_GROUPING_COMBINER_H

#include <tenon/grouping/group.h>

#include "core/store/set.h"

/* The position of a record that holds a state to merge, instead of a row's arguments. */
#define TN_PARTIAL_STATE UINT64_MAX

typedef struct tn_combiners {
    struct group_combiner *of_worker;
} tn_combiners;

/* `empty` gives the layout of states. */
tn_combiners tn_combiners_new(const tn_set *empty);

/* See tn_group_find_states(). */
bool tn_combiners_find(tn_combiners all, const tn_str *keys, size_t stride, size_t count, void **states);

/* Takes out of a lane's buffer the rows that this thread can fold. */
void tn_combiners_fold(tn_combiners all, const tn_group_spec *spec, tn_buffer *rows);

/* Once no thread is folding: appends every state to its lane, and frees the tables. */
void tn_combiners_empty(tn_combiners all, const tn_group_spec *spec, tn_buffer *lanes);

#endif
