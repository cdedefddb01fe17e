#include <tenon/kernels/cpu.h>

#include <stdlib.h>
#include <string.h>

static int cpu_choice = -1;

static tn_kernel cpu_fastest(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("pclmul"))
        return TN_KERNEL_AVX2;
#elif defined(__aarch64__)
    return TN_KERNEL_NEON;
#endif
    return TN_KERNEL_PORTABLE;
}

tn_kernel tn_cpu_kernel(void)
{
    if (__atomic_load_n(&cpu_choice, __ATOMIC_RELAXED) < 0) {
        const char *forced = getenv("TENON_KERNEL");
        tn_cpu_use(forced && strcmp(forced, "portable") == 0 ? TN_KERNEL_PORTABLE : cpu_fastest());
    }
    return (tn_kernel)__atomic_load_n(&cpu_choice, __ATOMIC_RELAXED);
}

void tn_cpu_use(tn_kernel kernel)
{
    __atomic_store_n(&cpu_choice, (int)kernel, __ATOMIC_RELAXED);
}
