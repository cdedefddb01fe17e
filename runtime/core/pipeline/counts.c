/* The extra counts of all flows, in one list that only grows. */
#include <tenon/pipeline/counts.h>

#include <pthread.h>

static tn_extra_count *counts_list;
static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;

void tn_job_count(const char *flow, const char *what, uint64_t rows)
{
    if (rows == 0)
        return;
    pthread_mutex_lock(&counts_lock);
    tn_extra_count **place = &counts_list;
    while (*place && (strcmp((*place)->flow, flow) != 0 || strcmp((*place)->what, what) != 0))
        place = &(*place)->next;
    if (!*place) {
        tn_extra_count *added = tn_alloc(sizeof *added);
        *added = (tn_extra_count){.flow = flow, .what = what};
        __atomic_store_n(place, added, __ATOMIC_RELEASE);
    }
    __atomic_fetch_add(&(*place)->rows, rows, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&counts_lock);
}

/* Takes no lock, since a failing job writes its stats while other threads may hold it. */
const tn_extra_count *tn_extra_count_next(const char *flow, const tn_extra_count *previous)
{
    const tn_extra_count *extra = __atomic_load_n(previous ? &previous->next : &counts_list, __ATOMIC_ACQUIRE);
    while (extra && strcmp(extra->flow, flow) != 0)
        extra = __atomic_load_n(&extra->next, __ATOMIC_ACQUIRE);
    return extra;
}
