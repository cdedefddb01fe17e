/* Parses a group of fields at a time. Each field fills one part of two vectors, and each fact about it is one word of
 * a vector. With vectors of 32 bytes:
 *
 *     even   [ field 0 ][ field 2 ]
 *     odd    [ field 1 ][ field 3 ]        words   [0][1][2][3]
 *
 * So a primitive that takes one word from each part of `even` and `odd` gives the words in the order of the rows. */
#define COLUMN_GROUP (SIMD_WIDTH / 8)
#define COLUMN_PLACES ((tn_bytes16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

#define column_group PER_CPU(column_group)
typedef struct column_group {
    simd even, odd, lengths;
} column_group;

/* A spelling, as vectors. */
#define column_rule PER_CPU(column_rule)
typedef struct column_rule {
    simd pattern, slack; /* each byte may differ from the first by at most the second */
    simd digit_order;    /* the shuffle that drops an exact number's mark, or that makes a date yyyymmdd */
    simd tail;           /* an exact number's bytes from its mark on */
    simd length;         /* one more than the most digits before that mark; or the bytes of a date */
    simd mark;           /* a double's, as align_digits() leaves it */
} column_rule;

#define column_result PER_CPU(column_result)
typedef struct column_result {
    simd is_plain; /* all ones or none; none for an empty field */
    simd values;
} column_result;

/* Nonzero for each field that does not fit the pattern. */
SIMD_INLINE simd PER_CPU(misfits)(const column_rule *rule, simd even, simd odd)
{
    return simd_narrow(simd_excess(even ^ rule->pattern, rule->slack), simd_excess(odd ^ rule->pattern, rule->slack));
}

/* ---- Numbers ---- */

/* The digits' values, moved to the right of their part, with a sign as a zero. `word` is 0 for `even`, 1 for `odd`. */
SIMD_INLINE simd PER_CPU(align_digits)(simd fields, simd lengths, int word)
{
    const simd is_sign_or_zero = simd_equal(fields, simd_each_part(*(const tn_bytes16 *)"-000000000000000"));
    const simd length = simd_shuffle(lengths, simd_each_byte(8 * word));
    return simd_shuffle((fields ^ simd_each_byte('0')) & ~is_sign_or_zero,
                        simd_add_bytes(length, simd_each_part(COLUMN_PLACES - 16)));
}

/* The shuffle that moves the digits before a mark over it. `tails` counts the bytes from the mark on. */
SIMD_INLINE simd PER_CPU(without_mark)(simd tails, int word)
{
    const simd tail = simd_shuffle(tails, simd_each_byte(8 * word));
    const simd moves = simd_greater(simd_each_part(17 - COLUMN_PLACES), tail) & simd_greater(tail, (simd){0});
    return simd_add_bytes(simd_each_part(COLUMN_PLACES), moves);
}

/* The number that each field's 16 digits make. */
SIMD_INLINE simd PER_CPU(digits_value)(simd even, simd odd)
{
    const simd hundreds = simd_each_word((1 << 16 | 100) * 0x100000001);
    const simd fours =
        simd_narrow(simd_dot16(simd_digit_pairs(even), hundreds), simd_dot16(simd_digit_pairs(odd), hundreds));
    const simd eights = simd_dot16(fours, simd_each_word((1 << 16 | 10000) * 0x100000001));
    return simd_multiply32(eights, simd_each_word(100000000)) + simd_shift_right(eights, 32);
}

/* Whether a number that starts with these eight bytes has a needless zero, or may be minus zero. */
SIMD_INLINE simd PER_CPU(has_leading_zero)(simd start, simd whole_digits)
{
    return (((start & 0xff) == '0') & (whole_digits > 1)) | ((start & 0xffff) == ('0' << 8 | '-'));
}

SIMD_INLINE column_rule PER_CPU(exact_rule)(const tn_plain_spelling *spelling)
{
    const int tail = spelling->scale ? spelling->scale + 1 : 0;
    const tn_bytes16 is_mark = (tn_bytes16)(COLUMN_PLACES == (uint8_t)(16 - tail));
    return (column_rule){.pattern = simd_each_part(is_mark & (uint8_t)(spelling->mark ^ '0')),
                         .slack = simd_each_part(~is_mark & 9),
                         .digit_order = PER_CPU(without_mark)(simd_each_word(tail), 0),
                         .tail = simd_each_word(tail),
                         .length = simd_each_word(1 + TN_MIN(15 - tail, spelling->whole_digits))};
}

/* An int, or a decimal with all its places. */
SIMD_INLINE column_result PER_CPU(parse_exact)(const column_rule *rule, column_group group, bool wants_value,
                                               bool wants_text)
{
    const simd even = PER_CPU(align_digits)(group.even, group.lengths, 0);
    const simd odd = PER_CPU(align_digits)(group.odd, group.lengths, 1);
    const simd start = simd_low_words(group.even, group.odd), negative = (start & 0xff) == '-';
    const simd whole = group.lengths + negative - rule->tail;
    column_result result = {.is_plain =
                                (PER_CPU(misfits)(rule, even, odd) == 0) & (whole > 0) & (whole < rule->length)};
    if (wants_text)
        result.is_plain &= ~PER_CPU(has_leading_zero)(start, whole);
    if (wants_value) {
        const simd sizes =
            PER_CPU(digits_value)(simd_shuffle(even, rule->digit_order), simd_shuffle(odd, rule->digit_order));
        result.values = (sizes ^ negative) - negative;
    }
    return result;
}

/* A double keeps any 15 digits, and dividing them by a power of ten rounds correctly. */
SIMD_INLINE column_result PER_CPU(parse_doubles)(const column_rule *rule, column_group group, bool wants_value,
                                                 bool wants_text)
{
    const simd even = PER_CPU(align_digits)(group.even, group.lengths, 0), even_marks = simd_equal(even, rule->mark);
    const simd odd = PER_CPU(align_digits)(group.odd, group.lengths, 1), odd_marks = simd_equal(odd, rule->mark);

    /* Each mark adds 32, and the number of bytes from it on. */
    const simd weights = simd_each_part(48 - COLUMN_PLACES);
    const simd even_sums = simd_sum_bytes(even_marks & weights), odd_sums = simd_sum_bytes(odd_marks & weights);
    const simd sums = simd_low_words(even_sums, odd_sums) + simd_high_words(even_sums, odd_sums), tail = sums & 31;

    const simd start = simd_low_words(group.even, group.odd), negative = (start & 0xff) == '-';
    const simd whole = group.lengths + negative - tail;
    column_result result = {.is_plain = (PER_CPU(misfits)(rule, even & ~even_marks, odd & ~odd_marks) == 0) &
                                        (sums < 64) & (tail != 1) & (whole > 0) & (group.lengths < 16)};
    if (wants_text) { /* It has a point, ends in no needless zero, and is at least 0.001, so has no exponent. */
        const simd ends_in_zero = simd_shift_right(simd_high_words(even, odd), 56) == 0;
        result.is_plain &= (tail > 0) & ~(ends_in_zero & (tail > 2)) & ~PER_CPU(has_leading_zero)(start, whole) &
                           ~((start & 0xffffffffff) == 0x3030302e30);
    }
    if (wants_value) {
        static const double powers[32] = {1,   1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,
                                          1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
        simd_f64 divisors = {0};
#pragma GCC unroll 8
        for (int i = 0; i < COLUMN_GROUP; i++)
            divisors[i] = powers[tail[i]];
        const simd digits = PER_CPU(digits_value)(simd_shuffle(even, PER_CPU(without_mark)(tail, 0)),
                                                  simd_shuffle(odd, PER_CPU(without_mark)(tail, 1)));
        const simd_f64 sizes = ((simd_f64)(digits | 0x4330000000000000) - 0x1p52) / divisors; /* the bits of 2^52 */
        result.values = (simd)sizes | (negative & INT64_MIN);
    }
    return result;
}

/* ---- Dates ---- */

SIMD_INLINE column_rule PER_CPU(date_rule)(const tn_plain_spelling *spelling)
{
    const tn_bytes16 pattern = *(const tn_bytes16 *)spelling->pattern.ptr;
    const tn_bytes16 is_past_end = (tn_bytes16)(COLUMN_PLACES >= (uint8_t)spelling->pattern.len);
    const uint64_t starts = (uint64_t)spelling->year * 0x01010101 | (uint64_t)spelling->month * 0x0101 << 32 |
                            (uint64_t)spelling->day * 0x0101 << 48;
    return (column_rule){.pattern = simd_each_part(pattern),
                         .slack = simd_each_part(((tn_bytes16)(pattern == '0') & 9) | is_past_end),
                         .digit_order = simd_each_word(starts + 0x0100010003020100),
                         .length = simd_each_word(spelling->pattern.len)};
}

/* tn_days_from_civil(), from 16 bits each of century, year, month and day. */
SIMD_INLINE simd PER_CPU(days_from_civil)(simd civil)
{
    const simd months = simd_shift_right(civil, 32) & 0xffff, is_early = months < 3;
    const simd years = simd_dot16(civil, simd_each_word(1 << 16 | 100)) + is_early;
    const simd centuries = simd_shift_right(simd_dot16(years, simd_each_word(5243)), 19);
    const simd in_years = simd_shift_right(simd_dot16(years, simd_each_word(1461)), 2);
    const simd since_march = simd_shift_right(simd_dot16(months + (is_early & 12), simd_each_word(979)) - 2919, 5);
    return in_years - centuries + simd_shift_right(centuries, 2) + since_march + simd_shift_right(civil, 48) -
           (1 + TN_DAYS_BEFORE_1970);
}

/* Leap days and the years before 100 are not plain. */
SIMD_INLINE column_result PER_CPU(parse_dates)(const column_rule *rule, column_group group, bool wants_value)
{
    const simd digits =
        simd_low_words(simd_shuffle(group.even, rule->digit_order), simd_shuffle(group.odd, rule->digit_order));
    const simd civil = simd_digit_pairs(digits & simd_each_byte(0x0f));

    const tn_bytes16 month_lengths = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const simd_u64 last_day = (simd_u64)simd_shuffle(simd_each_part(month_lengths), simd_shift_right(civil, 32));
    const simd least = simd_each_word(0x0001000100000001), most = (simd)(last_day << 48) | 0x000c00630063;
    const simd is_plain = (PER_CPU(misfits)(rule, group.even, group.odd) | (group.lengths ^ rule->length) |
                           simd_excess16(civil, most) | simd_excess16(least, civil)) == 0;
    return (column_result){is_plain, wants_value ? PER_CPU(days_from_civil)(civil) : is_plain};
}

/* ---- The loop over a column ---- */

/* Stores the low `size` bytes of each word in its own row. */
SIMD_INLINE void PER_CPU(store_words)(char *to, size_t row_size, simd words, size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < COLUMN_GROUP; i++)
        memcpy(to + i * row_size, &(long long){words[i]}, size);
}

SIMD_INLINE void PER_CPU(store_texts)(char *to, size_t row_size, simd starts, simd lengths)
{
    const union {
        simd whole;
        tn_bytes16 parts[SIMD_WIDTH / 16];
    } even = {simd_low_words(starts, lengths)}, odd = {simd_high_words(starts, lengths)};
#pragma GCC unroll 8
    for (size_t i = 0; i < COLUMN_GROUP; i++)
        *(tn_bytes16 *)(to + i * row_size) = (i % 2 ? odd : even).parts[i / 2];
}

SIMD_INLINE size_t PER_CPU(parse_groups)(const int kind, const column_rule rule, const tn_column_fields fields,
                                         const tn_column_target target, uint8_t *rest)
{
    const char *text = fields.text + 1;
    const size_t stride = fields.stride, row_size = target.row_size;
    const simd takes_empty = simd_each_word(-(int)target.takes_empty);
    const uint32_t *bounds = fields.bounds;
    size_t row = 0, rest_count = 0;
    for (size_t offset = 0; row + COLUMN_GROUP <= fields.count;
         row += COLUMN_GROUP, bounds += COLUMN_GROUP * stride, offset += COLUMN_GROUP * row_size) {
        simd pairs = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < COLUMN_GROUP; i++)
            pairs[i] = (long long)tn_load64(bounds + i * stride);
        const simd befores = pairs & UINT32_MAX, lengths = simd_shift_right(pairs, 32) + ~befores, empty = lengths == 0;
        const column_group group = {simd_load_parts(text, bounds, 2 * stride),
                                    simd_load_parts(text, bounds + stride, 2 * stride), lengths};
        const column_result result =
            kind == TN_PLAIN_EXACT    ? PER_CPU(parse_exact)(&rule, group, target.value, target.text)
            : kind == TN_PLAIN_DOUBLE ? PER_CPU(parse_doubles)(&rule, group, target.value, target.text)
                                      : PER_CPU(parse_dates)(&rule, group, target.value);

        const size_t value_size = kind == TN_PLAIN_DATE ? sizeof(int32_t) : sizeof(int64_t);
        const simd values = result.values & ~(kind == TN_PLAIN_EXACT ? (simd){0} : empty); /* no digits make 0 */
        if (target.value)
            PER_CPU(store_words)((char *)target.value + offset, row_size, values, value_size);
        if (target.text)
            PER_CPU(store_texts)((char *)target.text + offset, row_size, befores + (intptr_t)text, lengths);
        if (target.null)
            PER_CPU(store_words)((char *)target.null + offset, row_size, simd_shift_right(empty, 63), sizeof(bool));
        const uint64_t first_bytes = 0x0101010101010101 >> (64 - SIMD_WIDTH);
        const uint64_t left = ~simd_bits(result.is_plain | (empty & takes_empty)) & first_bytes;
        if (TN_LIKELY(!left))
            continue;
#pragma GCC unroll 8
        for (size_t i = 0; i < COLUMN_GROUP; i++) { /* Which are left is hard to predict, so it takes no branch. */
            rest[rest_count] = (uint8_t)(row + i);
            rest_count += left >> 8 * i & 1;
        }
    }
    while (row < fields.count)
        rest[rest_count++] = (uint8_t)row++;
    return rest_count;
}

SIMD_KERNEL size_t PER_CPU(parse_column)(const tn_column_fields *fields, const tn_plain_spelling *spelling,
                                         const tn_column_target *target, uint8_t *rest)
{
    if (spelling->kind == TN_PLAIN_EXACT)
        return PER_CPU(parse_groups)(TN_PLAIN_EXACT, PER_CPU(exact_rule)(spelling), *fields, *target, rest);
    if (spelling->kind == TN_PLAIN_DATE)
        return PER_CPU(parse_groups)(TN_PLAIN_DATE, PER_CPU(date_rule)(spelling), *fields, *target, rest);
    const column_rule rule = {.slack = simd_each_byte(9), .mark = simd_each_byte(spelling->mark ^ '0')};
    return PER_CPU(parse_groups)(TN_PLAIN_DOUBLE, rule, *fields, *target, rest);
}
