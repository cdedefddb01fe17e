/* Decides whether the lines above a header are titles, which may be dropped, or rows, which may not. */
#include <tenon/source/grid.h>

#include <stdlib.h>

/* In a table of one string, a title looks like a row. Few titles have this many lines and no blank one below. */
enum { TITLES_LONGEST_RUN = 3 };

static const char titles_like_rows[] = "this line looks like a row of the table";

typedef struct titles_look {
    uint32_t filled, numbers; /* cells with any text, and those that start with a digit */
    bool starts_with_number;
    bool is_remark; /* such as "Account:" or "# exported" */
} titles_look;

static titles_look titles_look_at(tn_line line)
{
    titles_look look = {0};
    for (const tn_str *cell = line.cells; cell < line.cells + line.count; cell++) {
        if (cell->len == 0)
            continue;
        const bool is_number = (unsigned)(cell->ptr[cell->len > 1 && *cell->ptr == '-'] - '0') < 10;
        if (look.filled++ == 0) {
            look.starts_with_number = is_number;
            look.is_remark = cell->ptr[0] == '#' || cell->ptr[cell->len - 1] == ':';
        }
        look.numbers += is_number;
    }
    return look;
}

static bool titles_is_row(const tn_grid *grid, tn_line line, titles_look look)
{
    uint32_t values;
    if (look.is_remark || !tn_grid_types_fit(grid, line, &values))
        return false;
    if (!grid->options->has_typed_column)
        return grid->width > 1 && look.filled == grid->width;
    return values > 1 || (values == 1 && 2 * look.filled > grid->width);
}

/* One name out of place proves little, as in the title "Currency,EUR". */
static bool titles_shares_names(const tn_grid *grid, tn_line line)
{
    enum { TITLES_MOST_COMPARED = 32 };
    const uint32_t columns = TN_MIN(grid->options->column_count, TITLES_MOST_COMPARED);
    uint32_t weight = 0;
    for (uint32_t column = 0; column < columns; column++) {
        for (size_t field = 0; field < TN_MIN(line.count, TITLES_MOST_COMPARED); field++)
            if (tn_header_names_column(line.cells[field], &grid->options->columns[column]))
                weight += field == grid->field_of[column] ? 2 : 1;
    }
    return weight >= 2;
}

/* Only a line that lacks optional columns can have the others and still stand above the header. */
static bool titles_is_lesser_header(const tn_source_options *options, tn_line line)
{
    tn_header *header = tn_header_new(options);
    uint32_t *field_of = tn_alloc(options->column_count * sizeof *field_of);
    const bool has_names = tn_header_match(header, line.cells, line.count, field_of);
    free(field_of);
    tn_header_free(header);
    return has_names;
}

/* Titles often come as pairs of a label and a value, so two columns need more evidence than three. */
static bool titles_follows_header(const tn_titles *titles, tn_line line, titles_look look)
{
    if (line.count <= titles->lesser_header_cells && !look.is_remark)
        return true;
    if (titles->header_cells != line.count || look.filled < 2 || look.is_remark)
        return false;
    return titles->shares_names || look.starts_with_number ||
           (titles->header_filled > 2 && look.filled > 2 && look.numbers > 0);
}

void tn_titles_note(tn_titles *titles, const tn_grid *grid, tn_line line, uint64_t number)
{
    const titles_look look = titles_look_at(line);
    if (titles->problem || look.filled == 0)
        return;
    if (titles_follows_header(titles, line, look)) {
        titles->problem = "this line looks like an earlier header with rows of its own";
        titles->line = titles->previous;
    } else if (titles_is_row(grid, line, look)) {
        titles->problem = titles_like_rows;
        titles->line = number;
    }
    const bool may_be_row = grid->width == 1 && !grid->options->has_typed_column && !look.is_remark;
    titles->run = may_be_row ? (titles->previous + 1 == number ? titles->run : 0) + 1 : 0;
    titles->previous = number;
    titles->header_cells = look.filled > 1 && look.numbers == 0 && !look.is_remark ? line.count : 0;
    titles->header_filled = look.filled;
    titles->shares_names = titles->header_cells && titles_shares_names(grid, line);
    titles->lesser_header_cells = look.numbers == 0 && titles_is_lesser_header(grid->options, line) ? line.count : 0;
}

char *tn_titles_problem(tn_titles *titles, uint64_t header_line)
{
    if (!titles->problem && titles->run >= TITLES_LONGEST_RUN && titles->previous + 1 == header_line) {
        titles->problem = titles_like_rows;
        titles->line = header_line - titles->run;
    }
    if (!titles->problem)
        return NULL;
    return tn_format("%s, but stands above the header, which is on line %llu; if all that is above the header may be "
                     "dropped, set skip = %llu",
                     titles->problem, (unsigned long long)header_line, (unsigned long long)header_line - 1);
}
