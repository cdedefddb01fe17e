/* The parts of a split output: the names of its files, the gathering of each key's rows, and old files. */
#ifndef TENON_MODULES_SPLIT_SPLIT_H
#define TENON_MODULES_SPLIT_SPLIT_H

#include <tenon/split/split.h>

/* Whether the path has holes. Fails the job if --out has left only some. */
bool tn_split_has_holes(const tn_split *split);

/* The path of a key's file. Fails the job if a name is too long. */
const char *tn_split_path(const tn_split *split, tn_str key, tn_arena *arena);

/* A glob that matches every key's file. */
const char *tn_split_pattern(const tn_split *split, tn_arena *arena);

/* The deepest folder that holds every key's file. */
const char *tn_split_folder(const tn_split *split, tn_arena *arena);

/* One thread's memory for tn_split_gather(). Starts zeroed. */
typedef struct tn_split_scratch {
    tn_buffer rows, slots, keys, text, records;
} tn_split_scratch;

/* Replaces generated rows with a record for each key, whose payload is that key's rows as `format` has prepared them.
 * Without `by_key`, there is one record. */
void tn_split_gather(tn_buffer *buffer, tn_sink *format, bool by_key, tn_split_scratch *scratch);
void tn_split_scratch_free(tn_split_scratch *scratch);

/* Applies `old_files`, once the output has finished. */
void tn_split_settle_old_files(const tn_split *split);

#endif
