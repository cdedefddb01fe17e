/* Keeps the first row of each key in some order, with no sort. It is a grouping (tenon/grouping/group.h) whose
 * arguments are a record: a sort key and a payload. Of equal sort keys, the earliest row is kept.
 * tn_group_source() gives the payloads. */
#ifndef TENON_WINDOW_FIRST_H
#define TENON_WINDOW_FIRST_H

#include <tenon/grouping/group.h>
#include <tenon/store/key.h>

tn_sink *tn_first_rows_open(void);

#endif
