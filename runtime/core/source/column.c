/* Tells the CPU's column parser how a type is spelt, where that parser can be used. */
#include <tenon/source/column.h>

static size_t column_parse(const tn_column *column, size_t count, const tn_plain_spelling *spelling, bool suits,
                           const tn_column_target *target, uint8_t *rest)
{
    if (suits && tn_cpu->parse_column && column->after == column->before + 1 && !column->nulls)
        return tn_cpu->parse_column(&(tn_column_fields){column->text, column->before, column->stride, count}, spelling,
                                    target, rest);
    for (size_t row = 0; row < count; row++)
        rest[row] = (uint8_t)row;
    return count;
}

size_t tn_parse_number_column(const tn_column *column, size_t count, const tn_column_target *target, tn_type type,
                              char mark, uint8_t *rest)
{
    const bool is_decimal = type.kind == TN_DECIMAL, has_mark = type.kind == TN_DOUBLE || type.scale > 0;
    const tn_plain_spelling spelling = {.kind = type.kind == TN_DOUBLE ? TN_PLAIN_DOUBLE : TN_PLAIN_EXACT,
                                        .mark = mark,
                                        .whole_digits = is_decimal ? type.precision - type.scale : TN_NARROW_PRECISION,
                                        .scale = is_decimal ? type.scale : 0};

    /* A mark of '0' stands for one of several bytes. Only a point lets a field serve as its own default text. */
    const bool suits = !has_mark || mark == '.' || (mark != '0' && !target->text);
    return column_parse(column, count, &spelling, suits, target, rest);
}

size_t tn_parse_date_column(const tn_column *column, size_t count, const tn_column_target *target,
                            const tn_date_shape *shape, uint8_t *rest)
{
    shape = shape ? shape : &tn_iso_date_shape;
    const tn_plain_spelling spelling = {TN_PLAIN_DATE, .pattern = shape->pattern, shape->year, shape->month,
                                        shape->day};
    return column_parse(column, count, &spelling, shape->pattern.len <= 16, target, rest);
}
