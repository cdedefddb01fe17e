/* The cells of a query's result, which drivers pack end to end, free of pointers, so that a store can hold them.
 *
 *     [ tag ]                       a null
 *     [ tag ][ packed text ]        a text, packed as in tenon/base/record.h
 *     [ tn_kind ][ 8 bytes ]        a tn_native */
#ifndef TENON_MODULES_DATABASE_CELLS_H
#define TENON_MODULES_DATABASE_CELLS_H

#include <tenon/base/record.h>
#include <tenon/reader/row_builder.h>

typedef enum tn_db_tag {
    TN_DB_NATIVE = 16, /* stands for every tn_kind, which are all below it */
    TN_DB_NULL,
    TN_DB_TEXT,
    TN_DB_NUMBER_TEXT, /* the default text of a value whose type in the database is a number */
    TN_DB_DATE_TEXT,   /* likewise, of a date or a timestamp */
} tn_db_tag;

typedef struct tn_db_cell {
    tn_db_tag tag;
    tn_str text; /* empty for a null and a native value */
    tn_native native;
} tn_db_cell;

TN_INLINE void tn_db_add_null(tn_buffer *row)
{
    *(char *)tn_buffer_push(row, 1) = TN_DB_NULL;
}

/* Returns where to write exactly `size` bytes. */
TN_INLINE char *tn_db_push_text(tn_buffer *row, tn_db_tag tag, size_t size)
{
    char *at = tn_buffer_push(row, 1 + tn_packed_size(size));
    *at = (char)tag;
    return tn_pack_length(at + 1, size);
}

/* `bytes` needs no padding. */
TN_INLINE void tn_db_add_text(tn_buffer *row, tn_db_tag tag, const char *bytes, size_t size)
{
    memcpy(tn_db_push_text(row, tag, size), bytes, size);
}

TN_INLINE void tn_db_add_native(tn_buffer *row, tn_native value)
{
    char *at = tn_buffer_push(row, 1 + sizeof value.integer);
    *at = (char)value.kind;
    memcpy(at + 1, &value.integer, sizeof value.integer);
}

/* Returns the start of the next cell. */
TN_INLINE const char *tn_db_read_cell(const char *at, tn_db_cell *cell)
{
    const unsigned char tag = (unsigned char)*at++;
    cell->tag = TN_MAX(tag, (unsigned char)TN_DB_NATIVE);
    if (tag > TN_DB_NULL)
        return tn_unpack_text(at, &cell->text);
    cell->text = (tn_str){at, 0};
    if (tag == TN_DB_NULL)
        return at;
    cell->native.kind = tag;
    return tn_unpack_value(at, &cell->native.integer, sizeof cell->native.integer);
}

#endif
