/* Streams the rows of the chosen sheets of Excel workbooks. */
#ifndef TENON_XLSX_READ_H
#define TENON_XLSX_READ_H

#include <tenon/job.h>
#include <tenon/value.h>

/* A cell's number is spelt to suit the column that takes it. */
typedef enum tn_xlsx_want {
    TN_XLSX_TEXT,
    TN_XLSX_BOOL,
    TN_XLSX_EXACT, /* int or decimal */
    TN_XLSX_REAL,
    TN_XLSX_DATE,
    TN_XLSX_TIMESTAMP,
} tn_xlsx_want;

typedef struct tn_xlsx_column {
    const char *name, *heading;
    tn_xlsx_want want;
    uint32_t scale;
    bool has_day_before_month; /* in a format such as %Y-%d-%m, which would misread a date's default text */
} tn_xlsx_column;

typedef enum tn_xlsx_header { TN_XLSX_HEADER_NONE, TN_XLSX_HEADER_SKIP, TN_XLSX_HEADER_NAMES } tn_xlsx_header;

typedef struct tn_xlsx_choice {
    const char *name; /* or NULL */
    uint32_t number;  /* else its place from 1, or 0 for the first that shows */
} tn_xlsx_choice;

typedef struct tn_xlsx_null {
    tn_str text;
} tn_xlsx_null;

/* What the lower rows of a merged cell hold. */
typedef enum tn_xlsx_merged {
    TN_XLSX_MERGED_STOP, /* not settled, so the job stops where it matters */
    TN_XLSX_MERGED_FIRST,
    TN_XLSX_MERGED_REPEAT,
} tn_xlsx_merged;

typedef struct tn_xlsx_input {
    const tn_file *file;
    const tn_xlsx_column *columns;
    uint32_t column_count;
    const char *sheet; /* a name, "*" for all that show, or "" for the `sheets` */
    const tn_xlsx_choice *sheets;
    uint32_t sheet_count;
    tn_xlsx_header header;
    uint64_t skip, footer;
    bool trim, ragged;
    tn_xlsx_merged merged;
    bool trusts_formulas;           /* takes a stored 0 even from a workbook that was never calculated */
    const tn_number_style *numbers; /* the marks that columns of numbers are parsed with; NULL for the default */
    const tn_xlsx_null *nulls;      /* to match error cells and number cells; generated code matches text */
    uint32_t null_count;
} tn_xlsx_input;

tn_source *tn_xlsx_source_open(const tn_xlsx_input *input);

#endif
