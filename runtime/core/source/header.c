/* Matches the declared columns with a header's cells, and explains a mismatch. */
#include <tenon/source/header.h>

#include <stdlib.h>
#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>
#include <tenon/pipeline/rows.h>

enum { HEADER_NAMES_SHOWN = 8, HEADER_CELLS_SHOWN = 40 };

typedef struct header_name {
    tn_str key;
    uint32_t column, rank; /* which of the column's headings it is */
} header_name;

struct tn_header {
    const tn_source_column *columns;
    header_name *by_key; /* sorted, so that a wide header is matched in n log n */
    uint32_t count, name_count;
    uint64_t demanded, fullest; /* the fullness that a header must have, and the most that a usable line had */
    struct header_match {
        uint32_t cell;  /* the best so far, or TN_NO_FIELD */
        uint32_t rival; /* a cell that it cannot be told from, or TN_NO_FIELD */
        uint32_t rank;  /* of the heading that they match */
        bool is_exact;
        bool is_another_columns; /* `cell` has another column's exact spelling */
    } * matches;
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

bool tn_header_names_column(tn_str name, const tn_source_column *column)
{
    const char *heading;
    for (size_t rank = 0; (heading = tn_column_nth_heading(column, rank)); rank++)
        if (tn_header_same_name(name, (tn_str){heading, strlen(heading)}))
            return true;
    return false;
}

static int header_compare(const void *a, const void *b)
{
    return tn_str_compare(((const header_name *)a)->key, ((const header_name *)b)->key);
}

static tn_str header_name_of(const tn_header *header, uint32_t column, uint32_t rank)
{
    const char *name = tn_column_nth_heading(&header->columns[column], rank);
    return (tn_str){name, strlen(name)};
}

tn_header *tn_header_new(const tn_source_options *options)
{
    const uint32_t count = options->column_count;
    tn_header *header = tn_alloc(sizeof *header);
    header->columns = options->columns;
    header->count = count;
    header->demanded = (uint64_t)count << 32;
    header->matches = tn_arena_alloc(&header->keys, count * sizeof *header->matches);
    tn_buffer names = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t rank = 0; tn_column_nth_heading(&options->columns[i], rank); rank++, header->name_count++)
            *(header_name *)tn_buffer_push(&names, sizeof(header_name)) =
                (header_name){tn_header_key(&header->keys, header_name_of(header, i, rank)), i, rank};
    header->by_key = tn_arena_alloc(&header->keys, tn_buffer_size(&names));
    memcpy(header->by_key, tn_buffer_text(&names).ptr, tn_buffer_size(&names));
    tn_buffer_free(&names);
    qsort(header->by_key, header->name_count, sizeof *header->by_key, header_compare);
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
    uint32_t low = 0, high = header->name_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (tn_str_compare(header->by_key[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return header->by_key + low;
}

static const char *header_quote_names(tn_header *header, uint32_t column)
{
    const char *list = tn_arena_quote(&header->scratch, header_name_of(header, column, 0));
    for (uint32_t rank = 1; tn_column_nth_heading(&header->columns[column], rank); rank++) {
        const char *other = tn_arena_quote(&header->scratch, header_name_of(header, column, rank));
        list = tn_arena_printf(&header->scratch, "%s or %s", list, other).ptr;
    }
    return list;
}

/* A line with none of the names is no header, even where every column is optional. */
static bool header_lacks(const tn_header *header, uint32_t column, uint32_t matched)
{
    return header->matches[column].cell == TN_NO_FIELD && (!header->columns[column].is_optional || matched == 0);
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
        if (header_lacks(header, column, matched) && missing++ < HEADER_NAMES_SHOWN)
            tn_buffer_printf(out, "%s %s", missing > 1 ? "," : "", header_quote_names(header, column));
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
                     : matched ? "Give a column its name in the header with at = \"...\", or let files lack it with "
                                 "optional = true"
                               : "Name the columns with at = \"...\", pass over a long title with skip, check the "
                                 "separator, or read by position with header = false");
}

static bool header_is_exact(const tn_header *header, const header_name *heading, tn_str cell)
{
    tn_str name = header_name_of(header, heading->column, heading->rank);
    return name.len == cell.len && memcmp(name.ptr, cell.ptr, name.len) == 0;
}

/* `is_claimed` says that some column has the cell's exact spelling. */
static void header_weigh(tn_header *header, const header_name *name, uint32_t cell, bool is_exact, bool is_claimed)
{
    struct header_match *match = &header->matches[name->column];
    struct header_match other = {cell, TN_NO_FIELD, name->rank, is_exact, is_claimed && !is_exact};
    const bool is_pinned = header->columns[name->column].at != NULL;
    if (name->rank > match->rank)
        return;
    if (name->rank < match->rank) {
        *match = other;
    } else if (is_exact && !match->is_exact) {
        other.rival = is_pinned ? TN_NO_FIELD : match->is_another_columns ? match->rival : match->cell;
        *match = other;
    } else if (is_exact || !match->is_exact || !(is_pinned || is_claimed)) {
        match->rival = TN_MIN(match->rival, cell);
    }
}

/* Offers a cell to each column whose name it matches. Returns whether it holds any name at all. */
static bool header_offer(tn_header *header, tn_str text, uint32_t cell)
{
    tn_arena_reset(&header->scratch);
    const tn_str key = tn_header_key(&header->scratch, text);
    const header_name *first = header_first_at_least(header, key), *end = first;
    bool is_claimed = false;
    for (; end < header->by_key + header->name_count && tn_str_equal(end->key, key); end++)
        is_claimed |= header_is_exact(header, end, text);
    for (const header_name *name = first; name < end; name++)
        header_weigh(header, name, cell, header_is_exact(header, name, text), is_claimed);
    return key.len > 0;
}

static void header_describe_rivals(tn_header *header, const tn_str *cells, uint32_t column)
{
    const struct header_match *match = &header->matches[column];
    const uint32_t first = TN_MIN(match->cell, match->rival), second = TN_MAX(match->cell, match->rival);
    tn_buffer_printf(&header->problem, "the header has %s twice, as fields %u and %u; ",
                     tn_arena_quote(&header->scratch, header_name_of(header, column, match->rank)), first + 1,
                     second + 1);
    if (!tn_str_equal(cells[first], cells[second]))
        tn_buffer_printf(&header->problem, "give the column at = %s or %s, or ",
                         tn_arena_quote(&header->scratch, cells[first]),
                         tn_arena_quote(&header->scratch, cells[second]));
    tn_buffer_printf(&header->problem, "read the columns by position, with header = \"skip\"");
}

/* Of two lines with as many declared names, the title is the one with fewer other words, as "Account,1234" is. */
static uint64_t header_fullness(const tn_str *cells, size_t cell_count, uint32_t matched)
{
    uint32_t words = 0;
    for (size_t cell = 0; cell < cell_count; cell++)
        words += cells[cell].len > 0 && (unsigned)(*cells[cell].ptr - '0') >= 10;
    return (uint64_t)matched << 32 | words;
}

bool tn_header_try(tn_header *header, const tn_str *cells, size_t cell_count, uint64_t line, uint32_t *field_of)
{
    uint32_t matched = 0, filled = 0, lacked = 0;
    for (uint32_t column = 0; column < header->count; column++)
        header->matches[column] = (struct header_match){TN_NO_FIELD, TN_NO_FIELD, UINT32_MAX, false, false};
    for (uint32_t cell = 0; cell < cell_count; cell++)
        filled += header_offer(header, cells[cell], cell);
    for (uint32_t column = 0; column < header->count; column++)
        matched += header->matches[column].cell != TN_NO_FIELD;
    for (uint32_t column = 0; column < header->count; column++)
        lacked += header_lacks(header, column, matched);

    const uint64_t fullness = header_fullness(cells, cell_count, matched);
    if (lacked == 0 && fullness < header->demanded) {
        header->fullest = TN_MAX(header->fullest, fullness);
        return false;
    }
    if (lacked > 0) {
        /* Among lines with no name in common, the first with the most cells is likeliest to be the header. */
        uint64_t closeness = (uint64_t)matched << 32 | filled;
        if (closeness > header->closeness) {
            header->closeness = closeness;
            header->line = line;
            header_describe_miss(header, cells, cell_count, matched);
        }
        return false;
    }
    header->line = line;
    header->found = true;
    tn_buffer_cut(&header->problem, 0);
    for (uint32_t column = 0; column < header->count; column++) {
        field_of[column] = header->matches[column].cell;
        if (header->found && header->matches[column].rival != TN_NO_FIELD) {
            header->found = false;
            header_describe_rivals(header, cells, column);
        }
    }
    return true;
}

bool tn_header_relax(tn_header *header)
{
    const bool helps = header->fullest > 0 && header->fullest < header->demanded;
    header->demanded = helps ? header->fullest : header->demanded;
    return helps;
}

bool tn_header_match(tn_header *header, const tn_str *names, size_t count, uint32_t *field_of)
{
    header->demanded = 0;
    return tn_header_try(header, names, count, 1, field_of);
}

const tn_source_column *tn_header_culprit(const tn_header *header)
{
    for (uint32_t column = 0; column < header->count; column++)
        if (header_lacks(header, column, 1))
            return &header->columns[column];
    for (uint32_t column = 0; column < header->count; column++)
        if (header->matches[column].rival != TN_NO_FIELD)
            return &header->columns[column];
    return header->columns;
}

const char *tn_header_problem(tn_header *header, uint64_t *line)
{
    *line = header->line;
    *tn_buffer_reserve(&header->problem, 1) = '\0';
    return header->found ? NULL : header->problem.data;
}
