/* Checks the options that all sources share, and derives the settings that readers use. */
#include <tenon/source/source.h>

#include <tenon/pipeline/counts.h>

/* Holds the null markers until the job ends. */
static tn_arena source_arena;

const tn_setting tn_text_settings[] = {
    TN_SETTING(tn_source_options, decimal),
    TN_SETTING(tn_source_options, thousands),
    TN_SETTING(tn_source_options, trim),
    {0},
};

const tn_setting tn_grid_settings[] = {
    TN_SETTING(tn_source_options, decimal),   TN_SETTING(tn_source_options, footer),
    TN_SETTING(tn_source_options, ragged),    TN_SETTING(tn_source_options, skip),
    TN_SETTING(tn_source_options, thousands), TN_SETTING(tn_source_options, totals),
    TN_SETTING(tn_source_options, trim),      {0},
};

static tn_totals_rule source_totals_rule(const tn_source_options *options)
{
    if (!options->totals)
        return TN_TOTALS_ARE_BAD;
    if (strcmp(options->totals, "skip") == 0)
        return TN_TOTALS_SKIP;
    if (strcmp(options->totals, "keep") != 0)
        tn_fail(TN_EXIT_USAGE, "%s.totals takes skip or keep, not '%s'", options->flow, options->totals);
    return TN_TOTALS_KEEP;
}

static bool source_parses_as(tn_kind kind, tn_str text)
{
    return tn_value_parse(&(tn_value_rule){.type.kind = kind}, &tn_plain_numbers, text, NULL, NULL, NULL);
}

static tn_null_rule source_null_rule(const char *const *texts)
{
    size_t count = 0;
    while (texts && texts[count])
        count++;
    tn_str *markers = count ? tn_arena_alloc(&source_arena, count * sizeof *markers) : NULL;
    tn_null_rule rule = {.markers = markers};
    for (size_t i = 0; i < count; i++)
        if (*texts[i])
            markers[rule.marker_count++] = tn_arena_copy(&source_arena, texts[i], strlen(texts[i]));
    for (uint32_t i = 0; i < rule.marker_count; i++)
        rule.lists_value |= source_parses_as(TN_DOUBLE, markers[i]) || source_parses_as(TN_TIMESTAMP, markers[i]);
    rule.has_empty = rule.marker_count < count;
    return rule;
}

static void source_resolve_nulls(tn_source_options *options)
{
    tn_null_rule *own = tn_arena_alloc(&source_arena, options->column_count * sizeof *own);
    for (uint32_t column = 0; column < options->column_count; column++)
        own[column] = source_null_rule(options->columns[column].nulls);
    options->own_null_rules = own;
    options->null_rule = source_null_rule(options->nulls);
}

/* A sign that held part of a number would change its value. */
static void source_resolve_accounting(tn_source_options *options)
{
    options->numbers.is_accounting = options->accounting;
    options->numbers.currencies = options->currencies;
    for (const char **sign = options->currencies; sign && *sign; sign++)
        if (strpbrk(*sign, "0123456789+-()") ||
            strncmp(*sign, options->numbers.decimal, strlen(options->numbers.decimal)) == 0)
            tn_fail(TN_EXIT_USAGE, "%s.accounting takes currency signs, but '%s' could be part of a number",
                    options->flow, *sign);
}

void tn_source_resolve(tn_source_options *options)
{
    options->numbers = tn_number_style_of(options->decimal, options->thousands);
    source_resolve_accounting(options);
    options->totals_rule = source_totals_rule(options);
    source_resolve_nulls(options);
    options->has_typed_column = false;
    for (uint32_t column = 0; column < options->column_count; column++)
        options->has_typed_column |= !tn_column_is_text(&options->columns[column]);
}

void tn_source_count_trimmed(const tn_source_options *options, uint64_t trimmed)
{
    tn_job_count(options->flow, "trimmed", trimmed);
}
