/* What a database must provide, and the helpers that drivers share.
 *
 * Values cross this seam as text, in rows of the packed cells of record.h. A
 * link does one thing at a time: a statement, a query or a load. Any fault
 * fails the job. */
#ifndef TENON_DB_DRIVER_H
#define TENON_DB_DRIVER_H

#include <tenon/database.h>

enum { TN_DB_CONNECT_SECONDS = 10 };

/* An address with its parameters filled in. Texts are NULL where it gives none. */
typedef struct tn_db_login {
    const char *place; /* the URL without its user and password, or the file's real path */
    const char *user, *password;
} tn_db_login;

/* A connection. A driver embeds this as the first member of its own. */
typedef struct tn_db_link {
    const tn_db_driver *driver;
    const char *subject; /* whom it works for now, to start messages: "input 'person'" */
    tn_arena arena;      /* lasts as long as the link */
} tn_db_link;

typedef struct tn_db_value {
    tn_kind kind;
    tn_str text;
} tn_db_value;

typedef struct tn_db_sql {
    const char *text;
    const tn_db_value *values; /* each is terminated */
    unsigned value_count;
} tn_db_sql;

/* What a table's column keeps unchanged, where the database would not say. */
typedef enum tn_db_holds {
    TN_DB_HOLDS_ANY,
    TN_DB_HOLDS_TEXT,      /* `limit` characters */
    TN_DB_HOLDS_BITS,      /* a whole number, which the driver must cast */
    TN_DB_HOLDS_EXACT,     /* `limit` decimal places */
    TN_DB_HOLDS_FLOAT,     /* 32 bits, and `limit` decimal places */
    TN_DB_HOLDS_DOUBLE,    /* 64 bits, and `limit` decimal places */
    TN_DB_HOLDS_NUMERIC,   /* a 64-bit integer or a double, or text that looks like neither */
    TN_DB_HOLDS_LABELS,    /* those in `labels`, though it would take a number for the label in that place */
    TN_DB_HOLDS_YEAR,      /* a whole number, though it would add a century to a short one */
    TN_DB_HOLDS_DATE,      /* no time of day */
    TN_DB_HOLDS_TIME,      /* no date, and `limit` places of a second */
    TN_DB_HOLDS_TIMESTAMP, /* `limit` places of a second */
} tn_db_holds;

#define TN_DB_UNLIMITED INT32_MAX

/* A column of a table. */
typedef struct tn_db_field {
    const char *name;
    tn_db_holds holds;
    int32_t limit;
    const char *labels; /* as in "('a','b')" */
    bool drops_zone;    /* ignores an offset after a time */
    bool needs_prefix;  /* an index can cover only its start */

    const tn_db_column *column; /* the output's column that fills it; not set by drivers */
    const char *quoted;         /* likewise */
} tn_db_field;

typedef struct tn_db_table {
    const char *schema, *name; /* `schema` may be NULL */
    const char *quoted;
    tn_buffer fields;   /* of tn_db_field */
    bool needs_staging; /* the driver's load cannot write to it directly */
} tn_db_table;

/* Rows on their way into a table. */
typedef struct tn_db_load {
    const char *table, *column_list; /* as SQL */
    const tn_db_field *fields;
    unsigned field_count;
    uint64_t rows; /* put so far */
} tn_db_load;

/* The column that numbers the rows of a staging table. It is SQLite's own name for that. */
#define TN_DB_ROW_NUMBER "_rowid_"

struct tn_db_driver {
    size_t link_size;
    char quote;               /* around names */
    bool writes_by_join;      /* "update a join b" and "delete a from a join b", rather than "update a ... from b" */
    const char *temp_options; /* follows a temporary table's name */
    const char *(*table_options)(tn_db_link *link); /* follows a new table's columns; optional */

    /* Fills in a zeroed link. One that does not write refuses to. */
    void (*connect)(tn_db_link *link, const tn_db_login *login, bool writes);
    void (*close)(tn_db_link *link);

    /* Optional where `connect` starts the transaction. With `guarded`, a statement
     * that would commit must fail instead. */
    void (*begin)(tn_db_link *link, bool guarded);
    void (*check_deferred)(tn_db_link *link); /* optional */
    void (*commit)(tn_db_link *link);

    /* Whether writing rows would lock other connections out; optional. */
    bool (*blocks_readers)(tn_db_link *link);

    /* Present where a new table outlives a rollback: drops it if the job fails. */
    void (*drop_on_failure)(tn_db_link *link, const tn_db_table *table);

    /* Returns how many rows it changed. */
    uint64_t (*execute)(tn_db_link *link, tn_db_sql sql);

    /* Starts a query, and appends the names of its columns as cells. Then each
     * `fetch` appends a row, until the whole result is known to have come. */
    void (*query)(tn_db_link *link, tn_db_sql sql, tn_buffer *names);
    bool (*fetch)(tn_db_link *link, tn_buffer *row);

    /* Adds the table's fields, or returns false if there is no such table. */
    bool (*describe)(tn_db_link *link, tn_db_table *table);

    /* Makes `load->table`, a temporary table with the fields' types that numbers
     * its rows in TN_DB_ROW_NUMBER. `select` gives those fields, and no rows. */
    void (*make_stage)(tn_db_link *link, const tn_db_load *load, const char *select);
    const char *analyze; /* starts the statement that a filled stage needs; optional */

    /* The fastest way in. A null cell has a NULL `ptr`. */
    void (*load_start)(tn_db_link *link, const tn_db_load *load);
    void (*load_row)(tn_db_link *link, const tn_db_load *load, const tn_str *cells);
    void (*load_end)(tn_db_link *link, const tn_db_load *load);
};

_Noreturn void tn_db_fail(const tn_db_link *link, tn_exit status, const char *format, ...) TN_PRINTF(3);

/* Tells bad data from a failed database by an SQLSTATE, which may be NULL. */
tn_exit tn_db_status_of(const char *sqlstate);

/* Text that lasts as long as the link. */
#define tn_db_text(link, ...) (tn_arena_printf(&(link)->arena, __VA_ARGS__).ptr)

/* Executes a statement that has no parameters. */
#define tn_db_run(link, ...) ((link)->driver->execute((link), (tn_db_sql){tn_db_text(link, __VA_ARGS__), NULL, 0}))

/* Runs a small query, whose parameters are `texts`. Gives its cells in order, terminated, and then a NULL. */
const char *const *tn_db_ask(tn_db_link *link, const char *sql, const char *const *texts, unsigned text_count);

/* Appends a cell. `bytes` needs no padding. */
TN_INLINE void tn_db_add_cell(tn_buffer *row, const char *bytes, size_t size)
{
    char *at = tn_pack_length(tn_buffer_reserve(row, tn_packed_size(size)), size);
    row->at = tn_pack_value(at, bytes, size);
}

TN_INLINE void tn_db_add_null(tn_buffer *row)
{
    *(unsigned char *)tn_buffer_push(row, 1) = TN_PACKED_NULL;
}

/* A cell that is printed in place, and is shorter than TN_PACKED_NULL. */
TN_INLINE char *tn_db_start_short_cell(tn_buffer *row)
{
    return tn_buffer_reserve(row, TN_PACKED_NULL) + 1;
}

TN_INLINE void tn_db_end_short_cell(tn_buffer *row, char *end)
{
    *row->at = (char)(end - row->at - 1);
    row->at = end;
}

void tn_db_add_field(tn_db_link *link, tn_db_table *table, tn_db_field field);

/* Appends `text`, with a backslash before the letter for each tab, line end and
 * backslash, and before `quote` unless that is 0. COPY, LOAD DATA and MySQL's
 * literals all read this. */
void tn_db_add_escaped(tn_buffer *out, tn_str text, char quote);

/* Appends a line for COPY or LOAD DATA. */
void tn_db_add_line(tn_buffer *out, const tn_str *cells, unsigned count);

/* Undoes a URL's %XX. */
char *tn_db_url_decode(tn_arena *arena, const char *text, size_t size);

#endif
