/* The runtime's rule for which names are alike, for the generator. */
#include <lauxlib.h>
#include <tenon/source/header.h>

static int names_match_key(lua_State *lua)
{
    size_t size = 0;
    const char *name = luaL_checklstring(lua, 1, &size);
    tn_arena arena = {0};
    tn_str key = tn_header_key(&arena, tn_arena_copy(&arena, name, size));
    lua_pushlstring(lua, key.ptr, key.len);
    tn_arena_free(&arena);
    return 1;
}

int luaopen_host_names(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"key", names_match_key}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
