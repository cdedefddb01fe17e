/* Chooses among the vector kernels when the job runs, so that one binary suits every CPU of its family. */
#ifndef TENON_KERNELS_CPU_H
#define TENON_KERNELS_CPU_H

typedef enum tn_kernel { TN_KERNEL_PORTABLE, TN_KERNEL_AVX2, TN_KERNEL_NEON } tn_kernel;

/* The fastest that this CPU has, unless the variable TENON_KERNEL is "portable". */
tn_kernel tn_cpu_kernel(void);

/* Overrides the choice, to compare kernels. The CPU must have this one. */
void tn_cpu_use(tn_kernel kernel);

/* What TN_KERNEL_AVX2 may use. `flatten` compiles the shared logic into the kernel, for its CPU. */
#define TN_AVX2 __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt"), flatten))

#endif
