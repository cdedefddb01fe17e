/* Columns that are handled through a table of offsets. Straight-line code for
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

typedef struct tn_member_copy {
    uint32_t to, from, size;
} tn_member_copy;

#define TN_MEMBER_COPY(to_row, to, from_row, from)                                                                     \
    {                                                                                                                  \
        offsetof(__typeof__(to_row), to), offsetof(__typeof__(from_row), from), sizeof((to_row).to)                    \
    }

void tn_copy_members(void *to, const void *from, const tn_member_copy *members, size_t count);

/* The functions of tenon/base/record.h as calls, for the same reason. */
__attribute__((noinline)) size_t tn_wide_packed_size(size_t len);
__attribute__((noinline)) char *tn_wide_pack_text(char *at, tn_str text, bool is_null);
__attribute__((noinline)) const char *tn_wide_unpack_text(const char *at, tn_str *text, bool *is_null);

#endif
