/* Copies text columns between rows, by their offsets. */
#include <tenon/base/cells.h>

void tn_cells_copy(void *to, const tn_cell *targets, const void *from, const tn_cell *sources, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *(tn_str *)((char *)to + targets[i].text) = tn_cell_text(from, sources[i]);
        if (targets[i].null)
            ((bool *)to)[targets[i].null] = tn_cell_is_null(from, sources[i]);
    }
}
