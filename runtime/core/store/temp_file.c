/* Nameless temporary files, and the paged memory that is mapped from them. */
#include <tenon/store/store.h>

#include "core/store/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void temp_fail(const char *verb)
{
    tn_fail_errno("the job has outgrown --memory, and cannot %s a temporary file in %s (--temp names another folder)",
                  verb, tn_limits.temp_dir);
}

/* Each partition of a spill is a file, and many threads may have theirs open. */
static void temp_allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int tn_temp_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, temp_allow_many_files);

    int file = open(tn_limits.temp_dir, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0 && errno == EOPNOTSUPP) {
        /* Network file systems cannot make a file without a name. */
        char *path = tn_format("%s/.tenon-XXXXXX", tn_limits.temp_dir);
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
        free(path);
    }
    if (file < 0)
        temp_fail("create");
    return file;
}

void tn_temp_write(int file, const char *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = pwrite(file, bytes + done, size - done, (off_t)(offset + done));
        if (moved < 0 && errno != EINTR)
            temp_fail("write");
        done += (size_t)TN_MAX(moved, 0);
    }
}

void tn_temp_read(int file, char *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        errno = EIO; /* is reported if the file ends early */
        ssize_t moved = pread(file, bytes + done, size - done, (off_t)(offset + done));
        if (moved <= 0 && errno != EINTR)
            temp_fail("read");
        done += (size_t)TN_MAX(moved, 0);
    }
}

/* The system would keep mapped pages resident for as long as it has room for them. A thread
 * watches instead, while there are mappings, and hands the pages back to their files. */

typedef struct temp_mapping {
    void *start;
    size_t size;
} temp_mapping;

static pthread_mutex_t temp_lock = PTHREAD_MUTEX_INITIALIZER;
static tn_buffer temp_mappings;
static size_t temp_resident_limit;
static bool temp_watched;
static int temp_statm = -1;

static size_t temp_resident_bytes(void)
{
    char text[128] = {0}, *after_total;
    if (pread(temp_statm, text, sizeof text - 1, 0) <= 0 || !strtoull(text, &after_total, 10))
        return 0;
    return strtoull(after_total, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

void tn_temp_trim(void)
{
    pthread_mutex_lock(&temp_lock);
    const bool is_past = tn_buffer_size(&temp_mappings) && temp_resident_bytes() > temp_resident_limit;
    for (char *at = temp_mappings.data; is_past && at != temp_mappings.at; at += sizeof(temp_mapping))
        madvise(((temp_mapping *)at)->start, ((temp_mapping *)at)->size, MADV_DONTNEED);
    pthread_mutex_unlock(&temp_lock);
}

static void *temp_watch(void *unused)
{
    for (bool again = true; again;) {
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
        tn_temp_trim();
        pthread_mutex_lock(&temp_lock);
        again = temp_watched = tn_buffer_size(&temp_mappings) > 0;
        pthread_mutex_unlock(&temp_lock);
    }
    return unused;
}

void *tn_temp_map(size_t size)
{
    /* Reserving the space turns a full disk into an error here, rather than a signal later. */
    int file = tn_temp_open();
    errno = posix_fallocate(file, 0, (off_t)size);
    if (errno)
        temp_fail("write");
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED)
        temp_fail("map");
    close(file);
    madvise(start, size, MADV_RANDOM); /* or each touch would map megabytes, faster than the watcher hands them back */

    pthread_t watcher;
    pthread_mutex_lock(&temp_lock);
    tn_buffer_append(&temp_mappings, &(temp_mapping){start, size}, sizeof(temp_mapping));
    temp_resident_limit = tn_limits.memory;
    if (temp_statm < 0)
        temp_statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (!temp_watched && tn_thread_start(&watcher, TN_TASK_STACK_BYTES, temp_watch, NULL)) {
        temp_watched = true;
        pthread_detach(watcher);
    }
    pthread_mutex_unlock(&temp_lock);
    return start;
}

void tn_temp_unmap(void *start, size_t size)
{
    pthread_mutex_lock(&temp_lock);
    temp_mapping *mapping = (temp_mapping *)temp_mappings.data;
    while (mapping->start != start)
        mapping++;
    temp_mappings.at -= sizeof *mapping;
    *mapping = *(temp_mapping *)temp_mappings.at;
    pthread_mutex_unlock(&temp_lock);
    munmap(start, size);
}
