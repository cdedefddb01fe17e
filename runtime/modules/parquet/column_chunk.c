/* Chooses an encoding for one column of one row group, and makes its compressed pages. */
#include <tenon/parquet/write.h>

#include "modules/parquet/thrift.h"
#include "modules/parquet/writer.h"

#include <snappy-c.h>
#include <zstd.h>

enum {
    PAGES_MOST_ROWS = 1 << 16,
    PAGES_USUAL_BYTES = 1 << 20,
    PAGES_ZSTD_LEVEL = 1,
    PAGES_SAMPLE = 256,

    /* Wider deltas save less than a codec finds in the plain bytes. */
    PAGES_WIDEST_DELTAS = 40,
};

typedef struct pages_writer {
    tn_pq_encoder *encoder;
    tn_pq_column_chunk *chunk;
    tn_type type;
    tn_pq_codec codec;
    tn_pq_values values, entries;
} pages_writer;

static size_t pages_count_nulls(const char *nulls, size_t count)
{
    size_t total = 0, i = 0;
    for (; i + 8 <= count; i += 8)
        total += tn_load64(nulls + i) * UINT64_C(0x0101010101010101) >> 56;
    for (; i < count; i++)
        total += (size_t)nulls[i];
    return total;
}

TN_INLINE void pages_drop_nulls(tn_pq_column_chunk *chunk, const size_t size)
{
    const char *nulls = chunk->nulls.data, *from = chunk->slots.data;
    char *to = chunk->slots.data;
    for (size_t i = 0, count = tn_buffer_size(&chunk->nulls); i < count; i++, from += size) {
        memmove(to, from, size);
        to += size & ((size_t)nulls[i] - 1);
    }
}

/* zstd's frames get a checksum, which every reader verifies, and which costs far less than a page's CRC. */
static tn_str pages_compress(tn_pq_encoder *encoder, tn_pq_codec codec)
{
    const tn_str page = tn_buffer_text(&encoder->page);
    if (codec == TN_PQ_UNCOMPRESSED)
        return page;
    size_t size = codec == TN_PQ_SNAPPY ? snappy_max_compressed_length(page.len) : ZSTD_compressBound(page.len);
    char *packed = tn_pq_scratch(&encoder->packed, size);
    if (codec == TN_PQ_SNAPPY) {
        (void)snappy_compress(page.ptr, page.len, packed, &size); /* It fails only for want of room. */
        return (tn_str){packed, size};
    }
    if (!encoder->zstd && (encoder->zstd = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, PAGES_ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1);
    }
    if (!encoder->zstd || ZSTD_isError(size = ZSTD_compress2(encoder->zstd, packed, size, page.ptr, page.len)))
        tn_fail(TN_EXIT_LIMIT, "out of memory for zstd");
    return (tn_str){packed, size};
}

/* Appends the encoder's page, after its header. */
static void pages_put(pages_writer *writer, tn_pq_page_kind kind, size_t count, tn_pq_encoding encoding)
{
    tn_buffer *out = &writer->chunk->pages;
    const size_t start = tn_buffer_size(out), plain = tn_buffer_size(&writer->encoder->page);
    const tn_str packed = pages_compress(writer->encoder, writer->codec);
    tn_thrift_writer header = {.out = out};
    tn_thrift_put_i32(&header, 1, kind);
    tn_thrift_put_i32(&header, 2, (int64_t)plain);
    tn_thrift_put_i32(&header, 3, (int64_t)packed.len);
    tn_thrift_writer details = tn_thrift_put_struct(&header, kind == TN_PQ_DATA_PAGE ? 5 : 7);
    tn_thrift_put_i32(&details, 1, (int64_t)count);
    tn_thrift_put_i32(&details, 2, encoding);
    if (kind == TN_PQ_DATA_PAGE) {
        tn_thrift_put_i32(&details, 3, TN_PQ_RLE); /* of the definition levels */
        tn_thrift_put_i32(&details, 4, TN_PQ_RLE); /* of the repetition levels */
    }
    tn_thrift_put_end(&details);
    tn_thrift_put_end(&header);
    writer->chunk->plain_bytes += tn_buffer_size(out) - start + plain;
    tn_buffer_append(out, packed.ptr, packed.len);
    tn_buffer_cut(&writer->encoder->page, 0);
}

/* The most entries with which a dictionary is smaller than `bits` for each value. */
static size_t pages_most_entries(size_t count, double bits, double entry_bits)
{
    size_t most = count / 2;
    while (most > 1 && tn_pq_bit_width(most - 1) + entry_bits * (double)most / (double)count > bits)
        most -= (most + 7) / 8;
    return most;
}

/* Whether a sample of the numbers often repeats the one before, as amounts that are mostly zero do. */
static bool pages_often_repeat(const tn_pq_values *values)
{
    size_t repeats = 0, tried = 0;
    for (size_t i = 1; i < values->count; i += values->count / PAGES_SAMPLE + 1, tried++)
        repeats += values->numbers[i] == values->numbers[i - 1];
    return 3 * repeats > tried;
}

static tn_pq_encoding pages_choose_for_integers(pages_writer *writer)
{
    const tn_pq_values *values = &writer->values;
    const tn_pq_range range = tn_pq_find_bounds(writer->chunk, values, writer->type);
    if (writer->type.kind == TN_BOOL)
        return TN_PQ_PLAIN;
    const unsigned range_bits = tn_pq_bit_width((uint64_t)range.greatest - (uint64_t)range.least);
    const double bits = range_bits <= TN_PQ_WIDEST_DELTA_RANGE ? tn_pq_delta_bits(values->numbers, values->count) : 64;

    /* One wide delta widens all those around it, while a codec finds the repeats in plain numbers. */
    const bool suits_codec = writer->codec != TN_PQ_UNCOMPRESSED && bits > 16 && pages_often_repeat(values);
    const size_t most = pages_most_entries(values->count, suits_codec ? 16 : bits, range_bits + 8);
    if (tn_pq_build_dictionary(writer->encoder, values, &range, most, &writer->entries))
        return TN_PQ_RLE_DICTIONARY;
    return bits <= PAGES_WIDEST_DELTAS && !suits_codec ? TN_PQ_DELTA : TN_PQ_PLAIN;
}

static tn_pq_encoding pages_choose(pages_writer *writer)
{
    const tn_pq_values *values = &writer->values;
    if (values->count == 0)
        return TN_PQ_PLAIN;
    if (values->numbers && writer->type.kind != TN_DOUBLE && writer->type.kind != TN_FLOAT)
        return pages_choose_for_integers(writer);
    const bool repeats = tn_pq_build_dictionary(writer->encoder, values, NULL, values->count / 2, &writer->entries);
    tn_pq_find_bounds(writer->chunk, repeats ? &writer->entries : values, writer->type);
    return repeats ? TN_PQ_RLE_DICTIONARY : writer->type.kind == TN_STRING ? TN_PQ_DELTA_LENGTHS : TN_PQ_PLAIN;
}

/* Starts a page with its definition levels, and returns how many of its rows have values. */
static size_t pages_put_levels(pages_writer *writer, const char *nulls, size_t rows)
{
    tn_buffer *page = &writer->encoder->page;
    const size_t null_count = writer->chunk->null_count ? pages_count_nulls(nulls, rows) : 0;
    tn_buffer_push(page, sizeof(uint32_t));
    if (null_count) {
        uint32_t *levels = tn_pq_scratch(&writer->encoder->levels, rows * sizeof *levels);
        for (size_t i = 0; i < rows; i++)
            levels[i] = (uint32_t)nulls[i] ^ 1;
        tn_pq_put_runs(page, levels, rows, 1);
    } else {
        tn_pq_put_run(page, 1, rows, 1);
    }
    memcpy(page->data, &(uint32_t){(uint32_t)(tn_buffer_size(page) - sizeof(uint32_t))}, sizeof(uint32_t));
    return rows - null_count;
}

static void pages_put_data(pages_writer *writer, size_t row_count)
{
    const tn_pq_encoding encoding = writer->chunk->encoding;
    const size_t text_bytes = encoding == TN_PQ_RLE_DICTIONARY ? 0 : writer->values.text.len;
    const size_t page_rows = TN_MIN(row_count / (text_bytes / PAGES_USUAL_BYTES + 1) + 1, (size_t)PAGES_MOST_ROWS);
    tn_buffer *page = &writer->encoder->page;
    for (size_t row = 0, done = 0; row < row_count; row += page_rows) {
        const size_t rows = TN_MIN(page_rows, row_count - row);
        const size_t count = pages_put_levels(writer, writer->chunk->nulls.data + row, rows);
        if (encoding == TN_PQ_RLE_DICTIONARY) {
            const unsigned width = TN_MAX(tn_pq_bit_width(writer->entries.count - 1), 1U);
            *(char *)tn_buffer_push(page, 1) = (char)width;
            tn_pq_put_runs(page, (const uint32_t *)(void *)writer->encoder->indices.data + done, count, width);
        } else if (encoding == TN_PQ_DELTA) {
            tn_pq_put_deltas(page, writer->values.numbers + done, count);
        } else if (encoding == TN_PQ_DELTA_LENGTHS) {
            tn_pq_put_delta_lengths(page, &writer->values, count, &writer->encoder->levels);
        } else {
            tn_pq_put_plain(page, &writer->values, count, writer->type);
        }
        pages_put(writer, TN_PQ_DATA_PAGE, rows, encoding);
        done += count;
    }
}

void tn_pq_encode_column(tn_pq_encoder *encoder, tn_pq_column_chunk *chunk, tn_type type, tn_pq_codec codec)
{
    const size_t row_count = tn_buffer_size(&chunk->nulls);
    const bool is_text = tn_pq_holds_text(type);
    chunk->null_count = pages_count_nulls(chunk->nulls.data, row_count);
    if (chunk->null_count && is_text)
        pages_drop_nulls(chunk, sizeof(uint32_t));
    else if (chunk->null_count)
        pages_drop_nulls(chunk, sizeof(int64_t));

    const void *slots = chunk->slots.data;
    pages_writer writer = {
        .encoder = encoder,
        .chunk = chunk,
        .type = type,
        .codec = codec,
        .values = {row_count - chunk->null_count, is_text ? NULL : slots, slots, tn_buffer_text(&chunk->text)},
    };
    tn_buffer_cut(&chunk->pages, 0);
    chunk->plain_bytes = 0;
    chunk->has_bounds = false;
    chunk->encoding = pages_choose(&writer);
    if (chunk->encoding == TN_PQ_RLE_DICTIONARY) {
        tn_pq_values entries = writer.entries;
        tn_pq_put_plain(&encoder->page, &entries, entries.count, type);
        pages_put(&writer, TN_PQ_DICTIONARY_PAGE, writer.entries.count, TN_PQ_PLAIN);
    }
    chunk->dictionary_bytes = tn_buffer_size(&chunk->pages);
    pages_put_data(&writer, row_count);
}

void tn_pq_encoder_free(tn_pq_encoder *encoder)
{
    tn_buffer *buffers[] = {&encoder->table,  &encoder->indices, &encoder->entry_slots, &encoder->entry_text,
                            &encoder->levels, &encoder->page,    &encoder->packed};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    ZSTD_freeCCtx(encoder->zstd);
}
