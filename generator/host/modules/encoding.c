/* The runtime's encodings for the generator, so that a wrong name is an error in the spec. */
#include <lauxlib.h>
#include <tenon/encodings/east_asian.h>

static int encoding_provider(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    if (tn_encoding_is_built_in(name))
        lua_pushstring(lua, "runtime");
    else if (tn_east_asian_has(name))
        lua_pushstring(lua, "east asian");
    else
        lua_pushstring(lua, tn_encoding_is_in_iconv(name) ? "iconv" : NULL);
    return 1;
}

static int encoding_names(lua_State *lua)
{
    lua_newtable(lua);
    for (size_t i = 0; tn_encoding_name(i); i++) {
        lua_pushstring(lua, tn_encoding_name(i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

int luaopen_host_encoding(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"provider", encoding_provider}, {"names", encoding_names}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
