/* Takes each key's rows to its file.
 *
 *     rows ──► gather ──┬──► the files of the first keys, which stay open
 *                       └──► a sort by key ──► the other files, one at a time
 *
 * A sink on /dev/null stands for the format until then: it checks the options at once, and prepares all rows. */
#include <tenon/split/split.h>

#include "core/io/pending_output.h"
#include "core/job/shell.h"
#include "modules/split/split.h"

#include <stdlib.h>
#include <tenon/grouping/sort.h>
#include <tenon/io/codec.h>
#include <tenon/job/job.h>
#include <tenon/store/hash.h>

enum {
    SPLIT_SLOTS = 1024, /* several times the files that can be open */
    SPLIT_WRITE_BYTES = 32 << 10,
    SPLIT_MEMORY_PARTS = 32, /* The open files' buffers take one of these. */

    /* What the job keeps until it publishes: for each file, for each byte of its path, and more if it appends. */
    SPLIT_FILE_BYTES = 512,
    SPLIT_PATH_COPIES = 6,
    SPLIT_APPEND_BYTES = 1024,
};

typedef struct split_file {
    tn_sink *sink;
    tn_buffer key, rows; /* Few rows are not worth a write. */
    void *earlier_hook;
} split_file;

typedef struct split_sink {
    tn_sink sink, sorted_sink;
    const tn_split *split;
    const char *folder; /* NULL if every row goes to `format` */
    tn_file nowhere;
    tn_sink *format;
    tn_split_scratch *scratch; /* for each thread */

    split_file *slots[SPLIT_SLOTS];
    size_t room; /* for more open files; once it is zero, it stays so */
    tn_sink *sorted;
    split_file current; /* of the sort's rows */

    uint64_t file_count;
    size_t kept_bytes;
} split_sink;

/* Paths are for one thread at a time, and two split outputs may commit at once. */
static pthread_mutex_t split_lock = PTHREAD_MUTEX_INITIALIZER;
static tn_arena split_arena;

static void split_check_unused(const tn_split *split, const char *path)
{
    const char *user = tn_clashes_user_of(path, split->readers);
    if (user)
        tn_fail(
            TN_EXIT_USAGE,
            "output '%s' would write %s, which %s uses; write it elsewhere, or have an input wait for it with 'after'",
            split->file->flow, path, user);
}

static void split_check_path(split_sink *self, const char *path)
{
    const tn_file *whole = self->split->file;
    const tn_pending *other = tn_pending_at(path);
    while (other && other->follower)
        other = other->follower;
    if (other && other->file.split_folder == self->folder)
        tn_fail(TN_EXIT_DATA, "output '%s': two keys would share the file %s; put a / between the columns in its path",
                whole->flow, path);
    split_check_unused(self->split, path);
    self->kept_bytes += SPLIT_FILE_BYTES + SPLIT_PATH_COPIES * strlen(path) + (whole->append ? SPLIT_APPEND_BYTES : 0);
    if (self->kept_bytes > tn_limits.memory)
        tn_fail(TN_EXIT_LIMIT,
                "output '%s': the names of more than %llu files do not fit in the memory limit; raise --memory",
                whole->flow, (unsigned long long)self->file_count);
}

/* The caller holds the lock, unless nothing else is running. */
static void split_open_file(split_sink *self, split_file *own, tn_str key)
{
    tn_file *file = tn_arena_alloc(&split_arena, sizeof *file);
    *file = *self->split->file;
    file->path = tn_split_path(self->split, key, &split_arena);
    file->split_folder = self->folder;
    split_check_path(self, file->path);
    self->file_count++;
    own->earlier_hook = tn_latest_hook(TN_PHASE_RELEASE);
    own->sink = self->split->open(file);
    tn_buffer_append(&own->key, key.ptr, key.len);
    tn_sink_begin(own->sink);
}

static void split_flush(split_file *file)
{
    if (tn_buffer_size(&file->rows))
        file->sink->commit(file->sink, 0, tn_buffer_text(&file->rows), 0);
    tn_buffer_cut(&file->rows, 0);
}

static void split_write(split_file *file, tn_str rows)
{
    if (tn_buffer_size(&file->rows) + rows.len > SPLIT_WRITE_BYTES)
        split_flush(file);
    if (rows.len > SPLIT_WRITE_BYTES / 2 && !tn_buffer_size(&file->rows))
        file->sink->commit(file->sink, 0, rows, 0);
    else
        tn_buffer_append(&file->rows, rows.ptr, rows.len);
}

static void split_close_file(split_file *file)
{
    const unsigned worker = tn_worker; /* A sink may finish with a pipeline of its own. */
    split_flush(file);
    tn_sink_finish(file->sink);
    tn_worker = worker;
    tn_buffer_free(&file->key);
    tn_buffer_free(&file->rows);
}

/* NULL if the key's rows must wait. */
static split_file *split_file_for(split_sink *self, tn_str key)
{
    size_t at = (tn_hash(key) >> 16) % SPLIT_SLOTS;
    while (self->slots[at] && !tn_str_equal(tn_buffer_text(&self->slots[at]->key), key))
        at = (at + 1) % SPLIT_SLOTS;
    if (self->slots[at] || !self->room)
        return self->slots[at];
    pthread_mutex_lock(&split_lock);
    self->room = tn_pending_has_room() ? self->room - 1 : 0;
    if (self->room) {
        self->slots[at] = tn_alloc(sizeof(split_file));
        split_open_file(self, self->slots[at], key);
    }
    pthread_mutex_unlock(&split_lock);
    return self->slots[at];
}

static void split_prepare(tn_sink *sink, tn_buffer *buffer)
{
    split_sink *self = (split_sink *)sink;
    tn_split_gather(buffer, self->format, self->folder, &self->scratch[tn_worker]);
}

static void split_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    split_sink *self = (split_sink *)sink;
    for (const char *at = bytes.ptr, *next; at < bytes.ptr + bytes.len; at = next) {
        tn_record record;
        next = tn_record_read(at, &record);
        split_file *file = split_file_for(self, record.key);
        if (file)
            split_write(file, record.payload);
        else if (self->folder)
            self->sorted->commit(self->sorted, lane, (tn_str){at, (size_t)(next - at)}, sequence);
        else
            self->format->commit(self->format, lane, record.payload, sequence);
    }
}

/* A file's sink is freed at once, unless appending will need it. */
static void split_close_current(split_sink *self)
{
    if (!self->current.sink)
        return;
    split_close_file(&self->current);
    if (!self->split->file->append)
        tn_run_hooks_after(TN_PHASE_RELEASE, self->current.earlier_hook);
    self->current.sink = NULL;
}

static void split_commit_sorted(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    split_sink *self = (split_sink *)((char *)sink - offsetof(split_sink, sorted_sink));
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        if (!tn_str_equal(record.key, tn_buffer_text(&self->current.key))) {
            split_close_current(self);
            split_open_file(self, &self->current, record.key);
        }
        split_write(&self->current, record.payload);
    }
}

static void split_begin(tn_sink *sink)
{
    tn_sink_begin(((split_sink *)sink)->format);
}

static void split_finish(tn_sink *sink)
{
    split_sink *self = (split_sink *)sink;
    for (unsigned i = 0; i < tn_limits.threads; i++)
        tn_split_scratch_free(&self->scratch[i]);
    free(self->scratch);
    tn_sink_finish(self->format);
    if (!self->folder)
        return;
    for (size_t i = 0; i < SPLIT_SLOTS; i++) {
        if (self->slots[i])
            split_close_file(self->slots[i]);
        free(self->slots[i]);
    }
    tn_sort_drain(self->sorted, &self->sorted_sink);
    split_close_current(self);
    tn_job_count(self->split->file->flow, self->file_count == 1 ? "file" : "files", self->file_count);
    tn_split_settle_old_files(self->split);
}

/* Compressors and converters keep much memory. An input with `after` looks at pending outputs from its own thread. */
static bool split_can_stream(const tn_split *split)
{
    for (tn_file *const *each = tn_this_job->files; *each; each++) {
        if (!(*each)->is_output && (*each)->sees_outputs)
            return false;
    }
    const tn_file *file = split->file;
    return split->streams && !file->append && !file->encoding && !tn_codec_for(file, file->path);
}

tn_sink *tn_split_open(const tn_split *split)
{
    split_sink *self = tn_alloc(sizeof *self);
    tn_on_success(TN_PHASE_RELEASE, free, self);
    self->sink = (tn_sink){
        .lanes = 1, .begin = split_begin, .prepare = split_prepare, .commit = split_commit, .finish = split_finish};
    self->sorted_sink = (tn_sink){.lanes = 1, .commit = split_commit_sorted};
    self->split = split;
    self->scratch = tn_alloc(tn_limits.threads * sizeof *self->scratch);
    if (!tn_split_has_holes(split)) {
        self->format = split->open(split->file);
        return &self->sink;
    }
    tn_output_check_shard(split->file);
    split_check_unused(split, split->file->path);
    self->folder = tn_split_folder(split, &split_arena);
    self->room = split_can_stream(split) ? tn_limits.memory / SPLIT_MEMORY_PARTS / SPLIT_WRITE_BYTES : 0;
    self->sorted = tn_sort_open(TN_NO_LIMIT);
    self->nowhere = *split->file;
    self->nowhere.path = "/dev/null";
    self->format = split->open(&self->nowhere);
    return &self->sink;
}
