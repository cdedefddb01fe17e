/* The lists of hooks. A hook leaves its list before it runs, so one that fails does not run twice. */
#include <tenon/base/hooks.h>

#include <pthread.h>
#include <stdlib.h>

typedef struct hooks_entry {
    struct hooks_entry *next;
    void (*action)(void *);
    void *subject;
} hooks_entry;

static hooks_entry *hooks_on_success[TN_PHASE_RELEASE + 1], *hooks_on_failure;
static hooks_entry *hooks_latest[TN_PHASE_RELEASE + 1]; /* the last of each list, or NULL */
static pthread_mutex_t hooks_lock = PTHREAD_MUTEX_INITIALIZER, hooks_signal_lock = PTHREAD_MUTEX_INITIALIZER;

/* Adds a hook after `*latest`, or at the front if `latest` is NULL. */
static void hooks_add(hooks_entry **link, hooks_entry **latest, void (*action)(void *), void *subject)
{
    hooks_entry *hook = tn_alloc(sizeof *hook);
    pthread_mutex_lock(&hooks_lock);
    if (latest && *latest)
        link = &(*latest)->next;
    *hook = (hooks_entry){*link, action, subject};
    *link = hook;
    if (latest)
        *latest = hook;
    pthread_mutex_unlock(&hooks_lock);
}

static void hooks_run(hooks_entry **list)
{
    for (;;) {
        pthread_mutex_lock(&hooks_lock);
        hooks_entry *hook = *list;
        *list = hook ? hook->next : NULL;
        pthread_mutex_unlock(&hooks_lock);
        if (!hook)
            return;
        hook->action(hook->subject);
        free(hook);
    }
}

void tn_on_success(tn_phase phase, void (*action)(void *), void *subject)
{
    hooks_add(&hooks_on_success[phase], &hooks_latest[phase], action, subject);
}

void tn_on_failure(void (*undo)(void *), void *subject)
{
    hooks_add(&hooks_on_failure, NULL, undo, subject);
}

void tn_run_success_hooks(tn_phase phase)
{
    tn_run_hooks_after(phase, NULL);
}

void *tn_latest_hook(tn_phase phase)
{
    return hooks_latest[phase];
}

void tn_run_hooks_after(tn_phase phase, void *hook)
{
    hooks_entry **link = hook ? &((hooks_entry *)hook)->next : &hooks_on_success[phase];
    while (*link) { /* A hook may add others. */
        hooks_entry *list = *link;
        *link = NULL;
        hooks_latest[phase] = hook;
        hooks_run(&list);
    }
}

void tn_run_failure_hooks(void)
{
    hooks_run(&hooks_on_failure);
}

void tn_signals_hold(void)
{
    pthread_mutex_lock(&hooks_signal_lock);
}

void tn_signals_release(void)
{
    pthread_mutex_unlock(&hooks_signal_lock);
}
