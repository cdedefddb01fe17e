/* The CSV source. It joins blocks, which are cut anywhere, into whole rows.
 *
 *     block   ...,Ayr\n    2,Ely\n3,Rye\n  4,W
 *             └─ prefix ┘  └─── body ───┘  └ carried to the next block
 *
 * A chunk speculates where its body starts, and indexes the body in parallel with other chunks. Then, in the ordered
 * stage, it scans the seam: the text that the previous chunk carried over, followed by its own prefix. If the seam
 * ends with a whole row, the speculation was right. Otherwise the body's index is discarded, and all is scanned again.
 */
#include <tenon/csv/read.h>

#include "core/csv/reader.h"
#include <stdlib.h>

typedef struct csv_file {
    struct csv_file *next;
    tn_input *input; /* until its last block has had its turn */
    tn_origin origin;
    csv_layout layout;
    uint64_t from, to; /* rows that start in this range of the input are ours */
} csv_file;

typedef struct csv_source {
    tn_source base;
    const tn_file *file;
    tn_csv_options options; /* with the defaults filled in, and 0 for no quote */
    bool stopped;           /* atomic: no later block has rows to give */

    /* Used by claims: */
    const char *const *paths;
    csv_file *files, **files_end, *current;

    /* Used in TN_SOURCE_STAGE: */
    tn_buffer carry;         /* a margin, then an unfinished row and any rows held back for `footer` */
    uint64_t line, position; /* where those start */
    size_t rescan_size;      /* scanning the carry only as it doubles keeps the cost linear */
    tn_edge_rows edges;
} csv_source;

typedef struct csv_reader {
    csv_file *file;
    tn_block block;
    bool is_first;
    csv_head head; /* of a first block */
    csv_part seam, body;
} csv_reader;

static void csv_stop(csv_source *source)
{
    __atomic_store_n(&source->stopped, true, __ATOMIC_RELAXED);
}

static bool csv_has_stopped(const csv_source *source)
{
    return __atomic_load_n(&source->stopped, __ATOMIC_RELAXED);
}

static void csv_choose_shard(csv_file *file, const char *name)
{
    int64_t size = tn_input_size(file->input);
    if (size < 0)
        tn_fail(TN_EXIT_USAGE,
                "--shard cannot split %s, which is a pipe or is compressed; give a plain file, or a glob of several",
                name);
    file->from = (uint64_t)((tn_uint128)size * (tn_shard.number - 1) / tn_shard.count);
    if (tn_shard.number < tn_shard.count)
        file->to = (uint64_t)((tn_uint128)size * tn_shard.number / tn_shard.count);
}

static csv_file *csv_open_file(csv_source *source, const char *path)
{
    csv_file *file = tn_alloc(sizeof *file);
    *source->files_end = file;
    source->files_end = &file->next;
    file->input = tn_input_open(source->file, path);
    file->origin = tn_origin_add(tn_input_name(path), "line");
    file->layout.options = &source->options;
    file->to = UINT64_MAX;
    if (tn_input_splits(source->file))
        csv_choose_shard(file, tn_input_name(path));
    return file;
}

static bool csv_claim(tn_source *base, tn_chunk *chunk)
{
    csv_source *source = (csv_source *)base;
    csv_reader *reader = chunk->reader;
    if (csv_has_stopped(source) || (!source->current && !*source->paths))
        return false;
    tn_csv_part_reset(&reader->body);
    reader->is_first = !source->current;
    reader->file = reader->is_first ? csv_open_file(source, *source->paths++) : source->current;
    if (reader->is_first) {
        reader->head = tn_csv_read_head(reader->file->input, &reader->body, &reader->file->layout);
        reader->block.last = reader->head.at_end || reader->head.problem;
    } else {
        tn_input_claim(reader->file->input, &reader->block, &reader->body.text);
    }
    source->current = reader->block.last ? NULL : reader->file;
    return true;
}

static void csv_parse_part(csv_part *part, const csv_layout *layout)
{
    tn_csv_part_parse(part, layout);
    tn_csv_check_rows(part);
}

/* Scans and parses the part's text from `start`, and returns false if it has too few rows to hold back. */
static bool csv_index_part(csv_part *part, const csv_reader *reader, uint32_t start)
{
    const csv_layout *layout = &reader->file->layout;
    const tn_source_options *options = layout->grid.options;

    /* A CR at the end may be half of a CRLF. */
    uint32_t end = (uint32_t)tn_buffer_size(&part->text);
    end -= end > start && part->text.at[-1] == '\r';
    if (!tn_csv_part_scan(part, &layout->dialect, start, end, options->footer))
        return false;
    if (!reader->block.last && options->totals_rule != TN_TOTALS_KEEP)
        tn_csv_part_hold_total(part, &layout->dialect);
    csv_parse_part(part, layout);
    if (reader->block.last)
        tn_csv_check_last_row(part);
    return true;
}

/* Gives the chunk the rows of a part that follows all those given so far. */
static void csv_deliver(csv_source *source, tn_chunk *chunk, csv_part *part)
{
    const csv_file *file = ((csv_reader *)chunk->reader)->file;
    uint64_t position = source->position, size = part->end - part->start;
    if (position < file->from || position + size > file->to) {
        tn_csv_part_narrow(part, part->start + (uint32_t)TN_MIN(size, file->from - TN_MIN(file->from, position)),
                           part->start + (uint32_t)TN_MIN(size, file->to - TN_MIN(file->to, position)));
        part->trimmed = tn_csv_count_trimmed(part);
    }
    part->rows.origin += file->origin + source->line;
    source->line += part->line_count;
    source->position += size;
    chunk->skipped += tn_csv_count_skipped(part);
    tn_source_count_trimmed(source->options.source, part->trimmed);
    tn_edge_rows_note(&source->edges, &file->layout.grid, &part->rows, tn_csv_line);
    if (part->rows.count > 0)
        chunk->parts[chunk->part_count++] = part->rows;
}

static void csv_swap(tn_buffer *a, tn_buffer *b)
{
    tn_buffer kept = *a;
    *a = *b;
    *b = kept;
}

static void csv_put_off_rescan(csv_source *source)
{
    source->rescan_size = TN_MIN(2 * tn_buffer_size(&source->carry), CSV_MARGIN + TN_MAX_ROW_BYTES + 1);
}

static void csv_carry(csv_source *source, const char *start, const char *end)
{
    tn_buffer_cut(&source->carry, CSV_MARGIN);
    tn_buffer_append(&source->carry, start, (size_t)(end - start));
    csv_put_off_rescan(source);
}

/* Returns whether the body starts at a row. If so, it has delivered the seam and the body. */
static bool csv_join_at_body(csv_source *source, tn_chunk *chunk, uint32_t size)
{
    csv_reader *reader = chunk->reader;
    csv_part *seam = &reader->seam, *body = &reader->body;
    if (!reader->is_first) {
        tn_csv_part_reset(seam);
        tn_buffer_append(&seam->text, source->carry.data + CSV_MARGIN, tn_buffer_size(&source->carry) - CSV_MARGIN);
        tn_buffer_append(&seam->text, body->text.data + CSV_MARGIN, body->start - CSV_MARGIN);
        uint32_t end = (uint32_t)tn_buffer_size(&seam->text);
        const csv_layout *layout = &reader->file->layout;
        tn_csv_part_scan(seam, &layout->dialect, CSV_MARGIN, end, 0);
        if (seam->end != end || (body->rows.count == 0 && tn_csv_part_hold_total(seam, &layout->dialect)))
            return false;
        csv_parse_part(seam, layout);
        csv_deliver(source, chunk, seam);
    }
    csv_deliver(source, chunk, body);
    csv_carry(source, body->text.data + body->end, body->text.data + size);
    return true;
}

static void csv_join_whole(csv_source *source, tn_chunk *chunk, uint32_t size)
{
    csv_reader *reader = chunk->reader;
    csv_part *seam = &reader->seam;
    uint32_t start = reader->is_first ? reader->head.start : CSV_MARGIN;
    tn_buffer_append(&source->carry, reader->body.text.data + start, size - start);
    if (reader->block.last)
        tn_csv_finish_text(&source->carry);
    size_t joined = tn_buffer_size(&source->carry);
    if (joined < source->rescan_size && !reader->block.last)
        return;

    tn_csv_part_reset(seam);
    csv_swap(&source->carry, &seam->text);
    if (csv_index_part(seam, reader, CSV_MARGIN) && seam->end > CSV_MARGIN) {
        csv_deliver(source, chunk, seam);
        csv_carry(source, seam->text.data + seam->end, seam->text.data + joined);
    } else {
        csv_swap(&source->carry, &seam->text);
        csv_put_off_rescan(source);
        tn_buffer_free(&seam->index.bounds); /* or every thread would keep an index of the same long row */
        tn_buffer_free(&seam->index.marks);
    }
}

/* Counts the lines of the footer, and checks whether its rows look like data. */
static void csv_pass_footer(csv_source *source, tn_chunk *chunk, const csv_part *footer)
{
    const csv_file *file = ((csv_reader *)chunk->reader)->file;
    const char *text = footer->text.data;
    const uint32_t *bounds = csv_items(&footer->index.bounds);
    tn_origin origin = file->origin + source->line;
    tn_buffer cells = {0};
    for (uint32_t first = 0, end; first < footer->last_bound; first = end) {
        end = tn_csv_part_line_end(footer, first + 1);
        const char *start = text + bounds[first] + 1;
        if (start[-1] == '\r' && *start == '\n')
            continue;
        chunk->skipped++;
        if (!csv_is_comment(&file->layout.dialect, start))
            tn_edge_rows_note_footer(&source->edges, &file->layout.grid,
                                     tn_csv_part_line(footer, &file->layout.dialect, first, &cells), origin);
        origin += tn_csv_count_lines(start, text + bounds[end] + 1);
    }
    tn_buffer_free(&cells);
}

/* At the end of the file, or past the limit: accounts for what is still carried. */
static void csv_settle_carry(csv_source *source, tn_chunk *chunk, bool too_long)
{
    const csv_file *file = ((csv_reader *)chunk->reader)->file;
    const char *text = source->carry.data;
    csv_part rest = {.text = source->carry};
    tn_csv_part_scan(&rest, &file->layout.dialect, CSV_MARGIN, (uint32_t)tn_buffer_size(&rest.text), 0);
    const uint32_t *bounds = csv_items(&rest.index.bounds);
    tn_origin origin = file->origin + source->line;
    tn_exit status = too_long ? TN_EXIT_LIMIT : TN_EXIT_DATA;

    if (rest.index.ends_in_quotes && (!too_long || rest.end < TN_MAX_ROW_BYTES / 2)) {
        const char *field = text + bounds[csv_count(&rest.index.bounds) - 1] + 1;
        const char *quote = memchr(field, file->layout.dialect.quote, (size_t)(source->carry.at - field));
        tn_str shown = {quote, 0};
        while (quote + shown.len < source->carry.at && !csv_is_line_end(quote[shown.len]))
            shown.len++;
        tn_chunk_fail(chunk, status, origin + tn_csv_count_lines(text + CSV_MARGIN, quote),
                      "the quote that opens %s is %s; close it, or set quote = false if quotes are plain text here",
                      tn_arena_quote(&chunk->eval.arena, shown),
                      too_long ? "not closed within 64 MiB, the limit for a row" : "never closed");
    } else if (too_long) {
        tn_chunk_fail(chunk, status, origin, "%s longer than the limit of %zu MiB",
                      rest.last_bound > 0 ? "the rows that footer holds back are" : "the row is",
                      TN_MAX_ROW_BYTES >> 20);
    } else if (file->to == UINT64_MAX) {
        csv_pass_footer(source, chunk, &rest);
    }
    rest.text = (tn_buffer){0};
    tn_csv_part_free(&rest);
}

static void csv_take_turn(csv_source *source, tn_chunk *chunk, bool has_body, uint32_t size)
{
    csv_reader *reader = chunk->reader;
    if (reader->is_first) {
        csv_carry(source, "", "");
        source->line = reader->head.line;
        source->position = reader->head.position;
        chunk->skipped += !tn_input_splits(source->file) || tn_shard.number == 1 ? reader->head.skipped : 0;
        if (reader->head.problem) {
            tn_chunk_fail(chunk, reader->head.status, reader->file->origin + source->line, "%s", reader->head.problem);
            return;
        }
    }
    bool worth_a_seam = tn_buffer_size(&source->carry) + size >= source->rescan_size || reader->block.last;
    if (!has_body || !worth_a_seam || !csv_join_at_body(source, chunk, size))
        csv_join_whole(source, chunk, size);

    bool too_long = tn_buffer_size(&source->carry) > CSV_MARGIN + TN_MAX_ROW_BYTES;
    if (source->position >= reader->file->to)
        csv_stop(source);
    else if (reader->block.last || too_long)
        csv_settle_carry(source, chunk, too_long);

    /* This comes before the last rows are converted, so that a total which then stops the job has been explained. */
    if (!chunk->failed && (reader->block.last || csv_has_stopped(source)))
        tn_edge_rows_warn(&source->edges, &reader->file->layout.grid, reader->file->from == 0,
                          reader->file->to == UINT64_MAX);
}

static void csv_fill(tn_source *base, tn_chunk *chunk)
{
    csv_source *source = (csv_source *)base;
    csv_reader *reader = chunk->reader;
    csv_file *file = reader->file;
    csv_part *body = &reader->body;
    if (!reader->is_first)
        tn_input_load(file->input, &reader->block, &body->text);
    if (!reader->is_first && reader->block.last)
        tn_csv_finish_text(&body->text);

    uint32_t size = (uint32_t)tn_buffer_size(&body->text);
    uint32_t start = reader->is_first
                         ? reader->head.start
                         : tn_csv_guess_row_start(&file->layout.dialect, body->text.data, CSV_MARGIN, size);
    bool has_body = start && !reader->head.problem && csv_index_part(body, reader, start);

    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    if (!csv_has_stopped(source))
        csv_take_turn(source, chunk, has_body, size);
    if (chunk->failed)
        csv_stop(source);
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);

    free(reader->head.problem);
    reader->head.problem = NULL;
    if (reader->block.last) {
        tn_input_close(file->input);
        file->input = NULL;
    }
}

static void csv_free_reader(tn_source *base, void *state)
{
    (void)base;
    csv_reader *reader = state;
    tn_csv_part_free(&reader->seam);
    tn_csv_part_free(&reader->body);
}

static void csv_close(tn_source *base)
{
    csv_source *source = (csv_source *)base;
    for (csv_file *file = source->files, *next; file; file = next) {
        next = file->next;
        if (file->input)
            tn_input_close(file->input);
        tn_csv_layout_free(&file->layout);
        free(file);
    }
    tn_buffer_free(&source->carry);
    free(source);
}

const tn_setting tn_csv_settings[] = {TN_SETTING(tn_csv_options, separator), {0}};

tn_source *tn_csv_open(const tn_file *file, const tn_csv_options *given)
{
    tn_csv_options options = *given;
    options.separator = given->separator ? given->separator : ",";
    if (!given->quote && !given->is_unquoted)
        options.quote = '"';
    const char *problem = tn_csv_separator_problem(options.separator, &options);
    if (problem)
        tn_fail(TN_EXIT_USAGE, "%s.separator cannot be '%s': %s", file->flow, options.separator, problem);
    csv_source *source = tn_alloc(sizeof *source);
    source->base = (tn_source){sizeof(csv_reader), csv_claim, csv_fill, csv_free_reader, csv_close};
    source->file = file;
    source->options = options;
    source->paths = tn_input_paths(file);
    source->files_end = &source->files;
    memset(tn_buffer_push(&source->carry, CSV_MARGIN), '\n', CSV_MARGIN);
    return &source->base;
}
