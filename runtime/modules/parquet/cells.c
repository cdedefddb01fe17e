/* Gives a page's values their declared type, without changing any.
 *
 * A tight loop takes a page whose values need at most a factor and a test of range. Any other page goes value by value,
 * and what cannot be converted as a number is left as text, for the job's own parser to take or to refuse. */
#include <tenon/parquet/read.h>

#include "modules/parquet/cells.h"

#include <math.h>
#include <tenon/base/utf8.h>

/* Decimals of up to 15 digits survive a trip through a double. */
#define CELLS_EXACT_IN_DOUBLE INT64_C(1000000000000000)

typedef struct cells_converter {
    const tn_pq_node *leaf;
    const tn_pq_stored *stored;
    const tn_source_options *options;
    const tn_source_column *column;
    tn_type from, to;
    size_t size; /* of a value of `to` */
    bool is_reused;
    tn_arena *arena;
    tn_pq_cells cells;

    /* Where both types are whole numbers of some unit: to = from * factor / divisor, within the range. */
    bool is_scaled;
    tn_int128 factor, divisor, least, greatest;
    const tn_null_rule *listed; /* the column's `nulls`, if a stored value may be among them */
} cells_converter;

static bool cells_is_exact(tn_type type)
{
    return type.kind == TN_INT || type.kind == TN_DECIMAL;
}

static bool cells_is_real(tn_type type)
{
    return type.kind == TN_DOUBLE || type.kind == TN_FLOAT;
}

static bool cells_is_moment(tn_type type)
{
    return type.kind == TN_DATE || type.kind == TN_TIMESTAMP;
}

static void cells_plan_scale(cells_converter *self)
{
    const tn_type to = self->to;
    tn_int128 from_units, to_units; /* in one, or in a day */
    if (cells_is_exact(self->from) && cells_is_exact(to)) {
        from_units = (tn_int128)tn_wide_power_of_ten((size_t)self->from.scale);
        to_units = (tn_int128)tn_wide_power_of_ten((size_t)to.scale);
        self->greatest = to.kind == TN_INT ? INT64_MAX : (tn_int128)tn_wide_power_of_ten((size_t)to.precision) - 1;
        self->least = -self->greatest - (to.kind == TN_INT);
    } else if (cells_is_moment(self->from) && cells_is_moment(to)) {
        const int64_t per_second = self->leaf->physical == TN_PQ_INT96 ? 1000000000 : self->leaf->per_second;
        from_units = self->from.kind == TN_DATE ? 1 : per_second * (TN_MICROS_PER_DAY / TN_MICROS_PER_SECOND);
        to_units = to.kind == TN_DATE ? 1 : TN_MICROS_PER_DAY;
        self->least = to.kind == TN_DATE ? TN_DATE_MIN : TN_TIMESTAMP_MIN;
        self->greatest = to.kind == TN_DATE ? TN_DATE_MAX : TN_TIMESTAMP_MAX;
    } else {
        return;
    }
    self->is_scaled = true;
    self->factor = TN_MAX(to_units / from_units, 1);
    self->divisor = TN_MAX(from_units / to_units, 1);
    self->least /= self->factor;
    self->greatest /= self->factor;
}

/* Returns whether all were in range. */
TN_INLINE bool cells_scale_all(const cells_converter *self, const size_t from_size, const size_t to_size,
                               const int64_t factor)
{
    const uint64_t least = (uint64_t)(int64_t)TN_MAX(self->least, INT64_MIN);
    const uint64_t span = (uint64_t)TN_MIN(self->greatest, INT64_MAX) - least;
    const char *from = self->stored->fixed;
    char *to = self->cells.values;
#pragma GCC unroll 4
    for (size_t i = 0, count = self->cells.count; i < count; i++) {
        const int64_t number = from_size == 4 ? (int32_t)tn_pq_load32(from + i * 4) : (int64_t)tn_load64(from + i * 8);
        if (TN_UNLIKELY((uint64_t)number - least > span))
            return false;
        if (to_size == sizeof(tn_int128))
            ((tn_int128 *)(void *)to)[i] = (tn_int128)number * factor;
        else
            memcpy(to + i * to_size, &(int64_t){number * factor}, to_size);
    }
    return true;
}

static bool cells_scale_page(const cells_converter *self)
{
    const tn_pq_physical physical = self->leaf->physical;
    if ((physical != TN_PQ_INT32 && physical != TN_PQ_INT64) || self->leaf->logical == TN_PQ_UNSIGNED ||
        self->divisor > 1 || self->factor > INT64_MAX)
        return false;
    const int64_t factor = (int64_t)self->factor;
    if (physical == TN_PQ_INT32)
        return self->size == 4   ? cells_scale_all(self, 4, 4, 1)
               : self->size == 8 ? cells_scale_all(self, 4, 8, factor)
                                 : cells_scale_all(self, 4, 16, factor);
    if (self->size == 8)
        return factor == 1 ? cells_scale_all(self, 8, 8, 1) : cells_scale_all(self, 8, 8, factor);
    return self->size == 16 && cells_scale_all(self, 8, 16, factor);
}

/* Copies values that already have the declared type, and returns whether all are finite. */
static bool cells_copy_page(const cells_converter *self)
{
    const size_t count = self->cells.count;
    const void *values = memcpy(self->cells.values, self->stored->fixed, count * self->size);
    bool is_finite = true;
    for (size_t i = 0; self->to.kind == TN_DOUBLE && i < count; i++)
        is_finite &= isfinite(((const double *)values)[i]) != 0;
    for (size_t i = 0; self->to.kind == TN_FLOAT && i < count; i++)
        is_finite &= isfinite(((const float *)values)[i]) != 0;
    return is_finite;
}

/* Texts are valid if their region is, and none starts within a character. */
static bool cells_are_valid_texts(const tn_pq_stored *stored)
{
    if (!stored->region.ptr || !tn_utf8_valid(stored->region))
        return false;
    bool splits = false;
    for (size_t i = 0; stored->region.ptr == stored->arrays->ptr && i < stored->count; i++)
        splits |= stored->arrays[i].len && (*stored->arrays[i].ptr & 0xc0) == 0x80;
    return !splits;
}

static bool cells_take_page(cells_converter *self)
{
    if (self->is_scaled)
        return cells_scale_page(self);
    if (self->from.kind != self->to.kind || self->leaf->logical != TN_PQ_AS_STORED)
        return false;
    return self->to.kind == TN_STRING ? cells_are_valid_texts(self->stored) : cells_copy_page(self);
}

static bool cells_scale(const cells_converter *self, tn_str bytes, tn_value *value)
{
    tn_int128 number;
    if (!tn_pq_whole_number(self->leaf, bytes, &number))
        return false;
    if (self->divisor > 1) {
        const bool is_short = number == (int64_t)number && self->divisor <= INT64_MAX;
        const tn_int128 quotient = is_short ? (int64_t)number / (int64_t)self->divisor : number / self->divisor;
        if (quotient * self->divisor != number)
            return false;
        number = quotient;
    }
    if (number < self->least || number > self->greatest)
        return false;
    value->wide = number * self->factor; /* The narrower members are its low bytes. */
    return true;
}

static bool cells_real_to_exact(tn_type to, double real, tn_value *value)
{
    if (to.kind == TN_INT) {
        value->integer = real >= -0x1p63 && real < 0x1p63 ? (int64_t)real : 0;
        return (double)value->integer == real;
    }
    const double unit = (double)tn_power_of_ten((size_t)TN_MIN(to.scale, 15)), digits = rint(real * unit);
    if (to.scale > 15 || !(fabs(digits) < (double)tn_power_of_ten((size_t)TN_MIN(to.precision, 15))))
        return false;
    value->wide = (int64_t)digits;
    return digits / unit == real;
}

/* Returns false for a value that has to go by way of its text. */
static bool cells_convert_number(const cells_converter *self, tn_str bytes, tn_value *value)
{
    const tn_type from = self->from, to = self->to;
    if (self->is_scaled)
        return cells_scale(self, bytes, value);
    if (cells_is_real(from)) {
        const double real = tn_pq_real_number(bytes);
        if (to.kind == TN_FLOAT)
            return isfinite(value->single = (float)real) && value->single == real;
        if (to.kind == TN_DOUBLE)
            return isfinite(value->real = real);
        return cells_is_exact(to) && cells_real_to_exact(to, real, value);
    }
    tn_int128 number;
    if (!cells_is_exact(from) || to.kind != TN_DOUBLE || from.scale > 15 ||
        !tn_pq_whole_number(self->leaf, bytes, &number) || number <= -CELLS_EXACT_IN_DOUBLE ||
        number >= CELLS_EXACT_IN_DOUBLE)
        return false;
    value->real = (double)(int64_t)number / (double)tn_power_of_ten((size_t)from.scale);
    return true;
}

/* The digits of a number's text, less the zeros at both ends. */
static tn_str cells_significant_digits(tn_str text, tn_arena *arena)
{
    char *start = tn_arena_reserve(arena, text.len), *at = start;
    for (size_t i = 0; i < text.len && text.ptr[i] != 'e'; i++)
        if (text.ptr[i] >= (at == start ? '1' : '0') && text.ptr[i] <= '9')
            *at++ = text.ptr[i];
    while (at > start && at[-1] == '0')
        at--;
    return tn_arena_keep(arena, at);
}

/* Whether the declared double or float nearest to a number would be written with other digits. */
static bool cells_is_rounded(const cells_converter *self, tn_str text)
{
    const tn_arena mark = *self->arena;
    tn_value value;
    tn_str written;
    bool is_rounded = false;
    if (tn_value_parse(&(tn_value_rule){.type = self->to}, &tn_plain_numbers, text, &value, &written, self->arena)) {
        const tn_str digits = cells_significant_digits(text, self->arena);
        is_rounded = !tn_str_equal(digits, cells_significant_digits(written, self->arena));
    }
    tn_arena_rewind(self->arena, &mark);
    return is_rounded;
}

/* Settles the form of a cell that has only its text so far. It may turn out to have a value. */
static uint8_t cells_judge_text(const cells_converter *self, uint8_t form, tn_str *text, tn_value *value)
{
    const tn_source_options *options = self->options;
    if (form > TN_CELL_DEFAULT_TEXT)
        return form;
    if (self->to.kind == TN_STRING)
        return TN_CELL_USUAL;
    if (form == TN_CELL_DEFAULT_TEXT && cells_is_real(self->to) && cells_is_rounded(self, *text))
        return TN_PQ_ROUNDED;
    if (form == TN_CELL_DEFAULT_TEXT && (!self->column->rule.formats || cells_is_moment(self->from)))
        return form;
    *text = tn_without_spaces(*text);
    /* Under `accounting` a cell keeps its text, so that its currency can be checked. */
    const bool parses = self->is_reused && !options->accounting &&
                        !tn_is_null_marker(tn_column_nulls(options, self->column), *text) &&
                        tn_value_parse(&self->column->rule, &options->numbers, *text, value, NULL, self->arena);
    return parses ? TN_CELL_USUAL : TN_CELL_TEXT;
}

static void cells_set_form(cells_converter *self, size_t i, uint8_t form)
{
    tn_pq_cells *cells = &self->cells;
    if (!cells->forms) {
        cells->forms = memset(tn_arena_alloc(self->arena, cells->count + 1), TN_CELL_USUAL, cells->count);
        cells->forms[cells->count] = TN_CELL_NULL;
    }
    cells->forms[i] = form;
    cells->has_misfits |= form > TN_CELL_DEFAULT_TEXT;
}

static bool cells_is_listed_as_null(const cells_converter *self, tn_str bytes)
{
    const tn_null_rule *nulls = self->listed;
    if (!nulls)
        return false;
    const tn_arena mark = *self->arena;
    tn_str text;
    const bool is_listed = tn_pq_value_text(self->leaf, bytes, &text, self->arena) <= TN_CELL_DEFAULT_TEXT &&
                           tn_is_null_marker(nulls, text);
    tn_arena_rewind(self->arena, &mark);
    return is_listed;
}

static void cells_convert(cells_converter *self, size_t i)
{
    tn_pq_cells *cells = &self->cells;
    const tn_str bytes = tn_pq_bytes_of(self->leaf, self->stored, i);
    tn_value value = {.wide = 0};
    if (cells_is_listed_as_null(self, bytes) || !cells_convert_number(self, bytes, &value)) {
        tn_str text;
        const uint8_t form =
            cells_judge_text(self, tn_pq_value_text(self->leaf, bytes, &text, self->arena), &text, &value);
        if (form != TN_CELL_USUAL)
            cells_set_form(self, i, form);
        if (form != TN_CELL_USUAL && !cells->texts)
            cells->texts = tn_arena_alloc(self->arena, (cells->count + 1) * sizeof *cells->texts);
        if (cells->texts)
            cells->texts[i] = text;
    }
    if (self->size == sizeof(int64_t))
        ((int64_t *)(void *)cells->values)[i] = value.integer;
    else if (cells->values)
        memcpy(cells->values + i * self->size, &value, self->size);
}

tn_pq_cells tn_pq_cells_of(const tn_pq_node *leaf, const tn_pq_stored *stored, const tn_source_options *options,
                           const tn_source_column *column, bool is_reused, tn_arena *arena)
{
    const size_t count = stored->count;
    tn_pq_node single = *leaf; /* one value of it, even if it is repeated */
    single.is_repeated = false;
    cells_converter self = {.leaf = leaf,
                            .stored = stored,
                            .options = options,
                            .column = column,
                            .from = tn_pq_node_type(&single),
                            .to = column->rule.type,
                            .size = tn_type_size(column->rule.type),
                            .is_reused = is_reused,
                            .arena = arena,
                            .cells.count = count};
    if (self.to.kind == TN_STRING) {
        self.cells.texts = stored->arrays ? stored->arrays : tn_arena_alloc(arena, (count + 1) * sizeof(tn_str));
        self.cells.texts[count] = TN_STR("");
    } else {
        self.cells.values = tn_arena_alloc(arena, (count + 1) * self.size);
        memset(self.cells.values + count * self.size, 0, self.size);
    }
    cells_plan_scale(&self);
    if (self.to.kind != TN_STRING && tn_column_nulls(options, column)->lists_value)
        self.listed = tn_column_nulls(options, column);
    if (count && (self.listed || !cells_take_page(&self)))
        for (size_t i = 0; i < count; i++)
            cells_convert(&self, i);
    return self.cells;
}

tn_pq_typed_page tn_pq_type_page(const tn_pq_pages *pages, const tn_pq_page_header *header, const tn_pq_page *page,
                                 const tn_source_options *options, const tn_source_column *column, tn_arena *arena)
{
    uint32_t *indices = page->values.indices;
    tn_pq_typed_page typed = {.indices = indices, .uses_dictionary = indices, .has_nulls = page->definitions};
    if (!indices)
        typed.cells =
            tn_pq_cells_of(pages->leaf, &page->values, options, column, header->kind == TN_PQ_DICTIONARY_PAGE, arena);
    if (!page->definitions)
        return typed;

    /* Gives each level an index, from the back, so that those of a dictionary can move in place. */
    const uint32_t *definitions = page->definitions, highest = pages->leaf->definition;
    const uint32_t null = indices ? (uint32_t)pages->dictionary_size : (uint32_t)page->values.count;
    uint32_t *spread = indices ? indices : tn_arena_alloc(arena, header->count * sizeof *spread);
    for (size_t i = header->count, next = page->values.count; i--;) {
        const uint32_t is_present = definitions[i] == highest;
        next -= is_present;
        spread[i] = null ^ (((indices ? indices[next] : (uint32_t)next) ^ null) & -is_present);
    }
    typed.indices = spread;
    return typed;
}
