/* Expands a page with the library of its codec. */
#include <tenon/parquet/read.h>

#include "modules/parquet/page.h"

#include <brotli/decode.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

/* A page may hold several members. */
static bool decompress_gzip(tn_str packed, char *to, size_t size)
{
    enum { ANY_WRAPPER = 32 };
    z_stream stream = {.next_in = (Bytef *)packed.ptr, .avail_in = (uInt)packed.len};
    stream.next_out = (Bytef *)to;
    stream.avail_out = (uInt)size;
    if (inflateInit2(&stream, MAX_WBITS + ANY_WRAPPER) != Z_OK)
        tn_fail(TN_EXIT_LIMIT, "out of memory for gzip");
    int result;
    while ((result = inflate(&stream, Z_FINISH)) == Z_STREAM_END && stream.avail_in)
        inflateReset(&stream);
    inflateEnd(&stream);
    return result == Z_STREAM_END && stream.avail_out == 0;
}

static bool decompress_lz4(tn_str packed, char *to, size_t size)
{
    return LZ4_decompress_safe(packed.ptr, to, (int)packed.len, (int)size) == (int)size;
}

static size_t decompress_big_endian(tn_pq_cursor *from)
{
    return __builtin_bswap32(tn_pq_load32(tn_pq_take(from, sizeof(uint32_t)).ptr));
}

/* Hadoop writes blocks: a plain size, and then pieces that each follow their packed size. */
static bool decompress_lz4_hadoop(tn_str packed, char *to, size_t size)
{
    tn_pq_cursor from = tn_pq_cursor_over(packed);
    while (tn_pq_left(&from)) {
        size_t block = decompress_big_endian(&from);
        if (block > size)
            return false;
        for (size -= block; block;) {
            const tn_str piece = tn_pq_take(&from, decompress_big_endian(&from));
            const int made = LZ4_decompress_safe(piece.ptr, to, (int)piece.len, (int)block);
            if (made <= 0)
                return false;
            to += made;
            block -= (size_t)made;
        }
    }
    return size == 0 && !from.failed;
}

bool tn_pq_decompress(tn_pq_decoder *decoder, tn_pq_codec codec, tn_str packed, char *to, size_t size)
{
    size_t made = size;
    switch (codec) {
    case TN_PQ_SNAPPY:
        return snappy_uncompress(packed.ptr, packed.len, to, &made) == SNAPPY_OK && made == size;
    case TN_PQ_GZIP:
        return decompress_gzip(packed, to, size);
    case TN_PQ_BROTLI:
        return BrotliDecoderDecompress(packed.len, (const uint8_t *)packed.ptr, &made, (uint8_t *)to) ==
                   BROTLI_DECODER_RESULT_SUCCESS &&
               made == size;
    case TN_PQ_LZ4_HADOOP: /* Arrow once wrote bare blocks under this number. */
        return decompress_lz4_hadoop(packed, to, size) || decompress_lz4(packed, to, size);
    case TN_PQ_LZ4:
        return decompress_lz4(packed, to, size);
    case TN_PQ_ZSTD:
        if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
            tn_fail(TN_EXIT_LIMIT, "out of memory for zstd");
        return ZSTD_decompressDCtx(decoder->zstd, to, size, packed.ptr, packed.len) == size;
    default:
        return false;
    }
}

void tn_pq_decompressor_free(tn_pq_decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
}

uint32_t tn_pq_crc(tn_str bytes)
{
    return (uint32_t)crc32(0, (const Bytef *)bytes.ptr, (uInt)bytes.len);
}
