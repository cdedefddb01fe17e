/* The job's use of one database: who reads it, who writes it, and the link that
 * carries its transaction.
 *
 * That link needs no lock. Pipelines run one at a time, only the foremost of the
 * unfinished sinks sends rows during one, and an input streams from the link
 * only once every sink has finished. */
#ifndef TENON_DB_DATABASE_H
#define TENON_DB_DATABASE_H

#include "db/driver.h"

typedef struct tn_database {
    const tn_db_driver *driver;
    tn_db_login login;
    struct tn_db_sink *sinks; /* in the order of opening */
    unsigned unfinished_sinks, sinks_begun;

    tn_db_link *link;          /* NULL until the first sink begins */
    const tn_db_load *loading; /* what the link is busy with */

    tn_arena arena;
    struct tn_database *next;
} tn_database;

/* Addresses with the same URL and user, or the same file, give the same database. */
tn_database *tn_db_find(const tn_db_address *address);

tn_db_link *tn_db_connect(const tn_database *database, const char *subject, bool writes);
void tn_db_disconnect(tn_db_link *link);

/* Ends any load, and hands the transaction's link to `subject`. */
tn_db_link *tn_db_take_link(tn_database *database, const char *subject);

/* Gives a statement its parameters' values. */
tn_db_sql tn_db_bind(tn_db_link *link, const tn_db_statement *statement);

/* Reads to their end the inputs that must not see the job's writes. */
void tn_db_read_ahead(tn_database *database);

/* Whether a field's values need tn_db_fit(). */
bool tn_db_needs_fitting(const tn_db_field *field);

/* Spells a value as its field takes it. Returns NULL, or how the field would change it. */
const char *tn_db_fit(const tn_db_field *field, tn_str *cell);

/* Applies a filled staging table to `table`. Returns how many keys an update did not find. */
uint64_t tn_db_merge(tn_db_link *link, tn_db_mode mode, const tn_db_load *stage, const char *table);

#endif
