/* A row of totals that is read as data doubles every sum. It is known by its label, and by its gaps or its place. */
#include <tenon/source/grid.h>

#include "core/kernels/avx2.h"
#include <strings.h>

enum { TOTALS_LONGEST_ROW = 1 << 16 };

const tn_fault tn_skipped_row = {NULL, ""};

typedef enum totals_label {
    TOTALS_NO_LABEL,
    TOTALS_PLAIN,   /* may also be a firm's name or a category */
    TOTALS_CERTAIN, /* can be nothing else */
    TOTALS_NAMED,   /* "North Total", as spreadsheets label a group's */
} totals_label;

static const struct totals_word {
    const char *text;
    totals_label label;
    bool only_last; /* tn_find_total() does not look for it */
} totals_words[] = {
    {"total", TOTALS_PLAIN, false},          {"totals", TOTALS_PLAIN, false},
    {"subtotal", TOTALS_CERTAIN, false},     {"sub-total", TOTALS_CERTAIN, false},
    {"sub total", TOTALS_CERTAIN, false},    {"grand total", TOTALS_CERTAIN, false},
    {"grand totals", TOTALS_CERTAIN, false}, {"sous-total", TOTALS_CERTAIN, false},
    {"totale", TOTALS_PLAIN, false},         {"totaal", TOTALS_PLAIN, false},
    {"summe", TOTALS_PLAIN, true},           {"gesamt", TOTALS_PLAIN, true},
};

static totals_label totals_label_of(tn_str cell, bool is_last)
{
    static const char ending[] = " total";
    cell.len -= cell.len > 0 && cell.ptr[cell.len - 1] == ':';
    cell = tn_without_spaces(cell);
    for (const struct totals_word *word = totals_words; word < totals_words + TN_COUNT(totals_words); word++)
        if (strlen(word->text) == cell.len && strncasecmp(cell.ptr, word->text, cell.len) == 0)
            return is_last || !word->only_last ? word->label : TOTALS_NO_LABEL;
    const size_t size = strlen(ending);
    return cell.len > size && strncasecmp(cell.ptr + cell.len - size, ending, size) == 0 ? TOTALS_NAMED
                                                                                         : TOTALS_NO_LABEL;
}

static bool totals_has_gaps(const tn_grid *grid, tn_line line, uint32_t label_field, totals_label label, bool is_last)
{
    uint32_t empty = 0, filled = 0;
    for (uint32_t field = 0; field < grid->width; field++) {
        if (field == label_field || grid->is_typed[field])
            continue;
        const tn_str cell = tn_line_cell(line, field);
        empty += cell.len == 0;
        filled += cell.len > 0 && (unsigned)(cell.ptr[cell.len > 1 && *cell.ptr == '-'] - '0') >= 10;
    }
    return label == TOTALS_NAMED ? empty > 0 && filled == 0 : empty > 0 || is_last;
}

const tn_fault *tn_grid_total_fault(const tn_grid *grid, tn_line line, bool is_last)
{
    static const tn_fault total = {NULL, "the row is labelled as a total; set totals = \"skip\" to pass over such "
                                         "rows, or \"keep\" if they are data"};
    if (grid->options->totals_rule == TN_TOTALS_KEEP)
        return NULL;

    /* A label in a typed column makes a bad row in any case, so that matters only where totals are skipped. */
    const bool skips = grid->options->totals_rule == TN_TOTALS_SKIP;

    /* An id or a date before the word marks a record of something that is called Total. */
    bool has_id = false;
    for (uint32_t field = 0; field < TN_MIN(line.count, grid->width); field++) {
        const tn_str cell = line.cells[field];
        if (cell.len == 0)
            continue;
        const totals_label label = totals_label_of(cell, is_last);
        if (label != TOTALS_NO_LABEL && (label == TOTALS_CERTAIN || !has_id) &&
            ((skips && grid->is_typed[field]) || totals_has_gaps(grid, line, field, label, is_last)))
            return skips ? &tn_skipped_row : &total;
        has_id |= (unsigned)(*cell.ptr - '0') < 10;
    }
    return NULL;
}

enum { TOTALS_STEP = 256 };

/* Whether "tot" starts among the next TOTALS_STEP bytes, in any letter case. */
typedef bool totals_screen(const char *at);

static inline bool totals_screen_portably(const char *at)
{
    tn_bytes16 found = {0};
    for (const char *end = at + TOTALS_STEP; at < end; at += sizeof found) {
        const tn_bytes16 differs = (*(const tn_bytes16 *)at ^ 't') | (*(const tn_bytes16 *)(at + 1) ^ 'o') |
                                   (*(const tn_bytes16 *)(at + 2) ^ 't');
        found |= (tn_bytes16)((differs | ' ') == ' ');
    }
    return tn_byte_mask(found);
}

/* Nearly all text lacks the word, so it tests once for many bytes. */
TN_INLINE const char *totals_find(totals_screen *screen, const char *at, const char *end)
{
    while (at < end) {
        while (end - at >= TOTALS_STEP && !screen(at))
            at += TOTALS_STEP;
        for (const char *stop = at + TN_MIN(end - at, TOTALS_STEP); at < stop; at += sizeof(tn_bytes16)) {
            tn_bytes16 found = (tn_bytes16){0} - 1;
            for (int i = 0; i < 4; i++)
                found &= (tn_bytes16)((*(const tn_bytes16 *)(at + i) | ' ') == (unsigned char)"tota"[i]);
            if (tn_byte_mask(found))
                return TN_MIN(at + __builtin_ctz(tn_byte_mask(found)), end);
        }
    }
    return end;
}

#if defined(__x86_64__)
TN_AVX2 static inline bool totals_screen_avx2(const char *at)
{
    const __m256i t = _mm256_set1_epi8('t'), o = _mm256_set1_epi8('o'), space = _mm256_set1_epi8(' ');
    __m256i least = _mm256_set1_epi8(-1);
#pragma GCC unroll 8
    for (int i = 0; i < TOTALS_STEP; i += 32)
        least = _mm256_min_epu8(least, (tn_avx2_load(at + i) ^ t) | (tn_avx2_load(at + i + 1) ^ o) |
                                           (tn_avx2_load(at + i + 2) ^ t) | space);
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(least, space));
}

TN_AVX2 static const char *totals_find_avx2(const char *at, const char *end)
{
    return totals_find(totals_screen_avx2, at, end);
}
#endif

const char *tn_find_total(const char *at, const char *end)
{
#if defined(__x86_64__)
    if (tn_cpu_kernel() == TN_KERNEL_AVX2)
        return totals_find_avx2(at, end);
#endif
    return totals_find(totals_screen_portably, at, end);
}

bool tn_may_be_total(tn_str spelling)
{
    const char *end = spelling.ptr + spelling.len;
    if (spelling.len > TOTALS_LONGEST_ROW)
        return false;
    for (const struct totals_word *word = totals_words; word < totals_words + TN_COUNT(totals_words); word++)
        for (const char *at = spelling.ptr; word->only_last && at + strlen(word->text) <= end; at++)
            if ((*at | ' ') == *word->text && strncasecmp(at, word->text, strlen(word->text)) == 0)
                return true;
    return tn_find_total(spelling.ptr, end) < end;
}
