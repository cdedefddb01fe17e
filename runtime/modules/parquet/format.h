/* The numbers of the Parquet format that the reader and the writer share. */
#ifndef TENON_MODULES_PARQUET_FORMAT_H
#define TENON_MODULES_PARQUET_FORMAT_H

#include <tenon/base/buffer.h>

#define TN_PQ_MAGIC "PAR1"
#define TN_PQ_MAGIC_BYTES 4

/* A page has sizes of 31 bits, and a reader holds it whole. */
#define TN_PQ_LARGEST_PAGE ((size_t)1 << 30)

typedef enum tn_pq_encoding {
    TN_PQ_PLAIN = 0,
    TN_PQ_PLAIN_DICTIONARY = 2,
    TN_PQ_RLE = 3,
    TN_PQ_BIT_PACKED = 4,
    TN_PQ_DELTA = 5,
    TN_PQ_DELTA_LENGTHS = 6,
    TN_PQ_DELTA_PREFIXES = 7,
    TN_PQ_RLE_DICTIONARY = 8,
    TN_PQ_BYTE_STREAM_SPLIT = 9,
} tn_pq_encoding;

typedef enum tn_pq_codec {
    TN_PQ_UNCOMPRESSED,
    TN_PQ_SNAPPY,
    TN_PQ_GZIP,
    TN_PQ_LZO,
    TN_PQ_BROTLI,
    TN_PQ_LZ4_HADOOP,
    TN_PQ_ZSTD,
    TN_PQ_LZ4,
} tn_pq_codec;

typedef enum tn_pq_page_kind {
    TN_PQ_DATA_PAGE = 0,
    TN_PQ_DICTIONARY_PAGE = 2,
    TN_PQ_DATA_PAGE_2 = 3,
} tn_pq_page_kind;

enum { TN_PQ_REQUIRED, TN_PQ_OPTIONAL, TN_PQ_REPEATED };

/* The old annotations: ConvertedType. */
enum {
    TN_PQ_OLD_UTF8 = 0,
    TN_PQ_OLD_MAP = 1,
    TN_PQ_OLD_MAP_KEY_VALUE = 2,
    TN_PQ_OLD_LIST = 3,
    TN_PQ_OLD_DECIMAL = 5,
    TN_PQ_OLD_DATE = 6,
    TN_PQ_OLD_TIME_MILLIS = 7,
    TN_PQ_OLD_TIME_MICROS = 8,
    TN_PQ_OLD_TIMESTAMP_MILLIS = 9,
    TN_PQ_OLD_TIMESTAMP_MICROS = 10,
    TN_PQ_OLD_UINT_32 = 13,
    TN_PQ_OLD_UINT_64 = 14,
    TN_PQ_OLD_BSON = 20,
    TN_PQ_OLD_INTERVAL = 21,
};

/* The new annotations: the fields of LogicalType. */
enum {
    TN_PQ_NEW_STRING = 1,
    TN_PQ_NEW_MAP = 2,
    TN_PQ_NEW_LIST = 3,
    TN_PQ_NEW_DECIMAL = 5,
    TN_PQ_NEW_DATE = 6,
    TN_PQ_NEW_TIME = 7,
    TN_PQ_NEW_TIMESTAMP = 8,
    TN_PQ_NEW_INTEGER = 10,
    TN_PQ_NEW_BSON = 13,
    TN_PQ_NEW_UUID = 14,
    TN_PQ_NEW_FLOAT16 = 15,
    TN_PQ_NEW_VARIANT = 16,
    TN_PQ_NEW_GEOMETRY = 17,
    TN_PQ_NEW_GEOGRAPHY = 18,
};

/* Expands to a `case` for each bit width up to 32, so that the shifts of an inline function become constants. */
#define TN_PQ_FOUR_WIDTHS(each, from) each(from) each((from) + 1) each((from) + 2) each((from) + 3)
#define TN_PQ_SIXTEEN_WIDTHS(each, from)                                                                               \
    TN_PQ_FOUR_WIDTHS(each, from)                                                                                      \
    TN_PQ_FOUR_WIDTHS(each, (from) + 4) TN_PQ_FOUR_WIDTHS(each, (from) + 8) TN_PQ_FOUR_WIDTHS(each, (from) + 12)
#define TN_PQ_EACH_WIDTH(each) TN_PQ_SIXTEEN_WIDTHS(each, 1) TN_PQ_SIXTEEN_WIDTHS(each, 17)

TN_INLINE unsigned tn_pq_bit_width(uint64_t largest)
{
    return largest ? 64 - (unsigned)__builtin_clzll(largest) : 0;
}

TN_INLINE uint32_t tn_pq_load32(const void *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* Empties a buffer, and gives it as an unset array. */
TN_INLINE void *tn_pq_scratch(tn_buffer *buffer, size_t size)
{
    tn_buffer_cut(buffer, 0);
    return tn_buffer_push(buffer, size);
}

#endif
