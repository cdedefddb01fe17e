/* Applies a staging table to its target, in SQL that all the databases share.
 *
 * Their own upserts would be shorter, but disagree: MySQL's fires on any unique
 * index rather than on the key, PostgreSQL's refuses a key that comes twice, and
 * none works without an index. These joins match on the key alone, and take
 * linear time with or without one. A null key matches nothing. */
#include <tenon/database.h>

#include "db/database.h"

typedef struct merge_job {
    tn_db_link *link;
    const tn_db_load *stage; /* "s" in the SQL */
    const char *table;       /* "t" */
    const char *same_key;
} merge_job;

/* Spells `pattern` for each key or each updated field, with its name in place of every "#". */
static const char *merge_list(const merge_job *job, bool keys, const char *pattern, const char *separator)
{
    tn_buffer list = {0};
    for (unsigned i = 0; i < job->stage->field_count; i++) {
        const tn_db_field *field = &job->stage->fields[i];
        if (!(keys ? field->column->is_key : field->column->is_updated))
            continue;
        tn_buffer_printf(&list, "%s", tn_buffer_size(&list) ? separator : "");
        for (const char *at = pattern; *at; at++)
            tn_buffer_append(&list, *at == '#' ? field->quoted : at, *at == '#' ? strlen(field->quoted) : 1);
    }
    tn_str text = tn_arena_copy(&job->link->arena, tn_buffer_text(&list).ptr, tn_buffer_size(&list));
    tn_buffer_free(&list);
    return text.ptr;
}

/* Keeps the row numbers that `select` gives in a table of their own, since MySQL
 * cannot name a temporary table twice in a statement. Returns the condition that
 * a staged row is not among them. */
static const char *merge_mark(const merge_job *job, const char *purpose, const char *select, uint64_t *count)
{
    tn_db_link *link = job->link;
    const char *marks = tn_db_text(link, "%s_%s", job->stage->table, purpose);
    tn_db_run(link, "create temporary table %s (n bigint primary key) %s", marks, link->driver->temp_options);
    *count = tn_db_run(link, "insert into %s %s", marks, select);
    if (link->driver->analyze)
        tn_db_run(link, "%s %s", link->driver->analyze, marks);
    return tn_db_text(link, "not exists (select 1 from %s where n = %s." TN_DB_ROW_NUMBER ")", marks,
                      job->stage->table);
}

/* Leaves one staged row for each key, by "min" or "max" of their numbers. Returns how many are left. */
static uint64_t merge_drop_duplicates(const merge_job *job, const char *winner)
{
    const char *select = tn_db_text(
        job->link, "select %s(" TN_DB_ROW_NUMBER ") from %s group by %s, case when %s then " TN_DB_ROW_NUMBER " end",
        winner, job->stage->table, merge_list(job, true, "#", ", "), merge_list(job, true, "# is null", " or "));
    uint64_t left;
    const char *loses = merge_mark(job, "winners", select, &left);
    if (left < job->stage->rows)
        tn_db_run(job->link, "delete from %s where %s", job->stage->table, loses);
    return left;
}

static void merge_update(const merge_job *job)
{
    bool by_join = job->link->driver->writes_by_join;
    const char *changes = merge_list(job, false, by_join ? "t.# = s.#" : "# = s.#", ", ");
    const char *stage = job->stage->table;
    if (!*changes)
        return;
    if (by_join)
        tn_db_run(job->link, "update %s as t join %s as s on %s set %s", job->table, stage, job->same_key, changes);
    else
        tn_db_run(job->link, "update %s as t set %s from %s as s where %s", job->table, changes, stage, job->same_key);
}

static void merge_delete(const merge_job *job)
{
    const char *keys = merge_list(job, true, "#", ", "), *stage = job->stage->table;
    if (job->link->driver->writes_by_join)
        tn_db_run(job->link, "delete t from %s as t join %s as s on %s", job->table, stage, job->same_key);
    else
        tn_db_run(job->link, "delete from %s where (%s) in (select %s from %s)", job->table, keys, keys, stage);
}

static void merge_insert(const merge_job *job, const char *condition)
{
    const char *columns = job->stage->column_list;
    tn_db_run(job->link, "insert into %s (%s) select %s from %s where %s order by " TN_DB_ROW_NUMBER, job->table,
              columns, columns, job->stage->table, condition);
}

uint64_t tn_db_merge(tn_db_link *link, tn_db_mode mode, const tn_db_load *stage, const char *table)
{
    merge_job job = {link, stage, table, NULL};
    job.same_key = merge_list(&job, true, "t.# = s.#", " and ");
    if (stage->rows == 0)
        return 0;
    if (link->driver->analyze)
        tn_db_run(link, "%s %s", link->driver->analyze, stage->table);
    if (mode == TN_DB_INSERT) {
        merge_insert(&job, "1 = 1");
        return 0;
    }
    if (mode == TN_DB_DELETE) {
        merge_delete(&job);
        return 0;
    }

    uint64_t keys = merge_drop_duplicates(&job, mode == TN_DB_IGNORE ? "min" : "max"), known;
    const char *select = tn_db_text(link, "select distinct s." TN_DB_ROW_NUMBER " from %s as t join %s as s on %s",
                                    table, stage->table, job.same_key);
    const char *is_new = merge_mark(&job, "known", select, &known);
    if (mode != TN_DB_IGNORE && known > 0)
        merge_update(&job);
    if (mode == TN_DB_UPDATE)
        return keys - known;
    if (known < keys)
        merge_insert(&job, is_new);
    return 0;
}
