#include <tenon/store/store.h>

#include "core/store/frames.h"

#include <stdlib.h>

typedef struct frames_head {
    uint64_t number, size;
} frames_head;

tn_framer tn_framer_open(tn_share share)
{
    return (tn_framer){.run = tn_store_new_within(share), .number = TN_NO_FRAME, .full_size = tn_memory_block_size()};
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

static void frames_read_block(tn_frames *frames)
{
    if (!frames->rest.len)
        frames->rest = tn_store_block(frames->run, frames->next_block++, &frames->spare);
}

/* Many runs are open at once, so a block of long rows is held only while it is being taken. */
static frames_head frames_peek(tn_frames *frames)
{
    frames_head head = {TN_NO_FRAME, 0};
    if (!frames->rest.len) {
        const size_t most = 4 * tn_memory_block_size();
        tn_buffer_empty(&frames->spare, 2 * most);
        if (frames->next_block == tn_store_block_count(frames->run))
            return head;
        if (tn_store_block_size(frames->run, frames->next_block) > most) {
            memcpy(&head, tn_store_slice(frames->run, frames->next_block, 0, sizeof head, &frames->spare).ptr,
                   sizeof head);
            return head;
        }
    }
    frames_read_block(frames);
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

/* Takes the run's next frame if it has this number. Its bytes last until the run is read again. */
static bool frames_take_one(tn_frames *frames, uint64_t number, tn_str *bytes)
{
    frames_head head = frames_peek(frames);
    if (head.number != number)
        return false;
    frames_read_block(frames);
    *bytes = (tn_str){frames->rest.ptr + sizeof head, head.size};
    frames->rest = (tn_str){bytes->ptr + head.size, frames->rest.len - sizeof head - head.size};
    return true;
}

void tn_frames_take(tn_frames *frames, size_t count, uint64_t number, tn_paged_buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        for (tn_str bytes; frames_take_one(&frames[i], number, &bytes);)
            memcpy(tn_paged_buffer_push(out, bytes.len), bytes.ptr, bytes.len);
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
    for (uint64_t number; (number = tn_frames_next(frames, count)) != TN_NO_FRAME;) {
        for (size_t i = 0; i < count; i++) {
            for (tn_str bytes; frames_take_one(&frames[i], number, &bytes);)
                tn_buffer_append(tn_framer_for(&out, number), bytes.ptr, bytes.len);
        }
    }
    for (size_t i = 0; i < count; i++) {
        tn_buffer_free(&frames[i].spare);
        tn_store_free(runs[i]);
    }
    free(frames);
    return tn_framer_close(&out);
}
