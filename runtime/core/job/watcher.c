/* The thread that waits for the signals which stop a job. Every other thread blocks them.
 *
 * Failure hooks therefore run as ordinary code, whatever the other threads are waiting for.
 * It also lets a job be stopped when it is PID 1, which ignores signals that have no handler. */
#include <tenon/job/job.h>

#include "core/base/messages.h"
#include "core/job/shell.h"

#include <signal.h>

enum { WATCHER_STACK_BYTES = 512 << 10, WATCHER_TICK_NANOSECONDS = 200000000 };

/* Harmless if it comes from elsewhere. */
#define WATCHER_WAKE SIGURG

static const struct watcher_signal {
    int number;
    const char *name;
} watcher_signals[] = {{SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGHUP, "SIGHUP"}};

static sigset_t watcher_awaited;
static pthread_t watcher_thread;
static bool watcher_running;
static bool watcher_dismissed; /* changed only while signals are held */

static void *watcher_watch(void *unused)
{
    for (;;) {
        int number = sigtimedwait(&watcher_awaited, NULL, &(struct timespec){.tv_nsec = WATCHER_TICK_NANOSECONDS});
        tn_signals_hold();
        bool dismissed = watcher_dismissed;
        for (size_t i = 0; i < TN_COUNT(watcher_signals) && !dismissed; i++) {
            if (number == watcher_signals[i].number)
                tn_fail_by_signal(number, watcher_signals[i].name);
        }
        tn_signals_release();
        if (dismissed)
            return unused;
        tn_progress_draw();
    }
}

void tn_watcher_start(void)
{
    sigemptyset(&watcher_awaited);
    sigaddset(&watcher_awaited, WATCHER_WAKE);
    for (size_t i = 0; i < TN_COUNT(watcher_signals); i++) {
        struct sigaction inherited; /* What nohup has set to be ignored stays so. */
        if (sigaction(watcher_signals[i].number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&watcher_awaited, watcher_signals[i].number);
    }
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &watcher_awaited, &before);

    watcher_running = tn_thread_start(&watcher_thread, WATCHER_STACK_BYTES, watcher_watch, NULL);

    /* With no thread to spare, a signal ends the job as SIGKILL would, which publishes nothing either. */
    if (!watcher_running)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tn_watcher_stop(void)
{
    pthread_sigmask(SIG_BLOCK, &watcher_awaited, NULL);
    if (!watcher_running)
        return;
    tn_signals_hold();
    watcher_dismissed = true;
    pthread_kill(watcher_thread, WATCHER_WAKE);
    pthread_detach(watcher_thread); /* Waiting for it to wake would show in the time of a small job. */
    tn_signals_release();
    watcher_running = false;
}
