/* From the bytes of a column chunk to the levels and physical values of its pages. Any damage fails the job. */
#ifndef TENON_MODULES_PARQUET_PAGE_H
#define TENON_MODULES_PARQUET_PAGE_H

#include "modules/parquet/format.h"
#include "modules/parquet/thrift.h"

#include <tenon/parquet/footer.h>

/* A few bytes of runs can stand for any number of values, so their count has a limit of its own. */
#define TN_PQ_MOST_PAGE_VALUES ((size_t)1 << 27)

/* One leaf of one row group, being walked page by page. */
typedef struct tn_pq_pages {
    tn_input *input;
    const char *name; /* the file's */
    const tn_pq_node *leaf;
    tn_pq_codec codec;
    uint64_t offset, end, footer_start;
    uint64_t values_left;
    int64_t dictionary_size; /* -1 until there is one */
} tn_pq_pages;

typedef struct tn_pq_page_header {
    tn_pq_page_kind kind;
    uint64_t offset; /* of the bytes after the header */
    size_t packed_size, plain_size;
    size_t count; /* of levels, or of a dictionary's entries */
    tn_pq_encoding encoding, definition_encoding, repetition_encoding;
    size_t definition_bytes, repetition_bytes; /* in a page of version 2, which does not compress them */
    bool is_compressed, has_crc;
    uint32_t crc;
} tn_pq_page_header;

tn_pq_pages tn_pq_pages_open(tn_input *input, const char *name, const tn_pq_footer *footer, size_t group,
                             const tn_pq_node *leaf);

/* The header of the next dictionary, or of the next data page that is not empty. */
tn_pq_page_header tn_pq_pages_next(tn_pq_pages *pages);

_Noreturn void tn_pq_pages_fail(const tn_pq_pages *pages, tn_exit status, const char *problem);

/* The values of a page that are not null, in one of three forms. */
typedef struct tn_pq_stored {
    size_t count;
    uint32_t *indices; /* into the dictionary, with room for one for each level */
    const char *fixed; /* of the leaf's width, and not aligned */
    tn_str *arrays;    /* with room for one more */
    tn_str region;     /* if `ptr` is set, it holds the arrays with nothing but ASCII between them */
} tn_pq_stored;

typedef struct tn_pq_page {
    const uint32_t *definitions; /* NULL if every value is present */
    const uint32_t *repetitions; /* NULL for a leaf that is in no list */
    tn_pq_stored values;
} tn_pq_page;

/* A thread's working memory. Starts zeroed. */
typedef struct tn_pq_decoder {
    tn_buffer packed, plain, definitions, repetitions, values, lengths;
    void *zstd;
} tn_pq_decoder;

/* Indices, byte arrays and their bytes go to `arena`. The rest lasts until the decoder's next page. */
tn_pq_page tn_pq_page_read(tn_pq_decoder *decoder, const tn_pq_pages *pages, const tn_pq_page_header *header,
                           tn_arena *arena);
void tn_pq_decoder_free(tn_pq_decoder *decoder);

/* Returns false unless `packed` expands to exactly `size` bytes. */
bool tn_pq_decompress(tn_pq_decoder *decoder, tn_pq_codec codec, tn_str packed, char *to, size_t size);
void tn_pq_decompressor_free(tn_pq_decoder *decoder);
uint32_t tn_pq_crc(tn_str bytes);

/* The encodings. Each leaves damage in `from->failed`, and may write seven numbers past the last. */
void tn_pq_take_runs(tn_pq_cursor *from, unsigned width, uint32_t *to, size_t count);
void tn_pq_take_old_levels(tn_pq_cursor *from, unsigned width, uint32_t *to, size_t count);

/* Sets `values`, whose count is known, from any encoding but a dictionary's. Returns false for an unknown one. */
bool tn_pq_take_values(tn_pq_decoder *decoder, tn_pq_cursor *from, const tn_pq_node *leaf, tn_pq_encoding encoding,
                       tn_pq_stored *values, tn_arena *arena);

#endif
