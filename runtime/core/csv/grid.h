/* Puts the rows of a framed part to the rules of tenon/source/grid.h. */
#ifndef TENON_CORE_CSV_GRID_H
#define TENON_CORE_CSV_GRID_H

#include "core/csv/rows.h"

/* What needs no knowledge of other parts: marks totals and repeated headers, and counts trimmed strings. */
void tn_csv_check_rows(csv_part *part);

/* For the part that holds its file's last row. */
void tn_csv_check_last_row(csv_part *part);

uint64_t tn_csv_count_trimmed(const csv_part *part);
uint64_t tn_csv_count_skipped(const csv_part *part);

#endif
