/* Thrift's compact protocol, in which Parquet keeps its footer and page headers. Fields go by the numbers that
 * parquet.thrift gives them, and a comment names each where the code does not. */
#ifndef TENON_MODULES_PARQUET_THRIFT_H
#define TENON_MODULES_PARQUET_THRIFT_H

#include <tenon/base/buffer.h>

typedef enum tn_thrift_type {
    TN_THRIFT_STOP,
    TN_THRIFT_TRUE,
    TN_THRIFT_FALSE,
    TN_THRIFT_I8,
    TN_THRIFT_I16,
    TN_THRIFT_I32,
    TN_THRIFT_I64,
    TN_THRIFT_DOUBLE,
    TN_THRIFT_BINARY,
    TN_THRIFT_LIST,
    TN_THRIFT_SET,
    TN_THRIFT_MAP,
    TN_THRIFT_STRUCT,
    TN_THRIFT_UUID,
} tn_thrift_type;

/* Bytes being read. After a read past the end or of the wrong type, `failed` stays set and all reads give zero, so a
 * parser checks once. */
typedef struct tn_pq_cursor {
    const char *at, *end;
    bool failed;
} tn_pq_cursor;

TN_INLINE tn_pq_cursor tn_pq_cursor_over(tn_str bytes)
{
    return (tn_pq_cursor){bytes.ptr, bytes.ptr + bytes.len, false};
}

TN_INLINE size_t tn_pq_left(const tn_pq_cursor *from)
{
    return (size_t)(from->end - from->at);
}

TN_INLINE void tn_pq_reject(tn_pq_cursor *from)
{
    from->failed = true;
    from->at = from->end;
}

TN_INLINE tn_str tn_pq_take(tn_pq_cursor *from, uint64_t size)
{
    if (TN_UNLIKELY(size > tn_pq_left(from))) {
        tn_pq_reject(from);
        return TN_STR("");
    }
    from->at += size;
    return (tn_str){from->at - size, size};
}

TN_INLINE uint64_t tn_pq_varint(tn_pq_cursor *from)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && from->at < from->end; shift += 7) {
        const unsigned char byte = (unsigned char)*from->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    tn_pq_reject(from);
    return 0;
}

TN_INLINE int64_t tn_pq_zigzag(tn_pq_cursor *from)
{
    const uint64_t number = tn_pq_varint(from);
    return (int64_t)(number >> 1 ^ -(number & 1));
}

/* A struct being read:
 *
 *     for (tn_thrift_field field = {from}; tn_thrift_next(&field);)
 *         if (field.id == 3)
 *             rows = tn_thrift_count(&field);
 *
 * A field that the loop does not read is skipped. */
typedef struct tn_thrift_field {
    tn_pq_cursor *from;
    int id;
    tn_thrift_type type; /* TN_THRIFT_STOP once it has been read */
} tn_thrift_field;

bool tn_thrift_next(tn_thrift_field *field);
int64_t tn_thrift_number(tn_thrift_field *field);
uint64_t tn_thrift_count(tn_thrift_field *field, uint64_t most); /* a number from 0 */
bool tn_thrift_bool(tn_thrift_field *field);
tn_str tn_thrift_binary(tn_thrift_field *field);
tn_thrift_field tn_thrift_struct(tn_thrift_field *field);

/* The length of a list of structs, which is at most the bytes that are left. */
size_t tn_thrift_structs(tn_thrift_field *field);

/* Writing. */

TN_INLINE char *tn_pq_put_varint(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at = (char)number;
    return at + 1;
}

TN_INLINE char *tn_pq_put_zigzag(char *at, int64_t number)
{
    return tn_pq_put_varint(at, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

/* A struct being written. Each field's id is from 1 to 15 above the one before. */
typedef struct tn_thrift_writer {
    tn_buffer *out;
    int id;
} tn_thrift_writer;

void tn_thrift_put_field(tn_thrift_writer *to, int id, tn_thrift_type type);
void tn_thrift_put_i32(tn_thrift_writer *to, int id, int64_t number);
void tn_thrift_put_i64(tn_thrift_writer *to, int id, int64_t number);
void tn_thrift_put_binary(tn_thrift_writer *to, int id, const void *bytes, size_t size);
tn_thrift_writer tn_thrift_put_struct(tn_thrift_writer *to, int id);
void tn_thrift_put_empty_struct(tn_thrift_writer *to, int id);
void tn_thrift_put_end(tn_thrift_writer *to);

/* The items follow. */
void tn_thrift_put_list(tn_thrift_writer *to, int id, tn_thrift_type type, size_t count);
void tn_thrift_put_number_item(tn_buffer *out, int64_t number);
void tn_thrift_put_binary_item(tn_buffer *out, const void *bytes, size_t size);

#endif
