/* Files appear whole or not at all, and leave nothing else in their folder. */
#include "child_process.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <tenon/append/append.h>

static int enter_folder(void **state)
{
    *state = mkdtemp(tn_format("/tmp/tenon-pending-XXXXXX"));
    return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    const int result = chdir("/") | nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void add_to_file(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(fd, text, strlen(text)) < 0 || close(fd) != 0)
        abort();
}

static const char *content_of(const char *path)
{
    static char text[256];
    read_and_close(open(path, O_RDONLY), text, sizeof text);
    return text;
}

/* The current folder's names, hidden ones too, in order and each with a space after it. */
static const char *listing(void)
{
    static char names[1024];
    struct dirent **entries;
    char *at = stpcpy(names, "");
    const int count = scandir(".", &entries, NULL, alphasort);
    for (int i = 0; i < count; free(entries[i++])) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            at = stpcpy(stpcpy(at, entries[i]->d_name), " ");
    }
    free((void *)entries);
    return names;
}

static void write_rows(const tn_file *file, const char *row)
{
    static const tn_csv_style style = {.separator = TN_STR_INIT(","), .quote = '"', .escape = '"'};
    static const char *const names[] = {"id", "town"};
    tn_sink *sink = tn_text_sink_open(file, TN_STR("id,town\n"), TN_STR(""));
    if (file->append)
        tn_append_to_csv(sink, &style, names, TN_COUNT(names));
    sink->commit(sink, 0, (tn_str){row, strlen(row)}, 0);
    tn_sink_finish(sink);
}

static void write_three_files(void)
{
    static const tn_file files[] = {{.flow = "old", .path = "old.csv", .is_output = true},
                                    {.flow = "new", .path = "deep/er/new.csv", .is_output = true},
                                    {.flow = "last", .path = "last.csv", .is_output = true}};
    for (size_t i = 0; i < TN_COUNT(files); i++)
        write_rows(&files[i], "1,Ayr\n");
}

static void write_and_show_folder(void)
{
    write_three_files();
    dprintf(STDOUT_FILENO, "%s%s", listing(), content_of("old.csv"));
}

static void files_appear_only_on_success(void **state)
{
    (void)state;
    add_to_file("old.csv", "before\n");
    assert_int_equal(chmod("old.csv", 0640), 0);
    const outcome *done = run_in_child(write_and_show_folder);
    assert_int_equal(done->status, TN_EXIT_DONE);
    assert_null(strstr(done->out, "last.csv"));
    assert_non_null(strstr(done->out, "old.csv before\n"));

    assert_string_equal(listing(), "deep last.csv old.csv ");
    assert_string_equal(content_of("old.csv"), "id,town\n1,Ayr\n");
    assert_string_equal(content_of("deep/er/new.csv"), "id,town\n1,Ayr\n");
    struct stat status;
    assert_int_equal(stat("old.csv", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

static void assert_untouched(const outcome *done, tn_exit status, const char *message, const char *names)
{
    assert_int_equal(done->status, status);
    assert_string_equal(done->err, message);
    assert_string_equal(listing(), names);
    assert_string_equal(content_of("old.csv"), "before\n");
}

static void write_and_fail(void)
{
    write_three_files();
    tn_fail(TN_EXIT_DATA, "a bad row");
}

static void sync_and_fail(void)
{
    write_three_files();
    run_phases(TN_PHASE_PRINT, TN_PHASE_SYNC);
    tn_fail(TN_EXIT_SYSTEM, "no commit");
}

static void a_failure_leaves_no_trace(void **state)
{
    (void)state;
    add_to_file("old.csv", "before\n");
    assert_untouched(run_in_child(write_and_fail), TN_EXIT_DATA, "error: a bad row\n", "old.csv ");
    assert_untouched(run_in_child(sync_and_fail), TN_EXIT_SYSTEM, "error: no commit\n", "old.csv ");
}

/* The path is taken after it has been checked, so only the rename can find that out. */
static void block_the_last_rename(void)
{
    write_three_files();
    run_phases(TN_PHASE_PRINT, TN_PHASE_SYNC);
    mkdir("last.csv", 0700);
}

static void a_failing_rename_undoes_the_earlier_ones(void **state)
{
    (void)state;
    add_to_file("old.csv", "before\n");
    assert_untouched(run_in_child(block_the_last_rename), TN_EXIT_SYSTEM,
                     "error: cannot publish last.csv: Is a directory\n", "last.csv old.csv ");
}

static void append_a_row(void)
{
    static const tn_file file = {.flow = "log", .path = "old.csv", .append = &tn_appender, .is_output = true};
    write_rows(&file, "2,Ely\n");
}

static void appending_adds_only_what_the_file_lacks(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, "id,town\n2,Ely\n"},
        {"", "id,town\n2,Ely\n"},
        {"\n", "\nid,town\n2,Ely\n"},
        {"id,town\n1,Ayr\n", "id,town\n1,Ayr\n2,Ely\n"},
        {"id,town\n1,Ayr", "id,town\n1,Ayr\n2,Ely\n"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        if (cases[i][0])
            add_to_file("old.csv", cases[i][0]);
        assert_int_equal(run_in_child(append_a_row)->status, TN_EXIT_DONE);
        assert_string_equal(content_of("old.csv"), cases[i][1]);
        assert_string_equal(listing(), "old.csv ");
        assert_int_equal(unlink("old.csv"), 0);
    }
}

static void appending_refuses_another_layout(void **state)
{
    (void)state;
    add_to_file("old.csv", "before\n");
    assert_untouched(run_in_child(append_a_row), TN_EXIT_DATA,
                     "error: cannot append to old.csv: it starts with 'before', but the new rows' columns are "
                     "'id,town'; make output 'log' match it, or set append = \"unchecked\"\n",
                     "old.csv ");
}

static void append_beside_another_program(void)
{
    append_a_row();
    run_phases(TN_PHASE_PRINT, TN_PHASE_SYNC);
    add_to_file("old.csv", "9,Rye\n");
}

static void appending_keeps_the_rows_of_another_program(void **state)
{
    (void)state;
    add_to_file("old.csv", "id,town\n");
    const outcome *done = run_in_child(append_beside_another_program);
    assert_int_equal(done->status, TN_EXIT_SYSTEM);
    assert_non_null(strstr(done->err, "another program changed old.csv"));
    assert_string_equal(content_of("old.csv"), "id,town\n9,Rye\n");
    assert_string_equal(listing(), "old.csv ");
}

static void write_and_follow(void)
{
    static const tn_file file = {
        .flow = "more", .path = "./old.csv", .append = &tn_appender, .is_output = true, .sees_outputs = true};
    write_three_files();
    write_rows(&file, "2,Ely\n");
}

static void an_output_may_follow_another(void **state)
{
    (void)state;
    add_to_file("old.csv", "before\n");
    assert_int_equal(run_in_child(write_and_follow)->status, TN_EXIT_DONE);
    assert_string_equal(content_of("old.csv"), "id,town\n1,Ayr\n2,Ely\n");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(files_appear_only_on_success),
        IN_FOLDER(a_failure_leaves_no_trace),
        IN_FOLDER(a_failing_rename_undoes_the_earlier_ones),
        IN_FOLDER(appending_adds_only_what_the_file_lacks),
        IN_FOLDER(appending_refuses_another_layout),
        IN_FOLDER(appending_keeps_the_rows_of_another_program),
        IN_FOLDER(an_output_may_follow_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
