/* The row builder's vectors.
 *
 * A native value is converted only where the result is sure to be what parsing its default text would give. Any other
 * is printed, so the parser alone decides what fits a type, and why a value does not. */
#include <tenon/reader/row_builder.h>

#include <float.h>

static bool vectors_is_date(tn_kind kind)
{
    return kind == TN_DATE || kind == TN_TIMESTAMP;
}

void tn_row_builder_start(tn_row_builder *builder, const tn_source_options *options)
{
    tn_row_builder_start_index(builder, options->column_count);
    if (builder->columns)
        return;
    builder->columns = tn_alloc(options->column_count * sizeof *builder->columns);
    for (uint32_t i = 0; i < options->column_count; i++) {
        const tn_source_column *declared = builder->columns[i].declared = &options->columns[i];
        builder->columns[i].value_size = tn_column_is_text(declared) ? 0 : tn_type_size(declared->rule.type);
        builder->columns[i].has_value_markers = tn_column_nulls(options, declared)->lists_value;
    }
}

tn_str tn_native_text(tn_native value, tn_arena *arena)
{
    const tn_value as_kind = value.kind == TN_DATE    ? (tn_value){.days = (int32_t)value.integer}
                             : value.kind == TN_BOOL  ? (tn_value){.truth = value.integer}
                             : value.kind == TN_FLOAT ? (tn_value){.single = (float)value.real}
                                                      : (tn_value){.integer = value.integer};
    return tn_value_text((tn_type){.kind = value.kind}, as_kind, arena);
}

/* Gives the number times 10^scale, if that is whole and has at most `precision` digits. */
static bool vectors_scale(tn_native number, int precision, int scale, int64_t *digits)
{
    if (scale > TN_NARROW_PRECISION)
        return false;
    const int64_t unit = (int64_t)tn_power_of_ten((size_t)scale);
    if (number.kind == TN_INT) {
        return !__builtin_mul_overflow(number.integer, unit, digits) &&
               tn_magnitude(*digits) < tn_power_of_ten((size_t)TN_MIN(precision, 19));
    }

    /* No two decimals of DBL_DIG digits have the same nearest double, so one that gives this double is its text. */
    const double scaled = number.real * (double)unit;
    const uint64_t limit = tn_power_of_ten((size_t)TN_MIN(precision, DBL_DIG));
    if (number.kind != TN_DOUBLE || __builtin_fabs(scaled) + 0.5 >= (double)limit)
        return false;
    *digits = (int64_t)(scaled + __builtin_copysign(0.5, scaled));
    return (double)*digits / (double)unit == number.real;
}

/* Stores the value at `to`, in the C form of `type`. */
TN_INLINE bool vectors_convert(tn_native value, tn_type type, void *to)
{
    int64_t digits;
    switch (type.kind) {
    case TN_INT:
        *(int64_t *)to = value.integer;
        return value.kind == TN_INT;
    case TN_DECIMAL:
        if (!vectors_scale(value, type.precision, type.scale, &digits))
            return false;
        if (type.precision > TN_NARROW_PRECISION)
            *(tn_int128 *)to = digits;
        else
            *(int64_t *)to = digits;
        return true;
    case TN_DOUBLE:
        *(double *)to = value.kind == TN_INT ? (double)value.integer : value.real;
        return value.kind == TN_INT || value.kind == TN_DOUBLE;
    case TN_FLOAT:
        *(float *)to = value.kind == TN_FLOAT ? (float)value.real : 0;
        return value.kind == TN_FLOAT;
    case TN_BOOL:
        *(bool *)to = value.integer == 1;
        return (value.kind == TN_BOOL || value.kind == TN_INT) && (uint64_t)value.integer <= 1;
    case TN_DATE:
        *(int32_t *)to = (int32_t)value.integer;
        return value.kind == TN_DATE;
    case TN_TIMESTAMP:
        *(int64_t *)to = value.kind == TN_DATE ? tn_timestamp_from_date((int32_t)value.integer) : value.integer;
        return vectors_is_date(value.kind);
    default:
        return false;
    }
}

bool tn_row_builder_try_native(tn_row_builder *builder, uint32_t column, tn_native value)
{
    tn_vector_builder *vector = &builder->columns[column];
    const size_t row = builder->count;
    if (!vector->values || vector->has_value_markers || (vector->declared->rule.is_implied && value.kind != TN_INT) ||
        !vectors_convert(value, vector->declared->rule.type, vector->values + row * vector->value_size))
        return false;
    vector->has_values = true;
    vector->natives[row] = value;
    vector->forms[row] = TN_CELL_USUAL;
    return true;
}

void tn_row_builder_set_native(tn_row_builder *builder, uint32_t column, tn_native value)
{
    if (!tn_row_builder_try_native(builder, column, value))
        tn_row_builder_set_native_text(builder, column, tn_native_text(value, &builder->arena),
                                       vectors_is_date(value.kind));
}

void tn_row_builder_end_row(tn_row_builder *builder, tn_origin origin)
{
    if (TN_UNLIKELY(builder->row_bytes + builder->stride > TN_MAX_ROW_BYTES))
        tn_fail(TN_EXIT_LIMIT, "%s: the row is longer than the limit of %zu MiB",
                tn_origin_describe(&builder->arena, origin), TN_MAX_ROW_BYTES >> 20);
    if (builder->count == 0)
        builder->origin = origin;
    builder->lines[builder->count++] = (uint32_t)(origin - builder->origin);
    builder->row_bytes = 0;
}

static tn_str vectors_spell_row(const tn_rows *rows, uint32_t row, tn_arena *arena)
{
    const tn_row_builder *builder = rows->reader;
    tn_buffer line = {0};
    for (uint32_t column = 0; column < builder->stride; column++) {
        const tn_vector_builder *vector = &builder->columns[column];
        const bool is_value = vector->values && vector->forms[row] == TN_CELL_USUAL;
        const tn_str text = is_value ? tn_native_text(vector->natives[row], arena) : tn_rows_text(rows, row, column);
        tn_buffer_append(&line, text.ptr, text.len);
        tn_buffer_append(&line, "|", 1);
    }
    const tn_str spelling = tn_arena_copy(arena, line.data, tn_buffer_size(&line) - 1);
    tn_buffer_free(&line);
    return spelling;
}

void tn_row_builder_finish(tn_row_builder *builder, tn_rows *rows)
{
    tn_vector *vectors = tn_arena_alloc(&builder->arena, builder->stride * sizeof *vectors);
    for (uint32_t i = 0; i < builder->stride; i++) {
        tn_vector_builder *column = &builder->columns[i];
        vectors[i] =
            (tn_vector){column->has_values ? column->values : NULL, column->value_size, column->texts, column->forms};
        column->has_values = false;
    }
    *rows = (tn_rows){
        .count = builder->count,
        .vectors = vectors,
        .origin = builder->origin,
        .lines = builder->lines,
        .faults = builder->has_faults ? builder->faults : NULL,
        .spelling = vectors_spell_row,
        .reader = builder,
    };
}
