/* Each chunk finds its own first signs in parallel, and then takes a turn to learn those of the whole input. */
#include <tenon/currency/guard.h>

#include <stdlib.h>

/* A currency symbol is one character. */
typedef struct currency_sign {
    char text[sizeof "\U0010FFFF"];
} currency_sign;

typedef struct currency_guard {
    tn_source base;
    tn_source *inner;
    const tn_source_options *options;
    unsigned stage;
    bool is_shard;
    currency_sign *first; /* for each column; used in the stage */
} currency_guard;

/* What one chunk has in one column. */
typedef struct currency_survey {
    currency_sign first;
    tn_origin origin; /* of that */
    bool is_mixed;
} currency_survey;

static bool currency_is(const currency_sign *sign, tn_str text)
{
    return strlen(sign->text) == text.len && memcmp(sign->text, text.ptr, text.len) == 0;
}

/* The sign of a cell that is otherwise sound, unless it is `known`. It is empty for any other. */
static tn_str currency_other_than(const currency_sign *known, const tn_source_options *options, const tn_rows *rows,
                                  uint32_t row, uint32_t index)
{
    const tn_source_column *column = &options->columns[index];
    const tn_str text = tn_rows_text(rows, row, index), none = TN_STR("");
    if (text.len == 0 || ((unsigned)(*text.ptr - '0') < 10 && (unsigned)(text.ptr[text.len - 1] - '0') < 10))
        return none;
    const tn_str sign = tn_currency_of(&options->numbers, text);
    if (sign.len == 0 || currency_is(known, sign) || (rows->faults && rows->faults[row]) ||
        tn_is_null_marker(tn_column_nulls(options, column), text))
        return none;
    return tn_value_parse(&column->rule, &options->numbers, text, NULL, NULL, NULL) ? sign : none;
}

static currency_survey currency_survey_column(const tn_source_options *options, const tn_chunk *chunk, uint32_t column)
{
    currency_survey survey = {0};
    if (!tn_kind_is_number(options->columns[column].rule.type.kind))
        return survey;
    for (const tn_rows *rows = chunk->parts; rows < chunk->parts + chunk->part_count; rows++) {
        for (uint32_t row = 0; row < rows->count && !survey.is_mixed; row++) {
            const tn_str sign = currency_other_than(&survey.first, options, rows, row, column);
            survey.is_mixed = sign.len > 0 && survey.origin;
            if (sign.len > 0 && !survey.origin) {
                memcpy(survey.first.text, sign.ptr, sign.len);
                survey.origin = tn_rows_origin(rows, row);
            }
        }
    }
    return survey;
}

static void currency_fault_others(const tn_source_options *options, tn_rows *rows, uint32_t column,
                                  const currency_sign *first, tn_arena *arena)
{
    const size_t size = rows->count * sizeof(const tn_fault *);
    const tn_fault **faults = (const tn_fault **)tn_arena_alloc(arena, size);
    for (uint32_t row = 0; row < rows->count; row++) {
        faults[row] = rows->faults ? rows->faults[row] : NULL;
        const tn_str sign = currency_other_than(first, options, rows, row, column);
        if (sign.len == 0)
            continue;
        tn_fault *fault = tn_arena_alloc(arena, sizeof *fault);
        const tn_str reason = tn_arena_printf(arena,
                                              "%s is in another currency than the earlier rows' %s; to drop either "
                                              "sign, set accounting = { \"%s\", \"%.*s\" }",
                                              tn_arena_quote(arena, tn_rows_text(rows, row, column)), first->text,
                                              first->text, (int)sign.len, sign.ptr);
        *fault = (tn_fault){options->columns[column].name, reason.ptr};
        faults[row] = fault;
    }
    rows->faults = faults;
}

static void currency_fill(tn_source *base, tn_chunk *chunk)
{
    currency_guard *guard = (currency_guard *)base;
    const tn_source_options *options = guard->options;
    if (guard->inner->fill)
        guard->inner->fill(guard->inner, chunk);
    currency_survey *surveys = tn_arena_alloc(&chunk->eval.arena, options->column_count * sizeof *surveys);
    for (uint32_t column = 0; column < options->column_count; column++)
        surveys[column] = currency_survey_column(options, chunk, column);

    tn_chunk_enter(chunk, guard->stage);
    for (uint32_t column = 0; column < options->column_count; column++) {
        currency_survey *survey = &surveys[column];
        if (!*guard->first[column].text)
            guard->first[column] = survey->first;
        survey->is_mixed |= survey->origin && strcmp(survey->first.text, guard->first[column].text) != 0;
        survey->first = guard->first[column];
    }
    tn_chunk_leave(chunk, guard->stage);

    for (uint32_t column = 0; column < options->column_count; column++) {
        const currency_survey *survey = &surveys[column];
        if (guard->is_shard && survey->origin)
            tn_chunk_fail(chunk, TN_EXIT_USAGE, survey->origin,
                          "--shard cannot tell whether all of column '%s' is in %s; set accounting = \"%s\"",
                          options->columns[column].name, survey->first.text, survey->first.text);
        for (unsigned part = 0; survey->is_mixed && part < chunk->part_count; part++)
            currency_fault_others(options, &chunk->parts[part], column, &survey->first, &chunk->eval.arena);
    }
}

static bool currency_claim(tn_source *base, tn_chunk *chunk)
{
    tn_source *inner = ((currency_guard *)base)->inner;
    return inner->claim(inner, chunk);
}

static void currency_free_reader(tn_source *base, void *reader)
{
    tn_source *inner = ((currency_guard *)base)->inner;
    if (inner->free_reader)
        inner->free_reader(inner, reader);
}

static void currency_close(tn_source *base)
{
    currency_guard *guard = (currency_guard *)base;
    if (guard->inner->close)
        guard->inner->close(guard->inner);
    free(guard->first);
    free(guard);
}

tn_source *tn_currency_guard(tn_source *inner, const tn_source_options *options, unsigned stage, bool is_main)
{
    currency_guard *guard = tn_alloc(sizeof *guard);
    *guard = (currency_guard){
        .base = {inner->reader_size, currency_claim, currency_fill, currency_free_reader, currency_close},
        .inner = inner,
        .options = options,
        .stage = stage,
        .is_shard = is_main && tn_shard.count > 1,
        .first = tn_alloc(options->column_count * sizeof *guard->first),
    };
    return &guard->base;
}
