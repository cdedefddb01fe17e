/* Aggregates a sliding frame with two stacks.
 *
 *     start ── older ──┤── newer ── end
 *
 * `newer` holds the operands of the latest rows, and has one state for them all. For each earlier row, `older` holds
 * the state of that row and those after it in `older`, with the earliest on top. When a row must leave and `older` is
 * empty, all of `newer` moves over. So each row is added twice, and a frame is one merge. */
#include <tenon/window/frame.h>

#include "core/store/memory.h"
#include "modules/window/frames.h"

#include <stdlib.h>

/* Entries are [ bytes ][ their size ]. All but the top block are in a store, so a frame may be wider than memory. */
typedef struct slider_stack {
    tn_buffer top;
    tn_store *below;
    tn_buffer blocks; /* the numbers of those that have not been popped */
} slider_stack;

typedef struct slider_state {
    _Alignas(16) char bytes[TN_FRAME_STATE_BYTES];
} slider_state;

typedef struct tn_slider {
    slider_stack older, newer;
    slider_state of_newer;
} tn_slider;

static char *slider_push(slider_stack *stack, size_t size)
{
    const size_t held = tn_buffer_size(&stack->top);
    if (held > TN_MIN(tn_limits.chunk_bytes, (size_t)64 << 10)) {
        stack->below = stack->below ? stack->below : tn_store_new();
        const size_t block = tn_store_adopt(stack->below, memcpy(tn_memory_take(held), stack->top.data, held), held);
        tn_buffer_append(&stack->blocks, &block, sizeof block);
        tn_buffer_cut(&stack->top, 0);
    }
    char *entry = tn_buffer_push(&stack->top, size + sizeof size);
    memcpy(entry + size, &size, sizeof size);
    return entry;
}

static void slider_restore_block(slider_stack *stack)
{
    size_t block;
    tn_unpack_value(stack->blocks.at -= sizeof block, &block, sizeof block);
    const tn_str bytes = tn_store_block(stack->below, block, &stack->top);
    if (!tn_buffer_size(&stack->top))
        tn_buffer_append(&stack->top, bytes.ptr, bytes.len);
    tn_store_drop(stack->below, block);
    if (!tn_buffer_size(&stack->blocks)) {
        tn_store_free(stack->below);
        stack->below = NULL;
    }
}

/* The top entry, or NULL. It is valid until the next call for this stack. */
TN_INLINE char *slider_top(slider_stack *stack)
{
    if (!tn_buffer_size(&stack->top) && stack->below)
        slider_restore_block(stack);
    if (!tn_buffer_size(&stack->top))
        return NULL;
    size_t size;
    memcpy(&size, stack->top.at - sizeof size, sizeof size);
    return stack->top.at - sizeof size - size;
}

TN_INLINE const char *slider_pop(slider_stack *stack)
{
    char *entry = slider_top(stack);
    stack->top.at = entry ? entry : stack->top.at;
    return entry;
}

/* Texts keep their room. */
TN_INLINE void slider_reset(const tn_frame_aggregate *aggregate, void *state)
{
    slider_state empty = {0};
    for (unsigned i = 0; i < aggregate->text_count; i++) {
        tn_state_text text = ((tn_state_text *)state)[i];
        text.len = 0;
        memcpy(empty.bytes + i * sizeof text, &text, sizeof text);
    }
    memcpy(state, &empty, sizeof empty);
}

/* A saved state is followed by the bytes of its texts. */
static void slider_save(const tn_frame_aggregate *aggregate, const void *state, slider_stack *stack)
{
    const tn_state_text *texts = state;
    size_t size = aggregate->state_size;
    for (unsigned i = 0; i < aggregate->text_count; i++)
        size += texts[i].len;
    char *at = tn_pack_value(slider_push(stack, size), state, aggregate->state_size);
    for (unsigned i = 0; i < aggregate->text_count; i++)
        at = tn_pack_value(at, tn_state_text_get(&texts[i]).ptr, texts[i].len);
}

static void slider_merge_top(tn_frame *frame, const tn_frame_aggregate *aggregate)
{
    char *saved = slider_top(&frame->slider->older);
    if (!saved)
        return;
    slider_state later;
    memcpy(&later, saved, sizeof later); /* a stack's padding covers a state that is smaller */
    saved += aggregate->state_size;
    for (unsigned i = 0; i < aggregate->text_count; i++) {
        tn_state_text text;
        memcpy(&text, later.bytes + i * sizeof text, sizeof text);
        text.ptr = saved;
        memcpy(later.bytes + i * sizeof text, &text, sizeof text);
        saved += text.len;
    }
    aggregate->merge(frame->state, &later, frame->heap);
}

static void slider_move_over(tn_frame *frame, const tn_frame_aggregate *aggregate)
{
    tn_slider *slider = frame->slider;
    for (const char *operands; (operands = slider_pop(&slider->newer));) {
        slider_reset(aggregate, frame->state);
        if (*operands)
            aggregate->add(frame->state, operands + 1, frame->heap);
        slider_merge_top(frame, aggregate);
        slider_save(aggregate, frame->state, &slider->older);
    }
    slider_reset(aggregate, &slider->of_newer);
}

const void *tn_frame_slide(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end)
{
    tn_slider *slider = frame->slider = frame->slider ? frame->slider : tn_alloc(sizeof *slider);
    while (frame->head.index < end) {
        const tn_str operands = tn_frame_operands(frame, tn_window_next(&frame->head));
        memcpy(slider_push(&slider->newer, operands.len), operands.ptr, operands.len);
        if (*operands.ptr)
            aggregate->add(&slider->of_newer, operands.ptr + 1, frame->heap);
    }
    for (; frame->tail.index < start; frame->tail.index++) { /* The tail reads no rows. */
        if (!slider_top(&slider->older))
            slider_move_over(frame, aggregate);
        slider_pop(&slider->older);
    }
    slider_reset(aggregate, frame->state);
    slider_merge_top(frame, aggregate);
    aggregate->merge(frame->state, &slider->of_newer, frame->heap);
    return frame->state;
}

static void slider_clear_stack(slider_stack *stack)
{
    tn_store_free(stack->below);
    stack->below = NULL;
    tn_buffer_cut(&stack->top, 0);
    tn_buffer_cut(&stack->blocks, 0);
}

void tn_slider_clear(tn_slider *slider)
{
    if (!slider)
        return;
    slider_clear_stack(&slider->older);
    slider_clear_stack(&slider->newer);
    slider->of_newer = (slider_state){0};
}

void tn_slider_free(tn_slider *slider)
{
    if (!slider)
        return;
    tn_slider_clear(slider);
    tn_buffer_free(&slider->older.top);
    tn_buffer_free(&slider->older.blocks);
    tn_buffer_free(&slider->newer.top);
    tn_buffer_free(&slider->newer.blocks);
    free(slider);
}
