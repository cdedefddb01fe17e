/* The Zstandard codec. */
#include <tenon/compression/zstandard.h>

#include <tenon/compression/compressor.h>
#include <zstd.h>
#include <zstd_errors.h>

static _Noreturn void zstandard_fail_memory(void)
{
    tn_fail(TN_EXIT_LIMIT, "out of memory for zstd");
}

static void *zstandard_open_decompressor(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        zstandard_fail_memory();
    return context;
}

static void zstandard_decompress(void *context, tn_decompression *step)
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

static void zstandard_close_decompressor(void *context)
{
    ZSTD_freeDCtx(context);
}

static void zstandard_compress(tn_str plain, tn_buffer *block)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        zstandard_fail_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(plain.len);
    size_t size = ZSTD_compress2(context, tn_buffer_reserve(block, room), room, plain.ptr, plain.len);
    if (ZSTD_isError(size)) /* With that much room, nothing else can go wrong. */
        zstandard_fail_memory();
    block->at += size;
    ZSTD_freeCCtx(context);
}

static tn_str zstandard_account(tn_block_totals *totals, tn_str block)
{
    totals->size += block.len;
    return block;
}

/* A file with no frame at all is not valid Zstandard. */
static void zstandard_trailer(const tn_block_totals *totals, tn_buffer *into)
{
    if (!totals->size)
        zstandard_compress(TN_STR(""), into);
}

static tn_compressor *zstandard_open_compressor(tn_byte_writer *write, void *subject)
{
    static const tn_block_format format = {TN_STR_INIT(""), zstandard_compress, zstandard_account, zstandard_trailer};
    return tn_compressor_open(&format, write, subject);
}

const tn_codec tn_zstd = {"zstd", zstandard_open_decompressor, zstandard_decompress, zstandard_close_decompressor,
                          zstandard_open_compressor};
