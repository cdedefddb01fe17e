/* The gzip codec. */
#include <tenon/compression/gzip.h>

#include <stdlib.h>
#include <tenon/compression/compressor.h>
#include <zlib.h>

enum {
    GZIP_LEVEL = 3, /* the last of zlib's fast levels */
    GZIP_WINDOW_BITS = 15,
    GZIP_WRAPPED = 16,
    GZIP_MEMORY_LEVEL = 8,
    GZIP_FLUSH_BYTES = 16,
    GZIP_BEFORE_BLOCK = 128, /* in `data_type` */
};

typedef struct gzip_decompressor {
    z_stream stream;
    bool between_members;
} gzip_decompressor;

static void *gzip_allocate(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return tn_realloc(NULL, (size_t)count * size);
}

static void gzip_release(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

static void gzip_require(int status)
{
    if (status != Z_OK)
        tn_fail(TN_EXIT_SYSTEM, "zlib failed: %s", zError(status));
}

static void *gzip_open_decompressor(void)
{
    gzip_decompressor *decompressor = tn_alloc(sizeof *decompressor);
    decompressor->stream = (z_stream){.zalloc = gzip_allocate, .zfree = gzip_release};
    gzip_require(inflateInit2(&decompressor->stream, GZIP_WINDOW_BITS + GZIP_WRAPPED));
    return decompressor;
}

/* Returns false if there was nothing to read but padding. */
static bool gzip_inflate(gzip_decompressor *decompressor, tn_decompression *step, int flush)
{
    z_stream *stream = &decompressor->stream;
    if (decompressor->between_members) {
        while (step->from < step->from_end && !*step->from) /* Tapes and some uploaders pad with zeros. */
            step->from++;
        if (step->from == step->from_end)
            return false;
        gzip_require(inflateReset(stream));
    }
    stream->next_in = (Bytef *)step->from;
    stream->avail_in = (uInt)(step->from_end - step->from);
    stream->next_out = (Bytef *)step->to;
    stream->avail_out = (uInt)(step->to_end - step->to);
    int status = inflate(stream, flush);
    step->from = (const char *)stream->next_in;
    step->to = (char *)stream->next_out;
    step->is_whole = decompressor->between_members = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        step->problem = stream->msg ? stream->msg : zError(status);
    return true;
}

static void gzip_decompress(void *state, tn_decompression *step)
{
    gzip_inflate(state, step, Z_NO_FLUSH);
}

bool tn_gzip_skip_header(void *state, tn_decompression *step)
{
    gzip_decompressor *decompressor = state;
    if (!gzip_inflate(decompressor, step, Z_BLOCK))
        return false;
    return decompressor->between_members = decompressor->stream.data_type & GZIP_BEFORE_BLOCK;
}

static void gzip_close_decompressor(void *state)
{
    inflateEnd(&((gzip_decompressor *)state)->stream);
    free(state);
}

/* The result is the block's own tn_block_totals, and then deflated data that ends on a whole byte. */
static void gzip_compress(tn_str plain, tn_buffer *block)
{
    tn_block_totals totals = {plain.len, (uint32_t)crc32_z(0, (const Bytef *)plain.ptr, plain.len)};
    tn_buffer_append(block, &totals, sizeof totals);

    z_stream stream = {.zalloc = gzip_allocate, .zfree = gzip_release, .next_in = (Bytef *)plain.ptr};
    gzip_require(
        deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, -GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY));
    stream.avail_in = (uInt)plain.len;
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + GZIP_FLUSH_BYTES;
    stream.next_out = (Bytef *)tn_buffer_reserve(block, stream.avail_out);
    gzip_require(deflate(&stream, Z_SYNC_FLUSH));
    gzip_require(stream.avail_out ? Z_OK : Z_BUF_ERROR);
    block->at = (char *)stream.next_out;
    deflateEnd(&stream);
}

static tn_str gzip_account(tn_block_totals *totals, tn_str block)
{
    tn_block_totals own;
    memcpy(&own, block.ptr, sizeof own);
    totals->checksum = (uint32_t)crc32_combine(totals->checksum, own.checksum, (z_off_t)own.size);
    totals->size += own.size;
    return (tn_str){block.ptr + sizeof own, block.len - sizeof own};
}

static void gzip_trailer(const tn_block_totals *totals, tn_buffer *into)
{
    static const char last_block[] = {3, 0};
    uint32_t trailer[] = {totals->checksum, (uint32_t)totals->size};
    tn_buffer_append(into, last_block, sizeof last_block);
    tn_buffer_append(into, trailer, sizeof trailer);
}

/* The header has no name or time, so every run gives the same bytes. */
static tn_compressor *gzip_open_compressor(tn_byte_writer *write, void *subject)
{
    static const tn_block_format format = {TN_STR_INIT("\x1f\x8b\x08\0\0\0\0\0\0\x03"), gzip_compress, gzip_account,
                                           gzip_trailer};
    return tn_compressor_open(&format, write, subject);
}

const tn_codec tn_gzip = {"gzip", gzip_open_decompressor, gzip_decompress, gzip_close_decompressor,
                          gzip_open_compressor};
