/* MySQL and MariaDB: the session and its transaction. */
#include <tenon/mysql.h>

#include <mariadb/mysqld_error.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "db/mysql.h"

/* A table to drop if the job fails. It outlives the link, as failure hooks do. */
typedef struct maria_created {
    tn_maria_link *maker; /* NULL once committed */
    char *table;
    struct maria_created *next;
} maria_created;

void tn_maria_fail(tn_maria_link *self, unsigned code, const char *sqlstate, const char *message)
{
    /* Faults in data to which the server gives a general SQLSTATE. 3819 is MySQL's broken CHECK. */
    static const unsigned data_codes[] = {
        WARN_DATA_TRUNCATED,  ER_NO_DEFAULT_FOR_FIELD,         ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
        ER_VIEW_CHECK_FAILED, ER_NO_PARTITION_FOR_GIVEN_VALUE, 3819};
    tn_exit status = tn_db_status_of(sqlstate);
    for (size_t i = 0; i < TN_COUNT(data_codes); i++)
        status = code == data_codes[i] ? TN_EXIT_DATA : status;
    if (code == ER_NON_UNIQ_ERROR) /* An ambiguous name, which has the SQLSTATE of a constraint. */
        status = TN_EXIT_SYSTEM;
    if (code == ER_XAER_RMFAIL)
        message = "the statement would commit before the job has succeeded";
    tn_db_fail(&self->link, status, "%s", message);
}

static void maria_check(tn_maria_link *self, bool failed)
{
    MYSQL *connection = self->connection;
    if (failed)
        tn_maria_fail(self, mysql_errno(connection), mysql_sqlstate(connection), mysql_error(connection));
}

uint64_t tn_maria_run(tn_maria_link *self, const char *sql, size_t size)
{
    MYSQL *connection = self->connection;
    maria_check(self, mysql_real_query(connection, sql, size) != 0);
    for (;;) {
        if (mysql_field_count(connection) > 0) {
            mysql_free_result(mysql_use_result(connection));
            maria_check(self, mysql_errno(connection) != 0);
        }
        if (!mysql_more_results(connection))
            return mysql_affected_rows(connection);
        maria_check(self, mysql_next_result(connection) != 0);
    }
}

/* The server's own modes stay, but for those that change what a literal or a value means. */
static const char *maria_modes(tn_db_link *link)
{
    static const char *const unwanted[] = {"NO_BACKSLASH_ESCAPES", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH"};
    const char *modes = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION";
    char *given = tn_format("%s", tn_db_ask(link, "select @@sql_mode", NULL, 0)[0]), *rest = given;
    for (const char *mode; (mode = strsep(&rest, ","));) {
        bool is_kept = *mode;
        for (size_t i = 0; i < TN_COUNT(unwanted); i++)
            is_kept = is_kept && strcmp(mode, unwanted[i]) != 0;
        modes = is_kept ? tn_db_text(link, "%s,%s", modes, mode) : modes;
    }
    free(given);
    return modes;
}

static void maria_connect(tn_db_link *link, const tn_db_login *login, bool writes)
{
    tn_maria_link *self = (tn_maria_link *)link;
    self->login = *login;
    tn_maria_dial(self);

    /* The long waits let a job pause for a slow consumer, or for its other pipelines. */
    tn_db_run(link,
              "set names utf8mb4, sql_mode = '%s', time_zone = '+00:00', sql_select_limit = 18446744073709551615, "
              "sql_notes = 1, sql_safe_updates = 0, autocommit = 1, net_write_timeout = 2147483, "
              "wait_timeout = 2147483",
              maria_modes(link));
    if (writes)
        self->takes_files = strcmp(tn_db_ask(link, "select @@local_infile + 0", NULL, 0)[0], "0") != 0;
    else
        tn_db_run(link, "start transaction read only");
}

static void maria_close(tn_db_link *link)
{
    tn_maria_link *self = (tn_maria_link *)link;
    mysql_close(self->connection); /* First, or ending the result would read the rest of it. */
    tn_maria_end_result(self);
    tn_buffer_free(&self->batch);
}

static void maria_run_xa(tn_maria_link *self, const char *verb, const char *ending)
{
    tn_db_run(&self->link, "xa %s 'tenon-%lu' %s", verb, mysql_thread_id(self->connection), ending);
}

static void maria_begin(tn_db_link *link, bool guarded)
{
    tn_maria_link *self = (tn_maria_link *)link;
    self->is_guarded = guarded;

    /* Only an XA transaction refuses implicit commits, but some clusters refuse XA. */
    if (guarded)
        maria_run_xa(self, "start", "");
    else
        tn_db_run(link, "start transaction");
}

static void maria_commit(tn_db_link *link)
{
    tn_maria_link *self = (tn_maria_link *)link;
    if (self->is_guarded) {
        maria_run_xa(self, "end", "");
        maria_run_xa(self, "commit", "one phase");
    } else {
        tn_db_run(link, "commit and no chain no release");
    }
    for (maria_created *each = self->created; each; each = each->next)
        each->maker = NULL;
}

static const char *maria_table_options(tn_db_link *link)
{
    /* Under the usual collations, keys that differ in case, accents or trailing spaces are one key. */
    bool is_mariadb = mariadb_connection(((tn_maria_link *)link)->connection);
    return is_mariadb ? "engine = InnoDB collate utf8mb4_nopad_bin" : "engine = InnoDB collate utf8mb4_0900_bin";
}

static void maria_drop_created(void *subject)
{
    const maria_created *created = subject;
    if (!created->maker)
        return;

    /* Another thread may be using that connection. Cutting it rolls back, and frees its locks. */
    shutdown(mysql_get_socket(created->maker->connection), SHUT_RDWR);
    tn_maria_link cleaner = {.link = {.driver = &tn_mysql_driver}, .login = created->maker->login};
    tn_db_link *link = &cleaner.link;
    link->subject = tn_db_text(link, "the empty table %s is left behind", created->table);
    tn_maria_dial(&cleaner);
    tn_db_run(link, "set lock_wait_timeout = 5");
    tn_db_run(link, "lock tables %s write", created->table);

    /* Another job may have filled it meanwhile. */
    if (!tn_db_ask(link, tn_db_text(link, "select 1 from %s limit 1", created->table), NULL, 0)[0])
        tn_db_run(link, "drop table %s", created->table);
    maria_close(link);
}

static void maria_drop_on_failure(tn_db_link *link, const tn_db_table *table)
{
    tn_maria_link *self = (tn_maria_link *)link;
    maria_created *created = tn_alloc(sizeof *created);
    *created = (maria_created){self, tn_format("%s", table->quoted), self->created};
    self->created = created;
    tn_on_failure(maria_drop_created, created);
}

const tn_db_driver tn_mysql_driver = {
    .link_size = sizeof(tn_maria_link),
    .quote = '`',
    .writes_by_join = true,
    .temp_options = "engine = InnoDB",
    .table_options = maria_table_options,
    .connect = maria_connect,
    .close = maria_close,
    .begin = maria_begin,
    .commit = maria_commit,
    .drop_on_failure = maria_drop_on_failure,
    .execute = tn_maria_execute,
    .query = tn_maria_query,
    .fetch = tn_maria_fetch,
    .describe = tn_maria_describe,
    .make_stage = tn_maria_make_stage,
    .load_start = tn_maria_load_start,
    .load_row = tn_maria_load_row,
    .load_end = tn_maria_load_end,
};
