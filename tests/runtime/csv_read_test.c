#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "csv_support.h"
#include <cmocka.h>
#include <tenon/kernels/kernels.h>

static uint64_t seed;

static uint32_t below(uint32_t bound)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(seed >> 33) % bound;
}

#define ONE_OF(...) (((const char *const[]){__VA_ARGS__})[below(TN_COUNT(((const char *const[]){__VA_ARGS__})))])

/* Each file has its own rate of each oddity, mostly zero, so that every path of the reader gets files to itself. */
typedef struct habits {
    uint32_t quoted, padded, marked, stray, blank, ragged, mixed_ends, accented, invalid, noise;
} habits;

static uint32_t some_rate(void)
{
    return below(3) ? 0 : (uint32_t[]){1, 5, 30, 100}[below(4)];
}

static bool happens(uint32_t rate)
{
    return below(100) < rate;
}

static void add_field(tn_buffer *text, const tn_csv_options *options, const habits *odd)
{
    const char *quote = happens(odd->quoted) ? "\"" : "";
    tn_buffer_printf(text, "%*s%s", happens(odd->padded) ? (int)below(below(4) ? 3 : 90) : 0, "", quote);
    for (uint32_t pieces = below(below(20) ? 5 : 200); pieces > 0; pieces--) {
        const char *piece = happens(odd->accented) ? ONE_OF("é", "上海", "🏮") : ONE_OF("a", "12", "word", "p q");
        if (*quote && happens(odd->marked))
            piece =
                ONE_OF("\"\"", "\n", "\r\n", "\r", " ", options->separator, options->escape ? "\\\"" : "\\", "\\\\");
        else if (!*quote && happens(odd->stray / 4))
            piece = "7\"";
        else if (happens(odd->invalid) && happens(5))
            piece = ONE_OF("\xe9", "\xc2", "\xa6");
        else if (happens(odd->noise) && happens(20))
            piece = ONE_OF("\"", "\\", "|", ",", " ", "\n", "\r", "\x1a");
        tn_buffer_printf(text, "%s", piece);
    }
    tn_buffer_printf(text, "%s%*s", quote, happens(odd->padded) ? (int)below(below(4) ? 3 : 90) : 0, "");
}

static tn_buffer random_file(const tn_csv_options *options)
{
    habits odd = {below(2) ? 100 : some_rate(), some_rate(), 0, 0, 0, 0, 0, 0, 0, 0};
    uint32_t *rates[] = {&odd.marked,     &odd.stray,    &odd.blank,   &odd.ragged,
                         &odd.mixed_ends, &odd.accented, &odd.invalid, &odd.noise};
    for (size_t i = 0; i < TN_COUNT(rates); i++)
        *rates[i] = some_rate();
    const char *newline = ONE_OF("\n", "\n", "\r\n", "\r");
    tn_buffer text = {0};
    add_sound_rows(&text, options, newline);
    for (uint32_t rows = below(80); rows > 0; rows--) {
        if (happens(odd.blank))
            tn_buffer_printf(&text, "%s%s", ONE_OF("", " ", options->separator), newline);
        for (uint32_t fields = happens(odd.ragged) ? 1 + below(5) : options->source->column_count; fields > 0;
             fields--) {
            add_field(&text, options, &odd);
            tn_buffer_printf(&text, "%s", fields > 1 ? options->separator : "");
        }
        if (rows > 1 || below(2))
            tn_buffer_printf(&text, "%s", happens(odd.mixed_ends) ? ONE_OF("\n", "\r\n", "\r") : newline);
    }
    return text;
}

static size_t random_chunk_size(void)
{
    return (size_t[]){1 + below(8), 8 + below(120), 128 + below(1000), 1 << 18}[below(4)];
}

static void expect_agreement(transcript *expected, transcript *got, int round)
{
    if (!transcripts_agree(expected, got)) {
        tn_str want = tn_buffer_text(&expected->text), have = tn_buffer_text(&got->text);
        size_t at = 0;
        while (at < want.len && at < have.len && want.ptr[at] == have.ptr[at])
            at++;
        at -= TN_MIN(at, 40U);
        fail_msg("round %d, chunks of %zu: skipped %d, not %d; read\n%.*s\nnot\n%.*s", round, tn_limits.chunk_bytes,
                 (int)got->skipped, (int)expected->skipped, (int)TN_MIN(have.len - at, 200U), have.ptr + at,
                 (int)TN_MIN(want.len - at, 200U), want.ptr + at);
    }
    tn_buffer_free(&got->text);
    *got = (transcript){0};
}

static void every_kernel_chunk_size_and_thread_count_gives_the_plain_rows(void **state)
{
    (void)state;
    const tn_kernels *const chosen = tn_cpu;
    for (int round = 0; round < 1500; round++) {
        seed = (uint64_t)round;
        tn_source_options source;
        tn_csv_options options = options_from(below(1 << 21), &source);
        tn_buffer text = random_file(&options);
        transcript expected = {0}, got = {0};
        read_plainly(tn_buffer_text(&text), &options, &expected);
        for (size_t k = 0; (tn_cpu = tn_cpus[k]); k++) {
            if (!tn_cpu->is_supported())
                continue;
            tn_limits.chunk_bytes = random_chunk_size();
            tn_limits.threads = tn_limits.chunk_bytes > 64 && below(4) == 0 ? 2 + below(3) : 1;
            read_with_runtime(tn_buffer_text(&text), &options, &got);
            expect_agreement(&expected, &got, round);
        }
        tn_buffer_free(&expected.text);
        tn_buffer_free(&text);
    }
    tn_cpu = chosen;
}

/* What the scanner carries from one block of 64 bytes to the next is too particular for random files to reach. */
static void an_oddity_may_fall_at_any_place_in_a_block(void **state)
{
    (void)state;
    static const tn_source_column columns[] = {{.name = "a"}, {.name = "b"}};
    static const char *const oddities[] = {"5\",b",    "a ,b",        "a, b",     "a,\"b\"",
                                           "a,\"b\" ", "a,\"b\"\"\"", "a,\"b\"c", "a,\"\n\""};
    tn_limits.chunk_bytes = 1 << 18;
    tn_limits.threads = 1;
    for (int round = 0; round < (int)TN_COUNT(oddities) * 4 * 70; round++) {
        const tn_source_options source = {"rows",       columns, 2, .trim = round & 1, .header = TN_HEADER_NONE,
                                          .quiet = true};
        const tn_csv_options options = {.source = &source, .separator = ",", .quote = '"'};
        const int filler = round / 4 % 70 + 64;
        tn_buffer text = {0};
        tn_buffer_printf(&text, "%s,b\n%0*d%s\n%0130d,b\n", round & 2 ? "\"a\"" : "a", filler, 0,
                         oddities[round / 4 / 70], 0);
        tn_buffer_printf(&text, "%s", source.trim ? "" : " a , b \n");
        transcript expected = {0}, got = {0};
        read_plainly(tn_buffer_text(&text), &options, &expected);
        read_with_runtime(tn_buffer_text(&text), &options, &got);
        expect_agreement(&expected, &got, round);
        tn_buffer_free(&expected.text);
        tn_buffer_free(&text);
    }
}

static void shards_add_up_to_the_whole(void **state)
{
    (void)state;
    tn_limits.threads = 1;
    for (int round = 0; round < 300; round++) {
        seed = (uint64_t)round << 20;
        tn_source_options source;
        tn_csv_options options = options_from(below(1 << 21), &source);
        tn_buffer text = random_file(&options);
        transcript expected = {0}, got = {0};
        read_plainly(tn_buffer_text(&text), &options, &expected);
        tn_shard.count = 2 + below(9);
        for (tn_shard.number = 1; tn_shard.number <= tn_shard.count; tn_shard.number++) {
            tn_limits.chunk_bytes = random_chunk_size();
            read_with_runtime(tn_buffer_text(&text), &options, &got);
            if (tn_buffer_size(&got.text) >= 7 && memcmp(got.text.at - 7, "failed\n", 7) == 0)
                break;
        }
        expect_agreement(&expected, &got, round);
        tn_buffer_free(&expected.text);
        tn_buffer_free(&text);
    }
    tn_shard.number = tn_shard.count = 1;
}

static void expect_rows(tn_header_rule header, const char *text, const char *rows)
{
    static const tn_source_column columns[] = {{.name = "id"}, {.name = "town_name"}};
    const tn_source_options source = {"rows", columns, 2, .trim = true, .header = header, .quiet = true};
    const tn_csv_options options = {.source = &source, .separator = ",", .quote = '"'};
    for (tn_limits.chunk_bytes = 1; tn_limits.chunk_bytes < 1 << 20; tn_limits.chunk_bytes *= 7) {
        transcript got = {0};
        read_with_runtime((tn_str){text, strlen(text)}, &options, &got);
        tn_buffer_append(&got.text, "", 1);
        assert_string_equal(got.text.data, rows);
        tn_buffer_free(&got.text);
    }
}

static void headers_are_found_as_people_save_them(void **state)
{
    (void)state;
    expect_rows(TN_HEADER_BY_NAME, "\xef\xbb\xbf\"Town Name\";x; ID \r\nAyr;;1", "2 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "\"Title, unclosed\n\nid|\"town\r\nname\"\n1|Ayr\n", "5 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "sep=^\nid^town_name\n1^Ayr\n\x1a", "3 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "_id,id,town_name\n0,1,Ayr\n", "2 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "id,town_name", "");
    expect_rows(TN_HEADER_BY_NAME, "id,town_name\n1,Ayr\n\xef\xbb\xbfid,town_name\n",
                "2 [1][Ayr]\n3 bad \xef\xbb\xbfid,town_name\n");
    expect_rows(TN_HEADER_BY_NAME, "", "failed\n");
    expect_rows(TN_HEADER_BY_NAME, "id,town\n1,Ayr\n", "failed\n");
    expect_rows(TN_HEADER_BY_NAME, "id,ID,town_name\n", "failed\n");
    expect_rows(TN_HEADER_SKIP, "\n,\n\"a\nb\",c\n1,Ayr\n", "5 [1][Ayr]\n");
    expect_rows(TN_HEADER_SKIP, "", "");
    expect_rows(TN_HEADER_NONE, "sep=;\n1;Ayr\n", "2 [1][Ayr]\n");
}

static void trailing_separators_pass_only_as_the_habit_of_a_file(void **state)
{
    (void)state;
    expect_rows(TN_HEADER_BY_NAME, "id,town_name,\n1,Ayr,\n", "2 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "id,town_name,,\n1,Ayr\n", "2 [1][Ayr]\n");
    expect_rows(TN_HEADER_BY_NAME, "id,town_name\n1,Ayr,\n2,Ely,\n", "2 [1][Ayr]\n3 [2][Ely]\n");
    expect_rows(TN_HEADER_NONE, "1,Ayr,\n2,Ely, x\n", "1 [1][Ayr]\n2 bad 2,Ely, x\n");
    expect_rows(TN_HEADER_BY_NAME, "id,town_name\n1,Ayr,\n2,Ely\n", "2 bad 1,Ayr,\n3 [2][Ely]\n");
}

/* Whether a row is the last is known only from later blocks, and perhaps only from later shards. */
static void a_last_total_is_found_wherever_the_file_is_cut(void **state)
{
    (void)state;
    tn_source_options source;
    tn_csv_options options = options_from(0x7ffff & ~0x20007, &source);
    source.totals_rule = TN_TOTALS_ARE_BAD;
    for (int round = 0; round < 600; round++) {
        seed = (uint64_t)round;
        tn_buffer text = {0};
        add_sound_rows(&text, &options, "\n");
        for (uint32_t rows = below(30); rows > 0; rows--)
            tn_buffer_printf(&text, "%s", ONE_OF("Total,firm\n", "a,b\r\n", "\n"));
        tn_buffer_printf(&text, "Total,all%s", ONE_OF("", "\n", "\r\n\r\n,\r\n\r\n\r\n\r\n\r\n\r\n\r\n"));
        transcript got = {0};
        tn_shard.count = 1 + below(2) * below(40);
        for (tn_shard.number = 1; tn_shard.number <= tn_shard.count; tn_shard.number++) {
            tn_limits.chunk_bytes = random_chunk_size();
            read_with_runtime(tn_buffer_text(&text), &options, &got);
        }
        tn_buffer_append(&got.text, "", 1);
        assert_string_equal(strstr(got.text.data, "bad"), "bad Total,all\n");
        tn_buffer_free(&got.text);
        tn_buffer_free(&text);
    }
    tn_shard.number = tn_shard.count = 1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_chunk_size_and_thread_count_gives_the_plain_rows),
        cmocka_unit_test(an_oddity_may_fall_at_any_place_in_a_block),
        cmocka_unit_test(shards_add_up_to_the_whole),
        cmocka_unit_test(headers_are_found_as_people_save_them),
        cmocka_unit_test(a_last_total_is_found_wherever_the_file_is_cut),
        cmocka_unit_test(trailing_separators_pass_only_as_the_habit_of_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
