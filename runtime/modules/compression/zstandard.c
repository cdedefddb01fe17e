#include <tenon/compression/zstandard.h>

#include <zstd.h>
#include <zstd_errors.h>

static _Noreturn void zstandard_fail_memory(void)
{
    tn_fail(TN_EXIT_LIMIT, "out of memory for zstd");
}

static void *zstandard_open_expander(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        zstandard_fail_memory();
    return context;
}

static void zstandard_expand(void *context, tn_expansion *step)
{
    ZSTD_inBuffer from = {step->from, (size_t)(step->from_end - step->from), 0};
    ZSTD_outBuffer to = {step->to, (size_t)(step->to_end - step->to), 0};
    size_t result = ZSTD_decompressStream(context, &to, &from);
    step->from += from.pos;
    step->to += to.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        zstandard_fail_memory();
    step->is_past_limit = ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge;
    if (ZSTD_isError(result))
        step->problem = step->is_past_limit ? "its window is past the limit of 128 MiB" : ZSTD_getErrorName(result);
    else if (from.pos || to.pos)
        step->is_whole = result == 0;
}

static void zstandard_close_expander(void *context)
{
    ZSTD_freeDCtx(context);
}

static void zstandard_pack(tn_str plain, tn_buffer *piece)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        zstandard_fail_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(plain.len);
    size_t size = ZSTD_compress2(context, tn_buffer_reserve(piece, room), room, plain.ptr, plain.len);
    if (ZSTD_isError(size)) /* With that much room, nothing else can go wrong. */
        zstandard_fail_memory();
    piece->at += size;
    ZSTD_freeCCtx(context);
}

static tn_str zstandard_join(tn_archive_sum *sum, tn_str piece)
{
    sum->size += piece.len;
    return piece;
}

/* A file with no frame at all is not an archive. */
static void zstandard_close_archive(const tn_archive_sum *sum, tn_buffer *into)
{
    if (!sum->size)
        zstandard_pack(TN_STR(""), into);
}

const tn_codec tn_zstd = {
    .name = "zstd",
    .open_expander = zstandard_open_expander,
    .expand = zstandard_expand,
    .close_expander = zstandard_close_expander,
    .opening = TN_STR_INIT(""),
    .pack = zstandard_pack,
    .join = zstandard_join,
    .close_archive = zstandard_close_archive,
};
