/* The loops that are compiled once for each kind of CPU, and the table through which the runtime calls them. A job
 * chooses its CPU's row as it starts, so one executable suits every CPU of its family.
 *
 *     core/kernels/logic/   each kernel, written once over the primitives of simd.h
 *     core/kernels/cpus/    those primitives, in one file for each CPU
 *
 * Kernels allocate nothing, may run on any thread, and give the same results on every CPU. */
#ifndef TENON_KERNELS_KERNELS_H
#define TENON_KERNELS_KERNELS_H

#include <tenon/base.h>

/* ---- Quoting CSV ---- */

/* In unquoted rows these bytes, which UTF-8 never uses, stand for the syntax. So every real quote, line end or
 * separator among them is part of a field. */
enum { TN_QUOTE_PLACEHOLDER = 0xfc, TN_CR_PLACEHOLDER, TN_LF_PLACEHOLDER, TN_SEPARATOR_PLACEHOLDER };

/* A bit for each byte, of the 64 from `offset`, whose field needs quotes. */
typedef struct tn_quote_causes {
    uint64_t bits;
    size_t offset;
} tn_quote_causes;

typedef struct tn_quoting {
    char quote, separator;
    tn_quote_causes *causes; /* the caller gives room for one for each 64 bytes, and two more */
    size_t count;            /* plan_quotes() sets this */
    size_t room;             /* and this: the bytes that add_quotes() needs after the rows, besides their padding */
} tn_quoting;

/* ---- Parsing a column ---- */

/* The members of a batch's first row that take a column, or NULL for those that the row lacks. */
typedef struct tn_column_target {
    void *value;
    tn_str *text; /* the default text */
    bool *null;
    size_t row_size;
    bool takes_empty; /* an empty field is null, with the value zero */
} tn_column_target;

/* Up to 256 fields of padded text. Field i lies strictly between bounds[i * stride] and the bound after that one. */
typedef struct tn_column_fields {
    const char *text;
    const uint32_t *bounds;
    size_t stride, count;
} tn_column_fields;

/* The one spelling of a value that a column parser takes. */
typedef struct tn_plain_spelling {
    enum { TN_PLAIN_EXACT, TN_PLAIN_DOUBLE, TN_PLAIN_DATE } kind; /* gives an int64_t, a double or an int32_t */
    char mark;                                                    /* the decimal mark of a number */
    int whole_digits, scale; /* an exact number has at most so many digits before its mark, and just so many after */
    tn_str pattern;          /* a date has a digit for each '0' of these 16 bytes or fewer */
    int year, month, day;    /* where its numbers start */
} tn_plain_spelling;

/* ---- The table ---- */

struct csv_scan;

typedef struct tn_kernels {
    const char *name;
    bool (*is_supported)(void);

    /* Indexes delimited text from `scan->base` to `stop`, in whole blocks. See core/kernels/scan_state.h. */
    void (*scan_csv)(struct csv_scan *scan, const char *text, uint32_t stop);

    /* These turn whole unquoted rows into CSV, in place. The first zeroes their padding. The second gives their end. */
    void (*plan_quotes)(tn_quoting *quoting, char *rows, size_t size);
    char *(*add_quotes)(const tn_quoting *quoting, char *rows, size_t size);

    /* Parses the fields that have the plain spelling, as the value parser would. Lists the other rows in `rest`, in
     * order, and returns their number; their members are left with any value. NULL if this CPU has no such parser. */
    size_t (*parse_column)(const tn_column_fields *fields, const tn_plain_spelling *spelling,
                           const tn_column_target *target, uint8_t *rest);

    /* Needs no padding. */
    bool (*is_utf8)(tn_str text);

    /* The first "tota" in padded text, in any letter case; or `end`. */
    const char *(*find_total)(const char *at, const char *end);
} tn_kernels;

/* The CPUs of this family, fastest first, and then NULL. */
extern const tn_kernels *const tn_cpus[];

/* The fastest that this machine supports, or the supported one that the variable TENON_KERNEL names. */
extern const tn_kernels *tn_cpu;

#endif
