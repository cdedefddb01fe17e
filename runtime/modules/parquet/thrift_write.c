/* Writes Thrift's compact protocol. */
#include <tenon/parquet/write.h>

#include "modules/parquet/thrift.h"

enum { THRIFT_VARINT_BYTES = 10, THRIFT_LONGEST_SHORT_LIST = 14 };

static void thrift_put_byte(tn_buffer *out, size_t byte)
{
    *(unsigned char *)tn_buffer_push(out, 1) = (unsigned char)byte;
}

static void thrift_put_length(tn_buffer *out, size_t length)
{
    out->at = tn_pq_put_varint(tn_buffer_reserve(out, THRIFT_VARINT_BYTES), length);
}

void tn_thrift_put_number_item(tn_buffer *out, int64_t number)
{
    out->at = tn_pq_put_zigzag(tn_buffer_reserve(out, THRIFT_VARINT_BYTES), number);
}

void tn_thrift_put_binary_item(tn_buffer *out, const void *bytes, size_t size)
{
    thrift_put_length(out, size);
    tn_buffer_append(out, bytes, size);
}

void tn_thrift_put_field(tn_thrift_writer *to, int id, tn_thrift_type type)
{
    thrift_put_byte(to->out, (size_t)(id - to->id) << 4 | type);
    to->id = id;
}

void tn_thrift_put_i32(tn_thrift_writer *to, int id, int64_t number)
{
    tn_thrift_put_field(to, id, TN_THRIFT_I32);
    tn_thrift_put_number_item(to->out, number);
}

void tn_thrift_put_i64(tn_thrift_writer *to, int id, int64_t number)
{
    tn_thrift_put_field(to, id, TN_THRIFT_I64);
    tn_thrift_put_number_item(to->out, number);
}

void tn_thrift_put_binary(tn_thrift_writer *to, int id, const void *bytes, size_t size)
{
    tn_thrift_put_field(to, id, TN_THRIFT_BINARY);
    tn_thrift_put_binary_item(to->out, bytes, size);
}

tn_thrift_writer tn_thrift_put_struct(tn_thrift_writer *to, int id)
{
    tn_thrift_put_field(to, id, TN_THRIFT_STRUCT);
    return (tn_thrift_writer){.out = to->out};
}

void tn_thrift_put_end(tn_thrift_writer *to)
{
    thrift_put_byte(to->out, TN_THRIFT_STOP);
}

void tn_thrift_put_empty_struct(tn_thrift_writer *to, int id)
{
    tn_thrift_put_field(to, id, TN_THRIFT_STRUCT);
    tn_thrift_put_end(to);
}

void tn_thrift_put_list(tn_thrift_writer *to, int id, tn_thrift_type type, size_t count)
{
    tn_thrift_put_field(to, id, TN_THRIFT_LIST);
    thrift_put_byte(to->out, TN_MIN(count, (size_t)THRIFT_LONGEST_SHORT_LIST + 1) << 4 | type);
    if (count > THRIFT_LONGEST_SHORT_LIST)
        thrift_put_length(to->out, count);
}
