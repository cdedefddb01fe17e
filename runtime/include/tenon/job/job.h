/* The shell around a job's pipelines: its command line, its parameters, the
 * account of its rows, and the moment when its outputs are published.
 * Generated code describes itself in a tn_job. Lists end with a NULL name. */
#ifndef TENON_JOB_JOB_H
#define TENON_JOB_JOB_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/value/value.h>

/* An input or an output. Its counts point into the job's array of counts. */
typedef struct tn_flow {
    const char *name;
    bool is_input;
    uint64_t *rows;                            /* sound rows read, or rows written */
    uint64_t *skipped, *bad;                   /* inputs only */
    uint64_t min_rows, max_rows, max_bad_rows; /* UINT64_MAX where there is no maximum */
} tn_flow;

/* Rows that left a map early. */
typedef struct tn_tally {
    const char *map;
    const char *kind; /* "unmatched", "filtered", "duplicates" or "errors" */
    const char *step; /* the join's name, or NULL */
    uint64_t *rows;
    bool kept; /* a left join's: they went on all the same */
} tn_tally;

/* A file that a flow reads or writes. By the time that the job runs, `path` has
 * its parameters filled in and has been resolved against --dir, --in and --out. */
typedef struct tn_file {
    const char *flow; /* as --in, --out and --set know it: a flow's second file is "NAME.2" */
    const char *path;
    const char *encoding;    /* iconv's name for it, or NULL for bytes as they are */
    const char *compression; /* "gzip", "zstd", "none", or NULL to go by the path's ending */
    bool is_output;
    bool append;
    bool sees_outputs; /* it has `after`: it reads, or appends to, what this job has written to its path */
    bool is_main;      /* an input that --shard divides */
    bool is_database;  /* a library reads or changes it in place */

    /* Set at run time: */
    const char *pattern; /* `path` as a glob, in which --dir and parameters stand for themselves; NULL if the same */
    const char *spelt;   /* `path` with its ${...}, as the spec has it; empty after --in or --out */
    bool own_to_shard;   /* no other shard writes this path */
} tn_file;

typedef enum tn_setting_kind {
    TN_SETTING_TEXT,  /* const char * */
    TN_SETTING_COUNT, /* uint64_t */
    TN_SETTING_BOOL   /* bool */
} tn_setting_kind;

/* A variable that --set overwrites. A text's ${...} is filled in before the job runs. */
typedef struct tn_setting {
    const char *name; /* "FLOW.OPTION" */
    tn_setting_kind kind;
    void *value;
} tn_setting;

typedef struct tn_param {
    const char *name;
    const char *type_name;
    tn_type type;
    void *value;                       /* the job's variable, in the type's C form */
    const char *fallback, *env, *help; /* each may be NULL */
    bool secret;
} tn_param;

typedef struct tn_job {
    const char *name;
    const tn_flow *flows;
    const tn_tally *tallies;
    void (*run)(void);
    bool reads_clock; /* so its shards need --now */

    /* Any of these may be NULL. */
    const char *spec_hash;
    const char *unshardable;     /* why the parts of --shard would not add up to the whole */
    const char *const *repeated; /* the flows that every shard goes through whole; ends with NULL */
    const tn_param *params;
    const tn_setting *settings;
    tn_file *const *files;                /* ends with NULL */
    const struct tn_codec *const *codecs; /* likewise */
} tn_job;

/* The job that is running. */
extern const tn_job *tn_this_job;

int tn_job_main(const tn_job *job, int argc, char **argv);

/* A further count of a flow's, such as "trimmed" or "updated". The summary and the stats
 * show it if it is not zero. Any thread may add to it; both names must last for the job. */
void tn_job_count(const char *flow, const char *what, uint64_t rows);

/* Fails the job if a flow is past `max_rows` or `max_bad_rows`. */
void tn_job_check_counts(void);

/* Fills in ${name}, ${day:%Y%m%d}, ${now:...} and ${shard}, and turns $${ into ${.
 * The result is padded and lasts for the job. */
const char *tn_job_expand(const char *text);

/* A parameter's value as default text, for binding to a query. */
tn_str tn_job_param_text(const char *name);

/* Microseconds since 1970 in UTC: one instant for the run. */
extern int64_t tn_now;

/* --shard K/N, or 1/1. */
extern struct tn_shard {
    unsigned number, count;
} tn_shard;

/* Feeds the progress bar, from any thread. */
void tn_progress_expect(uint64_t bytes);
void tn_progress_advance(uint64_t bytes);

/* Takes the bar away for good, before rows are written to the terminal. */
void tn_progress_stop(void);

/* A signal that comes between these two waits, so that a name which the job
 * puts in a folder is never made after the hook that removes it has run. */
void tn_signals_hold(void);
void tn_signals_release(void);

/* What happens once every pipeline has succeeded: phase by phase, and within a
 * phase in the order of the calls. */
typedef enum tn_phase {
    TN_PHASE_PRINT,  /* console tables */
    TN_PHASE_SYNC,   /* files reach the disk */
    TN_PHASE_COMMIT, /* each database's transaction */
    TN_PHASE_RENAME, /* files take their names */
    TN_PHASE_RELEASE /* memory and connections */
} tn_phase;

void tn_on_success(tn_phase phase, void (*action)(void *), void *subject);

/* Runs those actions and forgets them. tn_job_main() calls it. */
void tn_job_succeed(void);

#endif
