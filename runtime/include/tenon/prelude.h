/* The first include of every job: the compiler settings that its results depend on. */
#ifndef TENON_PRELUDE_H
#define TENON_PRELUDE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* Results must be the same on every CPU, so each operation on a double rounds on its own. */
#if __FINITE_MATH_ONLY__
#error "-ffast-math would change this job's results and hide its overflows"
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#endif

#include <tenon/version.h>

#endif
