/* Writes the headers and the directory of a zip archive. */
#include <tenon/xlsx/write.h>

#include <stdlib.h>
#include <zlib.h>

#include "modules/xlsx/write_archive.h"

enum {
    ZIP_MEMBER = 0x04034b50,
    ZIP_MEMBER_SIZES = 0x08074b50,
    ZIP_LISTING = 0x02014b50,
    ZIP_END = 0x06054b50,
    ZIP_VERSION = 20,
    ZIP_SIZES_FOLLOW = 8,
    ZIP_FIRST_DAY = 0x21, /* 1980-01-01, so that the same rows give the same bytes */
};

static void xlsx_check_size(const char *path, uint64_t size)
{
    if (size >= UINT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "%s: the XML of a sheet, and the whole workbook, are limited to 4 GiB; write fewer rows",
                path);
}

/* Appends numbers, each of as many bytes as its digit in `widths` says, least significant first. */
static void xlsx_pack(tn_buffer *out, const char *widths, const uint64_t *numbers)
{
    for (; *widths; widths++, numbers++)
        tn_buffer_append(out, numbers, (size_t)(*widths - '0'));
}

static void xlsx_emit(xlsx_archive *archive, tn_buffer *bytes)
{
    tn_output_write(archive->output, bytes->data, tn_buffer_size(bytes));
    archive->size += tn_buffer_size(bytes);
    tn_buffer_free(bytes);
}

/* What a member's own header and its listing have in common. */
static void xlsx_describe_member(const xlsx_archive *archive, tn_block_totals totals, tn_buffer *out)
{
    xlsx_pack(out, "2222244422",
              (const uint64_t[]){ZIP_VERSION, ZIP_SIZES_FOLLOW, Z_DEFLATED, 0, ZIP_FIRST_DAY, totals.checksum,
                                 archive->packed_size, totals.size, strlen(archive->name), 0});
}

void tn_xlsx_member_begin(xlsx_archive *archive, const char *name, const tn_block_totals *totals)
{
    archive->totals = totals;
    archive->name = tn_format("%s", name);
    archive->start = archive->size;
    archive->packed_size = 0;
    tn_buffer header = {0};
    xlsx_pack(&header, "4", (const uint64_t[]){ZIP_MEMBER});
    xlsx_describe_member(archive, (tn_block_totals){0}, &header);
    tn_buffer_append(&header, name, strlen(name));
    xlsx_emit(archive, &header);
}

void tn_xlsx_member_write(void *subject, tn_str deflated)
{
    xlsx_archive *archive = subject;
    archive->packed_size += deflated.len;
    archive->size += deflated.len;
    xlsx_check_size(archive->file->path, TN_MAX(archive->totals->size, archive->size));
    tn_output_write(archive->output, deflated.ptr, deflated.len);
}

void tn_xlsx_member_end(xlsx_archive *archive)
{
    enum { DEFLATE_EMPTY_LAST_BLOCK = 3 };
    tn_buffer trailer = {0};
    archive->packed_size += 2;
    xlsx_pack(&trailer, "24444",
              (const uint64_t[]){DEFLATE_EMPTY_LAST_BLOCK, ZIP_MEMBER_SIZES, archive->totals->checksum,
                                 archive->packed_size, archive->totals->size});
    xlsx_emit(archive, &trailer);

    xlsx_pack(&archive->directory, "42", (const uint64_t[]){ZIP_LISTING, ZIP_VERSION});
    xlsx_describe_member(archive, *archive->totals, &archive->directory);
    xlsx_pack(&archive->directory, "22244", (const uint64_t[]){0, 0, 0, 0, archive->start});
    tn_buffer_append(&archive->directory, archive->name, strlen(archive->name));
    archive->member_count++;
    free(archive->name);
}

void tn_xlsx_archive_finish(xlsx_archive *archive)
{
    xlsx_check_size(archive->file->path, archive->size);
    xlsx_pack(&archive->directory, "42222442",
              (const uint64_t[]){ZIP_END, 0, 0, archive->member_count, archive->member_count,
                                 tn_buffer_size(&archive->directory), archive->size, 0});
    xlsx_emit(archive, &archive->directory);
    tn_output_finish(archive->output);
}
