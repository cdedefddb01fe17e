/* Compiles every kernel for the CPU whose file includes this, and defines that CPU's row of the table. Like the files
 * in logic/, it has no guard. */
typedef long long simd __attribute__((vector_size(SIMD_WIDTH), aligned(1), may_alias));
typedef uint64_t simd_u64 __attribute__((vector_size(SIMD_WIDTH)));
typedef int8_t simd_i8 __attribute__((vector_size(SIMD_WIDTH)));
typedef uint8_t simd_u8 __attribute__((vector_size(SIMD_WIDTH)));
typedef double simd_f64 __attribute__((vector_size(SIMD_WIDTH)));

#include "core/kernels/logic/find_total.h"
#include "core/kernels/logic/quote_csv.h"
#include "core/kernels/logic/scan_csv.h"
#include "core/kernels/logic/utf8.h"
#ifndef SIMD_COLUMN_PARSER
#include "core/kernels/logic/parse_column.h"
#define SIMD_COLUMN_PARSER PER_CPU(parse_column)
#endif

static bool PER_CPU(is_supported)(void)
{
    return SIMD_SUPPORTED;
}

_Static_assert(sizeof SIMD_TABLE, "This does not compile until the CPU has a row in table.h.");

const tn_kernels SIMD_TABLE = {
    .name = SIMD_NAME,
    .is_supported = PER_CPU(is_supported),
    .scan_csv = PER_CPU(scan_csv),
    .plan_quotes = PER_CPU(plan_quotes),
    .add_quotes = PER_CPU(add_quotes),
    .parse_column = SIMD_COLUMN_PARSER,
    .is_utf8 = PER_CPU(is_utf8),
    .find_total = PER_CPU(find_total),
};

#undef PER_CPU
#undef SIMD_TABLE
#undef SIMD_NAME
#undef SIMD_TARGET
#undef SIMD_SUPPORTED
#undef SIMD_WIDTH
#undef SIMD_LACKS_EXTRACT
#undef SIMD_LACKS_SHUFFLE
#undef SIMD_COLUMN_PARSER
