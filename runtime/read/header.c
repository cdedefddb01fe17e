#include <tenon/header.h>

#include <stdlib.h>
#include <tenon/unicode.h>
#include <tenon/utf8.h>

enum { HEADER_NAMES_SHOWN = 8, HEADER_CELLS_SHOWN = 40 };

#define HEADER_NO_CELL UINT32_MAX

typedef struct header_name {
    tn_str key;
    uint32_t column;
} header_name;

struct tn_header {
    const char *const *names;
    header_name *by_key; /* sorted, so that a wide header is matched in n log n */
    uint32_t count;
    uint32_t *cell_of;
    tn_arena keys, scratch;

    tn_buffer problem;
    uint64_t line, closeness;
    bool found;
};

/* The size of the space, underscore or invisible mark at `at`, or 0. */
static size_t header_gap_size(const char *at, const char *end)
{
    static const char *const gaps[] = {" ",           "_", "\t", "\r", "\n", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b",
                                       "\xef\xbb\xbf"};
    for (size_t i = 0; i < TN_COUNT(gaps); i++)
        if (*at == *gaps[i] && (size_t)(end - at) >= strlen(gaps[i]) && memcmp(at, gaps[i], strlen(gaps[i])) == 0)
            return strlen(gaps[i]);
    return 0;
}

/* Underscores at the ends count, since `_id` and `id` are often different columns. */
tn_str tn_header_key(tn_arena *arena, tn_str name)
{
    char *start = tn_arena_reserve(arena, name.len), *to = start;
    size_t underscores = 0;
    bool in_gap = false;
    for (const char *at = name.ptr, *end = at + name.len; at < end;) {
        size_t gap = header_gap_size(at, end);
        if (gap) {
            underscores += *at == '_';
            in_gap = true;
            at += gap;
            continue;
        }
        underscores += underscores == 0 && in_gap && to > start;
        to = (char *)memset(to, '_', underscores) + underscores;
        *to++ = *at++;
        underscores = in_gap = 0;
    }
    to = (char *)memset(to, '_', underscores) + underscores;
    return tn_fold_case(arena, tn_arena_keep(arena, to));
}

bool tn_header_same_name(tn_str a, tn_str b)
{
    tn_arena arena = {0};
    tn_str key = tn_header_key(&arena, a);
    bool same = tn_str_equal(key, tn_header_key(&arena, b));
    tn_arena_free(&arena);
    return same;
}

static int header_compare(const void *a, const void *b)
{
    return tn_str_compare(((const header_name *)a)->key, ((const header_name *)b)->key);
}

tn_header *tn_header_new(const char *const *names, uint32_t count)
{
    tn_header *header = tn_alloc(sizeof *header);
    header->names = names;
    header->count = count;
    header->by_key = tn_arena_alloc(&header->keys, count * sizeof *header->by_key);
    header->cell_of = tn_arena_alloc(&header->keys, count * sizeof *header->cell_of);
    for (uint32_t i = 0; i < count; i++)
        header->by_key[i] = (header_name){tn_header_key(&header->keys, (tn_str){names[i], strlen(names[i])}), i};
    qsort(header->by_key, count, sizeof *header->by_key, header_compare);
    tn_buffer_printf(&header->problem,
                     "there is no header, as there are no rows at all; if the file has none, set header = false");
    return header;
}

void tn_header_free(tn_header *header)
{
    tn_arena_free(&header->keys);
    tn_arena_free(&header->scratch);
    tn_buffer_free(&header->problem);
    free(header);
}

static const header_name *header_first_at_least(const tn_header *header, tn_str key)
{
    uint32_t low = 0, high = header->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (tn_str_compare(header->by_key[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return header->by_key + low;
}

static const char *header_quote_name(tn_header *header, uint32_t column)
{
    return tn_arena_quote(&header->scratch, (tn_str){header->names[column], strlen(header->names[column])});
}

static void header_describe_miss(tn_header *header, const tn_str *cells, size_t cell_count, uint32_t matched)
{
    tn_buffer *out = &header->problem;
    tn_buffer_cut(out, 0);
    tn_buffer_printf(out,
                     "no header with all the declared columns is among the first %d lines. This, the closest, lacks",
                     TN_HEADER_LINES);
    uint32_t missing = 0;
    for (uint32_t column = 0; column < header->count; column++)
        if (header->cell_of[column] == HEADER_NO_CELL && missing++ < HEADER_NAMES_SHOWN)
            tn_buffer_printf(out, "%s %s", missing > 1 ? "," : "", header_quote_name(header, column));
    if (missing > HEADER_NAMES_SHOWN)
        tn_buffer_printf(out, " and %u more", missing - HEADER_NAMES_SHOWN);

    bool valid = true;
    for (size_t i = 0; i < TN_MIN(cell_count, (size_t)HEADER_CELLS_SHOWN); i++) {
        tn_buffer_printf(out, "%s %s", i ? "," : "; it has", tn_arena_quote(&header->scratch, cells[i]));
        valid &= tn_utf8_valid(cells[i]);
    }
    if (cell_count > HEADER_CELLS_SHOWN)
        tn_buffer_printf(out, " and %zu more", cell_count - HEADER_CELLS_SHOWN);
    tn_buffer_printf(out, ". %s",
                     !valid    ? "It is not valid UTF-8: set encoding to the file's own, such as \"windows-1252\""
                     : matched ? "Give a column its name in the header with at = \"...\""
                               : "Name the columns with at = \"...\", pass over a long title with skip, check the "
                                 "separator, or read by position with header = false");
}

bool tn_header_try(tn_header *header, const tn_str *cells, size_t cell_count, uint64_t line, uint32_t *field_of)
{
    uint32_t matched = 0, filled = 0, twice = HEADER_NO_CELL, again = 0;
    memset(header->cell_of, 0xff, header->count * sizeof *header->cell_of);
    for (uint32_t cell = 0; cell < cell_count; cell++) {
        tn_arena_reset(&header->scratch);
        tn_str key = tn_header_key(&header->scratch, cells[cell]);
        filled += key.len > 0;
        const header_name *name = header_first_at_least(header, key);
        for (; name < header->by_key + header->count && tn_str_equal(name->key, key); name++) {
            if (header->cell_of[name->column] == HEADER_NO_CELL)
                header->cell_of[name->column] = cell, matched++;
            else if (twice == HEADER_NO_CELL)
                twice = name->column, again = cell;
        }
    }

    if (matched < header->count) {
        /* Among lines with no name in common, the first with the most cells is likeliest to be the header. */
        uint64_t closeness = (uint64_t)matched << 32 | filled;
        if (closeness > header->closeness) {
            header->closeness = closeness;
            header->line = line;
            header_describe_miss(header, cells, cell_count, matched);
        }
        return false;
    }
    memcpy(field_of, header->cell_of, header->count * sizeof *field_of);
    header->line = line;
    header->found = twice == HEADER_NO_CELL;
    tn_buffer_cut(&header->problem, 0);
    if (!header->found)
        tn_buffer_printf(
            &header->problem,
            "the header has %s twice, as fields %u and %u; read the columns by position, with header = \"skip\"",
            header_quote_name(header, twice), header->cell_of[twice] + 1, again + 1);
    return true;
}

const char *tn_header_problem(tn_header *header, uint64_t *line)
{
    *line = header->line;
    *tn_buffer_reserve(&header->problem, 1) = '\0';
    return header->found ? NULL : header->problem.data;
}

static bool header_says_total(tn_str cell)
{
    static const char *const labels[] = {"total",  "totals", "grand total", "subtotal",
                                         "totale", "totaal", "summe",       "gesamt"};
    char lower[16];
    size_t size = cell.len - (cell.len > 0 && cell.ptr[cell.len - 1] == ':');
    if (size >= sizeof lower)
        return false;
    for (size_t i = 0; i < size; i++)
        lower[i] = (char)(cell.ptr[i] | ' ');
    for (size_t i = 0; i < TN_COUNT(labels); i++)
        if (strlen(labels[i]) == size && memcmp(lower, labels[i], size) == 0)
            return true;
    return false;
}

/* Keeps the two rows that lie furthest to one side. */
static void header_rank_edge(struct tn_edge_row *pair, struct tn_edge_row row, bool latest)
{
    for (int i = 0; i < 2; i++) {
        if (!pair[i].origin || (row.origin > pair[i].origin) == latest) {
            pair[1] = pair[0];
            pair[i] = row;
            return;
        }
    }
}

static void header_count_cell(struct tn_edge_row *row, tn_str cell)
{
    if (cell.len > 0 && row->filled++ == 0)
        row->says_total = header_says_total(cell);
}

static void header_note_edge(tn_edge_rows *edges, struct tn_edge_row row, uint32_t columns)
{
    edges->columns = columns;
    header_rank_edge(edges->first, row, false);
    header_rank_edge(edges->last, row, true);
}

void tn_edge_rows_note_cells(tn_edge_rows *edges, tn_origin origin, const tn_str *cells, size_t count, uint32_t columns)
{
    struct tn_edge_row row = {.origin = origin};
    for (size_t i = 0; i < count; i++)
        header_count_cell(&row, cells[i]);
    header_note_edge(edges, row, columns);
}

void tn_edge_rows_note(tn_edge_rows *edges, const tn_rows *rows, uint32_t column_count)
{
    for (uint32_t r = 0; r < rows->count; r = r == 1 && rows->count > 4 ? rows->count - 2 : r + 1) {
        if (rows->faults && rows->faults[r])
            continue;
        struct tn_edge_row row = {.origin = tn_rows_origin(rows, r)};
        for (uint32_t column = 0; column < column_count; column++)
            header_count_cell(&row, tn_rows_field(rows, (size_t)r * rows->stride + rows->field_of[column]));
        header_note_edge(edges, row, column_count);
    }
}

static bool header_stands_out(const struct tn_edge_row *pair, uint32_t columns)
{
    return pair[0].origin && pair[1].origin && 2 * pair[0].filled < columns && 2 * pair[1].filled > columns;
}

bool tn_edge_rows_warn(const tn_edge_rows *edges, uint64_t footer)
{
    const struct tn_edge_row *last = edges->last;
    bool units = header_stands_out(edges->first, edges->columns), sparse = header_stands_out(last, edges->columns);
    bool labelled = last[0].origin && last[1].origin && last[0].says_total && !last[1].says_total;
    tn_arena arena = {0};
    if (units)
        tn_warn(
            "%s: the first row is mostly empty, and is read as data; if it holds units or notes, read by position with "
            "header = false and pass over it with skip",
            tn_origin_describe(&arena, edges->first[0].origin));
    if (sparse || labelled)
        tn_warn("%s: the last row is %s, and is read as data; if it holds totals, set footer = %llu",
                tn_origin_describe(&arena, last[0].origin), sparse ? "mostly empty" : "labelled as a total",
                (unsigned long long)footer + 1);
    tn_arena_free(&arena);
    return units || sparse || labelled;
}

void tn_edge_rows_watch(tn_edge_rows *edges, tn_chunk *chunk, uint32_t column_count, bool is_last, uint64_t footer)
{
    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    tn_edge_rows_note(edges, &chunk->parts[0], column_count);
    if (is_last) {
        tn_edge_rows_warn(edges, footer);
        *edges = (tn_edge_rows){0};
    }
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);
}
