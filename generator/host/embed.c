/* A step of Tenon's own build: embed LIST BYTES.bin INDEX.c
 *
 * LIST has a line for each resource, sorted: its name, a tab and its file.
 * Each generator/NAME.lua is also stored as bytecode, under compiled/NAME.lua,
 * so that no command spends its start on parsing. */
#include <err.h>
#include <lauxlib.h>
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char scripts[] = "generator/";

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        err(1, "%s", path);
    return file;
}

static void close_file(FILE *file, const char *path)
{
    if (ferror(file) || fclose(file) != 0)
        err(1, "%s", path);
}

static void copy_file(const char *path, FILE *to)
{
    FILE *from = open_file(path, "rb");
    char block[1 << 16];
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, from);
        fwrite(block, 1, size, to);
    }
    close_file(from, path);
}

static int write_bytecode(lua_State *lua, const void *bytes, size_t size, void *to)
{
    (void)lua;
    return fwrite(bytes, 1, size, to) != size;
}

/* The chunk takes the resource's name, which keeps the build's folder out of the executable. */
static void compile_script(const char *name, const char *path, FILE *to)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    copy_file(path, memory);
    close_file(memory, path);
    lua_State *lua = luaL_newstate();
    if (luaL_loadbuffer(lua, text, size, lua_pushfstring(lua, "@%s", name)) != LUA_OK)
        errx(1, "%s", lua_tostring(lua, -1));
    lua_dump(lua, write_bytecode, to, 0);
    lua_close(lua);
    free(text);
}

static int is_script(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return strncmp(name, scripts, strlen(scripts)) == 0 && suffix && strcmp(suffix, ".lua") == 0;
}

static void embed_list(const char *list_path, int as_bytecode, FILE *bytes, FILE *index)
{
    FILE *list = open_file(list_path, "r");
    char name[256], path[4096];
    while (fscanf(list, "%255[^\t]\t%4095[^\n]\n", name, path) == 2) {
        long start = ftell(bytes);
        if (!as_bytecode) {
            copy_file(path, bytes);
            fprintf(index, "    {\"%s\", %ld, %ld},\n", name, start, ftell(bytes) - start);
        } else if (is_script(name)) {
            compile_script(name, path, bytes);
            fprintf(index, "    {\"compiled/%s\", %ld, %ld},\n", name + strlen(scripts), start, ftell(bytes) - start);
        }
    }
    close_file(list, list_path);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: embed LIST BYTES.bin INDEX.c");
    const char *list_path = argv[1], *bytes_path = argv[2], *index_path = argv[3];
    FILE *bytes = open_file(bytes_path, "wb"), *index = open_file(index_path, "w");
    fputs("#include \"host.h\"\n\nconst host_resource host_resources[] = {\n", index);
    embed_list(list_path, 1, bytes, index); /* "compiled/" sorts before the other folders */
    embed_list(list_path, 0, bytes, index);
    close_file(bytes, bytes_path);

    char fingerprint[SHA256_DIGEST_STRING_LENGTH];
    if (!SHA256File(bytes_path, fingerprint))
        err(1, "%s", bytes_path);
    fprintf(index,
            "};\nconst size_t host_resource_count = sizeof host_resources / sizeof *host_resources;\n"
            "const char host_fingerprint[] = \"%s\";\n"
            "__asm__(\".pushsection .rodata\\n.globl host_resource_bytes\\nhost_resource_bytes:\\n\"\n"
            "        \".incbin \\\"%s\\\"\\n.popsection\");\n",
            fingerprint, bytes_path);
    close_file(index, index_path);
    return 0;
}
