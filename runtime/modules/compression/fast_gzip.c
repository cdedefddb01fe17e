/* The gzip codec that inflates with ISA-L.
 *
 * zlib still reads each member's header. ISA-L forgets the flags of a header that comes in pieces, and lets unknown
 * flags pass. */
#include <tenon/compression/fast_gzip.h>

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <tenon/compression/gzip.h>

typedef struct fast_gzip_decompressor {
    void *headers; /* a decompressor of tn_gzip */
    bool is_in_body;
    struct inflate_state body;
} fast_gzip_decompressor;

static void *fast_gzip_open_decompressor(void)
{
    fast_gzip_decompressor *decompressor = tn_alloc(sizeof *decompressor);
    decompressor->headers = tn_gzip.open_decompressor();
    return decompressor;
}

static void fast_gzip_decompress(void *state, tn_decompression *step)
{
    fast_gzip_decompressor *decompressor = state;
    struct inflate_state *body = &decompressor->body;
    if (!decompressor->is_in_body) {
        if (!tn_gzip_skip_header(decompressor->headers, step))
            return;
        isal_inflate_init(body);
        body->crc_flag = ISAL_GZIP_NO_HDR_VER; /* It checks the trailer, and stops exactly at the trailer's end. */
    }
    body->next_in = (uint8_t *)step->from;
    body->avail_in = (uint32_t)(step->from_end - step->from);
    body->next_out = (uint8_t *)step->to;
    body->avail_out = (uint32_t)(step->to_end - step->to);
    int status = isal_inflate(body);
    step->from = (const char *)body->next_in;
    step->to = (char *)body->next_out;
    step->is_whole = body->block_state == ISAL_BLOCK_FINISH;
    decompressor->is_in_body = !step->is_whole;
    if (status != ISAL_DECOMP_OK)
        step->problem =
            status == ISAL_INCORRECT_CHECKSUM ? "incorrect data or length check" : "invalid compressed data";
}

static void fast_gzip_close_decompressor(void *state)
{
    tn_gzip.close_decompressor(((fast_gzip_decompressor *)state)->headers);
    free(state);
}

static tn_compressor *fast_gzip_open_compressor(tn_byte_writer *write, void *subject)
{
    return tn_gzip.open_compressor(write, subject);
}

const tn_codec tn_fast_gzip = {"gzip", fast_gzip_open_decompressor, fast_gzip_decompress, fast_gzip_close_decompressor,
                               fast_gzip_open_compressor};
