/* Counts out a range. A claim only takes a run of its rows, which any thread then fills. */
#include <tenon/series/source.h>

#include <stdlib.h>
#include <tenon/value/params.h>

typedef struct range_source {
    tn_source base;
    tn_kind kind;
    int64_t from, step;
    tn_origin origin;
    tn_uint128 next, end; /* rows from 0; the ints have one more than 64 bits can count */
} range_source;

typedef struct range_reader {
    uint64_t first;
    uint32_t count;
    tn_buffer values, lines;
    tn_vector vector;
} range_reader;

static bool range_claim(tn_source *base, tn_chunk *chunk)
{
    range_source *source = (range_source *)base;
    range_reader *reader = chunk->reader;
    reader->first = (uint64_t)source->next;
    reader->count = (uint32_t)TN_MIN(source->end - source->next, tn_limits.chunk_bytes / sizeof(int64_t) + 1);
    source->next += reader->count;
    return reader->count > 0;
}

static void range_fill(tn_source *base, tn_chunk *chunk)
{
    const range_source *source = (const range_source *)base;
    range_reader *reader = chunk->reader;
    const uint32_t count = reader->count;
    const uint64_t step = (uint64_t)source->step, first = (uint64_t)source->from + reader->first * step;
    void *values = tn_buffer_reserve(&reader->values, count * sizeof(int64_t));
    for (uint32_t row = 0; source->kind == TN_INT && row < count; row++)
        ((int64_t *)values)[row] = (int64_t)(first + row * step);
    for (uint32_t row = 0; source->kind == TN_DATE && row < count; row++)
        ((int32_t *)values)[row] = (int32_t)(first + row * step);
    reader->vector = (tn_vector){.values = values, .value_size = tn_type_size((tn_type){.kind = source->kind})};

    tn_rows *rows = &chunk->parts[chunk->part_count++];
    *rows = (tn_rows){.count = count, .vectors = &reader->vector, .origin = source->origin};
    if (reader->first < (UINT64_C(1) << TN_ORIGIN_LINE_BITS) - count)
        rows->origin += reader->first + 1;
    else /* An origin cannot count so far, so messages name the range alone. */
        rows->lines = memset(tn_buffer_reserve(&reader->lines, count * sizeof(uint32_t)), 0, count * sizeof(uint32_t));
}

static void range_free_reader(tn_source *source, void *state)
{
    (void)source;
    range_reader *reader = state;
    tn_buffer_free(&reader->values);
    tn_buffer_free(&reader->lines);
}

static void range_close(tn_source *source)
{
    free(source);
}

static int64_t range_option(const tn_range_input *range, const char *option, const char *given, tn_kind kind)
{
    const char *expanded = tn_job_expand(given);
    const tn_str text = {expanded, strlen(expanded)};
    tn_value value;
    if (!tn_value_parse(&(tn_value_rule){.type.kind = kind}, &tn_plain_numbers, text, &value, NULL, NULL))
        tn_fail(TN_EXIT_USAGE, "%s: '%s' takes %s, not '%s'", range->name, option,
                kind == TN_DATE ? "a date" : "an int", expanded);
    return kind == TN_DATE ? value.days : value.integer;
}

tn_source *tn_range_source_open(const tn_range_input *range)
{
    const tn_kind kind = range->source->columns->rule.type.kind;
    const int64_t from = range_option(range, "from", range->from, kind),
                  to = range_option(range, "to", range->to, kind);
    const int64_t step = range_option(range, "step", range->step, TN_INT);
    if (step == 0)
        tn_fail(TN_EXIT_USAGE, "%s: 'step' cannot be 0", range->name);
    const bool is_empty = step > 0 ? to < from : to > from;
    const tn_uint128 count = is_empty ? 0 : (tn_uint128)(((tn_int128)to - from) / step + 1);
    const struct tn_shard shard = range->is_main ? tn_shard : (struct tn_shard){1, 1};

    range_source *source = tn_alloc(sizeof *source);
    *source = (range_source){
        .base = {sizeof(range_reader), range_claim, range_fill, range_free_reader, range_close},
        .kind = kind,
        .from = from,
        .step = step,
        .origin = tn_origin_add(range->name, "row"),
        .next = count * (shard.number - 1) / shard.count,
        .end = count * shard.number / shard.count,
    };
    return &source->base;
}
