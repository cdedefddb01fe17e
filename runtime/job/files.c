/* Brings the spec's paths and settings together with the command line's. */
#include <tenon/job.h>

#include "job/shell.h"

#include <stdlib.h>

static tn_arena files_arena;

static void files_place(tn_file *file, const char *dir)
{
    file->own_to_shard = tn_params_mention_shard(file->path);
    file->path = tn_job_expand(file->path);
    if (!dir || strcmp(dir, ".") == 0 || !*file->path || *file->path == '/' || strcmp(file->path, "-") == 0)
        return;
    size_t length = strlen(dir);
    const char *slash = dir[length - 1] == '/' ? "" : "/";
    file->path = tn_arena_printf(&files_arena, "%s%s%s", dir, slash, file->path).ptr;
    file->dir_length = length + strlen(slash);
}

static void files_replace_path(tn_option option, const char *assignment)
{
    bool is_output = option == TN_OPTION_OUT;
    tn_buffer choices = {0};
    for (tn_file *const *each = tn_this_job->files; each && *each; each++) {
        tn_file *file = *each;
        if (file->is_output != is_output)
            continue;
        const char *path = tn_options_value_for(assignment, file->flow);
        if (path) {
            file->path = path;
            file->dir_length = 0;
            file->own_to_shard = true;
            tn_buffer_free(&choices);
            return;
        }
        tn_options_list(&choices, file->flow);
    }
    tn_options_refuse(tn_option_forms[option].name, is_output ? "output file" : "input file", assignment, &choices);
}

static void files_set(const tn_setting *setting, const char *given)
{
    tn_str text = tn_arena_copy(&files_arena, given, strlen(given));
    if (setting->kind == TN_SETTING_TEXT) {
        bool is_tab = strcmp(given, "\\t") == 0 || strcmp(given, "tab") == 0;
        *(const char **)setting->value = is_tab ? TN_STR("\t").ptr : text.ptr;
    } else if (setting->kind == TN_SETTING_COUNT) {
        if (!tn_options_parse_count(given, setting->value))
            tn_fail(TN_EXIT_USAGE, "--set %s takes a whole number, not '%s'", setting->name, given);
    } else {
        tn_value value;
        if (!tn_value_parse(&(tn_value_rule){.type.kind = TN_BOOL}, &tn_plain_numbers, text, &value, NULL,
                            &files_arena))
            tn_fail(TN_EXIT_USAGE, "--set %s takes true or false, not '%s'", setting->name, given);
        *(bool *)setting->value = value.truth;
    }
}

static void files_apply_setting(const char *assignment)
{
    tn_buffer choices = {0};
    for (const tn_setting *setting = tn_this_job->settings; setting && setting->name; setting++) {
        const char *given = tn_options_value_for(assignment, setting->name);
        if (given) {
            files_set(setting, given);
            tn_buffer_free(&choices);
            return;
        }
        tn_options_list(&choices, setting->name);
    }
    tn_options_refuse("--set", "setting", assignment, &choices);
}

void tn_files_resolve(void)
{
    const char *given = tn_options_last(TN_OPTION_DIR);
    for (tn_file *const *file = tn_this_job->files; file && *file; file++)
        files_place(*file, given);
    for (size_t cursor = 0; (given = tn_options_next(TN_OPTION_IN, &cursor));)
        files_replace_path(TN_OPTION_IN, given);
    for (size_t cursor = 0; (given = tn_options_next(TN_OPTION_OUT, &cursor));)
        files_replace_path(TN_OPTION_OUT, given);
    for (tn_file *const *file = tn_this_job->files; file && *file; file++) {
        if (!*(*file)->path)
            tn_fail(TN_EXIT_USAGE, "the path of '%s' is empty", (*file)->flow);
    }

    for (const tn_setting *setting = tn_this_job->settings; setting && setting->name; setting++) {
        const char **text = setting->value;
        if (setting->kind == TN_SETTING_TEXT && *text)
            *text = tn_job_expand(*text);
    }
    for (size_t cursor = 0; (given = tn_options_next(TN_OPTION_SET, &cursor));)
        files_apply_setting(given);
}
