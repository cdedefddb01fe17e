/* A row of totals that is read as data doubles every sum. It is known by its label, and by its gaps or its place. */
#include <tenon/source/grid.h>

#include <strings.h>
#include <tenon/kernels/kernels.h>

enum { TOTALS_LONGEST_ROW = 1 << 16 };

const tn_fault tn_skipped_row = {NULL, ""};

typedef enum totals_label {
    TOTALS_NO_LABEL,
    TOTALS_PLAIN,   /* may also be a firm's name or a category */
    TOTALS_CERTAIN, /* can be nothing else */
    TOTALS_NAMED,   /* "North Total", as spreadsheets label a group's */
} totals_label;

static const struct totals_word {
    const char *text;
    totals_label label;
    bool only_last; /* tn_find_total() does not look for it */
} totals_words[] = {
    {"total", TOTALS_PLAIN, false},          {"totals", TOTALS_PLAIN, false},
    {"subtotal", TOTALS_CERTAIN, false},     {"sub-total", TOTALS_CERTAIN, false},
    {"sub total", TOTALS_CERTAIN, false},    {"grand total", TOTALS_CERTAIN, false},
    {"grand totals", TOTALS_CERTAIN, false}, {"sous-total", TOTALS_CERTAIN, false},
    {"totale", TOTALS_PLAIN, false},         {"totaal", TOTALS_PLAIN, false},
    {"summe", TOTALS_PLAIN, true},           {"gesamt", TOTALS_PLAIN, true},
};

static totals_label totals_label_of(tn_str cell, bool is_last)
{
    static const char ending[] = " total";
    cell.len -= cell.len > 0 && cell.ptr[cell.len - 1] == ':';
    cell = tn_without_spaces(cell);
    for (const struct totals_word *word = totals_words; word < totals_words + TN_COUNT(totals_words); word++)
        if (strlen(word->text) == cell.len && strncasecmp(cell.ptr, word->text, cell.len) == 0)
            return is_last || !word->only_last ? word->label : TOTALS_NO_LABEL;
    const size_t size = strlen(ending);
    return cell.len > size && strncasecmp(cell.ptr + cell.len - size, ending, size) == 0 ? TOTALS_NAMED
                                                                                         : TOTALS_NO_LABEL;
}

static bool totals_has_gaps(const tn_grid *grid, tn_line line, uint32_t label_field, totals_label label, bool is_last)
{
    uint32_t empty = 0, filled = 0;
    for (uint32_t field = 0; field < grid->width; field++) {
        if (field == label_field || grid->is_typed[field])
            continue;
        const tn_str cell = tn_line_cell(line, field);
        empty += cell.len == 0;
        filled += cell.len > 0 && (unsigned)(cell.ptr[cell.len > 1 && *cell.ptr == '-'] - '0') >= 10;
    }
    return label == TOTALS_NAMED ? empty > 0 && filled == 0 : empty > 0 || is_last;
}

const tn_fault *tn_grid_total_fault(const tn_grid *grid, tn_line line, bool is_last)
{
    static const tn_fault total = {NULL, "the row is labelled as a total; set totals = \"skip\" to pass over such "
                                         "rows, or \"keep\" if they are data"};
    if (grid->options->totals_rule == TN_TOTALS_KEEP)
        return NULL;

    /* A label in a typed column makes a bad row in any case, so that matters only where totals are skipped. */
    const bool skips = grid->options->totals_rule == TN_TOTALS_SKIP;

    /* An id or a date before the word marks a record of something that is called Total. */
    bool has_id = false;
    for (uint32_t field = 0; field < TN_MIN(line.count, grid->width); field++) {
        const tn_str cell = line.cells[field];
        if (cell.len == 0)
            continue;
        const totals_label label = totals_label_of(cell, is_last);
        if (label != TOTALS_NO_LABEL && (label == TOTALS_CERTAIN || !has_id) &&
            ((skips && grid->is_typed[field]) || totals_has_gaps(grid, line, field, label, is_last)))
            return skips ? &tn_skipped_row : &total;
        has_id |= (unsigned)(*cell.ptr - '0') < 10;
    }
    return NULL;
}

const char *tn_find_total(const char *at, const char *end)
{
    return tn_cpu->find_total(at, end);
}

bool tn_may_be_total(tn_str spelling)
{
    const char *end = spelling.ptr + spelling.len;
    if (spelling.len > TOTALS_LONGEST_ROW)
        return false;
    for (const struct totals_word *word = totals_words; word < totals_words + TN_COUNT(totals_words); word++)
        for (const char *at = spelling.ptr; word->only_last && at + strlen(word->text) <= end; at++)
            if ((*at | ' ') == *word->text && strncasecmp(at, word->text, strlen(word->text)) == 0)
                return true;
    return tn_find_total(spelling.ptr, end) < end;
}
