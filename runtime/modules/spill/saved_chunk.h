/* What a source gave for one chunk, as bytes with no pointers, and back again. */
#ifndef TENON_MODULES_SPILL_SAVED_CHUNK_H
#define TENON_MODULES_SPILL_SAVED_CHUNK_H

#include <tenon/spill/probe.h>

/* Only bad rows are ever spelt out, and the same ones in every pass. So the first
 * pass notes the spellings that are needed, and later passes look them up. */
typedef struct tn_spellings {
    tn_rows source;
    tn_buffer noted;
} tn_spellings;

/* Before `process`, with one of `spellings` for each part. */
void tn_saved_chunk_watch(tn_chunk *chunk, tn_spellings *spellings);

/* After it. */
void tn_saved_chunk_write(const tn_chunk *chunk, const tn_spellings *spellings, unsigned column_count, tn_buffer *out);

/* The chunk then points into `saved`, which must be aligned to eight bytes. */
void tn_saved_chunk_read(tn_chunk *chunk, const char *saved);

#endif
