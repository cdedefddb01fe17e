/* The runtime's regular expressions for the generator, so that a bad pattern is refused at build time. */
#include <lauxlib.h>
#include <tenon/functions/regex.h>

/* Emptied by each call rather than freed, since a Lua error would skip that. */
static tn_eval regex_scratch;

static tn_str regex_first_argument(lua_State *lua)
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    tn_arena_reset(&regex_scratch.arena);
    return tn_arena_copy(&regex_scratch.arena, bytes, size);
}

static void regex_push_error(lua_State *lua)
{
    lua_pushlstring(lua, regex_scratch.error.ptr, regex_scratch.error.len);
}

static int regex_count_groups(lua_State *lua)
{
    const tn_fn_regex *regex = tn_fn_regex_cached(&regex_scratch, regex_first_argument(lua), luaL_checkstring(lua, 2));
    if (regex) {
        lua_pushinteger(lua, tn_fn_regex_groups(regex));
        return 1;
    }
    lua_pushnil(lua);
    regex_push_error(lua);
    return 2;
}

static int regex_replacement_problem(lua_State *lua)
{
    if (tn_fn_regex_check_replacement(&regex_scratch, regex_first_argument(lua), (unsigned)luaL_checkinteger(lua, 2)))
        return 0;
    regex_push_error(lua);
    return 1;
}

int luaopen_host_regex(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"count_groups", regex_count_groups}, {"replacement_problem", regex_replacement_problem}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
