/* Chooses the CPU's kernels before main() runs. */
#include <tenon/kernels/kernels.h>

#include "core/kernels/table.h"
#include <stdlib.h>

#define LIST_CPU(name) &tn_##name##_kernels,
const tn_kernels *const tn_cpus[] = {EACH_CPU(LIST_CPU) NULL};

const tn_kernels *tn_cpu = &tn_portable_kernels;

__attribute__((constructor)) static void choose_cpu(void)
{
    const char *wanted = getenv("TENON_KERNEL");
    const tn_kernels *chosen = NULL;
    for (const tn_kernels *const *cpu = tn_cpus; *cpu; cpu++)
        if ((*cpu)->is_supported() && (!chosen || (wanted && strcmp(wanted, (*cpu)->name) == 0)))
            chosen = *cpu;
    tn_cpu = chosen;
}
