/* Prints the tables of modules/encodings/east_asian.c, from iconv. An encoding that iconv lacks is left out. */
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { NO_CHARACTER = 0xffff, FIRST_NODE = 0xd800, MOST_NODES = 0x800, LONGEST = 3, POOL_ENTRIES = 1 << 18 };

static const char *const encodings[] = {
    "CP932 WINDOWS-31J MS932 SJIS-WIN",
    "SHIFT_JIS SJIS",
    "EUC-JP UJIS",
    "GBK CP936 MS936 WINDOWS-936",
    "GB2312 EUC-CN",
    "BIG5 CP950",
    "CP949 UHC",
    "EUC-KR",
};

/* The entries of every node. Related encodings share the runs that they have in common. */
static uint16_t pool[POOL_ENTRIES];
static size_t pool_size;

/* The bytes that lead to each node of the current encoding, and the first that decode to each character. */
static char prefixes[MOST_NODES][LONGEST + 1];
static uint32_t spellings[NO_CHARACTER];

static size_t pool_add(const uint16_t *entries, size_t count)
{
    for (size_t at = 0; at + count <= pool_size; at++) {
        if (pool[at] == *entries && memcmp(pool + at, entries, count * sizeof *pool) == 0)
            return at;
    }
    memcpy(pool + pool_size, entries, count * sizeof *pool);
    pool_size += count;
    return pool_size - count;
}

/* Gives the size of the result, or 0 and leaves `errno`. */
static size_t convert(iconv_t converter, char *from, size_t size, void *result, size_t room)
{
    char *to = result;
    errno = 0;
    return iconv(converter, &from, &size, &to, &room) == (size_t)-1 ? 0 : (size_t)(to - (char *)result);
}

/* As modules/encodings/east_asian.c keeps them: the bytes from the low end, and their count at the top. */
static uint32_t spelling_of(const char *bytes, size_t size)
{
    uint32_t spelling = 0;
    memcpy(&spelling, bytes, size);
    return spelling | (uint32_t)size << 24;
}

static void print_node(iconv_t decoder, size_t node, size_t *node_count)
{
    uint16_t entries[256];
    char bytes[LONGEST + 1];
    size_t size = strlen(prefixes[node]) + 1, first = 255, last = 0;
    memcpy(bytes, prefixes[node], sizeof bytes);
    for (size_t byte = 0; byte < 256; byte++) {
        bytes[size - 1] = (char)byte;
        if (convert(decoder, bytes, size, &entries[byte], sizeof *entries)) {
            if (entries[byte] != NO_CHARACTER && !spellings[entries[byte]])
                spellings[entries[byte]] = spelling_of(bytes, size);
        } else if (errno == EINVAL && size < LONGEST && byte >= 0x80) {
            memcpy(prefixes[*node_count], bytes, sizeof bytes);
            entries[byte] = (uint16_t)(FIRST_NODE + (*node_count)++);
        } else {
            entries[byte] = NO_CHARACTER;
            continue;
        }
        first = byte < first ? byte : first;
        last = byte;
    }
    printf("{%zu, %zu, %zu},\n", first <= last ? pool_add(entries + first, last + 1 - first) : 0, first, last);
}

static void print_exceptions(iconv_t encoder)
{
    for (unsigned code = 1; code < NO_CHARACTER; code++) {
        char unit[] = {(char)code, (char)(code >> 8)}, bytes[LONGEST];
        size_t size = convert(encoder, unit, sizeof unit, bytes, sizeof bytes);
        uint32_t spelling = size ? spelling_of(bytes, size) : 0;
        if (spelling != spellings[code])
            printf("{%u, %u},\n", code, spelling);
    }
}

int main(void)
{
    puts("static const asian_encoding asian_encodings[] = {");
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(encodings[i], " "), encodings[i]);
        iconv_t decoder = iconv_open("UTF-16LE", name);
        if ((intptr_t)decoder == -1)
            continue;
        memset(prefixes, 0, sizeof prefixes);
        memset(spellings, 0, sizeof spellings);
        printf("{\"%s\", (const asian_node[]){\n", encodings[i]);
        for (size_t node = 0, node_count = 1; node < node_count; node++)
            print_node(decoder, node, &node_count);
        iconv_close(decoder);

        iconv_t encoder = iconv_open(name, "UTF-16LE");
        puts("}, (const asian_exception[]){");
        print_exceptions(encoder);
        puts("{0, 0}}},");
        iconv_close(encoder);
    }
    puts("{NULL, NULL, NULL}};\nstatic const uint16_t asian_entries[] = {");
    for (size_t i = 0; i < pool_size; i++)
        printf("%u,%s", pool[i], i % 32 == 31 ? "\n" : "");
    puts("0};");
    return fflush(stdout) != 0;
}
