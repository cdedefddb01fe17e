/* The files that the executable carries. See resources.d.lua. */
#include "host.h"

#include <string.h>

static int resources_read(lua_State *lua)
{
    const host_resource *resource = host_find_resource(luaL_checkstring(lua, 1));
    if (resource)
        lua_pushlstring(lua, host_resource_bytes + resource->offset, resource->size);
    else
        lua_pushnil(lua);
    return 1;
}

static int resources_list(lua_State *lua)
{
    size_t length = 0;
    const char *prefix = luaL_checklstring(lua, 1, &length);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (size_t index = 0; index < host_resource_count; index++) {
        if (strncmp(host_resources[index].name, prefix, length) == 0) {
            lua_pushstring(lua, host_resources[index].name);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

int luaopen_host_resources(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"read", resources_read}, {"list", resources_list}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    lua_pushstring(lua, host_fingerprint);
    lua_setfield(lua, -2, "fingerprint");
    return 1;
}
