/* Reads Thrift's compact protocol. */
#include <tenon/parquet/footer.h>

#include "modules/parquet/thrift.h"

enum { THRIFT_DEEPEST = 32, THRIFT_LONG_LIST = 15 };

static unsigned thrift_byte(tn_pq_cursor *from)
{
    return (unsigned char)*tn_pq_take(from, 1).ptr;
}

static size_t thrift_list_length(tn_pq_cursor *from, tn_thrift_type *type)
{
    const unsigned head = thrift_byte(from);
    const uint64_t length = head >> 4 == THRIFT_LONG_LIST ? tn_pq_varint(from) : head >> 4;
    *type = head & 15;
    if (length > tn_pq_left(from))
        tn_pq_reject(from);
    return from->failed ? 0 : length;
}

static bool thrift_read_head(tn_thrift_field *field)
{
    const unsigned head = thrift_byte(field->from);
    field->type = head & 15;
    if (field->type == TN_THRIFT_STOP)
        return false;
    field->id = (int16_t)(head >> 4 ? field->id + (int)(head >> 4) : tn_pq_zigzag(field->from));
    return true;
}

/* A bool takes a byte as an item, and none as a field. */
static void thrift_skip(tn_pq_cursor *from, tn_thrift_type type, bool is_item, int depth) // NOLINT(misc-no-recursion)
{
    switch (depth < THRIFT_DEEPEST ? type : TN_THRIFT_STOP) {
    case TN_THRIFT_TRUE:
    case TN_THRIFT_FALSE:
    case TN_THRIFT_I8:
        tn_pq_take(from, is_item || type == TN_THRIFT_I8);
        break;
    case TN_THRIFT_I16:
    case TN_THRIFT_I32:
    case TN_THRIFT_I64:
        tn_pq_varint(from);
        break;
    case TN_THRIFT_DOUBLE:
    case TN_THRIFT_UUID:
        tn_pq_take(from, type == TN_THRIFT_DOUBLE ? 8 : 16);
        break;
    case TN_THRIFT_BINARY:
        tn_pq_take(from, tn_pq_varint(from));
        break;
    case TN_THRIFT_LIST:
    case TN_THRIFT_SET:
        for (size_t left = thrift_list_length(from, &type); left && !from->failed; left--)
            thrift_skip(from, type, true, depth + 1);
        break;
    case TN_THRIFT_MAP: {
        uint64_t left = tn_pq_varint(from);
        for (const unsigned types = left ? thrift_byte(from) : 0; left && !from->failed; left--) {
            thrift_skip(from, types >> 4, true, depth + 1);
            thrift_skip(from, types & 15, true, depth + 1);
        }
        break;
    }
    case TN_THRIFT_STRUCT:
        for (tn_thrift_field field = {.from = from}; thrift_read_head(&field);)
            thrift_skip(from, field.type, false, depth + 1);
        break;
    default:
        tn_pq_reject(from);
    }
}

bool tn_thrift_next(tn_thrift_field *field)
{
    if (field->type != TN_THRIFT_STOP)
        thrift_skip(field->from, field->type, false, 0);
    return thrift_read_head(field);
}

static void thrift_expect(tn_thrift_field *field, tn_thrift_type first, tn_thrift_type last)
{
    if (field->type < first || field->type > last)
        tn_pq_reject(field->from);
    field->type = TN_THRIFT_STOP;
}

int64_t tn_thrift_number(tn_thrift_field *field)
{
    thrift_expect(field, TN_THRIFT_I16, TN_THRIFT_I64);
    return tn_pq_zigzag(field->from);
}

uint64_t tn_thrift_count(tn_thrift_field *field, uint64_t most)
{
    const uint64_t number = (uint64_t)tn_thrift_number(field);
    if (number > most)
        tn_pq_reject(field->from);
    return number > most ? 0 : number;
}

bool tn_thrift_bool(tn_thrift_field *field)
{
    const bool truth = field->type == TN_THRIFT_TRUE;
    thrift_expect(field, TN_THRIFT_TRUE, TN_THRIFT_FALSE);
    return truth;
}

tn_str tn_thrift_binary(tn_thrift_field *field)
{
    thrift_expect(field, TN_THRIFT_BINARY, TN_THRIFT_BINARY);
    return tn_pq_take(field->from, tn_pq_varint(field->from));
}

tn_thrift_field tn_thrift_struct(tn_thrift_field *field)
{
    thrift_expect(field, TN_THRIFT_STRUCT, TN_THRIFT_STRUCT);
    return (tn_thrift_field){.from = field->from};
}

size_t tn_thrift_structs(tn_thrift_field *field)
{
    thrift_expect(field, TN_THRIFT_LIST, TN_THRIFT_LIST);
    tn_thrift_type type;
    const size_t length = thrift_list_length(field->from, &type);
    if (length && type != TN_THRIFT_STRUCT)
        tn_pq_reject(field->from);
    return field->from->failed ? 0 : length;
}
