/* MySQL and MariaDB: the session, and the server's errors and warnings. */
#include <tenon/mysql/mysql.h>

#include <mariadb/mysqld_error.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "modules/mysql/mysql.h"

static bool maria_is_among(unsigned long code, const unsigned *codes)
{
    while (*codes && *codes != code)
        codes++;
    return *codes != 0;
}

void tn_maria_fail(tn_maria_link *self, unsigned code, const char *sqlstate, const char *message)
{
    /* Faults in data to which the server gives a general SQLSTATE. 3819 is MySQL's broken CHECK. */
    static const unsigned data_codes[] = {WARN_DATA_TRUNCATED,
                                          ER_NO_DEFAULT_FOR_FIELD,
                                          ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
                                          ER_VIEW_CHECK_FAILED,
                                          ER_NO_PARTITION_FOR_GIVEN_VALUE,
                                          3819,
                                          0};
    tn_exit status = maria_is_among(code, data_codes) ? TN_EXIT_DATA : tn_db_status_of(sqlstate);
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
            return mysql_field_count(connection) > 0 ? 0 : mysql_affected_rows(connection);
        maria_check(self, mysql_next_result(connection) != 0);
    }
}

/* Preparing a statement could clear the warnings. */
static MYSQL_RES *maria_show(tn_maria_link *self, const char *sql)
{
    MYSQL_RES *result = mysql_query(self->connection, sql) ? NULL : mysql_store_result(self->connection);
    maria_check(self, !result);
    return result;
}

void tn_maria_check_warnings(tn_maria_link *self, tn_maria_work work)
{
    /* These speak of replication, of a query's plan or of old syntax, and never of a value. Numbers are MySQL's. */
    static const unsigned harmless[] = {ER_BINLOG_UNSAFE_STATEMENT,
                                        ER_WARN_DEPRECATED_SYNTAX,
                                        ER_SP_FETCH_NO_DATA,
                                        1681,
                                        1739,
                                        3005,
                                        3090,
                                        3135,
                                        3170,
                                        3719,
                                        3720,
                                        3778,
                                        3962,
                                        4095,
                                        0};
    /* These tell of a result that a limit has cut. MariaDB gives a recursive query's as 1931 or 4186. */
    static const unsigned cuts[] = {ER_CUT_VALUE_GROUP_CONCAT, ER_WARN_ALLOWED_PACKET_OVERFLOWED, 1931, 4186, 0};
    unsigned long count = mysql_warning_count(self->connection);
    if (work == TN_MARIA_QUERY) { /* The library passes over the count that ends a prepared result. */
        MYSQL_RES *counted = maria_show(self, "show count(*) warnings");
        count = strtoul(mysql_fetch_row(counted)[0], NULL, 10);
        mysql_free_result(counted);
    }
    if (count == 0)
        return;

    MYSQL_RES *warnings = maria_show(self, "show warnings");
    bool has_warned = false;
    for (MYSQL_ROW warning; (warning = mysql_fetch_row(warnings)); count -= count > 0) {
        unsigned long code = strtoul(warning[1], NULL, 10);
        if (maria_is_among(code, harmless) || (work != TN_MARIA_LOAD && strcmp(warning[0], "Note") == 0))
            continue;
        if (work == TN_MARIA_LOAD)
            tn_db_fail(&self->link, TN_EXIT_DATA, "%s", tn_maria_renumber(self, warning[2]));
        if (work == TN_MARIA_QUERY || maria_is_among(code, cuts))
            tn_db_fail(&self->link, TN_EXIT_DATA, "the server warns that it has cut or changed the result: %s",
                       warning[2]);

        /* In strict mode, a statement that changes a value fails, unless it says "ignore". */
        if (!has_warned)
            tn_warn("%s: %s", self->link.subject, warning[2]);
        has_warned = true;
    }
    mysql_free_result(warnings);
    if (count > 0 && work != TN_MARIA_STATEMENT)
        tn_db_fail(&self->link, TN_EXIT_DATA, "the server gave more warnings than it lists, so rows may have changed");
}

static void maria_connect(tn_db_link *link, const tn_db_login *login, bool writes)
{
    tn_maria_link *self = (tn_maria_link *)link;
    tn_maria_connect(self, login);
    link->is_encrypted = mysql_get_ssl_cipher(self->connection) != NULL;
    self->takes_files =
        writes && *tn_db_fetch_all(link, (tn_db_sql){.text = "select @@local_infile + 0 limit 1"}).cells[0] != '0';
}

static void maria_close(tn_db_link *link)
{
    tn_maria_link *self = (tn_maria_link *)link;
    mysql_close(self->connection); /* First, or ending the result would read the rest of it. */
    tn_maria_end_result(self);
    tn_buffer_free(&self->batch);
}

static void maria_cut(tn_db_link *link)
{
    shutdown(mysql_get_socket(((tn_maria_link *)link)->connection), SHUT_RDWR);
}

const tn_db_driver tn_mysql_driver = {
    .link_size = sizeof(tn_maria_link),
    .connect = maria_connect,
    .close = maria_close,
    .cut = maria_cut,
    .execute = tn_maria_execute,
    .query = tn_maria_query,
    .fetch = tn_maria_fetch,
    .load_start = tn_maria_load_start,
    .load_row = tn_maria_load_row,
    .load_end = tn_maria_load_end,
};
