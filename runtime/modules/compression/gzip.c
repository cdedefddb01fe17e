/* The gzip codec. */
#include <tenon/compression/gzip.h>

#include <stdlib.h>
#include <zlib.h>

enum {
    GZIP_LEVEL = 3, /* the last of zlib's fast levels */
    GZIP_WRAPPED = 16,
    GZIP_MEMORY_LEVEL = 8,
    GZIP_FLUSH_BYTES = 16,
};

typedef struct gzip_decompressor {
    z_stream stream;
    bool between_members;
} gzip_decompressor;

static void gzip_require(int status)
{
    if (status != Z_OK)
        tn_fail(status == Z_MEM_ERROR ? TN_EXIT_LIMIT : TN_EXIT_SYSTEM, "zlib failed: %s", zError(status));
}

static void *gzip_open_decompressor(void)
{
    gzip_decompressor *decompressor = tn_alloc(sizeof *decompressor);
    gzip_require(inflateInit2(&decompressor->stream, MAX_WBITS + GZIP_WRAPPED));
    return decompressor;
}

static void gzip_decompress(void *state, tn_decompression *step)
{
    gzip_decompressor *decompressor = state;
    z_stream *stream = &decompressor->stream;
    if (decompressor->between_members) {
        while (step->from < step->from_end && !*step->from) /* Tapes and some uploaders pad with zeros. */
            step->from++;
        if (step->from == step->from_end)
            return;
        gzip_require(inflateReset(stream));
    }
    stream->next_in = (Bytef *)step->from;
    stream->avail_in = (uInt)(step->from_end - step->from);
    stream->next_out = (Bytef *)step->to;
    stream->avail_out = (uInt)(step->to_end - step->to);
    int status = inflate(stream, Z_NO_FLUSH);
    gzip_require(status == Z_MEM_ERROR ? status : Z_OK);
    step->from = (const char *)stream->next_in;
    step->to = (char *)stream->next_out;
    step->is_whole = decompressor->between_members = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        step->problem = stream->msg ? stream->msg : zError(status);
}

static void gzip_close_decompressor(void *state)
{
    inflateEnd(&((gzip_decompressor *)state)->stream);
    free(state);
}

/* Deflaters wait here between blocks, by level, as their memory would otherwise be paged in anew for each. */
static tn_buffer gzip_idle[GZIP_LEVEL + 1];
static pthread_mutex_t gzip_idle_lock = PTHREAD_MUTEX_INITIALIZER;

/* Gives deflated data that ends on a whole byte. */
static uint32_t gzip_compress(int level, tn_str plain, tn_buffer *block)
{
    tn_buffer *idle = &gzip_idle[level];
    pthread_mutex_lock(&gzip_idle_lock);
    z_stream *stream = tn_buffer_size(idle) ? *(z_stream **)(idle->at -= sizeof stream) : tn_alloc(sizeof *stream);
    pthread_mutex_unlock(&gzip_idle_lock);
    gzip_require(stream->state
                     ? deflateReset(stream)
                     : deflateInit2(stream, level, Z_DEFLATED, -MAX_WBITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY));
    stream->next_in = (Bytef *)plain.ptr;
    stream->avail_in = (uInt)plain.len;
    stream->avail_out = (uInt)deflateBound(stream, plain.len) + GZIP_FLUSH_BYTES;
    stream->next_out = (Bytef *)tn_buffer_reserve(block, stream->avail_out);
    gzip_require(deflate(stream, Z_SYNC_FLUSH));
    gzip_require(stream->avail_out ? Z_OK : Z_BUF_ERROR);
    block->at = (char *)stream->next_out;

    pthread_mutex_lock(&gzip_idle_lock);
    tn_buffer_append(idle, &stream, sizeof stream);
    pthread_mutex_unlock(&gzip_idle_lock);
    return (uint32_t)crc32_z(0, (const Bytef *)plain.ptr, plain.len);
}

static uint32_t gzip_combine(uint32_t checksum, uint32_t next_checksum, size_t next_size)
{
    return (uint32_t)crc32_combine(checksum, next_checksum, (z_off_t)next_size);
}

const tn_block_format tn_raw_deflate = {TN_STR_INIT(""), Z_BEST_SPEED, gzip_compress, gzip_combine, NULL};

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
    static const tn_block_format format = {TN_STR_INIT("\x1f\x8b\x08\0\0\0\0\0\0\x03"), GZIP_LEVEL, gzip_compress,
                                           gzip_combine, gzip_trailer};
    return tn_compressor_open(&format, SIZE_MAX, NULL, write, subject);
}

const tn_codec tn_gzip = {"gzip", gzip_open_decompressor, gzip_decompress, gzip_close_decompressor,
                          gzip_open_compressor};
