/* A zip archive, written front to back from pieces that were compressed apart.
 * Minizip would seek back over the output, and compress on one thread. */
#ifndef TENON_MODULES_XLSX_WRITE_ARCHIVE_H
#define TENON_MODULES_XLSX_WRITE_ARCHIVE_H

#include <tenon/io/output.h>

/* Stands before the bytes of a compressed piece. */
typedef struct xlsx_piece {
    uint64_t packed_size, plain_size, line_count;
    uint32_t checksum;
} xlsx_piece;

/* For one thread at a time. It is worth keeping, as its memory would otherwise be paged in anew for each piece. */
typedef struct z_stream_s xlsx_deflater;

xlsx_deflater *tn_xlsx_deflater_new(void);
void tn_xlsx_deflater_free(xlsx_deflater *deflater);

/* Replaces what `piece` holds with the compressed text. */
void tn_xlsx_compress(xlsx_deflater *deflater, tn_str text, tn_buffer *piece);

typedef struct xlsx_archive {
    const tn_file *file;
    tn_output *output;
    uint64_t size;
    tn_buffer directory;
    uint32_t member_count;

    /* The member in progress: */
    char *name;
    uint64_t start, packed_size, plain_size;
    uint32_t checksum;
} xlsx_archive;

void tn_xlsx_member_begin(xlsx_archive *archive, const char *name);
const char *tn_xlsx_member_add_piece(xlsx_archive *archive, const char *piece); /* returns its end */
void tn_xlsx_member_add_text(xlsx_archive *archive, tn_str text);
void tn_xlsx_member_end(xlsx_archive *archive);
void tn_xlsx_archive_finish(xlsx_archive *archive);

#endif
