/* Writes runs, and reads or merges them by the numbers of their segments. */
#include <tenon/spill/runs.h>

#include "core/store/memory.h"

enum { RUN_SMALLEST_PAGED_BUFFER = 4 << 20 };

typedef struct run_header {
    uint64_t number, size;
} run_header;

tn_run_writer tn_run_open(tn_share share)
{
    return (tn_run_writer){tn_store_new_within(share), TN_NO_SEGMENT, tn_memory_block_size(), {0}};
}

void tn_run_start_segment(tn_run_writer *writer, uint64_t number)
{
    size_t size = tn_buffer_size(&writer->segment);
    if (size > sizeof(run_header)) {
        *(run_header *)writer->segment.data = (run_header){writer->number, size - sizeof(run_header)};
        tn_store_append(writer->run, tn_buffer_text(&writer->segment));
    }
    tn_buffer_cut(&writer->segment, 0);
    tn_buffer_push(&writer->segment, sizeof(run_header));
    writer->number = number;
}

tn_store *tn_run_close(tn_run_writer *writer)
{
    tn_run_start_segment(writer, TN_NO_SEGMENT);
    tn_buffer_free(&writer->segment);
    if (tn_store_has_spilled(writer->run))
        tn_store_spill(writer->run);
    return writer->run;
}

char *tn_paged_buffer_push(tn_paged_buffer *buffer, size_t size)
{
    const size_t used = tn_buffer_size(&buffer->bytes), needed = used + size;
    const bool must_grow = (uintptr_t)buffer->bytes.end - (uintptr_t)buffer->bytes.at <= size;
    if (must_grow && (buffer->is_paged || needed > TN_MAX(tn_memory_allowance(), (size_t)RUN_SMALLEST_PAGED_BUFFER))) {
        char *moved = tn_memory_take_paged(2 * needed);
        if (used)
            memcpy(moved, buffer->bytes.data, used);
        tn_paged_buffer_free(buffer);
        *buffer = (tn_paged_buffer){{moved, moved + used, moved + 2 * needed}, true};
    }
    return tn_buffer_push(&buffer->bytes, size);
}

void tn_paged_buffer_free(tn_paged_buffer *buffer)
{
    if (buffer->is_paged)
        tn_memory_release(buffer->bytes.data);
    else
        tn_buffer_free(&buffer->bytes);
    *buffer = (tn_paged_buffer){0};
}

/* Many runs are open at once, so of a block of long rows only the header is read until the block is taken. */
static run_header run_next_header(tn_store_cursor *run)
{
    run_header header = {TN_NO_SEGMENT, 0};
    if (!run->rest.len) {
        const size_t most = 4 * tn_memory_block_size(), block = run->next_block;
        tn_buffer_empty(&run->spare, 2 * most);
        if (block < tn_store_block_count(run->store) && tn_store_block_size(run->store, block) > most) {
            memcpy(&header, tn_store_slice(run->store, block, 0, sizeof header, &run->spare).ptr, sizeof header);
            return header;
        }
    }
    if (run->rest.len || tn_store_next(run))
        memcpy(&header, run->rest.ptr, sizeof header);
    return header;
}

uint64_t tn_runs_lowest(tn_store_cursor *runs, size_t count)
{
    uint64_t lowest = TN_NO_SEGMENT;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = run_next_header(&runs[i]).number;
        lowest = TN_MIN(lowest, number);
    }
    return lowest;
}

/* Takes the run's next segment if it has this number. Its bytes last until the run is read again. */
static bool run_take_segment(tn_store_cursor *run, uint64_t number, tn_str *bytes)
{
    run_header header = run_next_header(run);
    if (header.number != number)
        return false;
    if (!run->rest.len)
        tn_store_next(run);
    *bytes = (tn_str){run->rest.ptr + sizeof header, header.size};
    run->rest = (tn_str){bytes->ptr + header.size, run->rest.len - sizeof header - header.size};
    return true;
}

void tn_runs_take(tn_store_cursor *runs, size_t count, uint64_t number, tn_paged_buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        for (tn_str bytes; run_take_segment(&runs[i], number, &bytes);)
            memcpy(tn_paged_buffer_push(out, bytes.len), bytes.ptr, bytes.len);
    }
}

tn_store *tn_runs_merge(tn_store_cursor *runs, size_t count)
{
    if (count == 1)
        return runs[0].store;
    tn_run_writer out = tn_run_open(TN_SHARE_NONE);
    for (uint64_t number; (number = tn_runs_lowest(runs, count)) != TN_NO_SEGMENT;) {
        for (size_t i = 0; i < count; i++) {
            for (tn_str bytes; run_take_segment(&runs[i], number, &bytes);)
                tn_buffer_append(tn_run_segment(&out, number), bytes.ptr, bytes.len);
        }
    }
    for (size_t i = 0; i < count; i++)
        tn_store_free(runs[i].store);
    return tn_run_close(&out);
}
