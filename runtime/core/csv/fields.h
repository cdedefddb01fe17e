/* The steps of framing that look within fields. Each works on the rows that csv_rows.c has found. */
#ifndef TENON_CORE_CSV_FIELDS_H
#define TENON_CORE_CSV_FIELDS_H

#include "core/csv/rows.h"

/* Takes the quotes off every field in one loop, which is quicker unless few of them are declared. */
void tn_csv_unquote_all(csv_part *part, const csv_layout *layout);

/* Lays out the declared columns alone, without their spaces and quotes. Needs the lists of rows. */
void tn_csv_refine(csv_part *part, const csv_layout *layout);

/* After either: unescapes, counts quoted line breaks, and finds text after quotes. May move the text. */
void tn_csv_apply_marks(csv_part *part, const csv_layout *layout);

void tn_csv_fault_invalid_utf8(csv_part *part, const csv_layout *layout) TN_COLD;

/* One field of the row that follows the bound `first`, trimmed but still escaped. */
tn_str tn_csv_cell(const csv_part *part, const csv_dialect *dialect, uint32_t first, uint32_t field, bool unquote);

/* Lasts until the part is framed again. */
const tn_fault *tn_csv_new_fault(csv_part *part, const char *column, const char *format, ...) TN_PRINTF(3) TN_COLD;

/* Replaces any fault that the row had, since later steps find the cause of earlier ones. */
void tn_csv_set_fault(csv_part *part, uint32_t row, const tn_fault *fault);

#endif
