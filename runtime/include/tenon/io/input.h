/* The bytes of an input, from a file or a pipe. They are decompressed, and
 * converted to UTF-8 if the file declares an encoding. Any fault fails the job. */
#ifndef TENON_IO_INPUT_H
#define TENON_IO_INPUT_H

#include <tenon/io/file.h>

/* The paths of `file`, in name order and ending with NULL: its one path,
 * or the matches of its glob. They last for the job.
 *
 * Under --shard, a main input gives only this shard's files, which may be none.
 * A single file goes to every shard, whose reader takes its part or refuses. */
const char *const *tn_input_paths(const tn_file *file);

/* Whether the reader must take only this shard's part of the file. */
bool tn_input_splits(const tn_file *file);

/* The bytes that this run will read of `file`, for the progress bar, or -1 if
 * they come through a pipe. A missing file counts for nothing. */
int64_t tn_input_total_size(const tn_file *file);

/* The bytes that all inputs have read so far, for the progress bar. Atomic. */
extern uint64_t tn_input_bytes_read;

/* What messages call a path: itself, or "stdin". */
const char *tn_input_name(const char *path);

typedef struct tn_input tn_input;

tn_input *tn_input_open(const tn_file *file, const char *path);

/* Reads `file` from the start of `fd`, a regular file that stays open. */
tn_input *tn_input_borrow(const tn_file *file, int fd);

void tn_input_close(tn_input *input);

/* About tn_limits.chunk_bytes of the input, cut anywhere. */
typedef struct tn_block {
    uint64_t offset; /* in the file, before any decoding */
    size_t size;
    bool last; /* every input has a last block, which may be empty */
} tn_block;

/* A block is read in two steps, which together append its bytes to `into`.
 * Claims go one at a time and do what must be serial; loads may overlap. */
void tn_input_claim(tn_input *input, tn_block *block, tn_buffer *into);
void tn_input_load(tn_input *input, const tn_block *block, tn_buffer *into);

/* Does both steps. Returns false once it has appended the last block. */
bool tn_input_read(tn_input *input, tn_buffer *into);

/* A plain file's size, or -1 for a pipe or a compressed file. */
int64_t tn_input_size(const tn_input *input);

/* Makes the next claim start at `offset`, in bytes before decoding. Returns false,
 * and does nothing, for a pipe, a compressed file or an encoding of several bytes. */
bool tn_input_seek(tn_input *input, uint64_t offset);

/* For formats that seek: reads exactly `size` raw bytes of a plain file. */
void tn_input_read_at(tn_input *input, void *to, size_t size, uint64_t offset);

#endif
