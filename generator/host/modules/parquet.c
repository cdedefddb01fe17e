/* The schema of a Parquet file, for `tenon init`. */
#include <lauxlib.h>
#include <lua.h>
#include <tenon/parquet/footer.h>

int luaopen_host_parquet(lua_State *lua);

static void schema_add_column(lua_State *lua, const tn_pq_node *node, tn_arena *arena)
{
    static const char *const kinds[] = {
        [TN_STRING] = "string", [TN_INT] = "int",   [TN_DECIMAL] = "decimal", [TN_DOUBLE] = "double",
        [TN_FLOAT] = "float",   [TN_BOOL] = "bool", [TN_DATE] = "date",       [TN_TIMESTAMP] = "timestamp",
    };
    const tn_type type = tn_pq_node_type(node);
    const tn_str path = tn_pq_node_path(node, arena);
    lua_newtable(lua);
    lua_pushlstring(lua, path.ptr, path.len);
    lua_setfield(lua, -2, "path");
    lua_pushstring(lua, kinds[type.kind]);
    lua_setfield(lua, -2, "kind");
    lua_pushinteger(lua, type.precision);
    lua_setfield(lua, -2, "precision");
    lua_pushinteger(lua, type.scale);
    lua_setfield(lua, -2, "scale");
    lua_pushboolean(lua, tn_pq_is_readable(node));
    lua_setfield(lua, -2, "is_readable");
    lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
}

static int schema_columns(lua_State *lua)
{
    const tn_file file = {.flow = "init", .path = luaL_checkstring(lua, 1), .compression = "none"};
    tn_input *input = tn_input_open(&file, file.path);
    tn_pq_footer footer;
    tn_pq_footer_read(&footer, input, file.path);
    tn_input_close(input);
    lua_newtable(lua);
    for (const tn_pq_node *node = footer.root + 1; node < footer.root + footer.root->span;) {
        if (!tn_pq_is_struct(node))
            schema_add_column(lua, node, &footer.arena);
        node += tn_pq_is_struct(node) ? 1 : node->span;
    }
    tn_pq_footer_free(&footer);
    return 1;
}

int luaopen_host_parquet(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"columns", schema_columns}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
