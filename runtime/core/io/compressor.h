/* Compresses a stream in blocks of one size, so that the archive's bytes depend on the text alone.
 *
 *     add ──► [ packed | being packed | waiting | filling ] ──► put, in order
 *
 * Where a block starts is known only once all the text before it is, so threads cannot pack their own rows.
 * Instead, a thread that has made rows packs as many bytes of the blocks that are waiting. */
#ifndef TENON_CORE_IO_COMPRESSOR_H
#define TENON_CORE_IO_COMPRESSOR_H

#include <tenon/io/codec.h>

typedef struct tn_compressor tn_compressor;

/* Starts an archive. `put` takes its bytes, and is called only within add and close. */
tn_compressor *tn_compressor_open(const tn_codec *codec, void (*put)(void *subject, tn_str bytes), void *subject);

/* One thread at a time. */
void tn_compressor_add(tn_compressor *compressor, tn_str text);

/* From any thread, beside tn_compressor_add(): packs about `size` bytes, if so many are waiting. */
void tn_compressor_help(tn_compressor *compressor, size_t size);

/* Ends the archive and frees the compressor. No thread may still be helping. */
void tn_compressor_close(tn_compressor *compressor);

#endif
