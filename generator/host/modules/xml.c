/* Reads a small XML document into Lua tables, for the importer and to test names. Only elements and attributes are
 * kept. */
#include <expat.h>
#include <lauxlib.h>
#include <limits.h>

enum { DEEPEST_ELEMENT = 200 };

/* Lua's stack holds the open elements, above a list that takes the root. */
typedef struct {
    lua_State *lua;
    XML_Parser parser;
    int depth;
    const char *refusal;
} xml_reading;

static void xml_refuse(xml_reading *reading, const char *reason)
{
    reading->refusal = reason;
    XML_StopParser(reading->parser, XML_FALSE);
}

static void xml_open_element(void *data, const char *name, const char **attributes)
{
    xml_reading *reading = data;
    lua_State *lua = reading->lua;
    if (reading->depth == DEEPEST_ELEMENT) {
        xml_refuse(reading, "elements are nested past the limit of 200");
        return;
    }
    reading->depth++;
    lua_newtable(lua);
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "tag");
    lua_newtable(lua);
    for (; *attributes; attributes += 2) {
        lua_pushstring(lua, attributes[1]);
        lua_setfield(lua, -2, attributes[0]);
    }
    lua_setfield(lua, -2, "attributes");
}

static void xml_close_element(void *data, const char *name)
{
    xml_reading *reading = data;
    (void)name;
    if (!reading->refusal) {
        reading->depth--;
        lua_rawseti(reading->lua, -2, (lua_Integer)lua_rawlen(reading->lua, -2) + 1);
    }
}

static void xml_open_doctype(void *data, const char *name, const char *system, const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_refuse(data, "a document type declaration is not read");
}

static int xml_parse(lua_State *lua)
{
    size_t size = 0;
    const char *text = luaL_checklstring(lua, 1, &size);
    luaL_argcheck(lua, size <= INT_MAX, 1, "too long");
    luaL_checkstack(lua, DEEPEST_ELEMENT + LUA_MINSTACK, NULL);
    xml_reading reading = {.lua = lua, .parser = XML_ParserCreate(NULL)};
    if (!reading.parser)
        return luaL_error(lua, "not enough memory");
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, xml_open_element, xml_close_element);
    XML_SetStartDoctypeDeclHandler(reading.parser, xml_open_doctype);

    lua_newtable(lua);
    if (XML_Parse(reading.parser, text, (int)size, XML_TRUE) == XML_STATUS_OK) {
        lua_rawgeti(lua, -1, 1);
        lua_pushnil(lua);
    } else {
        const char *reason = reading.refusal ? reading.refusal : XML_ErrorString(XML_GetErrorCode(reading.parser));
        lua_pushnil(lua);
        lua_pushfstring(lua, "line %I: %s", (lua_Integer)XML_GetCurrentLineNumber(reading.parser), reason);
    }
    XML_ParserFree(reading.parser);
    return 2;
}

int luaopen_host_xml(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"parse", xml_parse}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
