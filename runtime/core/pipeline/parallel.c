/* Starts threads, and runs loops on several of them. */
#include <tenon/pipeline/pipeline.h>

#include <stdlib.h>

bool tn_thread_start(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *subject)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    bool started = pthread_create(thread, &attributes, work, subject) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

typedef struct parallel_work {
    void (*task)(void *subject, size_t i);
    void *subject;
    size_t count, next;
} parallel_work;

static void *parallel_worker(void *shared)
{
    parallel_work *work = shared;
    for (size_t i; (i = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED)) < work->count;)
        work->task(work->subject, i);
    return NULL;
}

void tn_parallel(size_t count, void (*task)(void *subject, size_t i), void *subject)
{
    parallel_work work = {task, subject, count, 0};
    size_t wanted = TN_MIN(count, (size_t)tn_limits.threads), started = 0;
    pthread_t *threads = tn_alloc((wanted + 1) * sizeof *threads);

    /* A thread that cannot start only leaves more work for the others. */
    while (started + 1 < wanted && tn_thread_start(&threads[started], TN_TASK_STACK_BYTES, parallel_worker, &work))
        started++;
    parallel_worker(&work);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}
