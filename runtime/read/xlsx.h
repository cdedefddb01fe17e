/* The parts of the workbook reader. xlsx_zip.c feeds a part of the archive to
 * the XML parser. xlsx_book.c reads the parts that a sheet depends on, and
 * xlsx_sheet.c packs the sheet's cells. xlsx_cell.c spells their values, on any
 * thread, for xlsx_source.c.
 *
 *     row   [ xlsx_row ][ xlsx_cell ][ text ][ xlsx_cell ][ text ]...     only cells that hold something */
#ifndef TENON_READ_XLSX_H
#define TENON_READ_XLSX_H

#include <tenon/input.h>
#include <tenon/markup.h>
#include <tenon/xlsx_read.h>

enum { XLSX_MAX_COLUMNS = 16384, XLSX_MAX_TEXT = 1 << 20 };

typedef struct xlsx_zip {
    const char *name; /* of the file, for messages */
    tn_input *input;
    tn_buffer whole; /* the bytes of a pipe, which cannot seek */
    uint64_t size, position;
    void *archive;
    const char *part;
    char block[16 << 10];
} xlsx_zip;

/* A fault in the archive or in its XML fails the job. */
void tn_xlsx_zip_open(xlsx_zip *zip, tn_input *input, const char *name);
void tn_xlsx_zip_close(xlsx_zip *zip);
bool tn_xlsx_has_part(xlsx_zip *zip, const char *part);
void tn_xlsx_part_open(xlsx_zip *zip, const char *part);

/* Parses some more of the open part. Returns false, having closed the part, at its end. */
bool tn_xlsx_part_parse(xlsx_zip *zip, tn_markup *markup);

/* What a cell's number format says of its meaning. From XLSX_ZEROS on, it is padded to (style - XLSX_ZEROS) digits. */
typedef enum xlsx_style { XLSX_PLAIN, XLSX_DATE, XLSX_TIME, XLSX_DURATION, XLSX_ZEROS } xlsx_style;

typedef enum xlsx_calendar {
    XLSX_1900, /* Excel's, with its 29 February 1900 */
    XLSX_1899, /* LibreOffice's, without */
    XLSX_1904,
} xlsx_calendar;

/* Gathers the text of a string or a value, less its phonetic readings. */
typedef struct xlsx_text {
    tn_markup markup;
    tn_buffer *into;
    size_t start;
    bool is_phonetic;
} xlsx_text;

/* For the tags within a string. */
void tn_xlsx_text_enter(xlsx_text *text, const char *tag);
void tn_xlsx_text_leave(xlsx_text *text, const char *tag);
void tn_xlsx_text_listen(xlsx_text *text, bool listens);

/* Undoes the _xHHHH_ escapes of what was gathered. */
void tn_xlsx_text_decode(xlsx_text *text);

const char *tn_xlsx_attribute(const char **attributes, const char *local_name);

/* A sheet, with its relationship's id, or a relationship, named by its type's last word. */
typedef struct xlsx_entry {
    tn_str name;
    const char *id, *part;
    bool is_hidden;
} xlsx_entry;

typedef struct xlsx_book {
    xlsx_zip zip;
    tn_arena arena;
    tn_buffer chosen;        /* xlsx_entry: the sheets to read */
    const char *sheet_names; /* of all that it has, for a message */
    xlsx_calendar calendar;
    tn_buffer styles;               /* a byte for each */
    tn_buffer strings, string_ends; /* the ends are size_t */
} xlsx_book;

xlsx_book *tn_xlsx_book_open(const tn_xlsx_input *wanted, tn_input *input, const char *name);
void tn_xlsx_book_close(xlsx_book *book);

typedef enum xlsx_kind {
    XLSX_NUMBER,
    XLSX_STRING,
    XLSX_SHARED,
    XLSX_BOOL,
    XLSX_ISO,
    XLSX_ERROR,
    XLSX_NO_RESULT
} xlsx_kind;

typedef struct xlsx_row {
    uint32_t size, number;
} xlsx_row;

typedef struct xlsx_cell {
    uint32_t size;
    uint16_t column;
    uint8_t kind, style;
} xlsx_cell;

typedef struct xlsx_sheet {
    xlsx_text text;
    const xlsx_book *book;
    tn_buffer rows, row;
    uint64_t row_count; /* of those in `rows` */
    uint32_t row_number, next_column;
    xlsx_cell cell;
    bool in_row, in_cell, has_formula, has_value, row_has_content;
} xlsx_sheet;

void tn_xlsx_sheet_open(xlsx_sheet *sheet, const xlsx_book *book);
void tn_xlsx_sheet_close(xlsx_sheet *sheet);

xlsx_style tn_xlsx_builtin_style(uint32_t id);
xlsx_style tn_xlsx_style_of(const char *format_code);

/* A cell's value as text that the column's parser takes. It is `raw`, or else in `arena`. */
tn_str tn_xlsx_spell(xlsx_cell cell, tn_str raw, const tn_xlsx_column *column, xlsx_calendar calendar, tn_arena *arena);

#endif
