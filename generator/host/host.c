/* Makes the Lua state in which the generator runs. */
#include "host.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <tenon/version.h>

int luaopen_lpeg(lua_State *lua);

#define HOST_MODULE(name) int luaopen_host_##name(lua_State *lua);
#include "modules.inc"
#undef HOST_MODULE

static const luaL_Reg c_modules[] = {
#define HOST_MODULE(name) {"host." #name, luaopen_host_##name},
#include "modules.inc"
    {"lpeg", luaopen_lpeg},
    {NULL, NULL},
};

static int compare_name(const void *name, const void *resource)
{
    return strcmp(name, ((const host_resource *)resource)->name);
}

const host_resource *host_find_resource(const char *name)
{
    return bsearch(name, host_resources, host_resource_count, sizeof *host_resources, compare_name);
}

volatile sig_atomic_t host_stop_signal;

static void note_stop(int signal_number)
{
    host_stop_signal = signal_number;
}

/* A signal that was ignored, as under nohup, stays so. */
static void handle_stop_signals(void (*handler)(int))
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) {
        struct sigaction old, new = {.sa_handler = handler, .sa_flags = SA_RESETHAND};
        if (sigaction(signals[index], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[index], &new, NULL);
    }
}

void host_defer_stop(void)
{
    handle_stop_signals(note_stop);
}

void host_stop_if_asked(void)
{
    handle_stop_signals(SIG_DFL);
    if (host_stop_signal) {
        raise(host_stop_signal);
        exit(128 + host_stop_signal); /* process 1 outlives its own signal */
    }
}

static int search_embedded(lua_State *lua)
{
    const char *path = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    const host_resource *code = host_find_resource(lua_pushfstring(lua, "compiled/%s.lua", path));
    if (!code)
        lua_pushfstring(lua, "no embedded file 'generator/%s.lua'", path);
    else if (luaL_loadbufferx(lua, host_resource_bytes + code->offset, code->size, path, "b") != LUA_OK)
        return lua_error(lua);
    return 1;
}

/* Modules come from this executable alone, never from LUA_PATH or the current folder. */
static void open_modules(lua_State *lua)
{
    luaL_openlibs(lua);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(lua, c_modules, 0);
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "searchers");
    lua_pushcfunction(lua, search_embedded);
    lua_rawseti(lua, -2, 2);
    for (lua_Integer index = luaL_len(lua, -1); index > 2; index--) {
        lua_pushnil(lua);
        lua_rawseti(lua, -2, index);
    }
    lua_settop(lua, 0);
}

static int describe_error(lua_State *lua)
{
    const char *message = luaL_tolstring(lua, 1, NULL);
    if (getenv("TENON_TRACEBACK"))
        luaL_traceback(lua, lua, message, 1);
    return 1;
}

int host_run(const char *script, int argc, char **argv)
{
    lua_State *lua = luaL_newstate();
    if (!lua || !lua_checkstack(lua, argc + LUA_MINSTACK)) {
        fputs("tenon: out of memory\n", stderr);
        return EX_SOFTWARE;
    }
    open_modules(lua);
    lua_pushcfunction(lua, describe_error);
    luaL_loadstring(lua, script);
    for (int index = 1; index < argc; index++)
        lua_pushstring(lua, argv[index]);

    int status = EX_SOFTWARE;
    if (lua_pcall(lua, argc - 1, 1, 1) == LUA_OK)
        status = (int)lua_tointeger(lua, -1);
    else
        fprintf(stderr,
                "tenon: internal error: %s\nThis is a fault in Tenon " TN_VERSION
                ". Please report it with the spec, and with what TENON_TRACEBACK=1 adds to this message.\n",
                lua_tostring(lua, -1));
    lua_close(lua);
    host_stop_if_asked();
    return status;
}
