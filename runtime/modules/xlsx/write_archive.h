/* A zip archive, written front to back from members that are already deflated.
 * Minizip would seek back over the output, and compress on one thread. */
#ifndef TENON_MODULES_XLSX_WRITE_ARCHIVE_H
#define TENON_MODULES_XLSX_WRITE_ARCHIVE_H

#include <tenon/compression/gzip.h>
#include <tenon/io/output.h>

typedef struct xlsx_archive {
    const tn_file *file;
    tn_output *output;
    uint64_t size;
    tn_buffer directory;
    uint32_t member_count;

    /* The member in progress: */
    char *name;
    uint64_t start, packed_size;
    const tn_block_totals *totals;
} xlsx_archive;

/* `totals` must be complete by the member's end. */
void tn_xlsx_member_begin(xlsx_archive *archive, const char *name, const tn_block_totals *totals);
void tn_xlsx_member_write(void *subject, tn_str deflated); /* a tn_byte_writer for an archive */
void tn_xlsx_member_end(xlsx_archive *archive);
void tn_xlsx_archive_finish(xlsx_archive *archive);

#endif
