#include <tenon/compression/gzip.h>

#include <stdlib.h>
#include <zlib.h>

enum {
    GZIP_LEVEL = 3, /* the last of zlib's fast levels */
    GZIP_WINDOW_BITS = 15,
    GZIP_WRAPPED = 16,
    GZIP_MEMORY_LEVEL = 8,
    GZIP_FLUSH_BYTES = 16,
    GZIP_LONGEST_STEP = 1 << 30, /* zlib counts in 32 bits */
};

typedef struct gzip_expander {
    z_stream stream;
    bool between_members;
} gzip_expander;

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

static void *gzip_open_expander(void)
{
    gzip_expander *expander = tn_alloc(sizeof *expander);
    expander->stream = (z_stream){.zalloc = gzip_allocate, .zfree = gzip_release};
    gzip_require(inflateInit2(&expander->stream, GZIP_WINDOW_BITS + GZIP_WRAPPED));
    return expander;
}

static void gzip_expand(void *state, tn_expansion *step)
{
    gzip_expander *expander = state;
    z_stream *stream = &expander->stream;
    if (expander->between_members) {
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
    step->from = (const char *)stream->next_in;
    step->to = (char *)stream->next_out;
    step->is_whole = expander->between_members = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        step->problem = stream->msg ? stream->msg : zError(status);
}

static void gzip_close_expander(void *state)
{
    inflateEnd(&((gzip_expander *)state)->stream);
    free(state);
}

/* A piece is its own tn_archive_sum, then deflate blocks that end on a whole byte. */
static void gzip_pack(tn_str plain, tn_buffer *piece)
{
    tn_archive_sum sum = {plain.len, (uint32_t)crc32_z(0, (const Bytef *)plain.ptr, plain.len)};
    tn_buffer_append(piece, &sum, sizeof sum);

    z_stream stream = {.zalloc = gzip_allocate, .zfree = gzip_release, .next_in = (Bytef *)plain.ptr};
    gzip_require(
        deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, -GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY));
    for (size_t left = plain.len; left;) {
        stream.avail_in = (uInt)TN_MIN(left, (size_t)GZIP_LONGEST_STEP);
        left -= stream.avail_in;
        stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + GZIP_FLUSH_BYTES;
        stream.next_out = (Bytef *)tn_buffer_reserve(piece, stream.avail_out);
        gzip_require(deflate(&stream, Z_SYNC_FLUSH));
        gzip_require(stream.avail_out ? Z_OK : Z_BUF_ERROR);
        piece->at = (char *)stream.next_out;
    }
    deflateEnd(&stream);
}

static tn_str gzip_join(tn_archive_sum *sum, tn_str piece)
{
    tn_archive_sum own;
    memcpy(&own, piece.ptr, sizeof own);
    sum->check = (uint32_t)crc32_combine(sum->check, own.check, (z_off_t)own.size);
    sum->size += own.size;
    return (tn_str){piece.ptr + sizeof own, piece.len - sizeof own};
}

static void gzip_close_archive(const tn_archive_sum *sum, tn_buffer *into)
{
    static const char last_block[] = {3, 0};
    uint32_t trailer[] = {sum->check, (uint32_t)sum->size};
    tn_buffer_append(into, last_block, sizeof last_block);
    tn_buffer_append(into, trailer, sizeof trailer);
}

const tn_codec tn_gzip = {
    .name = "gzip",
    .open_expander = gzip_open_expander,
    .expand = gzip_expand,
    .close_expander = gzip_close_expander,
    .opening = TN_STR_INIT("\x1f\x8b\x08\0\0\0\0\0\0\x03"), /* with no name or time, so runs give the same bytes */
    .pack = gzip_pack,
    .join = gzip_join,
    .close_archive = gzip_close_archive,
};
