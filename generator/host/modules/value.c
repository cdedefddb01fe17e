/* The runtime's parsers for the generator, so that a literal in a spec reads as it would in a file. */
#include <lauxlib.h>
#include <tenon/value/value.h>

/* Emptied by each call rather than freed, since a Lua error would skip that. */
static tn_arena value_scratch;

static int value_parse(lua_State *lua)
{
    static const char *const kinds[] = {[TN_STRING] = "string",
                                        [TN_INT] = "int",
                                        [TN_DECIMAL] = "decimal",
                                        [TN_DOUBLE] = "double",
                                        [TN_FLOAT] = "float",
                                        [TN_BOOL] = "bool",
                                        [TN_DATE] = "date",
                                        [TN_TIMESTAMP] = "timestamp",
                                        NULL};
    enum { FIRST_FORMAT = 5 };
    tn_value_rule rule = {.type = {(tn_kind)luaL_checkoption(lua, 1, NULL, kinds), (int)luaL_checkinteger(lua, 2),
                                   (int)luaL_checkinteger(lua, 3)}};
    size_t size;
    const char *bytes = luaL_checklstring(lua, 4, &size);
    tn_arena_reset(&value_scratch);
    int format_count = lua_gettop(lua) + 1 - FIRST_FORMAT;
    if (format_count > 0) {
        const char **formats =
            (const char **)tn_arena_alloc(&value_scratch, (size_t)(format_count + 1) * sizeof *formats);
        for (int i = 0; i < format_count; i++)
            formats[i] = luaL_checkstring(lua, FIRST_FORMAT + i);
        formats[format_count] = NULL;
        rule.formats = formats;
    }
    tn_value value;
    tn_str text = tn_arena_copy(&value_scratch, bytes, size), rendered;
    if (tn_value_parse(&rule, &tn_plain_numbers, text, &value, &rendered, &value_scratch)) {
        lua_pushlstring(lua, (const char *)&value, rule.type.kind == TN_STRING ? 0 : tn_type_size(rule.type));
        lua_pushlstring(lua, rendered.ptr, rendered.len);
    } else {
        lua_pushnil(lua);
        lua_pushstring(lua, tn_value_why(&rule, &tn_plain_numbers, text, &value_scratch));
    }
    return 2;
}

static int value_format_problem(lua_State *lua)
{
    tn_arena_reset(&value_scratch);
    lua_pushstring(lua, tn_date_format_problem(&value_scratch, luaL_checkstring(lua, 1), lua_toboolean(lua, 2)));
    return 1;
}

static int value_format_bound(lua_State *lua)
{
    lua_pushinteger(lua, (lua_Integer)tn_strftime_bound(luaL_checkstring(lua, 1)));
    return 1;
}

static int value_style_problem(lua_State *lua)
{
    lua_pushstring(lua, tn_number_style_problem(luaL_optstring(lua, 1, NULL), luaL_optstring(lua, 2, NULL)));
    return 1;
}

int luaopen_host_value(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"parse", value_parse},
                                         {"format_problem", value_format_problem},
                                         {"format_bound", value_format_bound},
                                         {"style_problem", value_style_problem},
                                         {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
