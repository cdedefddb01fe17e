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
static pthread_mutex_t hooks_lock = PTHREAD_MUTEX_INITIALIZER, hooks_signal_lock = PTHREAD_MUTEX_INITIALIZER;

static void hooks_add(hooks_entry **link, bool at_end, void (*action)(void *), void *subject)
{
    hooks_entry *hook = tn_alloc(sizeof *hook);
    pthread_mutex_lock(&hooks_lock);
    while (at_end && *link)
        link = &(*link)->next;
    *hook = (hooks_entry){*link, action, subject};
    *link = hook;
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
    hooks_add(&hooks_on_success[phase], true, action, subject);
}

void tn_on_failure(void (*undo)(void *), void *subject)
{
    hooks_add(&hooks_on_failure, false, undo, subject);
}

void tn_run_success_hooks(tn_phase phase)
{
    hooks_run(&hooks_on_success[phase]);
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
