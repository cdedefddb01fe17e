#include <tenon/job/job.h>

#include "core/io/glob.h"
#include "core/job/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <tenon/base/utf8.h>
#include <tenon/calendar.h>
#include <time.h>
#include <unistd.h>

enum { PARAMS_LARGEST_FILE = 1 << 20, PARAMS_READ_BYTES = 4096 };

typedef struct params_state {
    const char *given; /* as its source spelt it, or NULL */
    tn_value value;
    tn_str text; /* in its default spelling */
} params_state;

int64_t tn_now;

static params_state *params_states;
static tn_buffer params_files; /* the paths that were read */

/* Holds values and expanded texts to the end of the job. */
static tn_arena params_arena;
static pthread_mutex_t params_lock = PTHREAD_MUTEX_INITIALIZER;

static const tn_type params_timestamp = {.kind = TN_TIMESTAMP};

static tn_str params_keep(const char *text)
{
    return tn_arena_copy(&params_arena, text, strlen(text));
}

/* Gives the file's text, without a byte order mark. It may be a pipe. */
static char *params_read_file(const char *path, const char *named_by)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    tn_buffer text = {0};
    for (ssize_t size = 1; size != 0;) {
        size = fd < 0 ? -1 : read(fd, tn_buffer_reserve(&text, PARAMS_READ_BYTES), PARAMS_READ_BYTES);
        if (size < 0 && errno != EINTR)
            tn_fail_errno("cannot read %s, which %s names", path, named_by);
        text.at += TN_MAX(size, 0);
        if (tn_buffer_size(&text) > PARAMS_LARGEST_FILE)
            tn_fail(TN_EXIT_LIMIT, "%s, which %s names, is past the limit of 1 MiB", path, named_by);
    }
    close(fd);
    tn_buffer_append(&params_files, (const void *)&path, sizeof path);
    if (memchr(text.data, '\0', tn_buffer_size(&text)))
        tn_fail(TN_EXIT_USAGE, "%s, which %s names, holds a zero byte; save it as UTF-8", path, named_by);
    *text.at = '\0';
    const char *start = text.data + (strncmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    char *kept = tn_arena_alloc(&params_arena, strlen(start) + 1);
    memcpy(kept, start, strlen(start) + 1);
    tn_buffer_free(&text);
    return kept;
}

const char *tn_params_file(size_t index)
{
    return index < tn_buffer_size(&params_files) / sizeof(char *) ? ((const char **)params_files.data)[index] : NULL;
}

static char *params_trim(char *text, const char *leading, const char *trailing)
{
    size_t length = strlen(text);
    while (length && strchr(trailing, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, leading);
}

static void params_assign(const char *assignment, const char *where)
{
    tn_buffer choices = {0};
    for (const tn_param *param = tn_this_job->params; param && param->name; param++) {
        const char *value = tn_options_value_for(assignment, param->name);
        if (value) {
            params_states[param - tn_this_job->params].given = value;
            tn_buffer_free(&choices);
            return;
        }
        tn_options_list(&choices, param->name);
    }
    tn_options_refuse(where, "parameter", assignment, &choices);
}

/* Quotes keep the spaces at a value's ends, as in the files that shells and systemd read. */
static const char *params_unquote(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || (*value != '"' && *value != '\'') || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static void params_assign_from_file(const char *path)
{
    char *rest = params_read_file(path, "--params");
    for (size_t number = 1; rest; number++) {
        bool ends_with_crlf = strncmp(rest + strcspn(rest, "\r\n"), "\r\n", 2) == 0;
        char *value = params_trim(strsep(&rest, ends_with_crlf ? "\n" : "\r\n"), " \t", " \t\r");
        if (!*value || *value == '#')
            continue;
        const char *where = tn_arena_printf(&params_arena, "%s, line %zu", path, number).ptr;
        char *name = params_trim(strsep(&value, "="), "", " \t");
        if (!value)
            tn_fail(TN_EXIT_USAGE, "%s: expected NAME=VALUE", where);
        char *spelt = params_trim(value, " \t", "");
        const char *bare = params_unquote(spelt);
        if (bare == spelt && (strstr(value, " #") || strstr(value, "\t#")))
            tn_fail(TN_EXIT_USAGE, "%s: # may start a comment; give that a line of its own, or quote the value", where);
        params_assign(tn_arena_printf(&params_arena, "%s=%s", name, bare).ptr, where);
    }
}

static const char *params_from_environment(const char *variable)
{
    const char *value = getenv(variable);
    if (value && *value)
        return value;
    const char *file_variable = tn_arena_printf(&params_arena, "%s_FILE", variable).ptr, *path = getenv(file_variable);
    return path && *path ? params_trim(params_read_file(path, file_variable), "", "\r\n") : NULL;
}

static _Noreturn void params_fail_missing(const tn_param *param)
{
    const char *by_variable =
        param->env ? tn_arena_printf(&params_arena, ", or set %s or %s_FILE", param->env, param->env).ptr : "";
    tn_fail(TN_EXIT_USAGE, "parameter '%s' has no value; give --param %s=VALUE%s", param->name, param->name,
            by_variable);
}

static void params_settle(const tn_param *param, params_state *state)
{
    const char *given = state->given;
    given = given || !param->env ? given : params_from_environment(param->env);
    given = given ? given : param->fallback;
    if (!given)
        params_fail_missing(param);
    if (param->secret)
        tn_hide_secret(given);

    tn_str text = params_keep(given);
    tn_value_rule rule = {.type = param->type};
    if (!tn_utf8_valid(text))
        tn_fail(TN_EXIT_USAGE, "parameter '%s' is not valid UTF-8", param->name);
    if (!tn_value_parse(&rule, &tn_plain_numbers, text, &state->value, NULL, &params_arena))
        tn_fail(TN_EXIT_USAGE, "parameter '%s' takes %s: %s", param->name, param->type_name,
                param->secret ? "its secret value is not one"
                              : tn_value_why(&rule, &tn_plain_numbers, text, &params_arena));
    text = tn_value_text(param->type, state->value, &params_arena);
    state->text = tn_arena_copy(&params_arena, text.ptr, text.len);
    if (param->secret)
        tn_hide_secret(state->text.ptr);
    memcpy(param->value, &state->value, tn_type_size(param->type));
}

static int64_t params_instant(const char *given)
{
    if (!given) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
    }
    /* Schedulers spell their instants with an offset. */
    static const char *const with_offset[] = {"%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S.%f%z", NULL};
    tn_value_rule rule = {params_timestamp, with_offset, .also_default = true};
    tn_value value;
    if (!tn_value_parse(&rule, &tn_plain_numbers, params_keep(given), &value, NULL, &params_arena))
        tn_fail(TN_EXIT_USAGE, "--now takes a time such as '2024-03-15 10:30:00', not '%s'", given);
    return value.integer;
}

void tn_params_resolve(void)
{
    tn_now = params_instant(tn_options_last(TN_OPTION_NOW));

    size_t count = 0;
    while (tn_this_job->params && tn_this_job->params[count].name)
        count++;
    params_states = tn_arena_alloc(&params_arena, count * sizeof *params_states);
    memset(params_states, 0, count * sizeof *params_states);

    const char *given;
    for (size_t cursor = 0; (given = tn_options_next(TN_OPTION_PARAMS, &cursor));)
        params_assign_from_file(given);
    for (size_t cursor = 0; (given = tn_options_next(TN_OPTION_PARAM, &cursor));)
        params_assign(given, "--param");
    for (size_t i = 0; i < count; i++)
        params_settle(&tn_this_job->params[i], &params_states[i]);
}

static size_t params_index(const char *name)
{
    for (size_t i = 0; tn_this_job && tn_this_job->params && tn_this_job->params[i].name; i++) {
        if (strcmp(tn_this_job->params[i].name, name) == 0)
            return i;
    }
    tn_fail(TN_EXIT_USAGE, "this job has no parameter '%s'", name);
}

tn_str tn_job_param_text(const char *name)
{
    return params_states[params_index(name)].text;
}

void tn_params_append_literal(tn_buffer *pattern, tn_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (strchr(TN_GLOB_SPECIAL, text.ptr[i]))
            tn_buffer_append(pattern, "\\", 1);
        tn_buffer_append(pattern, text.ptr + i, 1);
    }
}

/* An unset variable in a script gives an empty value, and "${folder}/out.csv" would then be in the root. */
static void params_check_fills_path(size_t index, const char *flow)
{
    const tn_param *param = &tn_this_job->params[index];
    if (!params_states[index].text.len && !(param->fallback && !*param->fallback))
        tn_fail(TN_EXIT_USAGE, "parameter '%s' is empty, but is part of the path of '%s'; default = \"\" allows that",
                param->name, flow);
}

/* `hole` is what stands between the braces: a name, and perhaps a colon and a date format. */
static void params_fill_hole(tn_buffer *out, char *hole, const char *pattern_of)
{
    char *format = hole;
    const char *name = strsep(&format, ":");
    if (strcmp(name, "shard") == 0) {
        tn_buffer_printf(out, "%u", tn_shard.number);
        return;
    }
    tn_type type = params_timestamp;
    tn_value value = {.integer = tn_now};
    if (strcmp(name, "now") != 0) {
        size_t index = params_index(name);
        type = tn_this_job->params[index].type;
        value = params_states[index].value;
        if (pattern_of)
            params_check_fills_path(index, pattern_of);
    }
    if (format) {
        int64_t instant = type.kind == TN_DATE ? tn_timestamp_from_date(value.days) : value.integer;
        out->at = tn_strftime(tn_buffer_reserve(out, tn_strftime_bound(format)), format, instant);
    } else {
        tn_str text = tn_value_text(type, value, &params_arena);
        if (pattern_of)
            tn_params_append_literal(out, text);
        else
            tn_buffer_append(out, text.ptr, text.len);
    }
}

static const char *params_expand(const char *text, const char *pattern_of)
{
    tn_buffer out = {0};
    pthread_mutex_lock(&params_lock);
    while (*text) {
        const char *close = strncmp(text, "${", 2) == 0 ? strchr(text, '}') : NULL;
        if (strncmp(text, "$${", 3) == 0) {
            tn_buffer_append(&out, "${", 2);
            text += 3;
        } else if (close) {
            char *hole = tn_format("%.*s", (int)(close - text - 2), text + 2);
            params_fill_hole(&out, hole, pattern_of);
            free(hole);
            text = close + 1;
        } else {
            tn_buffer_append(&out, text++, 1);
        }
    }
    const char *expanded = tn_arena_copy(&params_arena, out.data, tn_buffer_size(&out)).ptr;
    pthread_mutex_unlock(&params_lock);
    tn_buffer_free(&out);
    return expanded;
}

const char *tn_job_expand(const char *text)
{
    return params_expand(text, NULL);
}

const char *tn_params_expand_pattern(const char *path, const char *flow)
{
    return params_expand(path, flow);
}

bool tn_params_mention(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, "${")); at++) {
        if ((at == text || at[-1] != '$') && strncmp(at + 2, name, length) == 0 && strcspn(at + 2, ":}") == length)
            return true;
    }
    return false;
}
