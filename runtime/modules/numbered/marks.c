#include <tenon/numbered/numbered.h>

#include "core/store/memory.h"

uint64_t *tn_marks_new(int64_t count)
{
    return tn_memory_take_zeroed(((size_t)count / 64 + 1) * sizeof(uint64_t));
}
