#include <tenon/csv/write.h>
#include <tenon/kernels/cpu.h>

#include "core/csv/unquoted.h"
#include "value_support.h"

static tn_str random_text(size_t oddity)
{
    static const char *const odd[] = {",", ";", "\t", "\"", "'", " ", " ", "\n", "\r", "é", "\xf4\x8f\xbf\xbf"};
    tn_buffer text = {0};
    for (size_t left = random_below(random_below(8) ? 6 : 200); left > 0; left--)
        tn_buffer_printf(&text, "%s", random_below(oddity) ? "a" : odd[random_below(TN_COUNT(odd))]);
    tn_str kept = tn_arena_copy(&scratch, text.data, tn_buffer_size(&text));
    tn_buffer_free(&text);
    return kept;
}

static void add(tn_buffer *out, tn_str text, bool is_null, const tn_csv_style *style, bool ends_row)
{
    const struct {
        tn_str text;
        bool is_null;
    } row = {is_null ? TN_STR("") : text, is_null};
    tn_csv_put_cells(out, &row, &(tn_cell)TN_NULLABLE_CELL(row, text, is_null), 1, style, ends_row);
}

static void a_finished_draft_is_what_a_field_at_a_time_gives(void **state)
{
    (void)state;
    const tn_kernel kernels[] = {tn_cpu_kernel(), TN_KERNEL_PORTABLE};
    const tn_str separators[] = {TN_STR(","), TN_STR("\t"), TN_STR(" ")};
    for (int round = 0; round < 6000; round++) {
        const bool is_crlf = random_below(2);
        const char quote = random_below(4) ? '"' : '\'';
        tn_csv_style plain = {.separator = separators[random_below(TN_COUNT(separators))], .null = TN_STR_INIT("")};
        plain.row_end = is_crlf ? TN_STR("\r\n") : TN_STR("\n");
        plain.quote = plain.escape = quote;
        plain.quote_empty = random_below(2);
        tn_csv_style drafted = plain;
        drafted.defers_quoting = true;
        drafted.row_end = is_crlf ? TN_STR("\xfd\xfe") : TN_STR("\xfe");

        tn_buffer expected = {0}, draft = {0};
        const size_t oddity = (size_t[]){1, 3, 30, 1000}[random_below(4)];
        for (size_t left = 1 + random_below(60); left > 0; left--) {
            const tn_str text = random_text(oddity);
            const bool is_null = !random_below(10), ends_row = left == 1 || !random_below(4);
            add(&expected, text, is_null, &plain, ends_row);
            add(&draft, text, is_null, &drafted, ends_row);
        }
        tn_cpu_use(kernels[round % 2]);
        tn_csv_finish_draft(&drafted, &draft);
        if (!tn_str_equal(tn_buffer_text(&draft), tn_buffer_text(&expected)))
            fail_msg("wrote\n%s\nnot\n%s", terminated(draft.data, draft.at), terminated(expected.data, expected.at));
        tn_buffer_free(&expected);
        tn_buffer_free(&draft);
        tn_arena_reset(&scratch);
    }
    tn_cpu_use(kernels[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_finished_draft_is_what_a_field_at_a_time_gives)};
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
