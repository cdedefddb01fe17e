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

static void source_resolve_nulls(tn_source_options *options)
{
    size_t count = 0;
    while (options->nulls && options->nulls[count])
        count++;
    tn_str *markers = count ? tn_arena_alloc(&source_arena, count * sizeof *markers) : NULL;
    options->null_markers = markers;
    options->null_marker_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *text = options->nulls[i];
        if (*text)
            markers[options->null_marker_count++] = tn_arena_copy(&source_arena, text, strlen(text));
    }
    options->empty_is_null = options->null_marker_count < count;
}

void tn_source_resolve(tn_source_options *options)
{
    options->numbers = tn_number_style_of(options->decimal, options->thousands);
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
