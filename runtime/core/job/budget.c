/* Works out the threads, the memory and the shard of the run, from the command line and the machine. */
#include <tenon/job/job.h>

#include "core/job/shell.h"

#include <malloc.h>
#include <stdlib.h>
#include <strings.h>

enum {
    BUDGET_MOST_THREADS = 1024,
    BUDGET_MOST_SHARDS = 1000000,
    BUDGET_CHUNK_BYTES = 256 << 10,
    BUDGET_THREAD_BYTES = 8 << 20,         /* a thread's chunks in flight take up to half of this */
    BUDGET_MALLOC_ARENA_BYTES = 128 << 20, /* the address space that glibc maps to make one */
};

static unsigned budget_threads(const char *given, size_t memory)
{
    if (!given) {
        size_t allowed = tn_machine_threads(""), affordable = TN_MAX(memory / BUDGET_THREAD_BYTES, (size_t)1);
        return (unsigned)TN_MIN(TN_MIN(allowed, affordable), (size_t)BUDGET_MOST_THREADS);
    }
    uint64_t count;
    if (!tn_options_parse_count(given, &count) || count < 1 || count > BUDGET_MOST_THREADS)
        tn_fail(TN_EXIT_USAGE, "--threads takes a number from 1 to %d, not '%s'", BUDGET_MOST_THREADS, given);
    return (unsigned)count;
}

/* Threads reserve address space that they never touch. Under a limit on it, their stacks and chunks
 * get a quarter and malloc's arenas an eighth, so that the rest is there for rows. */
static unsigned budget_fit_address_space(unsigned threads)
{
    const size_t space = tn_machine_address_space();
#ifdef M_ARENA_MAX
    const size_t arenas = space / 8 / BUDGET_MALLOC_ARENA_BYTES + 1;
    if (arenas < 2 * (size_t)threads + 2)
        mallopt(M_ARENA_MAX, (int)arenas);
#endif
    const size_t affordable = space / 4 / (TN_WORKER_STACK_BYTES + TN_TASK_STACK_BYTES + BUDGET_THREAD_BYTES);
    return (unsigned)TN_MIN((size_t)threads, TN_MAX(affordable, (size_t)1));
}

static size_t budget_memory(const char *given)
{
    if (!given) /* The rest is for chunks in flight and for the kernel's buffers. */
        return tn_machine_memory("") / 4 * 3;

    static const char units[] = "KMGT";
    char *unit;
    double bytes = strtod(given, &unit);
    unit += strspn(unit, " ");
    const char *known = *unit ? strchr(units, *unit & ~('a' - 'A')) : NULL;
    if (known) {
        bytes *= (double)((uint64_t)1 << 10 * (known - units + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || !(bytes >= 1 && bytes < 0x1p62))
        tn_fail(TN_EXIT_USAGE, "--memory takes a size such as 512M or 2G, not '%s'", given);
    return (size_t)bytes;
}

/* Tests make chunks tiny, to put a boundary at every place in a row. */
static size_t budget_chunk_bytes(void)
{
    const char *given = getenv("TENON_CHUNK_BYTES");
    uint64_t bytes = BUDGET_CHUNK_BYTES;
    if (given && *given && (!tn_options_parse_count(given, &bytes) || bytes < 1 || bytes > TN_MAX_ROW_BYTES))
        tn_fail(TN_EXIT_USAGE, "TENON_CHUNK_BYTES must be from 1 to %zu, not '%s'", TN_MAX_ROW_BYTES, given);
    return bytes;
}

static const char *budget_temp_dir(const char *given)
{
    given = given ? given : getenv("TMPDIR");
    return given && *given ? given : "/tmp";
}

static struct tn_shard budget_shard(const char *given)
{
    char *end;
    uint64_t number = *given >= '0' && *given <= '9' ? strtoull(given, &end, 10) : 0, count;
    if (!number || *end != '/' || !tn_options_parse_count(end + 1, &count) || number > count ||
        count > BUDGET_MOST_SHARDS)
        tn_fail(TN_EXIT_USAGE, "--shard takes K/N, with K from 1 to N and N up to %d, not '%s'", BUDGET_MOST_SHARDS,
                given);
    if (count > 1 && tn_this_job->unshardable)
        tn_fail(TN_EXIT_USAGE, "--shard cannot divide this job: %s", tn_this_job->unshardable);
    if (count > 1 && tn_this_job->reads_clock && !tn_options_last(TN_OPTION_NOW))
        tn_fail(TN_EXIT_USAGE, "--shard needs --now, the same for every shard, since this job uses the time");
    return (struct tn_shard){(unsigned)number, (unsigned)count};
}

void tn_budget_resolve(void)
{
    size_t memory = budget_memory(tn_options_last(TN_OPTION_MEMORY));
    tn_limits = (tn_budget){
        .threads = budget_fit_address_space(budget_threads(tn_options_last(TN_OPTION_THREADS), memory)),
        .memory = memory,
        .chunk_bytes = budget_chunk_bytes(),
        .temp_dir = budget_temp_dir(tn_options_last(TN_OPTION_TEMP)),
    };
    const char *shard = tn_options_last(TN_OPTION_SHARD);
    if (shard)
        tn_shard = budget_shard(shard);
}
