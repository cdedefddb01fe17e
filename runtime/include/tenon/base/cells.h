/* Text columns that are handled through a table of offsets. Straight-line code for
 * hundreds of columns would take the C compiler too long, so wide jobs loop over cells. */
#ifndef TENON_BASE_CELLS_H
#define TENON_BASE_CELLS_H

#include <tenon/base.h>

/* Offsets in a row's struct. No flag stands at 0, so that means "never null". */
typedef struct tn_cell {
    uint32_t text, null;
} tn_cell;

#define TN_CELL(row, text)                                                                                             \
    {                                                                                                                  \
        offsetof(__typeof__(row), text), 0                                                                             \
    }
#define TN_NULLABLE_CELL(row, text, null)                                                                              \
    {                                                                                                                  \
        offsetof(__typeof__(row), text), offsetof(__typeof__(row), null)                                               \
    }

TN_INLINE tn_str tn_cell_text(const void *row, tn_cell cell)
{
    return *(const tn_str *)((const char *)row + cell.text);
}

TN_INLINE bool tn_cell_is_null(const void *row, tn_cell cell)
{
    return cell.null && ((const bool *)row)[cell.null];
}

void tn_cells_copy(void *to, const tn_cell *targets, const void *from, const tn_cell *sources, size_t count);

#endif
