/* Parses and copies the columns of a batch, and explains its bad rows. */
#include <tenon/source/fields.h>

#include <tenon/source/grid.h>
#include <tenon/value/read.h>

/* The members of a batch's first row that one column fills. Any may be NULL. */
typedef struct fields_target {
    void *value;
    tn_str *text;
    bool *null;
} fields_target;

/* The rows that a vector kernel has left, or that there was no kernel for. */
typedef struct fields_rest {
    size_t count;
    uint8_t rows[TN_LARGEST_BATCH];
} fields_rest;

typedef bool fields_reader(const tn_source_column *column, const tn_number_style *style, tn_str field, void *value,
                           tn_str *text, tn_arena *arena);

TN_INLINE void *fields_member(void *first, size_t offset)
{
    return first ? (char *)first + offset : NULL;
}

TN_INLINE bool fields_is_quoted(const tn_rows *rows, tn_str field)
{
    return rows->quote && field.ptr[-1] == rows->quote;
}

/* Whether the column's `nulls` make this text a null. */
TN_INLINE bool fields_spells_null(const tn_source_options *options, const tn_null_rule *nulls, bool is_text,
                                  tn_str field)
{
    return field.len == 0 ? nulls->has_empty || !(is_text || options->has_null_flags) : tn_is_null_marker(nulls, field);
}

TN_INLINE bool fields_is_null(const tn_source_options *options, const tn_null_rule *nulls, const tn_rows *rows,
                              bool is_text, tn_column column, size_t at)
{
    const tn_str field = tn_column_field(column, at);
    if (column.nulls && column.nulls[at])
        return true;
    return fields_spells_null(options, nulls, is_text, field) && !(is_text && fields_is_quoted(rows, field));
}

TN_INLINE const tn_null_rule *fields_nulls(const tn_field_batch *batch, uint32_t index)
{
    return tn_column_nulls(batch->options, &batch->options->columns[index]);
}

/* What stands in for null. */
typedef struct fields_absent {
    tn_value value;
    tn_str text;
    bool is_null;
} fields_absent;

static fields_absent fields_absent_value(const tn_source_column *column, tn_arena *arena)
{
    fields_absent absent = {.text = TN_STR_INIT(""), .is_null = !column->fallback};
    memset(&absent.value, 0, sizeof absent.value);
    if (column->fallback) {
        absent.text = tn_arena_copy(arena, column->fallback, strlen(column->fallback));
        tn_value_parse(&(tn_value_rule){.type = column->rule.type}, &tn_plain_numbers, absent.text, &absent.value, NULL,
                       arena);
    }
    if (tn_column_is_text(column))
        absent.value.string = absent.text;
    return absent;
}

TN_INLINE void fields_put_absent(const fields_absent *absent, size_t size, fields_target target, size_t offset)
{
    if (target.value)
        memcpy(fields_member(target.value, offset), &absent->value, size);
    if (target.text)
        memcpy(fields_member(target.text, offset), &absent->text, sizeof absent->text);
    if (target.null)
        target.null[offset] = absent->is_null;
}

/* For an optional column that the index has no field for. */
__attribute__((noinline)) static void fields_fill_absent(const tn_field_batch *batch, uint32_t index, size_t size,
                                                         const fields_target target)
{
    const fields_absent absent = fields_absent_value(&batch->options->columns[index], batch->arena);
    for (size_t row = 0; row < batch->count; row++)
        fields_put_absent(&absent, size, target, row * batch->row_size);
}

/* `rest` is NULL for all the rows. */
TN_INLINE void fields_parse(const tn_field_batch *given, uint32_t index, fields_reader *read, size_t value_size,
                            const fields_target target, const fields_rest *rest)
{
    const tn_field_batch batch = *given;
    const size_t count = rest ? rest->count : batch.count;
    if (count == 0)
        return;
    const tn_source_column declared = batch.options->columns[index];
    const tn_number_style style = batch.options->numbers;
    const tn_column column = tn_rows_column(batch.rows, batch.first, index);
    const fields_absent absent = fields_absent_value(&declared, batch.arena);
    const tn_null_rule *nulls = fields_nulls(given, index);
    const bool has_markers = nulls->marker_count > 0;
    for (size_t i = 0; i < count; i++) {
        const size_t row = rest ? rest->rows[i] : i, at = row * column.stride, offset = row * batch.row_size;
        const tn_str field = tn_column_field(column, at);
        void *value = fields_member(target.value, offset);
        tn_str *text = fields_member(target.text, offset);
        const bool is_absent =
            TN_UNLIKELY(field.len == 0 || has_markers || (column.nulls && column.nulls[at])) &&
            fields_is_null(batch.options, nulls, batch.rows, tn_column_is_text(&declared), column, at);
        if (is_absent && value)
            memcpy(value, &absent.value, value_size);
        if (is_absent && text)
            *text = absent.text;
        if (target.null)
            target.null[offset] = is_absent && absent.is_null;
        if (TN_UNLIKELY(is_absent ? declared.not_null : !read(&declared, &style, field, value, text, batch.arena)))
            tn_mark_bad_row(batch.bad_rows, row, (int)index + 1);
    }
}

TN_INLINE tn_cell_form fields_form(const tn_vector *vector, size_t row)
{
    const tn_cell_form form = vector->forms ? vector->forms[row] : TN_CELL_USUAL;
    return form == TN_CELL_USUAL && !vector->values && vector->texts ? TN_CELL_TEXT : form;
}

/* The column as it applies to TN_CELL_DEFAULT_TEXT. */
static tn_source_column fields_without_formats(const tn_source_column *column)
{
    return (tn_source_column){.name = column->name,
                              .rule = {.type = column->rule.type, .is_implied = column->rule.is_implied}};
}

/* Copies values, and `absent` for every other form. Nulls come at random, so no branch depends on them. */
TN_INLINE void fields_copy(const tn_field_batch *batch, const char *values, const uint8_t *forms, const size_t size,
                           const tn_value *absent, char *to)
{
    const size_t count = batch->count, row_size = batch->row_size;
    for (size_t row = 0; row < count; row++) {
        const void *choices[] = {values + row * size, absent};
        memcpy(to + row * row_size, choices[forms[row] != TN_CELL_USUAL], size);
    }
}

TN_INLINE void fields_copy_present(const tn_field_batch *batch, const char *values, const size_t size, char *to,
                                   bool *null)
{
    const size_t count = batch->count, row_size = batch->row_size;
    values += batch->first * size;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        memcpy(to + row * row_size, values + row * size, size);
        null[row * row_size] = false;
    }
}

/* The commonest vector has no nulls and nothing to parse, and takes one short loop. Returns false for any other. */
TN_INLINE bool fields_take_plain_vector(const tn_field_batch *batch, uint32_t index, const size_t size,
                                        const fields_target target)
{
    const tn_source_options *options = batch->options;
    const tn_vector *vector = &batch->rows->vectors[index];
    const tn_null_rule *nulls = fields_nulls(batch, index);
    const bool is_plain_text = tn_column_is_text(&options->columns[index]) && !nulls->marker_count && !nulls->has_empty;
    const void *values = is_plain_text ? vector->texts : vector->values;
    if (vector->forms || !values || !target.value || !target.null || target.text)
        return false;
    fields_copy_present(batch, values, size, target.value, target.null);
    return true;
}

/* Fills the target from a vector as if each cell were a value or a null. Returns the union of the forms' bits. */
static unsigned fields_copy_vector(const tn_field_batch *batch, const tn_vector *vector, const char *values,
                                   size_t size, const fields_absent *absent, fields_target target)
{
    static const uint8_t all_usual[TN_LARGEST_BATCH];
    const uint8_t *forms = vector->forms ? vector->forms + batch->first : all_usual;
    const size_t count = batch->count, row_size = batch->row_size;
    if (values && target.value) {
        values += batch->first * size;
        if (size == 8)
            fields_copy(batch, values, forms, 8, &absent->value, target.value);
        else if (size == 16)
            fields_copy(batch, values, forms, 16, &absent->value, target.value);
        else if (size == 4)
            fields_copy(batch, values, forms, 4, &absent->value, target.value);
        else
            fields_copy(batch, values, forms, 1, &absent->value, target.value);
    }
    const unsigned null_form = absent->is_null ? TN_CELL_NULL : UINT8_MAX;
    unsigned seen = 0;
    for (size_t row = 0; target.null && row < count; row++) {
        seen |= forms[row];
        target.null[row * row_size] = forms[row] == null_form;
    }
    for (size_t row = 0; !target.null && vector->forms && row < count; row++)
        seen |= forms[row];
    return seen;
}

/* Takes a column from its vector. It is never inlined, so that the loops over text fields stay as small as they can. */
__attribute__((noinline)) static void fields_take_vector(const tn_field_batch *given, uint32_t index,
                                                         fields_reader *read, size_t size, const fields_target target)
{
    if (size == 8    ? fields_take_plain_vector(given, index, 8, target)
        : size == 16 ? fields_take_plain_vector(given, index, 16, target)
                     : size == 4 && fields_take_plain_vector(given, index, 4, target))
        return;
    const tn_field_batch batch = *given;
    const tn_source_options *options = batch.options;
    const tn_source_column *declared = &options->columns[index], plain = fields_without_formats(declared);
    const tn_vector vector = batch.rows->vectors[index];
    const fields_absent absent = fields_absent_value(declared, batch.arena);
    const bool is_text = tn_column_is_text(declared);
    const tn_null_rule *nulls = fields_nulls(given, index);
    const bool has_markers = nulls->marker_count > 0 || nulls->has_empty;
    const char *values = is_text && !has_markers ? (const void *)vector.texts : vector.values;
    const unsigned seen = fields_copy_vector(given, &vector, values, size, &absent, target);
    if ((values || !vector.texts) && !target.text && seen <= (declared->not_null ? TN_CELL_USUAL : TN_CELL_NULL))
        return;

    for (size_t row = 0; row < batch.count; row++) {
        const size_t at = batch.first + row, offset = row * batch.row_size;
        const tn_cell_form form = fields_form(&vector, at);
        void *value = fields_member(target.value, offset);
        tn_str *text = fields_member(target.text, offset);
        bool fits = true;
        if (form == TN_CELL_USUAL) {
            tn_value usual;
            if (text && values) {
                memcpy(&usual, values + at * size, size);
                *text = tn_value_text(declared->rule.type, usual, batch.arena);
            }
        } else if (form == TN_CELL_NULL ||
                   (has_markers && fields_spells_null(options, nulls, is_text, vector.texts[at]))) {
            fields_put_absent(&absent, size, target, offset);
            fits = !declared->not_null;
        } else {
            const bool is_plain = form == TN_CELL_DEFAULT_TEXT;
            fits = read(is_plain ? &plain : declared, is_plain ? &tn_plain_numbers : &options->numbers,
                        vector.texts[at], value, text, batch.arena);
        }
        if (TN_UNLIKELY(!fits))
            tn_mark_bad_row(batch.bad_rows, row, (int)index + 1);
    }
}

TN_INLINE bool fields_read_string(const tn_source_column *column, const tn_number_style *style, tn_str field,
                                  void *value, tn_str *text, tn_arena *arena)
{
    (void)column, (void)style, (void)text, (void)arena;
    if (value)
        *(tn_str *)value = field;
    return true;
}

/* Nulls come at random, so the usual kind of column is read with no branch. */
TN_INLINE void fields_take_strings(const tn_field_batch *batch, tn_column column, tn_str *value, bool *null,
                                   const char quote)
{
    const size_t row_size = batch->row_size;
    for (size_t at = 0, offset = 0, end = batch->count * row_size; offset < end;
         at += column.stride, offset += row_size) {
        const tn_str field = tn_column_field(column, at);
        *(tn_str *)(void *)((char *)value + offset) = field;
        null[offset] = (field.len == 0) & (!quote || field.ptr[-1] != quote);
    }
}

void tn_parse_strings(const tn_field_batch *batch, uint32_t column, tn_str *value, bool *null)
{
    if (batch->rows->vectors) {
        fields_take_vector(batch, column, fields_read_string, sizeof *value, (fields_target){value, NULL, null});
        return;
    }
    if (TN_UNLIKELY(batch->rows->field_of[column] == TN_NO_FIELD)) {
        fields_fill_absent(batch, column, sizeof *value, (fields_target){value, NULL, null});
        return;
    }
    const tn_null_rule *nulls = fields_nulls(batch, column);
    const tn_column fields = tn_rows_column(batch->rows, batch->first, column);
    if (!value || !null || batch->options->has_null_flags || !nulls->has_empty || nulls->marker_count > 0)
        fields_parse(batch, column, fields_read_string, sizeof *value, (fields_target){value, NULL, null}, NULL);
    else if (batch->rows->quote)
        fields_take_strings(batch, fields, value, null, batch->rows->quote);
    else
        fields_take_strings(batch, fields, value, null, 0);
}

/* Gives the plainest spellings to the CPU's vector kernel, which knows no null markers. */
static void fields_parse_vectors(const tn_field_batch *batch, uint32_t index, fields_target target, fields_rest *rest)
{
    const tn_source_options *options = batch->options;
    const tn_source_column *declared = &options->columns[index];
    const tn_type type = declared->rule.type;
    bool suits = !options->has_null_flags && (type.kind != TN_DATE || declared->shape || !declared->rule.formats);
    const tn_null_rule *nulls = fields_nulls(batch, index);
    for (uint32_t i = 0; i < nulls->marker_count; i++)
        suits &= strpbrk(nulls->markers[i].ptr, "0123456789") == NULL;
    if (!suits) {
        for (rest->count = 0; rest->count < batch->count; rest->count++)
            rest->rows[rest->count] = (uint8_t)rest->count;
        return;
    }
    const tn_column column = tn_rows_column(batch->rows, batch->first, index);
    const tn_column_target members = {target.value, target.text, target.null, batch->row_size,
                                      !declared->not_null && !declared->fallback};
    rest->count =
        type.kind == TN_DATE
            ? tn_parse_date_column(&column, batch->count, &members, declared->shape, rest->rows)
            : tn_parse_number_column(&column, batch->count, &members, type, options->numbers.mark, rest->rows);
}

/* Defines a column's parser from the expression that reads one field. */
#define FIELDS_PARSER(name, type, has_kernel, reading)                                                                 \
    TN_INLINE bool fields_read_##name(const tn_source_column *column, const tn_number_style *style, tn_str field,      \
                                      void *value, tn_str *text, tn_arena *arena)                                      \
    {                                                                                                                  \
        const tn_value_rule *rule = &column->rule;                                                                     \
        (void)rule, (void)style, (void)text, (void)arena;                                                              \
        return reading;                                                                                                \
    }                                                                                                                  \
                                                                                                                       \
    void tn_parse_##name(const tn_field_batch *batch, uint32_t column, __typeof__(type) *value, tn_str *text,          \
                         bool *null)                                                                                   \
    {                                                                                                                  \
        const fields_target target = {value, text, null};                                                              \
        if (batch->rows->vectors) {                                                                                    \
            fields_take_vector(batch, column, fields_read_##name, sizeof *value, target);                              \
            return;                                                                                                    \
        }                                                                                                              \
        if (TN_UNLIKELY(batch->rows->field_of[column] == TN_NO_FIELD)) {                                               \
            fields_fill_absent(batch, column, sizeof *value, target);                                                  \
            return;                                                                                                    \
        }                                                                                                              \
        fields_rest rest;                                                                                              \
        const bool uses_kernel = has_kernel;                                                                           \
        if (uses_kernel)                                                                                               \
            fields_parse_vectors(batch, column, target, &rest);                                                        \
        fields_parse(batch, column, fields_read_##name, sizeof *value, target, uses_kernel ? &rest : NULL);            \
    }

/* The readers of other decimals would take "12." too. */
TN_INLINE bool fields_read_implied(const tn_value_rule *rule, const tn_number_style *style, tn_str field,
                                   int64_t *value)
{
    const size_t digits = (size_t)__builtin_ctz(~tn_digit_bits(field.ptr, '0'));
    if (TN_UNLIKELY(field.len - 1 >= TN_MIN(digits, (size_t)rule->type.precision)))
        return tn_read_unusual(rule, style, field, value, sizeof *value, NULL, NULL);
    if (value)
        *value = (int64_t)tn_digits_value(field.ptr, field.len);
    return true;
}

FIELDS_PARSER(ints, int64_t, true, tn_read_int(style, field, value, text, arena))
FIELDS_PARSER(decimals, int64_t, true, tn_read_decimal(rule, style, field, value, text, arena))
FIELDS_PARSER(wide_decimals, tn_int128, !value, tn_read_decimal128(rule, style, field, value, text, arena))
FIELDS_PARSER(implied_decimals, int64_t, false, fields_read_implied(rule, style, field, value))
FIELDS_PARSER(implied_wide_decimals, tn_int128, false,
              tn_read_unusual(rule, style, field, value, sizeof(tn_int128), NULL, NULL))
FIELDS_PARSER(doubles, double, true, tn_read_double(rule, style, field, value, text, arena))
FIELDS_PARSER(floats, float, false, tn_read_float(rule, style, field, value, text, arena))
FIELDS_PARSER(bools, bool, false, tn_read_bool(rule, field, value, text, arena))
FIELDS_PARSER(dates, int32_t, true,
              rule->formats && !column->shape ? tn_read_value(rule, style, field, value, text, arena)
                                              : tn_read_date(rule, column->shape, field, value, text, arena))
FIELDS_PARSER(timestamps, int64_t, false,
              !rule->formats  ? tn_read_timestamp(rule, field, value, text, arena)
              : column->shape ? tn_read_shaped_timestamp(rule, column->shape, field, value, text, arena)
                              : tn_read_value(rule, style, field, value, text, arena))

/* Files may have millions of bad rows, so the slow comparison of names comes after a quick one. */
static bool fields_repeats_header(const tn_source_options *options, const tn_rows *rows, uint32_t row, uint32_t column,
                                  tn_str field)
{
    const char *heading = tn_column_heading(&options->columns[column]);
    const bool has_byte_order_mark = field.len > 0 && *field.ptr == '\xef';
    const bool may_be_name =
        has_byte_order_mark || (*field.ptr | ' ') == (*heading | ' ') || options->columns[column].also_at;
    return !options->has_null_flags && may_be_name && tn_row_is_header(options, rows->field_of, rows, row);
}

bool tn_explain_bad_row(const tn_source_options *options, const tn_rows *rows, uint32_t row, int number,
                        tn_arena *arena, tn_fault *fault)
{
    if (number < 1) {
        *fault = *rows->faults[row];
        return *fault->reason != '\0';
    }
    const uint32_t index = (uint32_t)number - 1;
    const tn_source_column *declared = &options->columns[index];
    const tn_str field = tn_rows_text(rows, row, index);
    const bool is_text = tn_column_is_text(declared);
    const tn_cell_form form = rows->vectors ? fields_form(&rows->vectors[index], row) : TN_CELL_TEXT;
    const tn_source_column plain = fields_without_formats(declared);
    const tn_null_rule *nulls = tn_column_nulls(options, declared);
    if (rows->vectors ? form == TN_CELL_NULL || fields_spells_null(options, nulls, is_text, field)
                      : fields_is_null(options, nulls, rows, is_text, tn_rows_column(rows, row, index), 0))
        *fault = (tn_fault){declared->name, "it is null, but is declared not null"};
    else if (!rows->vectors && fields_repeats_header(options, rows, row, index, field))
        *fault = tn_repeated_header;
    else if (form == TN_CELL_DEFAULT_TEXT)
        *fault = (tn_fault){declared->name, tn_value_why(&plain.rule, &tn_plain_numbers, field, arena)};
    else
        *fault = (tn_fault){declared->name, tn_value_why(&declared->rule, &options->numbers, field, arena)};
    return true;
}

void tn_mark_bad_row(tn_bad_rows *bad_rows, size_t row, int column)
{
    if (!bad_rows->any)
        *bad_rows = (tn_bad_rows){.any = true};
    if (!bad_rows->columns[row])
        bad_rows->columns[row] = (int16_t)column;
}
