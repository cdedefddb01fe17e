/* Cuts a sheet's XML into blocks at fixed offsets, so that the archive's bytes depend on the rows alone,
 * and lets any thread compress them.
 *
 *     ... handed on │ being compressed, or done │ waiting │ being filled
 *               `handed`                   `claimed`  `filled` */
#ifndef TENON_MODULES_XLSX_WRITE_BLOCKS_H
#define TENON_MODULES_XLSX_WRITE_BLOCKS_H

#include <tenon/pipeline/pipeline.h>

typedef struct xlsx_blocks xlsx_blocks;

/* Takes the compressed pieces in order, on the thread that appends. */
typedef void xlsx_piece_taker(void *subject, tn_str piece);

/* Holds about `memory` bytes at most. */
xlsx_blocks *tn_xlsx_blocks_new(size_t memory, xlsx_piece_taker *take, void *subject);

/* One thread at a time. */
void tn_xlsx_blocks_append(xlsx_blocks *blocks, tn_str xml);

/* Compresses the blocks that wait. Any number of threads may call it while another appends. */
void tn_xlsx_blocks_compress(xlsx_blocks *blocks);

/* Hands on all that is left, and frees `blocks`. */
void tn_xlsx_blocks_finish(xlsx_blocks *blocks);

#endif
