/* Reads every column of a Parquet file: its leaves as each type, and its lists, maps and structs as JSON.
 *
 * The reader refuses a file by ending the process. Here a failure hook jumps back instead, and frees what was left. */
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tenon/base/hooks.h>
#include <tenon/base/utf8.h>
#include <unistd.h>

#include "modules/parquet/cells.h"

enum { MOST_BLOCKS = 1 << 16, MOST_VALUES = 2000, MOST_PAGE_BYTES = 1 << 20 };

static _Thread_local bool is_tracking;
static const volatile void *blocks[MOST_BLOCKS];
static size_t block_count;
static jmp_buf refusal;
static bool is_hooked;

static void note_allocation(const volatile void *block, size_t size)
{
    (void)size;
    if (is_tracking && block_count < MOST_BLOCKS)
        blocks[block_count++] = block;
}

static void note_release(const volatile void *block)
{
    for (size_t i = is_tracking ? block_count : 0; i--;) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--block_count];
            return;
        }
    }
}

static void jump_back(void *unused)
{
    (void)unused;
    longjmp(refusal, 1);
}

/* Whatever the job would take unchecked must be sound. */
static void check_cells(const tn_pq_cells *cells, tn_type type, tn_arena *arena)
{
    for (size_t i = 0; i < cells->count; i++) {
        const uint8_t form = cells->forms ? cells->forms[i] : TN_CELL_USUAL;
        tn_value value;
        if (form == TN_CELL_USUAL && cells->values) {
            memcpy(&value, cells->values + i * tn_type_size(type), tn_type_size(type));
            if (!tn_value_parse(&(tn_value_rule){.type = type}, &tn_plain_numbers, tn_value_text(type, value, arena),
                                NULL, NULL, arena))
                abort();
        } else if (form != TN_CELL_NULL && form != TN_PQ_NOT_UTF8 && !tn_utf8_valid(cells->texts[i])) {
            abort();
        }
    }
}

/* Returns false for a leaf that is too large to read quickly. */
static bool read_leaf(tn_pq_pages pages, tn_type type, tn_pq_decoder *decoder, tn_arena *arena)
{
    const tn_source_options options = {.numbers = tn_plain_numbers};
    const tn_source_column column = {.rule.type = type};
    if (pages.values_left > MOST_VALUES)
        return false;
    while (pages.values_left) {
        const tn_pq_page_header header = tn_pq_pages_next(&pages);
        if (header.count > MOST_VALUES || header.plain_size > MOST_PAGE_BYTES)
            return false;
        const tn_pq_page page = tn_pq_page_read(decoder, &pages, &header, arena);
        const tn_pq_typed_page typed = tn_pq_type_page(&pages, &header, &page, &options, &column, arena);
        check_cells(&typed.cells, type, arena);
        for (size_t i = 0; typed.indices && i < header.count; i++)
            if (typed.indices[i] > (typed.uses_dictionary ? (size_t)pages.dictionary_size : typed.cells.count))
                abort();
    }
    return true;
}

static void read_file(tn_input *input, size_t size)
{
    static const tn_type types[] = {
        {.kind = TN_STRING}, {.kind = TN_INT},  {TN_DECIMAL, 9, 2}, {TN_DECIMAL, 38, 20},   {.kind = TN_DOUBLE},
        {.kind = TN_FLOAT},  {.kind = TN_BOOL}, {.kind = TN_DATE},  {.kind = TN_TIMESTAMP},
    };
    tn_pq_footer footer;
    tn_pq_decoder decoder = {0};
    tn_arena arena = {0};
    tn_pq_footer_read(&footer, input, "file");
    const tn_pq_node *root = footer.root;
    for (size_t group = 0; group < footer.group_count; group++) {
        for (const tn_pq_node *column = root + 1; column < root + root->span; column += column->span) {
            bool is_readable = tn_pq_is_readable(column);
            for (const tn_pq_node *node = column; node < column + column->span; node++) {
                const tn_type type = types[(size + node->first_leaf) % TN_COUNT(types)];
                if (node->physical != TN_PQ_GROUP)
                    is_readable &=
                        read_leaf(tn_pq_pages_open(input, "file", &footer, group, node), type, &decoder, &arena);
            }
            if (is_readable && tn_pq_is_nested(column) && footer.groups[group].row_count) {
                const tn_pq_cells cells = tn_pq_read_nested(&decoder, input, "file", &footer, group, column, &arena);
                check_cells(&cells, types[0], &arena);
            }
            tn_arena_reset(&arena);
        }
    }
    tn_arena_free(&arena);
    tn_pq_decoder_free(&decoder);
    tn_pq_footer_free(&footer);
}

/* Has libFuzzer drop the messages of refusals, and keep its own. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char *more[64];
    if (*count + 2 > (int)TN_COUNT(more))
        abort();
    memcpy((void *)more, (void *)*arguments, (size_t)*count * sizeof *more);
    more[(*count)++] = "-close_fd_mask=2";
    *arguments = more;
    return !__sanitizer_install_malloc_and_free_hooks(note_allocation, note_release);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const tn_file file = {.flow = "rows", .path = "file"};
    const int descriptor = memfd_create("file", 0);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size)
        abort();
    tn_input *input = tn_input_borrow(&file, descriptor);
    block_count = is_hooked; /* The hook's own entry is the first block, and is left too by a jump. */
    if (setjmp(refusal) == 0) {
        is_tracking = true;
        if (!is_hooked)
            tn_on_failure(jump_back, NULL);
        is_hooked = true;
        read_file(input, size);
        is_tracking = false;
    } else {
        is_tracking = false;
        while (block_count)
            free((void *)blocks[--block_count]);
        is_hooked = false;
    }
    tn_input_close(input);
    close(descriptor);
    return 0;
}
