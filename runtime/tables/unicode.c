/* Prints the tables of core/base/unicode.c, from utf8proc. */
#include <stdbool.h>
#include <stdio.h>
#include <utf8proc.h>

enum { CODE_END = 0x110000, HANGUL_FIRST = 0xac00, HANGUL_LAST = 0xd7a3, LONGEST_FOLD = 32 };

static int width_of(int code)
{
    /* Vowels and finals of decomposed Hangul join the syllable that stands before them. */
    if (code >= 0x1160 && code <= 0x11ff)
        return 0;
    return utf8proc_category(code) == UTF8PROC_CATEGORY_MC ? 1 : utf8proc_charwidth(code);
}

static void print_widths(void)
{
    puts("static const uint32_t unicode_width_runs[] = {");
    for (int code = 0, last = -1; code < CODE_END; code++) {
        if (width_of(code) != last) {
            last = width_of(code);
            printf("0x%x,\n", (unsigned)(code << 2 | last));
        }
    }
    puts("};");
}

/* Gives the length of what `code` folds to, or 0 if that is itself. */
static int fold(int code, utf8proc_int32_t folded[LONGEST_FOLD])
{
    if (code < 0x80 || (code >= HANGUL_FIRST && code <= HANGUL_LAST))
        return 0;
    int boundary = 0;
    int count =
        (int)utf8proc_decompose_char(code, folded, LONGEST_FOLD, UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD, &boundary);
    return count < 1 || (count == 1 && folded[0] == code) ? 0 : count;
}

typedef enum fold_part { FOLD_CODES, FOLD_STARTS, FOLD_TEXT } fold_part;

static void print_folds(const char *declaration, fold_part part)
{
    int start = 0;
    printf("static const %s[] = {\n", declaration);
    for (int code = 0; code < CODE_END; code++) {
        utf8proc_int32_t folded[LONGEST_FOLD];
        int count = fold(code, folded);
        if (count && part != FOLD_TEXT)
            printf("%d,", part == FOLD_CODES ? code : start);
        for (int i = 0; i < count; i++) {
            utf8proc_uint8_t bytes[4];
            int length = (int)utf8proc_encode_char(folded[i], bytes);
            for (int k = 0; part == FOLD_TEXT && k < length; k++)
                printf("%d,", bytes[k]);
            start += length;
        }
        if (count)
            putchar('\n');
    }
    if (part == FOLD_STARTS)
        printf("%d\n", start);
    puts("};");
}

int main(void)
{
    print_widths();
    print_folds("uint32_t unicode_fold_codes", FOLD_CODES);
    print_folds("uint16_t unicode_fold_starts", FOLD_STARTS);
    print_folds("unsigned char unicode_fold_text", FOLD_TEXT);
    return fflush(stdout) != 0;
}
