/* Prints the tables of io/encoding.c, from iconv: for each encoding of one byte,
 * its names and the character of each byte. One that iconv lacks is left out. */
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { NO_CHARACTER = 0xffff };

/* Windows-1255 and -1258 are not here, since iconv joins their accents to the letters before them. */
static const char *const encodings[] = {
    "ISO-8859-1 LATIN1 L1 CP819 IBM819 8859_1",
    "ISO-8859-2 LATIN2 L2",
    "ISO-8859-3 LATIN3 L3",
    "ISO-8859-4 LATIN4 L4",
    "ISO-8859-5 CYRILLIC",
    "ISO-8859-6 ARABIC",
    "ISO-8859-7 GREEK",
    "ISO-8859-8 HEBREW",
    "ISO-8859-9 LATIN5 L5",
    "ISO-8859-10 LATIN6 L6",
    "ISO-8859-11",
    "ISO-8859-13 LATIN7 L7",
    "ISO-8859-14 LATIN8 L8",
    "ISO-8859-15 LATIN9",
    "ISO-8859-16 LATIN10 L10",
    "WINDOWS-874 CP874",
    "WINDOWS-1250 CP1250",
    "WINDOWS-1251 CP1251",
    "WINDOWS-1252 CP1252 MS-ANSI",
    "WINDOWS-1253 CP1253",
    "WINDOWS-1254 CP1254",
    "WINDOWS-1256 CP1256",
    "WINDOWS-1257 CP1257",
    "ASCII US-ASCII ANSI_X3.4-1968",
    "KOI8-R",
    "KOI8-U",
    "TIS-620",
    "MACINTOSH MAC MACROMAN",
    "MAC-CYRILLIC",
    "MAC-CENTRALEUROPE",
    "CP437 IBM437 437",
    "CP737",
    "CP775 IBM775",
    "CP850 IBM850 850",
    "CP852 IBM852 852",
    "CP855 IBM855 855",
    "CP857 IBM857 857",
    "CP858 IBM858 858",
    "CP860 IBM860 860",
    "CP862 IBM862 862",
    "CP863 IBM863 863",
    "CP865 IBM865 865",
    "CP866 IBM866 866",
    "IBM037 CP037 EBCDIC-CP-US",
    "IBM273 CP273",
    "IBM297 CP297",
    "IBM500 CP500",
    "IBM1047 CP1047",
    "IBM1140 CP1140",
    "IBM1141 CP1141",
    "IBM1147 CP1147",
    "IBM1148 CP1148",
};

static unsigned character_of(iconv_t converter, char byte)
{
    unsigned char unit[2];
    char *from = &byte, *to = (char *)unit;
    size_t from_left = 1, to_left = sizeof unit;
    if (iconv(converter, &from, &from_left, &to, &to_left) != 0 || to_left)
        return NO_CHARACTER;
    return unit[0] | (unsigned)unit[1] << 8;
}

int main(void)
{
    puts("static const encoding_page encoding_pages[] = {");
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        char name[32];
        int length = (int)strcspn(encodings[i], " ");
        (void)snprintf(name, sizeof name, "%.*s", length, encodings[i]);
        iconv_t converter = iconv_open("UTF-16LE", name);
        if ((intptr_t)converter == -1)
            continue;
        printf("{\"%s\", \"%s\", {", name, encodings[i] + length);
        for (int byte = 0; byte < 256; byte++)
            printf("%s%u,", byte % 32 ? "" : "\n", character_of(converter, (char)byte));
        puts("}},");
        iconv_close(converter);
    }
    puts("};");
    return fflush(stdout) != 0;
}
