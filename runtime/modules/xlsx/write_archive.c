/* Writes the headers and the directory of a zip archive, and compresses its pieces. */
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

xlsx_deflater *tn_xlsx_deflater_new(void)
{
    enum { ZLIB_MEMORY_LEVEL = 8 };
    z_stream *stream = tn_alloc(sizeof *stream);
    if (deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        tn_fail(TN_EXIT_LIMIT, "out of memory");
    return stream;
}

void tn_xlsx_deflater_free(xlsx_deflater *deflater)
{
    deflateEnd(deflater);
    free(deflater);
}

void tn_xlsx_compress(xlsx_deflater *deflater, tn_str text, tn_buffer *piece)
{
    enum { ZLIB_FLUSH_BYTES = 16 };
    xlsx_piece head = {.plain_size = text.len, .checksum = (uint32_t)crc32_z(0, (const Bytef *)text.ptr, text.len)};
    for (const char *at = text.ptr; (at = memchr(at, '\n', text.len - (size_t)(at - text.ptr))); at++)
        head.line_count++;

    deflateReset(deflater);
    deflater->next_in = (Bytef *)text.ptr;
    deflater->avail_in = (uInt)text.len;
    deflater->avail_out = (uInt)deflateBound(deflater, text.len) + ZLIB_FLUSH_BYTES;
    tn_buffer_cut(piece, 0);
    deflater->next_out = (Bytef *)tn_buffer_reserve(piece, sizeof head + deflater->avail_out) + sizeof head;
    deflate(deflater, Z_SYNC_FLUSH);
    head.packed_size = deflater->total_out;
    memcpy(piece->data, &head, sizeof head);
    piece->at = (char *)deflater->next_out;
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
static void xlsx_describe_member(const xlsx_archive *archive, tn_buffer *out)
{
    xlsx_pack(out, "2222244422",
              (const uint64_t[]){ZIP_VERSION, ZIP_SIZES_FOLLOW, Z_DEFLATED, 0, ZIP_FIRST_DAY, archive->checksum,
                                 archive->packed_size, archive->plain_size, strlen(archive->name), 0});
}

void tn_xlsx_member_begin(xlsx_archive *archive, const char *name)
{
    archive->name = tn_format("%s", name);
    archive->start = archive->size;
    archive->packed_size = archive->plain_size = archive->checksum = 0;
    tn_buffer header = {0};
    xlsx_pack(&header, "4", (const uint64_t[]){ZIP_MEMBER});
    xlsx_describe_member(archive, &header);
    tn_buffer_append(&header, name, strlen(name));
    xlsx_emit(archive, &header);
}

const char *tn_xlsx_member_add_piece(xlsx_archive *archive, const char *piece)
{
    xlsx_piece head;
    memcpy(&head, piece, sizeof head);
    size_t size = head.packed_size;
    archive->checksum = (uint32_t)crc32_combine(archive->checksum, head.checksum, (z_off_t)head.plain_size);
    archive->plain_size += head.plain_size;
    archive->packed_size += size;
    archive->size += size;
    xlsx_check_size(archive->file->path, TN_MAX(archive->plain_size, archive->size));
    tn_output_write(archive->output, piece + sizeof head, size);
    return piece + sizeof head + size;
}

void tn_xlsx_member_add_text(xlsx_archive *archive, tn_str text)
{
    tn_buffer piece = {0};
    xlsx_deflater *deflater = tn_xlsx_deflater_new();
    tn_xlsx_compress(deflater, text, &piece);
    tn_xlsx_deflater_free(deflater);
    tn_xlsx_member_add_piece(archive, piece.data);
    tn_buffer_free(&piece);
}

void tn_xlsx_member_end(xlsx_archive *archive)
{
    enum { DEFLATE_EMPTY_LAST_BLOCK = 3 };
    tn_buffer trailer = {0};
    archive->packed_size += 2;
    xlsx_pack(&trailer, "24444",
              (const uint64_t[]){DEFLATE_EMPTY_LAST_BLOCK, ZIP_MEMBER_SIZES, archive->checksum, archive->packed_size,
                                 archive->plain_size});
    xlsx_emit(archive, &trailer);

    xlsx_pack(&archive->directory, "42", (const uint64_t[]){ZIP_LISTING, ZIP_VERSION});
    xlsx_describe_member(archive, &archive->directory);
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
