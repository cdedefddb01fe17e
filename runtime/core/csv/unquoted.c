/* Finishes a draft in three steps, of which most drafts need only the first and the last:
 *
 *     find     the bytes that call for quotes
 *     quote    the fields that hold them
 *     resolve  the marks
 *
 * The first and the last see every byte, so they have kernels. */
#include <tenon/csv/write.h>

#include "core/csv/unquoted.h"
#include "core/kernels/avx2.h"
#include <stdlib.h>

enum { DRAFT_BLOCK = 64 };

/* What each mark stands for, from TN_CSV_QUOTE_MARK on. */
typedef struct draft_meanings {
    unsigned char of[4];
} draft_meanings;

typedef struct draft_kernel {
    /* A bit for each byte that may not stand bare, and for each space and mark that stand before one another. */
    uint64_t (*find)(const char *block, const draft_meanings *meanings);
    void (*resolve)(char *block, const draft_meanings *meanings);
} draft_kernel;

TN_INLINE tn_bytes16 draft_load(const char *at)
{
    return *(const tn_bytes16 *)at;
}

TN_INLINE tn_bytes16 draft_is_mark(tn_bytes16 bytes)
{
    return (tn_bytes16)(bytes >= TN_CSV_QUOTE_MARK);
}

/* Which of the 32 bytes from `at` are marks, or are `other`. */
TN_INLINE uint32_t draft_stop_bits(const char *at, unsigned char other)
{
    tn_bytes16 low = draft_load(at), high = draft_load(at + 16);
    return tn_byte_mask(draft_is_mark(low) | (tn_bytes16)(low == other)) |
           tn_byte_mask(draft_is_mark(high) | (tn_bytes16)(high == other)) << 16;
}

TN_INLINE const char *draft_next_stop(const char *at, unsigned char other)
{
    uint32_t stops;
    while (!(stops = draft_stop_bits(at, other)))
        at += 32;
    return at + __builtin_ctz(stops);
}

/* Just past the last mark before `end`. */
TN_INLINE const char *draft_field_start(const char *end)
{
    uint32_t marks;
    while (!(marks = draft_stop_bits(end - 32, TN_CSV_SEPARATOR_MARK)))
        end -= 32;
    return end - __builtin_clz(marks);
}

static inline uint64_t draft_portable_find(const char *block, const draft_meanings *meanings)
{
    uint64_t bits = 0;
    for (int at = 0; at < DRAFT_BLOCK; at += 16) {
        tn_bytes16 bytes = draft_load(block + at), next = draft_load(block + at + 1);
        tn_bytes16 found =
            ((tn_bytes16)(bytes == ' ') & draft_is_mark(next)) | (draft_is_mark(bytes) & (tn_bytes16)(next == ' '));
#pragma GCC unroll 4
        for (size_t mark = 0; mark < TN_COUNT(meanings->of); mark++)
            found |= (tn_bytes16)(bytes == meanings->of[mark]);
        bits |= (uint64_t)tn_byte_mask(found) << at;
    }
    return bits;
}

static inline void draft_portable_resolve(char *block, const draft_meanings *meanings)
{
    for (int at = 0; at < DRAFT_BLOCK; at += 16) {
        tn_bytes16 bytes = draft_load(block + at), resolved = bytes & ~draft_is_mark(bytes);
#pragma GCC unroll 4
        for (size_t mark = 0; mark < TN_COUNT(meanings->of); mark++)
            resolved |= (tn_bytes16)(bytes == (unsigned char)(TN_CSV_QUOTE_MARK + mark)) & meanings->of[mark];
        *(tn_bytes16 *)(block + at) = resolved;
    }
}

/* A block in which something was found. */
typedef struct draft_finding {
    uint64_t bits;
    size_t at;
} draft_finding;

/* Whether a block has any is hard to predict, so that takes no branch. */
TN_INLINE draft_finding *draft_find(const draft_kernel cpu, const draft_meanings meanings, tn_str draft,
                                    draft_finding *end)
{
    if (*draft.ptr == ' ')
        *end++ = (draft_finding){1, 0};
    for (size_t at = 0; at < draft.len; at += DRAFT_BLOCK) {
        uint64_t bits = cpu.find(draft.ptr + at, &meanings);
        *end = (draft_finding){bits, at};
        end += bits != 0;
    }
    return end;
}

/* `to` is at least a block before the text. */
TN_INLINE char *draft_move_down(char *to, const char *from, const char *end)
{
    typedef char draft_half __attribute__((vector_size(32), aligned(1), may_alias));
    char *const stop = to + (end - from);
    do {
        *(draft_half *)to = *(const draft_half *)from;
        *(draft_half *)(to + 32) = *(const draft_half *)(from + 32);
        to += DRAFT_BLOCK, from += DRAFT_BLOCK;
    } while (to < stop);
    return stop;
}

/* Moves the draft up by the most that it can grow, and writes it anew from the start. */
TN_INLINE void draft_quote(tn_buffer *draft, const draft_finding *findings, const draft_finding *end,
                           const tn_csv_style *style)
{
    size_t size = tn_buffer_size(draft), gap = (size_t)3 * DRAFT_BLOCK;
    for (const draft_finding *each = findings; each < end; each++)
        gap += 3 * (size_t)__builtin_popcountll(each->bits);
    tn_buffer_reserve(draft, gap);
    char *text = memmove(draft->data + gap, draft->data, size), *to = draft->data;
    text[-1] = (char)TN_CSV_LF_MARK;

    const char *from = text, quote = style->quote;
    for (const draft_finding *each = findings; each < end; each++) {
        for (uint64_t bits = each->bits; bits; bits &= bits - 1) {
            const char *found = text + each->at + __builtin_ctzll(bits);
            if (found < from)
                continue;
            const char *start = draft_field_start(found + 1);
            to = draft_move_down(to, from, start);
            from = draft_next_stop(TN_MAX(found, start), (unsigned char)quote);
            if (TN_UNLIKELY(*from == quote)) {
                from = draft_next_stop(from, TN_CSV_SEPARATOR_MARK);
                to = tn_csv_put_quoted(to, (tn_str){start, (size_t)(from - start)}, style);
            } else {
                *to = quote;
                to = draft_move_down(to + 1, start, from);
                *to++ = quote;
            }
        }
    }
    draft->at = draft_move_down(to, from, text + size);
}

TN_INLINE void draft_finish(const draft_kernel cpu, const draft_meanings meanings, const tn_csv_style *style,
                            tn_buffer *draft)
{
    memset(tn_buffer_reserve(draft, 1), 0, DRAFT_BLOCK);
    draft_finding *findings = tn_realloc(NULL, (tn_buffer_size(draft) / DRAFT_BLOCK + 2) * sizeof *findings);
    const draft_finding *end = draft_find(cpu, meanings, tn_buffer_text(draft), findings);
    if (end > findings)
        draft_quote(draft, findings, end, style);
    free(findings);
    for (char *block = draft->data, *end = draft->at; block < end; block += DRAFT_BLOCK)
        cpu.resolve(block, &meanings);
}

__attribute__((flatten)) static void draft_finish_portably(draft_meanings meanings, const tn_csv_style *style,
                                                           tn_buffer *draft)
{
    draft_finish((draft_kernel){draft_portable_find, draft_portable_resolve}, meanings, style, draft);
}

#if defined(__x86_64__)

TN_AVX2 static inline uint64_t draft_avx2_find_half(const char *at, const draft_meanings *meanings)
{
    __m256i bytes = tn_avx2_load(at), next = tn_avx2_load(at + 1);
    __m256i has_space = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, next), _mm256_set1_epi8(' '));
    __m256i has_mark = _mm256_subs_epu8(_mm256_max_epu8(bytes, next), _mm256_set1_epi8(TN_CSV_QUOTE_MARK - 0x80));
    return (uint32_t)_mm256_movemask_epi8((has_space & has_mark) | tn_avx2_line_ends(bytes) |
                                          _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)meanings->of[0])) |
                                          _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)meanings->of[3])));
}

TN_AVX2 static inline uint64_t draft_avx2_find(const char *block, const draft_meanings *meanings)
{
    return draft_avx2_find_half(block, meanings) | draft_avx2_find_half(block + 32, meanings) << 32;
}

TN_AVX2 static inline void draft_avx2_resolve(char *block, const draft_meanings *meanings)
{
    uint32_t resolved;
    memcpy(&resolved, meanings->of, sizeof resolved);
    const __m256i flips = _mm256_set1_epi64x((int64_t)(resolved ^ 0xfffefdfc) << 8);
#pragma GCC unroll 2
    for (int at = 0; at < DRAFT_BLOCK; at += 32) {
        __m256i bytes = tn_avx2_load(block + at);
        __m256i numbers = _mm256_subs_epu8(bytes, _mm256_set1_epi8((char)(TN_CSV_QUOTE_MARK - 1)));
        _mm256_storeu_si256((void *)(block + at), bytes ^ _mm256_shuffle_epi8(flips, numbers));
    }
}

TN_AVX2 static void draft_finish_avx2(draft_meanings meanings, const tn_csv_style *style, tn_buffer *draft)
{
    draft_finish((draft_kernel){draft_avx2_find, draft_avx2_resolve}, meanings, style, draft);
}

#endif

void tn_csv_finish_draft(const void *subject, tn_buffer *draft)
{
    const tn_csv_style *style = subject;
    const draft_meanings meanings = {{(unsigned char)style->quote, '\r', '\n', (unsigned char)*style->separator.ptr}};
#if defined(__x86_64__)
    if (tn_cpu_kernel() == TN_KERNEL_AVX2) {
        draft_finish_avx2(meanings, style, draft);
        return;
    }
#endif
    draft_finish_portably(meanings, style, draft);
}
