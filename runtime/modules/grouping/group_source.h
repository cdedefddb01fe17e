/* Puts finished groups in order of first appearance. */
#ifndef TENON_MODULES_GROUPING_GROUP_SOURCE_H
#define TENON_MODULES_GROUPING_GROUP_SOURCE_H

#include <tenon/grouping/group.h>

#include "core/store/frames.h"

/* A frame has the groups that first appeared within a stretch of 2^12 rows. */
#define TN_GROUP_FRAME_BITS 12

/* Adds a group's record to a run. Positions must rise. */
TN_INLINE tn_buffer *tn_group_run_add(tn_framer *run, uint64_t position)
{
    tn_buffer *frame = tn_framer_for(run, position >> TN_GROUP_FRAME_BITS);
    uint16_t place = position % (1 << TN_GROUP_FRAME_BITS);
    tn_pack_value(tn_buffer_push(frame, sizeof place), &place, sizeof place);
    return frame;
}

/* Takes over a run for each lane. */
tn_source *tn_group_runs_source(tn_store *const *runs);

#endif
