/* The list of CPUs. A row NAME stands for cpus/NAME.c, which does not compile without it. */
#ifndef TENON_CORE_KERNELS_TABLE_H
#define TENON_CORE_KERNELS_TABLE_H

#include <tenon/kernels/kernels.h>

/* Fastest first. */
#if defined(__x86_64__)
#define EACH_CPU(row) row(avx512) row(avx2) row(portable)
#elif defined(__aarch64__)
#define EACH_CPU(row) row(neon) row(portable)
#else
#define EACH_CPU(row) row(portable)
#endif

#define DECLARE_CPU(name) extern const tn_kernels tn_##name##_kernels;
EACH_CPU(DECLARE_CPU)

#endif
