/* Keeps the first few rows of each key in some order, with no sort. It is a grouping (tenon/grouping/group.h) whose
 * arguments are a record: a sort key and a payload. Of equal sort keys, the earlier row comes first.
 * tn_group_source() gives the payloads, each with a key of one byte: its number among its key's rows, from 1. */
#ifndef TENON_WINDOW_FIRST_H
#define TENON_WINDOW_FIRST_H

#include <tenon/grouping/group.h>
#include <tenon/store/key.h>

tn_sink *tn_first_rows_open(unsigned char most);

/* Returns where to write a record of exactly `size` bytes. `most` is the same as for the sink. */
TN_INLINE char *tn_first_rows_append(tn_chunk *chunk, tn_buffer *lanes, tn_str key, unsigned char most, size_t size)
{
    return tn_pack_value(tn_group_append(chunk, lanes, key, sizeof most + size), &most, sizeof most);
}

#endif
