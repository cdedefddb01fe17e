#include <tenon/job/job.h>

#include "core/base/messages.h"
#include "core/job/shell.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

typedef struct job_action {
    void (*action)(void *);
    void *subject;
} job_action;

const tn_job *tn_this_job;

static tn_buffer job_actions[TN_PHASE_RELEASE + 1];
static pthread_mutex_t job_actions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct timespec job_started;

void tn_on_success(tn_phase phase, void (*action)(void *), void *subject)
{
    pthread_mutex_lock(&job_actions_lock);
    tn_buffer_append(&job_actions[phase], &(job_action){action, subject}, sizeof(job_action));
    pthread_mutex_unlock(&job_actions_lock);
}

static void job_run_phase(tn_phase phase)
{
    tn_buffer *actions = &job_actions[phase];
    for (size_t i = 0; i < tn_buffer_size(actions) / sizeof(job_action); i++) {
        job_action next = ((const job_action *)actions->data)[i];
        next.action(next.subject);
    }
    tn_buffer_free(actions);
}

static void job_check_warnings(void)
{
    unsigned long long count = tn_warning_count();
    if (count && tn_options_last(TN_OPTION_STRICT))
        tn_fail(TN_EXIT_DATA, "%llu warning%s under --strict; nothing was published", count, count == 1 ? "" : "s");
}

void tn_job_succeed(void)
{
    job_check_warnings();
    job_run_phase(TN_PHASE_PRINT);
    job_run_phase(TN_PHASE_SYNC);
    job_check_warnings(); /* A later warning cannot hold anything back, so it does not fail the job. */
    tn_watcher_stop();    /* From here on a signal would leave some outputs published and others not. */
    job_run_phase(TN_PHASE_COMMIT);
    job_run_phase(TN_PHASE_RENAME);
    job_run_phase(TN_PHASE_RELEASE);
}

double tn_job_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - job_started.tv_sec) + (double)(now.tv_nsec - job_started.tv_nsec) / 1e9;
}

/* Were stdout closed, the first output file would take its number, and tables would be printed into it. */
static void job_fill_standard_streams(void)
{
    struct pollfd streams[] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    (void)poll(streams, TN_COUNT(streams), 0);
    for (size_t i = 0; i < TN_COUNT(streams); i++) {
        if (streams[i].revents & POLLNVAL && open("/", O_PATH) < 0)
            tn_fail_errno("a standard stream is closed");
    }
}

static void job_prepare(void)
{
    const char *stats = tn_options_last(TN_OPTION_STATS);
    if (stats)
        tn_stats_open(stats);
    tn_options_check();
    tn_watcher_start();
    tn_budget_resolve();
    tn_params_resolve();
    tn_files_resolve();
    tn_clashes_check(stats);
}

int tn_job_main(const tn_job *job, int argc, char **argv)
{
    clock_gettime(CLOCK_MONOTONIC, &job_started);
    tn_this_job = job;
    tn_speaker = job->name;
    job_fill_standard_streams();

    /* A closed pipe or a limit on file size is then a failed write, after which the job can still tidy up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    tn_options_read(argc, argv);
    if (tn_options_last(TN_OPTION_HELP)) {
        tn_help_print(argv[0]);
        return TN_EXIT_DONE;
    }
    if (tn_options_last(TN_OPTION_VERSION)) {
        tn_help_print_version();
        return TN_EXIT_DONE;
    }
    job_prepare();

    bool quiet = tn_options_last(TN_OPTION_QUIET);
    if (!quiet)
        tn_progress_start();
    job->run();
    tn_progress_stop();
    tn_job_check_counts();
    tn_summary_check_minimums();
    tn_job_succeed();

    tn_stats_write_success();
    if (!quiet)
        tn_summary_print();
    return TN_EXIT_DONE;
}
