/* Compiles, caches and runs PCRE2's regular expressions. */
#include <tenon/functions/regex.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>
#include <pthread.h>
#include <stdlib.h>
#include <tenon/store/hash.h>

enum {
    REGEX_LAST_GROUP = 99,
    REGEX_MATCH_LIMIT = 10000000,
    REGEX_FIRST_STACK = 32 << 10,
    REGEX_LARGEST_STACK = 64 << 20,
    REGEX_CACHE_SETS = 256,
    REGEX_CACHE_WAYS = 4,
};

struct tn_fn_regex {
    pcre2_code *code;
    uint32_t flags, groups;
    bool is_machine_code;
    tn_str pattern; /* lies after this structure */
};

/* What each thread needs for a search, made at its first. */
typedef struct regex_thread {
    pcre2_match_data *match;
    const PCRE2_SIZE *bounds; /* of the latest match's groups */
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    tn_fn_regex *cache[REGEX_CACHE_SETS][REGEX_CACHE_WAYS]; /* in each set, newest first */
} regex_thread;

static _Thread_local regex_thread *regex_mine;
static pthread_key_t regex_key;
static pthread_once_t regex_once = PTHREAD_ONCE_INIT;

static void regex_free(tn_fn_regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}

static void regex_leave_thread(void *state)
{
    regex_thread *thread = state;
    for (size_t set = 0; set < REGEX_CACHE_SETS; set++)
        for (size_t way = 0; way < REGEX_CACHE_WAYS; way++)
            regex_free(thread->cache[set][way]);
    pcre2_match_data_free(thread->match);
    pcre2_match_context_free(thread->context);
    pcre2_jit_stack_free(thread->stack);
    free(thread);
}

static _Noreturn void regex_fail_memory(void)
{
    tn_fail(TN_EXIT_LIMIT, "out of memory for a regular expression");
}

static void regex_make_key(void)
{
    if (pthread_key_create(&regex_key, regex_leave_thread) != 0)
        regex_fail_memory();
}

static TN_COLD regex_thread *regex_enter_thread(void)
{
    pthread_once(&regex_once, regex_make_key);
    regex_thread *thread = regex_mine = tn_alloc(sizeof *thread);
    thread->match = pcre2_match_data_create(REGEX_LAST_GROUP + 1, NULL);
    thread->context = pcre2_match_context_create(NULL);
    if (!thread->match || !thread->context || pthread_setspecific(regex_key, thread) != 0)
        regex_fail_memory();
    thread->bounds = pcre2_get_ovector_pointer(thread->match);
    thread->stack = pcre2_jit_stack_create(REGEX_FIRST_STACK, REGEX_LARGEST_STACK, NULL);
    pcre2_jit_stack_assign(thread->context, NULL, thread->stack);
    pcre2_set_match_limit(thread->context, REGEX_MATCH_LIMIT);
    pcre2_set_heap_limit(thread->context, REGEX_LARGEST_STACK >> 10);
    return thread;
}

static regex_thread *regex_this_thread(void)
{
    return TN_LIKELY(regex_mine) ? regex_mine : regex_enter_thread();
}

static uint32_t regex_flags(const char *options)
{
    uint32_t flags = 0;
    for (const char *letter = options; *letter; letter++)
        flags = *letter == 'i' ? PCRE2_CASELESS : *letter == 'c' ? 0 : flags;
    flags |= PCRE2_UTF | (strchr(options, 'w') ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    if (strchr(options, 'l'))
        return flags | PCRE2_LITERAL;
    /* \C could split a character. */
    return flags | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | (strchr(options, 's') ? PCRE2_DOTALL : 0);
}

static const char *regex_reason(tn_eval *ev, int error)
{
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(error, reason, sizeof reason);
    return tn_arena_printf(&ev->arena, "%s", (const char *)reason).ptr;
}

static tn_fn_regex *regex_compile(tn_eval *ev, tn_str pattern, uint32_t flags)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.ptr, pattern.len, flags, &error, &offset, NULL);
    if (!code) {
        if (error == PCRE2_ERROR_HEAP_FAILED)
            regex_fail_memory();
        tn_eval_fail(ev, "%s is no regular expression: %s, after character %zu", tn_arena_quote(&ev->arena, pattern),
                     regex_reason(ev, error), tn_fn_length(tn_fn_slice(pattern, 0, TN_MIN(offset, pattern.len))));
        return NULL;
    }
    tn_fn_regex *regex = tn_alloc(sizeof *regex + pattern.len + TN_PADDING);
    size_t machine_code_size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code_size);
    *regex = (tn_fn_regex){
        code, flags, 0, machine_code_size > 0, {memcpy(regex + 1, pattern.ptr, pattern.len), pattern.len}};
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
    return regex;
}

const tn_fn_regex *tn_fn_regex_constant(tn_str pattern, const char *options)
{
    tn_eval ev = {0};
    const tn_fn_regex *regex = regex_compile(&ev, pattern, regex_flags(options));
    if (!regex)
        tn_fail(TN_EXIT_USAGE, "%.*s", (int)ev.error.len, ev.error.ptr);
    return regex;
}

const tn_fn_regex *tn_fn_regex_cached(tn_eval *ev, tn_str pattern, const char *options)
{
    tn_fn_regex **set = regex_this_thread()->cache[tn_hash(pattern) % REGEX_CACHE_SETS];
    uint32_t flags = regex_flags(options);
    for (size_t way = 0; way < REGEX_CACHE_WAYS && set[way]; way++)
        if (set[way]->flags == flags && tn_str_equal(set[way]->pattern, pattern))
            return set[way];
    tn_fn_regex *regex = regex_compile(ev, pattern, flags);
    if (regex) {
        regex_free(set[REGEX_CACHE_WAYS - 1]);
        for (size_t way = REGEX_CACHE_WAYS - 1; way > 0; way--)
            set[way] = set[way - 1];
        set[0] = regex;
    }
    return regex;
}

unsigned tn_fn_regex_groups(const tn_fn_regex *regex)
{
    return TN_MIN(regex->groups, REGEX_LAST_GROUP);
}

static TN_COLD bool regex_fail_search(tn_eval *ev, const tn_fn_regex *regex, tn_str text, int error)
{
    if (error == PCRE2_ERROR_NOMEMORY)
        regex_fail_memory();
    return tn_eval_fail(ev, "gave up matching %s against %s (%s); avoid a repeat within a repeat",
                        tn_arena_quote(&ev->arena, regex->pattern), tn_arena_quote(&ev->arena, text),
                        regex_reason(ev, error));
}

/* `*matched` is 0 for no match, and else one more than the last group that is set. */
static inline bool regex_search(tn_eval *ev, const tn_fn_regex *regex, tn_str text, size_t start, int *matched)
{
    regex_thread *thread = regex_this_thread();
    int result = (regex->is_machine_code ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)text.ptr, text.len, start, PCRE2_NO_UTF_CHECK, thread->match, thread->context);
    *matched = result == 0 ? REGEX_LAST_GROUP + 1 : TN_MAX(result, 0);
    return result >= PCRE2_ERROR_NOMATCH || regex_fail_search(ev, regex, text, result);
}

/* A group of this thread's latest match. */
static tn_str regex_group(tn_str text, int matched, size_t group)
{
    const PCRE2_SIZE *bounds = regex_mine->bounds + 2 * group;
    return group < (size_t)matched && bounds[0] < bounds[1] ? tn_fn_slice(text, bounds[0], bounds[1]) : TN_STR("");
}

bool tn_fn_regex_test(tn_eval *ev, const tn_fn_regex *regex, tn_str text, bool *found)
{
    int matched;
    bool searched = regex_search(ev, regex, text, 0, &matched);
    *found = matched > 0;
    return searched;
}

bool tn_fn_regex_extract(tn_eval *ev, const tn_fn_regex *regex, tn_str text, int64_t group, tn_str *part)
{
    if ((uint64_t)group > tn_fn_regex_groups(regex))
        return tn_eval_fail(ev, "%s has no group %" PRId64, tn_arena_quote(&ev->arena, regex->pattern), group);
    int matched;
    bool searched = regex_search(ev, regex, text, 0, &matched);
    *part = regex_group(text, matched, (size_t)group);
    return searched;
}

bool tn_fn_regex_check_replacement(tn_eval *ev, tn_str replacement, unsigned groups)
{
    for (size_t at = 0; at < replacement.len; at++) {
        if (replacement.ptr[at] != '\\')
            continue;
        unsigned next = ++at < replacement.len ? (unsigned char)replacement.ptr[at] : 0;
        if (next != '\\' && next - '0' > TN_MIN(groups, 9))
            return tn_eval_fail(ev,
                                "in the replacement %s, a \\ must be followed by another or by a group from 0 to %u",
                                tn_arena_quote(&ev->arena, replacement), TN_MIN(groups, 9));
    }
    return true;
}

static char *regex_append_replacement(tn_eval *ev, char *at, tn_str replacement, tn_str text, int matched)
{
    for (size_t place; (place = tn_fn_find(replacement, TN_STR("\\"))) != TN_FN_ABSENT;) {
        char next = replacement.ptr[place + 1];
        at = tn_fn_append(ev, at, tn_fn_slice(replacement, 0, place));
        at = tn_fn_append(ev, at, next == '\\' ? TN_STR("\\") : regex_group(text, matched, (size_t)(next - '0')));
        replacement = tn_fn_slice(replacement, place + 2, replacement.len);
    }
    return tn_fn_append(ev, at, replacement);
}

bool tn_fn_regex_replace(tn_eval *ev, const tn_fn_regex *regex, tn_str text, tn_str replacement, bool all,
                         tn_str *replaced)
{
    if (!tn_fn_regex_check_replacement(ev, replacement, regex->groups))
        return false;
    char *at = NULL;
    size_t copied = 0;
    for (size_t start = 0; start <= text.len && (all || !at);) {
        int matched;
        if (!regex_search(ev, regex, text, start, &matched))
            return false;
        if (!matched)
            break;
        size_t from = regex_mine->bounds[0], to = regex_mine->bounds[1];
        /* An empty match where the last one ended does not count. */
        if (!at || to > copied) {
            at = tn_fn_append(ev, at ? at : tn_arena_reserve(&ev->arena, text.len), tn_fn_slice(text, copied, from));
            at = regex_append_replacement(ev, at, replacement, text, matched);
            copied = to;
        }
        start = to > start ? to : to + (to < text.len ? tn_fn_char_size(text.ptr[to]) : 1);
    }
    *replaced = at ? tn_arena_keep(&ev->arena, tn_fn_append(ev, at, tn_fn_slice(text, copied, text.len))) : text;
    return true;
}
