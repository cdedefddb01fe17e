/* Looks at delimited files for `tenon init`, with the reader and the parsers that a job would use. */
#include <ctype.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <tenon/base/utf8.h>
#include <tenon/csv/read.h>
#include <tenon/value/value.h>

enum { READING = 1, TYPES = 2, MOST_MISFITS = 200, MOST_BAD_ROWS = 10, DOUBLE_DIGITS = 15, CHUNK_BYTES = 16 << 10 };

typedef struct survey_type {
    uint32_t column;
    bool expects_nothing;
    tn_value_rule rule;
    const char *formats[2];
    lua_Integer misfits;
} survey_type;

/* A pipeline's hooks take no subject, and here they all run on the calling thread. */
static struct survey_state {
    lua_State *lua;
    tn_file file;
    tn_source_options options;
    tn_csv_options csv;
    tn_number_style style;
    const char **nulls;
    survey_type *types;
    size_t type_count;

    bool (*claim)(tn_source *source, tn_chunk *chunk);
    void (*take)(const tn_rows *rows, uint32_t row); /* adds to the table on top of the stack */
    lua_Integer rows, most_rows, bad_count, last_sound_line;
    const char *problem;
} survey;

/* Emptied by each call rather than freed, since a Lua error would skip that. */
static tn_arena survey_scratch;

/* The table keeps the text alive. */
static const char *text_field(int table, const char *name)
{
    const char *text = lua_getfield(survey.lua, table, name) == LUA_TSTRING ? lua_tostring(survey.lua, -1) : NULL;
    lua_pop(survey.lua, 1);
    return text;
}

/* True counts as 1, and what is absent as 0. */
static lua_Integer number_field(int table, const char *name)
{
    bool is_number = lua_getfield(survey.lua, table, name) == LUA_TNUMBER;
    lua_Integer number = is_number ? lua_tointeger(survey.lua, -1) : lua_toboolean(survey.lua, -1);
    lua_pop(survey.lua, 1);
    return number;
}

static const char **texts_field(const char *name, uint32_t *count)
{
    *count = lua_getfield(survey.lua, READING, name) == LUA_TTABLE ? (uint32_t)lua_rawlen(survey.lua, -1) : 0;
    const char **texts = (const char **)tn_arena_alloc(&survey_scratch, (*count + 1) * sizeof *texts);
    for (uint32_t i = 0; i < *count; i++) {
        lua_rawgeti(survey.lua, -1, i + 1);
        texts[i] = luaL_checkstring(survey.lua, -1);
        lua_pop(survey.lua, 1);
    }
    texts[*count] = NULL;
    lua_pop(survey.lua, 1);
    return texts;
}

static void set_number(const char *name, lua_Integer number)
{
    lua_pushinteger(survey.lua, number);
    lua_setfield(survey.lua, -2, name);
}

static void begin(lua_State *lua)
{
    tn_arena_reset(&survey_scratch);
    survey = (struct survey_state){.lua = lua, .most_rows = LUA_MAXINTEGER};
    uint32_t null_count;
    survey.nulls = texts_field("nulls", &null_count);
    survey.style = tn_number_style_of(text_field(READING, "decimal"), text_field(READING, "thousands"));
}

static void read_type(survey_type *inferred, int table)
{
    static const char *const kinds[] = {
        [TN_STRING] = "string", [TN_INT] = "int",   [TN_DECIMAL] = "decimal", [TN_DOUBLE] = "double",
        [TN_FLOAT] = "float",   [TN_BOOL] = "bool", [TN_DATE] = "date",       [TN_TIMESTAMP] = "timestamp"};
    size_t kind = 0;
    while (kind < TN_COUNT(kinds) && strcmp(kinds[kind], text_field(table, "kind")) != 0)
        kind++;
    *inferred = (survey_type){
        .column = (uint32_t)number_field(table, "column") - 1,
        .expects_nothing = kind == TN_COUNT(kinds),
        .rule.type = {(tn_kind)(kind % TN_COUNT(kinds)), (int)number_field(table, "precision"),
                      (int)number_field(table, "scale")},
        .formats = {text_field(table, "format")},
    };
    inferred->rule.formats = inferred->formats[0] ? inferred->formats : NULL;
}

/* Codes and telephone numbers parse as numbers, but would not be written back as they came. */
static bool number_keeps_its_digits(tn_kind kind, tn_str text)
{
    size_t first = text.ptr[0] == '-', digits = 0;
    if (text.ptr[0] == '+' ||
        (first + 1 < text.len && text.ptr[first] == '0' && isdigit((unsigned char)text.ptr[first + 1])))
        return false;
    size_t at = 0;
    for (; at < text.len && (text.ptr[at] | ' ') != 'e'; at++)
        digits += isdigit((unsigned char)text.ptr[at]) && (digits > 0 || text.ptr[at] != '0');
    bool is_code =
        at + 1 < text.len && at == digits + first && isdigit((unsigned char)text.ptr[at + 1]); /* such as 12E3 */
    return !is_code && (kind != TN_DOUBLE || digits <= DOUBLE_DIGITS);
}

static bool fits(const survey_type *inferred, tn_str text)
{
    tn_kind kind = inferred->rule.type.kind;
    if (text.len == 0)
        return true;
    for (const char **null = survey.nulls; *null; null++)
        if (strlen(*null) == text.len && memcmp(*null, text.ptr, text.len) == 0)
            return inferred->expects_nothing || kind != TN_STRING;
    if (inferred->expects_nothing || kind == TN_STRING)
        return !inferred->expects_nothing;
    if ((kind == TN_INT || kind == TN_DECIMAL || kind == TN_DOUBLE) && !number_keeps_its_digits(kind, text))
        return false;
    /* One letter is as likely to be a grade or a sex as a truth. */
    return (kind != TN_BOOL || text.len > 1) &&
           tn_value_parse(&inferred->rule, &survey.style, text, NULL, NULL, &survey_scratch);
}

static tn_str field_of_row(const tn_rows *rows, uint32_t row, uint32_t column)
{
    return tn_rows_field(rows, (size_t)row * rows->stride + rows->field_of[column]);
}

static void take_sample(const tn_rows *rows, uint32_t row)
{
    if (rows->faults && rows->faults[row])
        return;
    lua_createtable(survey.lua, (int)survey.options.column_count, 2);
    set_number("line", tn_origin_line(tn_rows_origin(rows, row)));
    set_number("width", tn_csv_width(rows, row));
    for (uint32_t column = 0; column < survey.options.column_count; column++) {
        tn_str field = field_of_row(rows, row, column);
        lua_pushlstring(survey.lua, field.ptr, field.len);
        lua_rawseti(survey.lua, -2, column + 1);
    }
    lua_rawseti(survey.lua, -2, ++survey.rows);
}

/* The stack ends with the list of bad rows, then the lists of misfits. */
static void take_for_checking(const tn_rows *rows, uint32_t row)
{
    lua_State *lua = survey.lua;
    lua_Integer line = tn_origin_line(tn_rows_origin(rows, row));
    if (rows->faults && rows->faults[row]) {
        if (++survey.bad_count > MOST_BAD_ROWS)
            return;
        lua_newtable(lua);
        set_number("line", line);
        lua_pushstring(lua, rows->faults[row]->reason);
        lua_setfield(lua, -2, "reason");
        lua_rawseti(lua, -3, survey.bad_count);
        return;
    }
    survey.rows++;
    survey.last_sound_line = line;
    for (size_t i = 0; i < survey.type_count; i++) {
        survey_type *inferred = &survey.types[i];
        tn_str field = field_of_row(rows, row, inferred->column);
        if (inferred->misfits == MOST_MISFITS || fits(inferred, field))
            continue;
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        lua_pushlstring(lua, field.ptr, field.len);
        lua_rawseti(lua, -2, ++inferred->misfits);
        lua_pop(lua, 1);
    }
}

static bool claim_while_wanted(tn_source *source, tn_chunk *chunk)
{
    return survey.rows < survey.most_rows && survey.claim(source, chunk);
}

/* Setting such rows aside would make a spec that runs, and leaves out every name with an accent. */
static void require_utf8(const tn_rows *rows, uint32_t row)
{
    if (rows->faults && rows->faults[row] && !tn_utf8_valid(rows->spelling(rows, row, &survey_scratch)))
        tn_fail(TN_EXIT_USAGE, "%s is not UTF-8; give the file's encoding, as in --encoding windows-1252",
                tn_origin_describe(&survey_scratch, tn_rows_origin(rows, row)));
}

static void process(tn_chunk *chunk)
{
    for (const tn_rows *rows = chunk->parts; rows < chunk->parts + chunk->part_count; rows++)
        for (uint32_t row = 0; row < rows->count && survey.rows < survey.most_rows; row++) {
            require_utf8(rows, row);
            survey.take(rows, row);
        }
    if (chunk->failed) {
        char *message = tn_chunk_withdraw_failure(chunk).message;
        survey.problem = tn_arena_copy(&survey_scratch, message, strlen(message)).ptr;
        free(message);
    }
}

static void read_file(void)
{
    tn_source_options *options = &survey.options;
    *options = (tn_source_options){
        .flow = "init",
        .header = text_field(READING, "header")     ? TN_HEADER_SKIP
                  : number_field(READING, "header") ? TN_HEADER_BY_NAME
                                                    : TN_HEADER_NONE,
        .skip = (uint64_t)number_field(READING, "skip"),
        .trim = true,
        .ragged = number_field(READING, "ragged"),
        .decimal = text_field(READING, "decimal"),
        .thousands = text_field(READING, "thousands"),
        .quiet = true,
    };
    const char **names = texts_field("names", &options->column_count);
    tn_source_column *columns = tn_arena_alloc(&survey_scratch, options->column_count * sizeof *columns);
    for (uint32_t i = 0; i < options->column_count; i++)
        columns[i] = (tn_source_column){.name = names[i], .at = names[i]};
    options->columns = columns;
    tn_source_resolve(options);
    survey.csv = (tn_csv_options){.source = options, .separator = text_field(READING, "separator")};
    survey.file = (tn_file){.flow = "init",
                            .path = text_field(READING, "path"),
                            .encoding = text_field(READING, "encoding"),
                            .compression = "none"};

    tn_limits.threads = 1;
    tn_limits.chunk_bytes = CHUNK_BYTES;
    tn_source *source = tn_csv_open(&survey.file, &survey.csv);
    survey.claim = source->claim;
    source->claim = claim_while_wanted;
    tn_pipeline_run(&(tn_pipeline){.source = source, .process = process, .outlets = &(tn_outlet){0}, .stage_count = 1});
}

static int survey_sample(lua_State *lua)
{
    begin(lua);
    survey.most_rows = luaL_checkinteger(lua, 2);
    survey.take = take_sample;
    lua_newtable(lua);
    read_file();
    lua_pushstring(lua, survey.problem);
    return 2;
}

static int survey_verify(lua_State *lua)
{
    begin(lua);
    survey.take = take_for_checking;
    survey.type_count = lua_rawlen(lua, TYPES);
    survey.types = tn_arena_alloc(&survey_scratch, survey.type_count * sizeof *survey.types);
    lua_newtable(lua);
    int findings = lua_gettop(lua);
    lua_newtable(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < survey.type_count; i++) {
        lua_rawgeti(lua, TYPES, (lua_Integer)i + 1);
        read_type(&survey.types[i], lua_gettop(lua));
        lua_pop(lua, 1);
        lua_newtable(lua);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    read_file();
    lua_setfield(lua, findings, "misfits");
    lua_setfield(lua, findings, "bad");
    set_number("rows", survey.rows);
    set_number("bad_count", survey.bad_count);
    set_number("last_sound_line", survey.last_sound_line);
    lua_pushstring(lua, survey.problem);
    return 2;
}

static int survey_fits(lua_State *lua)
{
    enum { TEXTS = 3 };
    begin(lua);
    survey_type inferred;
    read_type(&inferred, TYPES);
    bool all = true;
    for (lua_Integer i = 1; all && lua_rawgeti(lua, TEXTS, i) == LUA_TSTRING; i++) {
        all = fits(&inferred, tn_arena_copy(&survey_scratch, lua_tostring(lua, -1), lua_rawlen(lua, -1)));
        lua_pop(lua, 1);
    }
    lua_pushboolean(lua, all);
    return 1;
}

int luaopen_host_survey(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"sample", survey_sample}, {"verify", survey_verify}, {"fits", survey_fits}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
