/* What windows compute from the rows of a partition (window.h). A frame's operands in each row are
 *
 *     [ a byte: whether the row counts ][ values ]
 *
 * and a row that does not count is one that a filter leaves out, or whose null is passed over. A frame is the rows
 * from `start` up to `end`. Neither may fall from one call to the next, and no call costs the frame's width. */
#ifndef TENON_WINDOW_FRAME_H
#define TENON_WINDOW_FRAME_H

#include <tenon/window/window.h>

TN_INLINE tn_str tn_frame_operands(const tn_frame *frame, tn_record row)
{
    tn_str operands;
    tn_unpack_text(tn_window_skip_operands(row, frame->slot), &operands);
    return operands;
}

TN_INLINE const char *tn_frame_values(const tn_frame *frame, tn_record row)
{
    return tn_frame_operands(frame, row).ptr + 1;
}

/* The number of rows before `index` that count. */
TN_INLINE int64_t tn_frame_count_before(tn_frame *frame, int64_t index)
{
    while (frame->head.index < index)
        frame->head.counted += *tn_frame_operands(frame, tn_window_next(&frame->head)).ptr;
    return frame->head.counted;
}

/* The values of the row that counts and has `rank` such rows before it, or NULL unless that is in the frame. */
TN_INLINE const char *tn_frame_pick(tn_frame *frame, int64_t rank, int64_t start, int64_t end)
{
    for (tn_window_cursor *tail = &frame->tail; rank >= 0 && tail->index < end;) {
        const tn_record row = tn_window_peek(tail);
        const char *operands = tn_frame_operands(frame, row).ptr;
        if (*operands && tail->counted == rank)
            return tail->index >= start ? operands + 1 : NULL;
        tail->counted += *operands;
        tn_window_pass(tail, row);
    }
    return NULL;
}

/* A state starts zeroed, and its first members are its texts. The callbacks are given values of rows that count. */
typedef struct tn_frame_aggregate {
    size_t state_size;
    unsigned text_count;
    void (*add)(void *state, const char *values, tn_group_heap *heap);
    void (*merge)(void *state, const void *later, tn_group_heap *heap);
    int (*compare)(const char *values, const char *others); /* for `distinct` and the median */
    bool is_distinct;
} tn_frame_aggregate;

/* The state of a frame that starts where the partition does. */
TN_INLINE const void *tn_frame_grow(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t end)
{
    while (frame->head.index < end) {
        const char *operands = tn_frame_operands(frame, tn_window_next(&frame->head)).ptr;
        if (*operands)
            aggregate->add(frame->state, operands + 1, frame->heap);
    }
    return frame->state;
}

/* The state of any frame. No row is ever subtracted, so a sum of doubles has no error from rows that have left. */
const void *tn_frame_slide(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end);

/* The same for the different values of a frame, and a state with no text. */
const void *tn_frame_slide_distinct(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end);

/* The values that the median lies between, or NULL if no row counts. */
typedef struct tn_middle {
    const char *low, *high;
} tn_middle;

tn_middle tn_frame_middle(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end);

/* The same for a whole partition of `count` rows that is sorted by its values, each of `size` bytes. */
TN_INLINE tn_middle tn_frame_middle_of_sorted(tn_frame *frame, size_t size, int64_t count)
{
    const bool is_known = frame->head.index > 0;
    const int64_t counted = tn_frame_count_before(frame, count);
    for (int side = 0; side < 2 && counted && !is_known; side++) {
        const char *values = tn_frame_pick(frame, (counted - 1 + side) / 2, 0, count);
        if (values)
            memcpy(frame->state + (size_t)side * size, values, size);
    }
    return counted ? (tn_middle){frame->state, frame->state + size} : (tn_middle){NULL, NULL};
}

#endif
