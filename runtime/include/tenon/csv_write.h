/* Writes delimited text. Generated code reserves room for a whole row, puts its
 * fields and separators in a straight line, and passes a constant style, which
 * the inline path folds into its comparisons. */
#ifndef TENON_CSV_WRITE_H
#define TENON_CSV_WRITE_H

#include <tenon/cells.h>
#include <tenon/job.h>

typedef struct tn_csv_style {
    tn_str separator, newline;
    tn_str null;               /* what stands for it */
    tn_str decimal, thousands; /* the second may be empty */
    char quote;                /* 0 for none */
    char escape;               /* the quote itself, where it is doubled */
    bool quote_all, quote_empty;
    bool alone; /* the row has one field, which may not leave its line blank */
} tn_csv_style;

/* `names` is NULL for no header. */
tn_sink *tn_csv_sink_open(const tn_file *file, const tn_csv_style *style, const char *const *names, size_t count,
                          bool bom);

/* Writes at most 2 * text.len + 2 bytes, or the null text, and returns the end.
 * Without a quote, returns NULL for text that would not read back as one field. */
char *tn_csv_put_carefully(char *at, tn_str text, bool is_null, const tn_csv_style *style);

/* The same for default text that was just printed from `start` to `end`. A number takes the style's marks. */
char *tn_csv_reprint(char *start, char *end, bool is_number, const tn_csv_style *style);

/* Explains the NULL from either of them, and returns false. */
bool tn_csv_refuse(tn_eval *ev, const char *column, tn_str text) TN_COLD;

/* Bytes up to CR stand in for CR and LF, at the price of a second look at tabs. */
TN_INLINE uint32_t tn_csv_special_bits(tn_bytes16 bytes, char separator, char quote)
{
    typedef signed char tn_signed16 __attribute__((vector_size(16)));
    if (quote ==
        '"') /* One flipped bit makes it the byte after the controls, and another spares an unsigned compare. */
        return tn_lane_bits((tn_bytes16)((bytes == (uint8_t)separator) | ((tn_signed16)(bytes ^ 0x82) < -0x5f)));
    return tn_lane_bits((tn_bytes16)((bytes == (uint8_t)separator) | (bytes == (uint8_t)quote) | (bytes <= '\r')));
}

/* tn_csv_put_carefully() for a style without `quote_all`, `alone` or a null text.
 * Short text is copied and checked in the same two moves. */
TN_INLINE char *tn_csv_put(char *at, tn_str text, bool is_null, const tn_csv_style *style, char separator, char quote)
{
    const tn_bytes16 low = ((const tn_bytes16 *)text.ptr)[0], high = ((const tn_bytes16 *)text.ptr)[1];
    uint64_t special = tn_csv_special_bits(low, separator, quote) | tn_csv_special_bits(high, separator, quote) << 16;
    size_t plain = (size_t)__builtin_ctzll(special | (uint64_t)1 << 32);
    bool spaced = (text.ptr[0] == ' ') | (text.ptr[text.len - (text.len > 0)] == ' ');
    ((tn_bytes16 *)at)[0] = low;
    ((tn_bytes16 *)at)[1] = high;
    if (TN_LIKELY((text.len + is_null - 1 < plain + is_null) & !spaced))
        return at + text.len;
    return tn_csv_put_carefully(at, text, is_null, style);
}

/* tn_csv_put() as a call, for jobs with more columns than are worth inlining. */
char *tn_csv_put_outlined(char *at, tn_str text, bool is_null, const tn_csv_style *style);

/* Adds a run of a wide row's fields, each followed by the separator, or by the newline if it ends the row. The style
 * has a quote. */
void tn_csv_put_cells(tn_buffer *out, const void *row, const tn_cell *cells, size_t count, const tn_csv_style *style,
                      bool ends_row);

#endif
