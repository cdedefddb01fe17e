/* Number formats (ECMA-376 part 1, 18.8.30 and 18.8.31), as far as they change what a number means. */
#include <tenon/xlsx/read.h>

#include <stdlib.h>
#include <strings.h>
#include <tenon/reader/line_reader.h>

#include "modules/xlsx/xlsx.h"

enum { XLSX_MOST_ZEROS = 40 };

/* What one section of a format code is made of. */
typedef struct xlsx_tokens {
    bool has_day, has_clock, has_m, has_elapsed;
    bool is_date; /* surely, as after yy or s.0, so that later zeros are parts of a second or literal */
    bool has_digits, has_text;
    bool is_scaled; /* it has decimals, an exponent, a fraction or a percent sign */
    size_t width, zeros;
} xlsx_tokens;

static xlsx_meaning xlsx_builtin_meaning(uint32_t id)
{
    static const struct {
        uint8_t first, last, meaning;
    } ranges[] = {
        {14, 17, XLSX_DATE}, {18, 21, XLSX_TIME}, {22, 22, XLSX_DATE},     {27, 31, XLSX_DATE}, {32, 33, XLSX_TIME},
        {34, 36, XLSX_DATE}, {45, 45, XLSX_TIME}, {46, 46, XLSX_DURATION}, {47, 47, XLSX_TIME}, {50, 58, XLSX_DATE},
        {71, 74, XLSX_DATE}, {75, 76, XLSX_TIME}, {77, 77, XLSX_DATE},     {78, 78, XLSX_TIME}, {79, 79, XLSX_DURATION},
        {80, 80, XLSX_TIME}, {81, 81, XLSX_DATE},
    };
    for (size_t i = 0; i < TN_COUNT(ranges); i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return ranges[i].meaning;
    return XLSX_PLAIN;
}

xlsx_format tn_xlsx_builtin_format(uint32_t id)
{
    return (xlsx_format){.sections[0].style.meaning = (uint8_t)xlsx_builtin_meaning(id)};
}

/* `at` follows the bracket of a colour, a locale, elapsed time or a condition. */
static void xlsx_scan_brackets(const char *at, xlsx_tokens *tokens, struct xlsx_section *section)
{
    size_t letters = strspn(at, "hHmMsS"), signs = strspn(at, "<=>");
    tokens->has_elapsed |= letters && at[letters] == ']';
    if (!signs)
        return;
    section->if_less = memchr(at, '<', signs) != NULL;
    section->if_equal = memchr(at, '=', signs) != NULL;
    section->if_greater = memchr(at, '>', signs) != NULL;
    section->bound = strtod(at + signs, NULL);
}

static void xlsx_scan_literal(tn_str literal, xlsx_tokens *tokens)
{
    if (!tokens->has_digits && literal.len && strspn(literal.ptr, "0") >= literal.len)
        tokens->zeros += literal.len;
}

static bool xlsx_is_letter(char byte)
{
    return ((unsigned)byte | 0x20) - 'a' < 26;
}

/* Letters that are not quoted may be a unit or a currency all the same, as in 0.0 kWh. */
static void xlsx_scan_symbol(const char *at, char before, xlsx_tokens *tokens)
{
    if (*at == '#' || *at == '?' || (*at == '0' && (tokens->has_digits || !(tokens->is_date || tokens->has_elapsed)))) {
        tokens->has_digits = true;
        tokens->width += *at == '0' || tokens->width;
        return;
    }
    tokens->is_date |=
        (strchr("dDyYmMhHsS", *at) && at[1] == *at) || (!xlsx_is_letter(before) && !strncasecmp(at, "s.0", 3));
    bool is_era_year =
        *at == 'e' && !xlsx_is_letter(at[1]) && (before == 'g' || before == 'e' || !xlsx_is_letter(before));
    tokens->has_day |= strchr("dDyY", *at) || is_era_year || !strncmp(at, "bb", 2) || !strncasecmp(at, "aaa", 3);
    tokens->has_clock |= strchr("hHsS", *at) != NULL;
    tokens->has_m |= strchr("mM", *at) != NULL;
    tokens->has_text |= *at == '@';
    tokens->is_scaled |= strchr("./%", *at) || (strchr("eE", *at) && (at[1] == '+' || at[1] == '-')) ||
                         (*at == ',' && at[1] != '0' && at[1] != '#');
}

/* Returns the section's end. */
static const char *xlsx_scan_section(const char *at, xlsx_tokens *tokens, struct xlsx_section *section)
{
    for (char before = '\0'; *at && *at != ';'; before = at[-1]) {
        const char *last = at;
        if (*at == '[') {
            xlsx_scan_brackets(at + 1, tokens, section);
            last = strchrnul(at, ']');
        } else if (*at == '"') {
            last = strchrnul(at + 1, '"');
            xlsx_scan_literal((tn_str){at + 1, (size_t)(last - at - 1)}, tokens);
        } else if (strchr("\\_*", *at)) {
            last++;
            xlsx_scan_literal((tn_str){last, *at == '\\'}, tokens);
        } else if (!strncasecmp(at, "General", strlen("General")) || !strncasecmp(at, "Standard", strlen("Standard"))) {
            tokens->has_digits = true;
        } else {
            xlsx_scan_symbol(at, before, tokens);
        }
        at = last + (*last != '\0');
    }
    return at;
}

static xlsx_style xlsx_style_of(const xlsx_tokens *tokens)
{
    if (tokens->has_digits) {
        bool is_code = !tokens->is_scaled && tokens->width + tokens->zeros <= XLSX_MOST_ZEROS;
        return is_code
                   ? (xlsx_style){XLSX_PLAIN, (uint8_t)(tokens->width > 1 ? tokens->width : 0), (uint8_t)tokens->zeros}
                   : (xlsx_style){0};
    }
    return (xlsx_style){.meaning = tokens->has_elapsed                                        ? XLSX_DURATION
                                   : tokens->has_day || (tokens->has_m && !tokens->has_clock) ? XLSX_DATE
                                   : tokens->has_clock                                        ? XLSX_TIME
                                                                                              : XLSX_PLAIN};
}

/* Sections with no condition of their own are for positive numbers, negative ones and the rest. */
static void xlsx_imply_conditions(struct xlsx_section *sections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct xlsx_section *section = &sections[i];
        if (section->if_less || section->if_equal || section->if_greater)
            continue;
        bool is_last = i + 1 == count;
        section->if_less = is_last || i == 1;
        section->if_equal = is_last || count == 2;
        section->if_greater = is_last || i == 0;
    }
}

xlsx_format tn_xlsx_format_of(const char *code)
{
    xlsx_format format = {0};
    struct xlsx_section *sections = format.sections;
    size_t count = 0;
    for (bool has_more = true; has_more && count < XLSX_SECTIONS; has_more = *code++ == ';') {
        xlsx_tokens tokens = {0};
        code = xlsx_scan_section(code, &tokens, &sections[count]);
        xlsx_style style = xlsx_style_of(&tokens);
        bool shows_number = tokens.has_digits || style.meaning != XLSX_PLAIN;
        if (tokens.has_text && !shows_number && count)
            break;
        /* A hidden zero is still a duration or a code, but no date: that is why it is hidden. */
        sections[count].style = shows_number || sections[0].style.meaning == XLSX_DATE ? style : sections[0].style;
        format.varies |= memcmp(&sections[count].style, &sections[0].style, sizeof style) != 0;
        count++;
    }
    xlsx_imply_conditions(sections, count);
    return format;
}

xlsx_style tn_xlsx_style_for(const xlsx_format *format, tn_str text)
{
    double number;
    if (!tn_xlsx_parse_number(tn_without_blanks(text), &number))
        return format->sections[0].style;
    for (const struct xlsx_section *section = format->sections; section < format->sections + XLSX_SECTIONS; section++)
        if (number < section->bound   ? section->if_less
            : number > section->bound ? section->if_greater
                                      : section->if_equal)
            return section->style;
    return (xlsx_style){0};
}
