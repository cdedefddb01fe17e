/* Turns rows into blocks of columns, while they are still in the cache of the thread that made them. */
#include <tenon/parquet/write.h>

#include "modules/parquet/writer.h"

enum { TRANSPOSE_MOST_ROWS = 512, TRANSPOSE_USUAL_BYTES = 128 << 10 };

typedef struct transpose_block {
    const char *base;
    size_t count;
    uint32_t rows[TRANSPOSE_MOST_ROWS];  /* where each row starts, from `base` */
    uint32_t texts[TRANSPOSE_MOST_ROWS]; /* and where its next text does */
} transpose_block;

static char *transpose_numbers(const transpose_block *block, size_t offset, char *to)
{
    const size_t count = block->count;
    const char *base = block->base + offset;
    char *slots = to + count;
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        const char *cell = base + block->rows[r];
        to[r] = *cell;
        tn_store64(slots + r * sizeof(int64_t), tn_load64(cell + 1));
    }
    return slots + count * sizeof(int64_t);
}

static char *transpose_texts(transpose_block *block, size_t offset, char *to)
{
    const size_t count = block->count;
    const char *base = block->base;
    char *slots = to + count, *text = slots + count * sizeof(uint32_t);
    for (size_t r = 0; r < count; r++) {
        const char *cell = base + block->rows[r] + offset;
        const uint32_t length = tn_pq_load32(cell + 1), start = block->texts[r];
        block->texts[r] = start + length;
        to[r] = *cell;
        memcpy(slots + r * sizeof length, &length, sizeof length);
        text = tn_put(text, (tn_str){base + start, length});
    }
    return text;
}

/* A block is made past the buffer's end and moved back. It is never larger than its rows. */
void tn_pq_transpose(const tn_pq_table *table, tn_buffer *rows)
{
    const size_t size = tn_buffer_size(rows), fixed_bytes = TN_PARQUET_SIZE_BYTES + table->fixed_bytes;
    if (size > UINT32_MAX) /* The pipeline refuses such a buffer. */
        return;
    size_t done = 0;
    transpose_block block;
    for (size_t read = 0; read < size;) {
        const size_t most = TN_MIN(size - read, (size_t)TRANSPOSE_USUAL_BYTES);
        size_t taken = 0, count = 0;
        for (const char *base = rows->data + read; taken < most && count < TRANSPOSE_MOST_ROWS; count++) {
            block.rows[count] = (uint32_t)taken;
            block.texts[count] = (uint32_t)(taken + fixed_bytes);
            taken += tn_pq_load32(base + taken);
        }
        char *start = tn_buffer_reserve(rows, taken), *to = start + sizeof(uint32_t);
        memcpy(start, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
        block.base = rows->data + read;
        block.count = count;
        size_t offset = TN_PARQUET_SIZE_BYTES;
        for (uint32_t column = 0; column < table->column_count; column++) {
            const tn_type type = table->columns[column].type;
            to = tn_pq_holds_text(type) ? transpose_texts(&block, offset, to) : transpose_numbers(&block, offset, to);
            offset += 1 + tn_pq_slot_bytes(type);
        }
        memcpy(rows->data + done, start, (size_t)(to - start));
        done += (size_t)(to - start);
        read += taken;
    }
    tn_buffer_cut(rows, done);
}
