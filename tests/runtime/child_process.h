/* Runs a part of a job in a child process, since a job that fails exits, and one that succeeds prints. */
#ifndef TESTS_CHILD_PROCESS_H
#define TESTS_CHILD_PROCESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tenon/base/hooks.h>
#include <unistd.h>

typedef struct outcome {
    int status;
    char out[1 << 16], err[1024];
} outcome;

static void run_phases(tn_phase first, tn_phase last)
{
    for (tn_phase phase = first; phase <= last; phase++)
        tn_run_success_hooks(phase);
}

/* Reads the whole file as terminated text, and closes it. */
static void read_and_close(int fd, char *text, size_t room)
{
    const ssize_t size = pread(fd, text, room, 0);
    assert_in_range(size, 0, room - 1);
    text[TN_MAX(size, 0)] = '\0';
    close(fd);
}

/* Calls `work`, and then the success hooks. The result lasts until the next call. */
static const outcome *run_in_child(void (*work)(void))
{
    static outcome result;
    const int out = memfd_create("out", 0), err = memfd_create("err", 0);
    const pid_t child = fork();
    if (child == 0) {
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        work();
        run_phases(TN_PHASE_PRINT, TN_PHASE_RELEASE);
        _exit(TN_EXIT_DONE);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    result.status = WEXITSTATUS(status);
    read_and_close(out, result.out, sizeof result.out);
    read_and_close(err, result.err, sizeof result.err);
    return &result;
}

#endif
