/* Walks the pages of a column chunk, and takes each apart. */
#include <tenon/parquet/read.h>

#include "modules/parquet/page.h"

enum { PAGE_USUAL_HEADER_BYTES = 256, PAGE_LARGEST_HEADER = 64 << 20 };

void tn_pq_pages_fail(const tn_pq_pages *pages, tn_exit status, const char *problem)
{
    tn_arena arena = {0};
    tn_fail(status, "%s, column %s: %s", pages->name, tn_arena_quote(&arena, tn_pq_node_path(pages->leaf, &arena)),
            problem);
}

static void page_require(const tn_pq_pages *pages, bool holds, const char *problem)
{
    if (!holds)
        tn_pq_pages_fail(pages, TN_EXIT_DATA, problem);
}

tn_pq_pages tn_pq_pages_open(tn_input *input, const char *name, const tn_pq_footer *footer, size_t group,
                             const tn_pq_node *leaf)
{
    const tn_pq_chunk *chunk = &footer->groups[group].chunks[leaf->first_leaf];
    const tn_pq_pages pages = {
        input, name, leaf, (tn_pq_codec)chunk->codec, chunk->start, chunk->end, footer->start, chunk->value_count, -1};
    page_require(&pages, !chunk->is_encrypted, "it is encrypted, which Tenon cannot read");
    page_require(&pages, chunk->codec != TN_PQ_LZO && chunk->codec <= TN_PQ_LZ4,
                 "its codec is none of snappy, zstd, gzip, LZ4 and brotli");
    page_require(&pages, leaf->repetition || chunk->value_count == footer->groups[group].row_count,
                 "it is damaged: it has not one value for each row");
    return pages;
}

/* The three kinds of header number their fields differently. */
static void page_read_details(tn_thrift_field field, tn_pq_page_header *header, tn_pq_page_kind kind)
{
    while (tn_thrift_next(&field)) {
        if (field.id == 1)
            header->count = tn_thrift_count(&field, INT32_MAX);
        else if (field.id == (kind == TN_PQ_DATA_PAGE_2 ? 4 : 2))
            header->encoding = (tn_pq_encoding)tn_thrift_count(&field, INT32_MAX);
        else if (kind == TN_PQ_DATA_PAGE && field.id == 3)
            header->definition_encoding = (tn_pq_encoding)tn_thrift_count(&field, INT32_MAX);
        else if (kind == TN_PQ_DATA_PAGE && field.id == 4)
            header->repetition_encoding = (tn_pq_encoding)tn_thrift_count(&field, INT32_MAX);
        else if (kind == TN_PQ_DATA_PAGE_2 && field.id == 5)
            header->definition_bytes = tn_thrift_count(&field, INT32_MAX);
        else if (kind == TN_PQ_DATA_PAGE_2 && field.id == 6)
            header->repetition_bytes = tn_thrift_count(&field, INT32_MAX);
        else if (kind == TN_PQ_DATA_PAGE_2 && field.id == 7)
            header->is_compressed = tn_thrift_bool(&field);
    }
}

static tn_pq_page_header page_parse_header(tn_pq_cursor *from)
{
    tn_pq_page_header header = {.is_compressed = true};
    for (tn_thrift_field field = {.from = from}; tn_thrift_next(&field);) {
        if (field.id == 1) {
            header.kind = (tn_pq_page_kind)tn_thrift_count(&field, INT32_MAX);
        } else if (field.id == 2) {
            header.plain_size = tn_thrift_count(&field, INT32_MAX);
        } else if (field.id == 3) {
            header.packed_size = tn_thrift_count(&field, INT32_MAX);
        } else if (field.id == 4) {
            header.crc = (uint32_t)tn_thrift_number(&field);
            header.has_crc = true;
        } else if (field.id == 5 + (int)(header.kind & 3)) { /* the details of its own kind */
            page_read_details(tn_thrift_struct(&field), &header, header.kind);
        }
    }
    return header;
}

/* A header's size is known only once it is parsed, so more is read until it parses. Early versions of parquet-mr gave
 * chunks too small a size, so a page need only start within its chunk. */
static tn_pq_page_header page_read_header(tn_pq_pages *pages)
{
    page_require(pages, pages->offset < pages->end, "it is damaged: its pages end before its values do");
    const uint64_t left = pages->footer_start - pages->offset;
    for (size_t size = PAGE_USUAL_HEADER_BYTES;; size *= 8) {
        tn_buffer bytes = {0};
        size = TN_MIN(size, left);
        tn_input_read_at(pages->input, tn_buffer_push(&bytes, size), size, pages->offset);
        tn_pq_cursor from = tn_pq_cursor_over(tn_buffer_text(&bytes));
        tn_pq_page_header header = page_parse_header(&from);
        header.offset = pages->offset + size - tn_pq_left(&from);
        tn_buffer_free(&bytes);
        if (!from.failed) {
            pages->offset = header.offset + header.packed_size;
            page_require(pages, pages->offset <= pages->footer_start, "it is damaged: a page lies outside the file");
            return header;
        }
        page_require(pages, size < left && size < PAGE_LARGEST_HEADER, "it is damaged: a page has no sound header");
    }
}

tn_pq_page_header tn_pq_pages_next(tn_pq_pages *pages)
{
    for (;;) {
        const tn_pq_page_header header = page_read_header(pages);
        if (TN_MAX(header.plain_size, header.packed_size) > TN_PQ_LARGEST_PAGE || header.count > TN_PQ_MOST_PAGE_VALUES)
            tn_pq_pages_fail(pages, TN_EXIT_LIMIT, "a page is past the limit of 1 GiB or 134 million values");
        if (header.kind == TN_PQ_DICTIONARY_PAGE) {
            page_require(pages, pages->dictionary_size < 0, "it is damaged: it has two dictionaries");
            pages->dictionary_size = (int64_t)header.count;
            return header;
        }
        if ((header.kind == TN_PQ_DATA_PAGE || header.kind == TN_PQ_DATA_PAGE_2) && header.count) {
            page_require(pages, header.count <= pages->values_left, "it is damaged: its pages have too many values");
            pages->values_left -= header.count;
            return header;
        }
    }
}

/* Gives the page's bytes, expanded. Those of byte arrays outlive the decoder's buffers. */
static tn_str page_load(tn_pq_decoder *decoder, const tn_pq_pages *pages, const tn_pq_page_header *header,
                        tn_arena *arena)
{
    static const size_t most_expansion[] = {[TN_PQ_SNAPPY] = 32,      [TN_PQ_GZIP] = 1032,    [TN_PQ_LZ4] = 256,
                                            [TN_PQ_LZ4_HADOOP] = 256, [TN_PQ_ZSTD] = 1 << 15, [TN_PQ_BROTLI] = 1 << 24};
    const bool is_packed = pages->codec != TN_PQ_UNCOMPRESSED && header->is_compressed;
    const size_t size = is_packed ? header->plain_size : header->packed_size;
    const size_t levels = header->repetition_bytes + header->definition_bytes;
    page_require(pages,
                 levels <= TN_MIN(size, header->packed_size) &&
                     (!is_packed || size <= header->packed_size * most_expansion[pages->codec]),
                 "it is damaged: a page's sizes do not agree");
    char *plain = pages->leaf->physical >= TN_PQ_BYTE_ARRAY ? tn_arena_alloc(arena, size + 1)
                                                            : tn_pq_scratch(&decoder->plain, size);
    char *packed = is_packed ? tn_pq_scratch(&decoder->packed, header->packed_size) : plain;
    tn_input_read_at(pages->input, packed, header->packed_size, header->offset);
    page_require(pages, !header->has_crc || tn_pq_crc((tn_str){packed, header->packed_size}) == header->crc,
                 "it is damaged: a page does not match its checksum");
    if (is_packed) {
        memcpy(plain, packed, levels);
        const tn_str rest = {packed + levels, header->packed_size - levels};
        page_require(pages,
                     size == levels || tn_pq_decompress(decoder, pages->codec, rest, plain + levels, size - levels),
                     "it is damaged: a page cannot be decompressed");
    }
    return (tn_str){plain, size};
}

static bool page_all_below(const uint32_t *numbers, size_t count, uint32_t limit)
{
    typedef uint32_t four_numbers __attribute__((vector_size(16), aligned(4), may_alias));
    four_numbers below = ~(four_numbers){0};
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + 4 <= count; i += 4)
        below &= (four_numbers)(*(const four_numbers *)(numbers + i) < limit);
    bool all = below[0] & below[1] & below[2] & below[3];
    for (; i < count; i++)
        all &= numbers[i] < limit;
    return all;
}

/* Whether the runs start with one of `level` that covers the page. */
static bool page_is_one_run(tn_pq_cursor runs, size_t count, uint32_t level)
{
    const uint64_t head = tn_pq_varint(&runs);
    return head % 2 == 0 && head / 2 >= count && (unsigned char)*tn_pq_take(&runs, 1).ptr == level;
}

/* Gives NULL for a leaf with no such levels, and for definition levels that are all the highest. */
static const uint32_t *page_take_levels(tn_pq_decoder *decoder, const tn_pq_pages *pages,
                                        const tn_pq_page_header *header, tn_pq_cursor *from, bool defines)
{
    const uint32_t highest = defines ? pages->leaf->definition : pages->leaf->repetition;
    const tn_pq_encoding encoding = defines ? header->definition_encoding : header->repetition_encoding;
    const bool is_old = header->kind == TN_PQ_DATA_PAGE && encoding == TN_PQ_BIT_PACKED;
    size_t size = defines ? header->definition_bytes : header->repetition_bytes;
    if (header->kind == TN_PQ_DATA_PAGE && highest && !is_old) {
        page_require(pages, encoding == TN_PQ_RLE, "it is damaged: its levels have an unknown encoding");
        size = tn_pq_load32(tn_pq_take(from, sizeof(uint32_t)).ptr);
    }
    tn_pq_cursor runs = tn_pq_cursor_over(tn_pq_take(from, size));
    if (!highest || (defines && page_is_one_run(runs, header->count, highest)))
        return NULL;
    uint32_t *levels = tn_pq_scratch(defines ? &decoder->definitions : &decoder->repetitions, header->count * 4);
    if (is_old)
        tn_pq_take_old_levels(from, tn_pq_bit_width(highest), levels, header->count);
    else
        tn_pq_take_runs(&runs, tn_pq_bit_width(highest), levels, header->count);
    page_require(pages, !runs.failed && !from->failed && page_all_below(levels, header->count, highest + 1),
                 "it is damaged: a page's levels cannot be decoded");
    return levels;
}

static uint32_t *page_take_indices(const tn_pq_pages *pages, tn_pq_cursor *from, size_t count, size_t room,
                                   tn_arena *arena)
{
    page_require(pages, pages->dictionary_size >= 0, "it is damaged: its dictionary is missing");
    uint32_t *indices = tn_arena_alloc(arena, (room + 8) * sizeof *indices);
    tn_pq_take_runs(from, (unsigned char)*tn_pq_take(from, 1).ptr, indices, count);
    page_require(pages, from->failed || page_all_below(indices, count, (uint32_t)pages->dictionary_size),
                 "it is damaged: a value is not in its dictionary");
    return indices;
}

tn_pq_page tn_pq_page_read(tn_pq_decoder *decoder, const tn_pq_pages *pages, const tn_pq_page_header *header,
                           tn_arena *arena)
{
    tn_pq_cursor from = tn_pq_cursor_over(page_load(decoder, pages, header, arena));
    tn_pq_page page = {.values.count = header->count};
    const bool is_data = header->kind != TN_PQ_DICTIONARY_PAGE;
    if (is_data) {
        page.repetitions = page_take_levels(decoder, pages, header, &from, false);
        page.definitions = page_take_levels(decoder, pages, header, &from, true);
    }
    if (page.definitions) {
        size_t present = 0;
        const uint32_t highest = pages->leaf->definition;
#pragma GCC unroll 4
        for (size_t i = 0; i < header->count; i++)
            present += page.definitions[i] == highest;
        page.values.count = present;
        page.definitions = present < header->count ? page.definitions : NULL;
    }
    if (page.values.count == 0)
        return page;

    const bool names_dictionary =
        header->encoding == TN_PQ_PLAIN_DICTIONARY || header->encoding == TN_PQ_RLE_DICTIONARY;
    if (is_data && names_dictionary)
        page.values.indices = page_take_indices(pages, &from, page.values.count, header->count, arena);
    else if (!tn_pq_take_values(decoder, &from, pages->leaf, names_dictionary ? TN_PQ_PLAIN : header->encoding,
                                &page.values, arena))
        tn_pq_pages_fail(pages, TN_EXIT_DATA, "it has an encoding that Tenon does not know");
    page_require(pages, !from.failed, "it is damaged: a page's values cannot be decoded");
    return page;
}

void tn_pq_decoder_free(tn_pq_decoder *decoder)
{
    tn_buffer *buffers[] = {&decoder->packed,      &decoder->plain,  &decoder->definitions,
                            &decoder->repetitions, &decoder->values, &decoder->lengths};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    tn_pq_decompressor_free(decoder);
}
