#include <tenon/xlsx_read.h>

#include <minizip/unzip.h>

#include "read/xlsx.h"

enum { XLSX_FREE_EXPANSION = 64 << 20, XLSX_MOST_EXPANSION = 500 };

static void *xlsx_io_open(void *zip, const void *path, int mode)
{
    (void)path, (void)mode;
    return zip;
}

static uLong xlsx_io_read(void *opaque, void *stream, void *to, uLong wanted)
{
    (void)opaque;
    xlsx_zip *zip = stream;
    size_t size = zip->position < zip->size ? TN_MIN(wanted, zip->size - zip->position) : 0;
    if (size && zip->whole.data)
        memcpy(to, zip->whole.data + zip->position, size);
    else if (size)
        tn_input_read_at(zip->input, to, size, zip->position);
    zip->position += size;
    return size;
}

static ZPOS64_T xlsx_io_tell(void *opaque, void *stream)
{
    (void)opaque;
    return ((xlsx_zip *)stream)->position;
}

static long xlsx_io_seek(void *opaque, void *stream, ZPOS64_T offset, int from)
{
    (void)opaque;
    xlsx_zip *zip = stream;
    zip->position = offset + (from == ZLIB_FILEFUNC_SEEK_END   ? zip->size
                              : from == ZLIB_FILEFUNC_SEEK_CUR ? zip->position
                                                               : 0);
    return 0;
}

static int xlsx_io_succeed(void *opaque, void *stream)
{
    (void)opaque, (void)stream;
    return 0;
}

static void xlsx_load_pipe(xlsx_zip *zip)
{
    while (tn_input_read(zip->input, &zip->whole))
        if (tn_buffer_size(&zip->whole) > tn_limits.memory / 2)
            tn_fail(TN_EXIT_LIMIT, "%s: a workbook from a pipe must fit in half of --memory; save it to a file first",
                    zip->name);
    zip->size = tn_buffer_size(&zip->whole);
}

bool tn_xlsx_has_part(xlsx_zip *zip, const char *part)
{
    enum { IN_ANY_CASE = 2 };
    return unzGoToFirstFile(zip->archive) == UNZ_OK && unzLocateFile(zip->archive, part, IN_ANY_CASE) == UNZ_OK;
}

void tn_xlsx_zip_open(xlsx_zip *zip, tn_input *input, const char *name)
{
    *zip = (xlsx_zip){.name = name, .input = input, .size = (uint64_t)tn_input_size(input)};
    if (tn_input_size(input) < 0)
        xlsx_load_pipe(zip);
    char magic[4] = {0};
    xlsx_io_read(NULL, zip, magic, sizeof magic);
    if (memcmp(magic, "\xd0\xcf\x11\xe0", sizeof magic) == 0)
        tn_fail(TN_EXIT_DATA, "%s is an .xls file or an encrypted workbook; save it as .xlsx, with no password", name);

    zlib_filefunc64_def io = {xlsx_io_open,    xlsx_io_read,    NULL, xlsx_io_tell, xlsx_io_seek,
                              xlsx_io_succeed, xlsx_io_succeed, zip};
    zip->archive = unzOpen2_64(name, &io);
    if (!zip->archive)
        tn_fail(TN_EXIT_DATA, "%s %s", name,
                memcmp(magic, "PK", 2) ? "is not an .xlsx workbook; if it is text, read it with csv { ... }"
                                       : "is a damaged workbook, or has been cut short");
    if (!tn_xlsx_has_part(zip, "_rels/.rels"))
        tn_fail(TN_EXIT_DATA, "%s is an archive of another kind, such as .ods; save it as .xlsx", name);
}

void tn_xlsx_zip_close(xlsx_zip *zip)
{
    unzClose(zip->archive);
    tn_buffer_free(&zip->whole);
}

static _Noreturn void xlsx_fail_damaged(const xlsx_zip *zip, const char *how)
{
    tn_fail(TN_EXIT_DATA, "%s is a damaged workbook: its part %.200s %s", zip->name, zip->part, how);
}

void tn_xlsx_part_open(xlsx_zip *zip, const char *part)
{
    enum { ENCRYPTED = 1 };
    unz_file_info64 info;
    zip->part = part;
    if (!tn_xlsx_has_part(zip, part) ||
        unzGetCurrentFileInfo64(zip->archive, &info, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        xlsx_fail_damaged(zip, "is missing");
    if (info.flag & ENCRYPTED)
        tn_fail(TN_EXIT_DATA, "%s is encrypted; save it with no password", zip->name);

    /* Minizip gives no more than the size that a part declares. */
    if (info.uncompressed_size > XLSX_FREE_EXPANSION &&
        info.uncompressed_size / XLSX_MOST_EXPANSION > TN_MIN(info.compressed_size, zip->size))
        tn_fail(TN_EXIT_LIMIT, "%s: its part %.200s expands past the limit of %d times its size", zip->name, part,
                XLSX_MOST_EXPANSION);
    if (unzOpenCurrentFile(zip->archive) != UNZ_OK)
        xlsx_fail_damaged(zip, "cannot be unpacked");
}

bool tn_xlsx_part_parse(xlsx_zip *zip, tn_markup *markup)
{
    tn_buffer long_token = {0};
    size_t pending = tn_markup_pending(markup);
    bool is_long = pending > sizeof zip->block;
    char *room = is_long ? tn_buffer_reserve(&long_token, pending) : zip->block;
    int size = unzReadCurrentFile(zip->archive, room, (unsigned)TN_MAX(pending, sizeof zip->block));
    if (size < 0 || (size == 0 && unzCloseCurrentFile(zip->archive) != UNZ_OK)) {
        tn_buffer_free(&long_token);
        xlsx_fail_damaged(zip, "is corrupt");
    }
    bool is_sound = tn_markup_parse(markup, (tn_str){room, (size_t)size}, size == 0);
    tn_buffer_free(&long_token);
    if (!is_sound)
        tn_fail(markup->status, "%s, in its part %.200s: %s", zip->name, zip->part, markup->problem);
    return size > 0;
}
