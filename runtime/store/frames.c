#include <tenon/store.h>

#include "store/frames.h"

#include <stdlib.h>

typedef struct frames_head {
    uint64_t number, size;
} frames_head;

tn_framer tn_framer_open(tn_share share)
{
    return (tn_framer){.run = tn_store_new_within(share), .number = TN_NO_FRAME};
}

void tn_framer_turn(tn_framer *framer, uint64_t number)
{
    size_t size = tn_buffer_size(&framer->frame);
    if (size > sizeof(frames_head)) {
        *(frames_head *)framer->frame.data = (frames_head){framer->number, size - sizeof(frames_head)};
        tn_store_append(framer->run, tn_buffer_text(&framer->frame));
    }
    tn_buffer_cut(&framer->frame, 0);
    tn_buffer_push(&framer->frame, sizeof(frames_head));
    framer->number = number;
}

tn_store *tn_framer_close(tn_framer *framer)
{
    tn_framer_turn(framer, TN_NO_FRAME);
    tn_buffer_free(&framer->frame);
    if (tn_store_has_spilled(framer->run))
        tn_store_spill(framer->run);
    return framer->run;
}

static frames_head frames_peek(tn_frames *frames)
{
    frames_head head = {TN_NO_FRAME, 0};
    if (!frames->rest.len && frames->next_block < tn_store_block_count(frames->run))
        frames->rest = tn_store_block(frames->run, frames->next_block++, &frames->spare);
    if (frames->rest.len)
        memcpy(&head, frames->rest.ptr, sizeof head);
    return head;
}

uint64_t tn_frames_next(tn_frames *frames, size_t count)
{
    uint64_t lowest = TN_NO_FRAME;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = frames_peek(&frames[i]).number;
        lowest = TN_MIN(lowest, number);
    }
    return lowest;
}

void tn_frames_take(tn_frames *frames, size_t count, uint64_t number, tn_buffer *out)
{
    for (tn_frames *each = frames; each < frames + count; each++) {
        frames_head head = frames_peek(each);
        if (head.number != number)
            continue;
        tn_buffer_append(out, each->rest.ptr + sizeof head, head.size);
        each->rest = (tn_str){each->rest.ptr + sizeof head + head.size, each->rest.len - sizeof head - head.size};
    }
}

tn_store *tn_runs_merge(tn_store **runs, size_t count)
{
    if (count == 1)
        return runs[0];
    tn_framer out = tn_framer_open(TN_SHARE_NONE);
    tn_frames *frames = tn_alloc(count * sizeof *frames);
    for (size_t i = 0; i < count; i++)
        frames[i].run = runs[i];
    for (uint64_t number; (number = tn_frames_next(frames, count)) != TN_NO_FRAME;)
        tn_frames_take(frames, count, number, tn_framer_for(&out, number));
    for (size_t i = 0; i < count; i++) {
        tn_buffer_free(&frames[i].spare);
        tn_store_free(runs[i]);
    }
    free(frames);
    return tn_framer_close(&out);
}
