/* A table as a destination, and the transaction that a database's sinks share.
 *
 * Inserts are loaded straight into their table. The other modes load a staging
 * table, which merge.c applies at the end. One sink has the link at a time: the
 * others' rows wait, so a parent table that comes first is also written first. */
#include <tenon/database.h>

#include <stdlib.h>
#include <strings.h>
#include <tenon/store.h>

#include "db/database.h"

typedef struct tn_db_sink {
    tn_sink sink;
    const tn_db_output *output;
    tn_database *database;
    const char *subject;
    unsigned turn; /* from 1, in the order of beginning */
    bool is_finished;

    tn_db_table table;
    tn_db_load load;
    bool is_staged;
    unsigned column_count;
    tn_str *cells;
    tn_buffer fitted; /* the numbers of the fields that need tn_db_fit() */
    tn_store *waiting;

    struct tn_db_sink *next;
} tn_db_sink;

static const char *db_quote_name(tn_arena *arena, char quote, const char *name)
{
    char *quoted = tn_arena_alloc(arena, 2 * strlen(name) + 3), *at = quoted;
    *at++ = quote;
    for (; *name; name++) {
        if (*name == quote)
            *at++ = quote;
        *at++ = *name;
    }
    *at++ = quote;
    *at = '\0';
    return quoted;
}

/* Takes a name up to the next dot, or one in quotes, and moves `text` past it. */
static const char *db_take_name(tn_arena *arena, const char **text)
{
    const char *at = *text;
    char *name = tn_arena_alloc(arena, strlen(at) + 1), *to = name;
    if (*at == '"' || *at == '`') {
        char quote = *at++;
        while (*at && (*at != quote || *++at == quote))
            *to++ = *at++;
    }
    while (*at && *at != '.')
        *to++ = *at++;
    *to = '\0';
    *text = at;
    return name;
}

static void db_sink_name_table(tn_db_sink *self)
{
    tn_arena *arena = &self->database->arena;
    tn_db_table *table = &self->table;
    const char *given = tn_job_expand(self->output->table), *rest = given;
    table->name = db_take_name(arena, &rest);
    if (*rest == '.') {
        rest++;
        table->schema = table->name;
        table->name = db_take_name(arena, &rest);
    }
    if (*rest || !*table->name || (table->schema && !*table->schema))
        tn_fail(TN_EXIT_USAGE, "%s: the table '%s' is neither NAME nor SCHEMA.NAME", self->subject, given);

    char quote = self->database->driver->quote;
    table->quoted = db_quote_name(arena, quote, table->name);
    if (table->schema)
        table->quoted = tn_arena_printf(arena, "%s.%s", db_quote_name(arena, quote, table->schema), table->quoted).ptr;
}

static void db_sink_run(tn_db_sink *self, const tn_db_statement *statements, bool outside, const char *option)
{
    for (const tn_db_statement *each = statements; each && each->sql; each++) {
        if (each->outside == outside) {
            const char *subject = tn_arena_printf(&self->database->arena, "%s, %s", self->subject, option).ptr;
            tn_db_link *link = tn_db_take_link(self->database, subject);
            link->driver->execute(link, tn_db_bind(link, each));
        }
    }
}

static bool db_sink_describe(tn_db_sink *self, tn_db_link *link)
{
    tn_buffer_cut(&self->table.fields, 0);
    return link->driver->describe(link, &self->table);
}

static void db_sink_create(tn_db_sink *self)
{
    tn_db_link *link = tn_db_take_link(self->database, self->subject);
    const tn_db_driver *driver = link->driver;
    if (!self->output->create || db_sink_describe(self, link))
        return;

    tn_buffer columns = {0}, key = {0};
    for (const tn_db_column *column = self->output->columns; column->name; column++) {
        const char *name = db_quote_name(&link->arena, driver->quote, column->name);
        tn_buffer_printf(&columns, "%s%s %s%s", columns.data ? ", " : "", name, column->sql_type,
                         column->is_key ? " not null" : "");
        if (column->is_key)
            tn_buffer_printf(&key, "%s%s", key.data ? ", " : "", name);
    }
    if (key.data)
        tn_buffer_printf(&columns, ", primary key (%.*s)", (int)tn_buffer_size(&key), key.data);
    tn_db_run(link, "create table if not exists %s (%.*s) %s", self->table.quoted, (int)tn_buffer_size(&columns),
              columns.data, driver->table_options ? driver->table_options(link) : "");
    if (driver->drop_on_failure)
        driver->drop_on_failure(link, &self->table);
    tn_buffer_free(&columns);
    tn_buffer_free(&key);
}

static void db_transaction_commit(void *subject)
{
    tn_database *database = subject;
    database->driver->commit(tn_db_take_link(database, database->sinks->subject));
}

static void db_transaction_release(void *subject)
{
    tn_database *database = subject;
    for (tn_db_sink *sink = database->sinks; sink; sink = sink->next)
        db_sink_run(sink, sink->output->sql_after, true, "sql_after (the rows are already committed)");
    tn_db_disconnect(database->link);
    database->link = NULL;
}

static bool db_any_opaque(const tn_db_statement *statements)
{
    while (statements && statements->sql && !statements->opaque)
        statements++;
    return statements && statements->sql;
}

static void db_transaction_begin(tn_database *database, const char *subject)
{
    const tn_db_driver *driver = database->driver;
    bool has_own_sql = false, guarded = false;
    for (const tn_db_sink *sink = database->sinks; sink; sink = sink->next) {
        has_own_sql = has_own_sql || sink->output->sql_before || sink->output->sql_after;
        guarded = guarded || db_any_opaque(sink->output->sql_before) || db_any_opaque(sink->output->sql_after);
    }
    database->link = tn_db_connect(database, subject, true);

    /* The spec's own SQL may take any lock, and would hold it until the commit. */
    if (has_own_sql || (driver->blocks_readers && driver->blocks_readers(database->link)))
        tn_db_read_ahead(database);

    for (tn_db_sink *sink = database->sinks; sink; sink = sink->next) {
        db_sink_run(sink, sink->output->sql_before, true, "sql_before");
        if (driver->drop_on_failure)
            db_sink_create(sink);
    }
    if (driver->begin)
        driver->begin(tn_db_take_link(database, subject), guarded);
    tn_on_success(TN_PHASE_COMMIT, db_transaction_commit, database);
    tn_on_success(TN_PHASE_RELEASE, db_transaction_release, database);
}

/* A table that several outputs fill is cleared once, before the first of them,
 * so that none wipes out another's rows unless its `after` asks for that. */
static bool db_sink_clears(const tn_db_sink *self)
{
    if (self->output->follows_outputs && self->output->clear)
        return true;
    bool wanted = false;
    for (const tn_db_sink *other = self->database->sinks; other; other = other->next) {
        if (strcmp(other->table.quoted, self->table.quoted) != 0)
            continue;
        if (other != self && other->turn != 0)
            return false;
        wanted = wanted || (other->output->clear && !other->output->follows_outputs);
    }
    return wanted;
}

static bool db_sink_loads(const tn_db_sink *self, const tn_db_column *column)
{
    tn_db_mode mode = self->output->mode;
    return column->is_key || (mode == TN_DB_UPDATE ? column->is_updated : mode != TN_DB_DELETE);
}

static tn_db_field db_sink_field(const tn_db_sink *self, tn_db_link *link, const tn_db_column *column)
{
    const tn_db_field *fields = (const tn_db_field *)self->table.fields.data;
    size_t count = tn_buffer_size(&self->table.fields) / sizeof *fields;
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < count; i++) {
            if ((exact ? strcmp : strcasecmp)(fields[i].name, column->name) == 0)
                return fields[i];
        }
    }
    tn_buffer names = {0};
    for (size_t i = 0; i < count; i++)
        tn_buffer_printf(&names, "%s%s", i ? ", " : "", fields[i].name);
    tn_db_fail(link, TN_EXIT_DATA, "the table %s has no column '%s', only %.*s; rename it with 'as'",
               self->table.quoted, column->name, (int)tn_buffer_size(&names), tn_buffer_text(&names).ptr);
}

static void db_sink_plan_load(tn_db_sink *self, tn_db_link *link)
{
    tn_db_field *fields = tn_arena_alloc(&link->arena, self->column_count * sizeof *fields);
    self->cells = tn_arena_alloc(&link->arena, self->column_count * sizeof *self->cells);
    tn_buffer list = {0};
    unsigned count = 0;
    for (const tn_db_column *column = self->output->columns; column->name; column++) {
        if (!db_sink_loads(self, column))
            continue;
        tn_db_field *field = &fields[count];
        *field = db_sink_field(self, link, column);
        field->column = column;
        field->quoted = db_quote_name(&link->arena, link->driver->quote, field->name);
        for (unsigned earlier = 0; earlier < count; earlier++) {
            if (fields[earlier].name == field->name) {
                tn_db_fail(link, TN_EXIT_DATA, "both '%s' and '%s' would fill the column '%s'",
                           fields[earlier].column->name, column->name, field->name);
            }
        }
        if (tn_db_needs_fitting(field))
            tn_buffer_append(&self->fitted, &count, sizeof count);
        tn_buffer_printf(&list, "%s%s", count++ ? ", " : "", field->quoted);
    }
    self->load = (tn_db_load){.table = self->table.quoted,
                              .column_list = tn_arena_copy(&link->arena, list.data, tn_buffer_size(&list)).ptr,
                              .fields = fields,
                              .field_count = count};
    tn_buffer_free(&list);
}

static void db_sink_make_stage(tn_db_sink *self, tn_db_link *link)
{
    tn_buffer list = {0};
    for (unsigned i = 0; i < self->load.field_count; i++)
        tn_buffer_printf(&list, "%st.%s", i ? ", " : "", self->load.fields[i].quoted);

    /* The outer join lifts "not null": a row may lack values that its mode never writes. */
    const char *select = tn_db_text(link, "select %.*s from (select 1) as one left join %s as t on 1 = 0 limit 0",
                                    (int)tn_buffer_size(&list), list.data, self->table.quoted);
    self->load.table = tn_db_text(link, "tenon_stage_%u", self->turn);
    link->driver->make_stage(link, &self->load, select);
    tn_buffer_free(&list);
}

static void db_sink_begin(tn_sink *sink)
{
    tn_db_sink *self = (tn_db_sink *)sink;
    tn_database *database = self->database;
    if (!database->link)
        db_transaction_begin(database, self->subject);
    self->turn = ++database->sinks_begun;

    db_sink_run(self, self->output->sql_before, false, "sql_before");
    if (!database->driver->drop_on_failure)
        db_sink_create(self);
    tn_db_link *link = tn_db_take_link(database, self->subject);
    if (!db_sink_describe(self, link))
        tn_db_fail(link, TN_EXIT_SYSTEM, "there is no table %s; create = true makes it", self->table.quoted);
    db_sink_plan_load(self, link);
    if (db_sink_clears(self))
        tn_db_run(link, "delete from %s", self->table.quoted);
    self->is_staged = self->output->mode != TN_DB_INSERT || self->table.needs_staging;
    if (self->is_staged)
        db_sink_make_stage(self, link);
}

static void db_sink_fit_row(tn_db_sink *self)
{
    const unsigned *end = (const unsigned *)self->fitted.at;
    for (const unsigned *number = (const unsigned *)self->fitted.data; number != end; number++) {
        const tn_db_field *field = &self->load.fields[*number];
        tn_str *cell = &self->cells[*number];
        const char *change = cell->ptr ? tn_db_fit(field, cell) : NULL;
        if (TN_UNLIKELY(change)) {
            tn_db_link *link = self->database->link;
            tn_db_fail(link, TN_EXIT_DATA, "row %llu, value %s: the column '%s' of %s %s",
                       (unsigned long long)self->load.rows + 1, tn_arena_quote_computed(&link->arena, *cell),
                       field->name, self->table.quoted, change);
        }
    }
}

static void db_sink_send(tn_db_sink *self, tn_str rows)
{
    tn_database *database = self->database;
    tn_db_load *load = &self->load;
    if (database->loading != load) {
        database->driver->load_start(tn_db_take_link(database, self->subject), load);
        database->loading = load;
    }
    const tn_db_column *columns = self->output->columns;
    for (const char *at = rows.ptr, *end = at + rows.len; at != end; load->rows++) {
        for (unsigned column = 0, field = 0; column < self->column_count; column++) {
            tn_str cell;
            bool is_null = tn_packed_is_null(at);
            at = tn_unpack_text(at, &cell);
            if (field < load->field_count && load->fields[field].column == &columns[column])
                self->cells[field++] = is_null ? (tn_str){NULL, 0} : cell;
        }
        db_sink_fit_row(self);
        database->driver->load_row(database->link, load, self->cells);
    }
}

static void db_sink_send_waiting(tn_db_sink *self)
{
    if (!self->waiting)
        return;
    tn_buffer spare = {0};
    for (size_t block = 0; block < tn_store_block_count(self->waiting); block++)
        db_sink_send(self, tn_store_block(self->waiting, block, &spare));
    tn_buffer_free(&spare);
    tn_store_free(self->waiting);
    self->waiting = NULL;
}

static bool db_sink_is_foremost(const tn_db_sink *self)
{
    for (const tn_db_sink *other = self->database->sinks; other; other = other->next) {
        if (other->turn != 0 && other->turn < self->turn && !other->is_finished)
            return false;
    }
    return true;
}

static void db_sink_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_db_sink *self = (tn_db_sink *)sink;
    if (db_sink_is_foremost(self)) {
        db_sink_send_waiting(self);
        db_sink_send(self, bytes);
        return;
    }
    if (!self->waiting)
        self->waiting = tn_store_new();
    tn_store_append(self->waiting, bytes);
}

static void db_sink_finish(tn_sink *sink)
{
    tn_db_sink *self = (tn_db_sink *)sink;
    tn_database *database = self->database;
    db_sink_send_waiting(self);
    tn_db_link *link = tn_db_take_link(database, self->subject);
    uint64_t unmatched = self->is_staged ? tn_db_merge(link, self->output->mode, &self->load, self->table.quoted) : 0;
    if (unmatched > 0) {
        tn_warn("%s: %llu keys are not in %s, so their rows changed nothing; mode = \"upsert\" would add them",
                self->subject, (unsigned long long)unmatched, self->table.quoted);
    }
    db_sink_run(self, self->output->sql_after, false, "sql_after");
    self->is_finished = true;
    tn_buffer_free(&self->table.fields);
    tn_buffer_free(&self->fitted);

    /* Checked now, a deferred constraint cannot fail after another database has committed. */
    if (--database->unfinished_sinks == 0 && database->driver->check_deferred)
        database->driver->check_deferred(tn_db_take_link(database, self->subject));
}

tn_sink *tn_db_sink_open(const tn_db_output *output)
{
    tn_database *database = tn_db_find(&output->address);
    tn_db_sink *self = tn_alloc(sizeof *self), **last = &database->sinks;
    self->sink = (tn_sink){.lanes = 1, .begin = db_sink_begin, .commit = db_sink_commit, .finish = db_sink_finish};
    self->output = output;
    self->database = database;
    self->subject = tn_arena_printf(&database->arena, "output '%s'", output->flow).ptr;
    while (output->columns[self->column_count].name)
        self->column_count++;
    db_sink_name_table(self);

    while (*last)
        last = &(*last)->next;
    *last = self;
    database->unfinished_sinks++;
    return &self->sink;
}
