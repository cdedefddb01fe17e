/* A field is taken as 16 bytes, two to a vector. What is known of four fields is a vector of 64-bit lanes:
 *
 *     even  [ field 0 ][ field 2 ]
 *     odd   [ field 1 ][ field 3 ]        lanes  [0][1][2][3]
 *
 * AVX2 packs and unpacks within each half, so doing that to `even` and `odd` gives the lanes in order. */
#include <tenon/source/column.h>

#include "core/kernels/avx2.h"

static size_t sweep_leave_rest(size_t from, size_t count, uint8_t *left, size_t left_count)
{
    for (size_t row = from; row < count; row++)
        left[left_count++] = (uint8_t)row;
    return left_count;
}

static size_t sweep_nothing(size_t count, uint8_t *left)
{
    return sweep_leave_rest(0, count, left, 0);
}

#if defined(__x86_64__)

typedef struct sweep_four {
    __m256i even, odd, lengths;
} sweep_four;

typedef struct sweep_verdict {
    __m256i sound; /* all ones or none */
    __m256i values;
} sweep_verdict;

/* Has no need to understand an empty field. */
typedef sweep_verdict sweep_reader(const void *rule, sweep_four fields, bool wants_value, bool wants_text);

TN_AVX2 static inline __m256i sweep_halves(const void *low, const void *high)
{
    return _mm256_loadu2_m128i(high, low);
}

TN_AVX2 static inline __m256i sweep_lanes(int64_t each)
{
    return _mm256_set1_epi64x(each);
}

TN_AVX2 static inline __m128i sweep_two_bounds(const uint32_t *first, const uint32_t *second)
{
    return _mm_set_epi64x((int64_t)tn_load64(second), (int64_t)tn_load64(first));
}

TN_AVX2 static inline void sweep_scatter(char *to, size_t row_size, __m256i lanes, size_t size)
{
    int64_t words[4];
    memcpy(words, &lanes, sizeof words);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        memcpy(to + i * row_size, &words[i], size);
}

TN_AVX2 static inline void sweep_scatter_texts(char *to, size_t row_size, __m256i starts, __m256i lengths)
{
    _mm256_storeu2_m128i((void *)(to + 2 * row_size), (void *)to, _mm256_unpacklo_epi64(starts, lengths));
    _mm256_storeu2_m128i((void *)(to + 3 * row_size), (void *)(to + row_size), _mm256_unpackhi_epi64(starts, lengths));
}

TN_AVX2 static inline size_t sweep_column(const tn_column *column, size_t count, const tn_sweep *given, uint8_t *left,
                                          sweep_reader *read, const void *rule, size_t value_size)
{
    const tn_sweep sweep = *given;
    const char *text = column->text + 1;
    const uint32_t *bounds = column->before;
    const size_t stride = column->stride;
    const __m256i takes_empty = sweep_lanes(-(int64_t)sweep.takes_empty), base = sweep_lanes((intptr_t)text);
    size_t row = 0, left_count = 0;
    for (size_t offset = 0; row + 4 <= count; row += 4, bounds += 4 * stride, offset += 4 * sweep.row_size) {
        __m256i pairs = _mm256_set_m128i(sweep_two_bounds(bounds + 2 * stride, bounds + 3 * stride),
                                         sweep_two_bounds(bounds, bounds + stride));
        __m256i befores = _mm256_blend_epi32(pairs, _mm256_setzero_si256(), 0xaa);
        sweep_four fields = {sweep_halves(text + bounds[0], text + bounds[2 * stride]),
                             sweep_halves(text + bounds[stride], text + bounds[3 * stride]),
                             _mm256_srli_epi64(pairs, 32) + ~befores};
        __m256i empty = _mm256_cmpeq_epi64(fields.lengths, _mm256_setzero_si256());
        sweep_verdict verdict = read(rule, fields, sweep.value, sweep.text);

        if (sweep.value)
            sweep_scatter((char *)sweep.value + offset, sweep.row_size, _mm256_andnot_si256(empty, verdict.values),
                          value_size);
        if (sweep.text)
            sweep_scatter_texts((char *)sweep.text + offset, sweep.row_size, befores + base, fields.lengths);
        if (sweep.null)
            sweep_scatter((char *)sweep.null + offset, sweep.row_size, _mm256_srli_epi64(empty, 63), sizeof(bool));
        __m256i taken = _mm256_blendv_epi8(verdict.sound, takes_empty, empty);
        for (int rest = _mm256_movemask_pd(_mm256_castsi256_pd(taken)) ^ 15; TN_UNLIKELY(rest); rest &= rest - 1)
            left[left_count++] = (uint8_t)(row + (size_t)__builtin_ctz((unsigned)rest));
    }
    return sweep_leave_rest(row, count, left, left_count);
}

/* What each of 16 bytes may be: it differs from `pattern` by at most `slack`. */
typedef struct sweep_pattern {
    __m256i pattern, slack;
} sweep_pattern;

TN_AVX2 static inline __m256i sweep_fits(const sweep_pattern *wanted, __m256i even, __m256i odd)
{
    __m256i excess = _mm256_packs_epi32(_mm256_subs_epu8(even ^ wanted->pattern, wanted->slack),
                                        _mm256_subs_epu8(odd ^ wanted->pattern, wanted->slack));
    return _mm256_cmpeq_epi64(excess, _mm256_setzero_si256());
}

static const tn_bytes16 sweep_places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* An int, or a decimal with all its places. */
typedef struct sweep_exact_rule {
    sweep_pattern digits;
    __m256i without_mark;   /* a shuffle */
    __m256i tail, too_many; /* the bytes from the mark on, and before it */
} sweep_exact_rule;

/* The digits' values, moved to the right. A sign counts as a zero. */
TN_AVX2 static inline __m256i sweep_align(__m256i fields, __m256i lengths, char length_byte)
{
    const __m256i zeros = _mm256_set1_epi8('0');
    const __m256i sign_or_zeros = tn_avx2_twice(*(const tn_bytes16 *)"-000000000000000");
    __m256i digits = _mm256_andnot_si256(_mm256_cmpeq_epi8(fields, sign_or_zeros), fields ^ zeros);
    __m256i length = _mm256_shuffle_epi8(lengths, _mm256_set1_epi8(length_byte));
    return _mm256_shuffle_epi8(digits, _mm256_add_epi8(length, tn_avx2_twice(sweep_places - 16)));
}

TN_AVX2 static inline __m256i sweep_pairs_of(__m256i digits)
{
    return _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
}

/* The shuffle that moves the digits before a mark over it. `tails` has how many bytes stand from the mark on. */
TN_AVX2 static inline __m256i sweep_without_mark(__m256i tails, char tail_byte)
{
    __m256i tail = _mm256_shuffle_epi8(tails, _mm256_set1_epi8(tail_byte));
    __m256i moves = _mm256_cmpgt_epi8(tn_avx2_twice(17 - sweep_places), tail) & _mm256_cmpgt_epi8(tail, (__m256i){0});
    return _mm256_add_epi8(tn_avx2_twice(sweep_places), moves);
}

/* The number that each field's 16 digits make. */
TN_AVX2 static inline __m256i sweep_value(__m256i even, __m256i odd)
{
    const __m256i hundreds = _mm256_set1_epi32(1 << 16 | 100);
    __m256i fours = _mm256_packus_epi32(_mm256_madd_epi16(sweep_pairs_of(even), hundreds),
                                        _mm256_madd_epi16(sweep_pairs_of(odd), hundreds));
    __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
    return _mm256_mul_epu32(eights, sweep_lanes(100000000)) + _mm256_srli_epi64(eights, 32);
}

/* How numerals start. */
typedef struct sweep_start {
    __m256i bytes;    /* the first eight */
    __m256i negative; /* all ones or none */
    __m256i whole;    /* how many digits stand before the tail */
} sweep_start;

TN_AVX2 static inline sweep_start sweep_start_of(sweep_four fields, __m256i tails)
{
    __m256i bytes = _mm256_unpacklo_epi64(fields.even, fields.odd), negative = (bytes & 0xff) == '-';
    return (sweep_start){bytes, negative, fields.lengths + negative - tails};
}

/* Or may be minus zero. */
TN_AVX2 static inline __m256i sweep_has_needless_zero(sweep_start start)
{
    return (((start.bytes & 0xff) == '0') & (start.whole > 1)) | ((start.bytes & 0xffff) == ('0' << 8 | '-'));
}

TN_AVX2 static inline sweep_verdict sweep_read_exact(const void *subject, sweep_four fields, bool wants_value,
                                                     bool wants_text)
{
    const sweep_exact_rule *rule = subject;
    __m256i even = sweep_align(fields.even, fields.lengths, 0), odd = sweep_align(fields.odd, fields.lengths, 8);
    const sweep_start start = sweep_start_of(fields, rule->tail);
    sweep_verdict verdict = {.sound = sweep_fits(&rule->digits, even, odd) & (start.whole > 0) &
                                      (rule->too_many > start.whole)};
    if (wants_text)
        verdict.sound = _mm256_andnot_si256(sweep_has_needless_zero(start), verdict.sound);
    if (wants_value) {
        __m256i sizes =
            sweep_value(_mm256_shuffle_epi8(even, rule->without_mark), _mm256_shuffle_epi8(odd, rule->without_mark));
        verdict.values = (sizes ^ start.negative) - start.negative;
    }
    return verdict;
}

TN_AVX2 static size_t sweep_exact(const tn_column *column, size_t count, const tn_sweep *sweep, tn_type type, char mark,
                                  uint8_t *left)
{
    const int tail = type.kind == TN_DECIMAL && type.scale ? type.scale + 1 : 0, room = 15 - tail;
    const tn_bytes16 is_mark = (tn_bytes16)(sweep_places == (uint8_t)(16 - tail));
    const sweep_exact_rule rule = {
        .digits = {tn_avx2_twice(is_mark & (uint8_t)(mark ^ '0')), tn_avx2_twice(~is_mark & 9)},
        .without_mark = sweep_without_mark(sweep_lanes(tail), 0),
        .tail = sweep_lanes(tail),
        .too_many = sweep_lanes(1 + (type.kind == TN_INT ? room : TN_MIN(room, type.precision - type.scale))),
    };
    return sweep_column(column, count, sweep, left, sweep_read_exact, &rule, sizeof(int64_t));
}

/* A double keeps any 15 digits, and dividing them by a power of ten rounds correctly. */
TN_AVX2 static inline sweep_verdict sweep_read_doubles(const void *rule, sweep_four fields, bool wants_value,
                                                       bool wants_text)
{
    const __m256i mark = _mm256_set1_epi8((char)(*(const char *)rule ^ '0')), none = _mm256_setzero_si256();
    __m256i even = sweep_align(fields.even, fields.lengths, 0), odd = sweep_align(fields.odd, fields.lengths, 8);
    __m256i even_marks = _mm256_cmpeq_epi8(even, mark), odd_marks = _mm256_cmpeq_epi8(odd, mark);

    /* Each mark adds 32, and the bytes from it on. */
    const __m256i weights = tn_avx2_twice(48 - sweep_places);
    __m256i even_sums = _mm256_sad_epu8(even_marks & weights, none),
            odd_sums = _mm256_sad_epu8(odd_marks & weights, none);
    __m256i sums = _mm256_unpacklo_epi64(even_sums, odd_sums) + _mm256_unpackhi_epi64(even_sums, odd_sums);
    __m256i tail = sums & 31;

    const sweep_pattern digits = {none, _mm256_set1_epi8(9)};
    const sweep_start start = sweep_start_of(fields, tail);
    sweep_verdict verdict = {.sound = sweep_fits(&digits, even & ~even_marks, odd & ~odd_marks) & (sums < 64) &
                                      (tail != 1) & (start.whole > 0) & (fields.lengths < 16)};
    if (wants_text) { /* It has a point, ends in no needless zero, and is at least 0.001, so has no exponent. */
        __m256i ends_in_zero = _mm256_srli_epi64(_mm256_unpackhi_epi64(even, odd), 56) == 0;
        verdict.sound &= (tail > 0) & ~(ends_in_zero & (tail > 2)) & ~sweep_has_needless_zero(start) &
                         ~((start.bytes & 0xffffffffff) == 0x3030302e30);
    }
    if (wants_value) {
        static const double powers[32] = {1,   1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,
                                          1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
        const __m256d two_to_52 = _mm256_set1_pd(0x1p52);
        __m256i all = sweep_value(_mm256_shuffle_epi8(even, sweep_without_mark(tail, 0)),
                                  _mm256_shuffle_epi8(odd, sweep_without_mark(tail, 8)));
        __m256d sizes = ((__m256d)(all | (__m256i)two_to_52) - two_to_52) / _mm256_i64gather_pd(powers, tail, 8);
        verdict.values = (__m256i)sizes | _mm256_slli_epi64(start.negative, 63);
    }
    return verdict;
}

TN_AVX2 static size_t sweep_doubles(const tn_column *column, size_t count, const tn_sweep *sweep, char mark,
                                    uint8_t *left)
{
    return sweep_column(column, count, sweep, left, sweep_read_doubles, &mark, sizeof(double));
}

typedef struct sweep_date_rule {
    sweep_pattern spelling;
    __m256i length;
    __m256i in_order; /* a shuffle to yyyymmdd */
} sweep_date_rule;

/* tn_days_from_civil(), in the low half of each lane. */
TN_AVX2 static inline __m256i sweep_days(__m256i parts)
{
    __m256i years = _mm256_madd_epi16(parts, sweep_lanes(1 << 16 | 100));
    __m256i months = _mm256_srli_epi64(parts, 32) & 0xffff, is_early = months < 3;
    years += is_early;
    __m256i centuries = _mm256_srli_epi32(_mm256_madd_epi16(years, sweep_lanes(5243)), 19);
    __m256i in_years = _mm256_srli_epi32(_mm256_madd_epi16(years, sweep_lanes(1461)), 2);
    __m256i since_march = _mm256_srli_epi32(_mm256_madd_epi16(months + (is_early & 12), sweep_lanes(979)) - 2919, 5);
    return in_years - centuries + _mm256_srli_epi32(centuries, 2) + since_march + _mm256_srli_epi64(parts, 48) -
           (1 + TN_DAYS_BEFORE_1970);
}

/* Leaves leap days, and the years before 100. */
TN_AVX2 static inline sweep_verdict sweep_read_dates(const void *subject, sweep_four fields, bool wants_value,
                                                     bool wants_text)
{
    (void)wants_text;
    const sweep_date_rule *rule = subject;
    __m256i digits = _mm256_unpacklo_epi64(_mm256_shuffle_epi8(fields.even, rule->in_order),
                                           _mm256_shuffle_epi8(fields.odd, rule->in_order));
    __m256i parts = sweep_pairs_of(digits & _mm256_set1_epi8(0x0f)); /* century, year, month, day */

    const tn_bytes16 month_lengths = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    __m256i last_day = _mm256_shuffle_epi8(tn_avx2_twice(month_lengths), _mm256_srli_epi64(parts, 32));
    __m256i most = _mm256_slli_epi64(last_day, 48) | sweep_lanes(0x000c00630063);
    __m256i excess = _mm256_subs_epu16(parts, most) | _mm256_subs_epu16(sweep_lanes(0x0001000100000001), parts);
    __m256i sound =
        sweep_fits(&rule->spelling, fields.even, fields.odd) & (fields.lengths == rule->length) & (excess == 0);
    return (sweep_verdict){sound, wants_value ? sweep_days(parts) : sound};
}

TN_AVX2 static size_t sweep_dates(const tn_column *column, size_t count, const tn_sweep *sweep,
                                  const tn_date_shape *shape, uint8_t *left)
{
    if (shape->pattern.len > 16)
        return sweep_nothing(count, left);
    const tn_bytes16 pattern = *(const tn_bytes16 *)shape->pattern.ptr;
    const tn_bytes16 is_past_end = (tn_bytes16)(sweep_places >= (uint8_t)shape->pattern.len);
    const uint64_t starts = (uint64_t)shape->year * 0x01010101 | (uint64_t)shape->month * 0x0101 << 32 |
                            (uint64_t)shape->day * 0x0101 << 48;
    const sweep_date_rule rule = {
        .spelling = {tn_avx2_twice(pattern), tn_avx2_twice(((tn_bytes16)(pattern == '0') & 9) | is_past_end)},
        .length = sweep_lanes((int64_t)shape->pattern.len),
        .in_order = sweep_lanes((int64_t)(starts + 0x0100010003020100)),
    };
    return sweep_column(column, count, sweep, left, sweep_read_dates, &rule, sizeof(int32_t));
}

static bool sweep_suits(const tn_column *column)
{
    return tn_cpu_kernel() == TN_KERNEL_AVX2 && column->after == column->before + 1 && !column->nulls;
}

#define SWEEP_WITH(kernel, ...) (sweep_suits(column) ? kernel(column, count, __VA_ARGS__) : sweep_nothing(count, left))
#else
static size_t sweep_without_kernel(size_t count, uint8_t *left, ...)
{
    return sweep_nothing(count, left);
}

#define SWEEP_WITH(kernel, ...) sweep_without_kernel(count, left, column, __VA_ARGS__)
#endif

size_t tn_sweep_numbers(const tn_column *column, size_t count, const tn_sweep *sweep, tn_type type, char mark,
                        uint8_t *left)
{
    bool has_mark = type.kind == TN_DOUBLE || type.scale > 0;
    if (has_mark && (mark == '0' || (mark != '.' && sweep->text)))
        return sweep_nothing(count, left);
    return type.kind == TN_DOUBLE ? SWEEP_WITH(sweep_doubles, sweep, mark, left)
                                  : SWEEP_WITH(sweep_exact, sweep, type, mark, left);
}

size_t tn_sweep_dates(const tn_column *column, size_t count, const tn_sweep *sweep, const tn_date_shape *shape,
                      uint8_t *left)
{
    return SWEEP_WITH(sweep_dates, sweep, shape ? shape : &tn_iso_date_shape, left);
}
