/* Where an output's path leads, and the files that are made there on its behalf. */
#ifndef TENON_IO_SITE_H
#define TENON_IO_SITE_H

#include <sys/types.h>
#include <tenon/job.h>

typedef struct tn_site {
    const char *path;   /* with a final symbolic link followed, so that the link stays one */
    const char *folder; /* the path's own, which may not exist yet */
    const char *anchor; /* the nearest folder above it that does */
    const char *rest;   /* the path from the anchor on */
    dev_t device;       /* of the anchor */
    ino_t inode;
} tn_site;

/* Its texts last for the job. */
tn_site tn_site_find(const char *path);
bool tn_site_equal(const tn_site *a, const tn_site *b);

/* These two make things that are removed again if the job fails. */
void tn_site_make_folder(const tn_site *site);

/* A file with the owner and permissions of the one that it will replace. */
typedef struct tn_draft {
    int fd;
    const char *name; /* hidden, or NULL while it has none */
} tn_draft;

tn_draft tn_draft_create(const tn_site *site);
void tn_draft_discard(tn_draft *draft);

/* Adds all that `from` holds. */
void tn_draft_copy(const tn_draft *draft, int from, const tn_site *site);

/* Gives a synced draft a hidden name, if it has none, and closes it. */
void tn_draft_close_named(tn_draft *draft, const tn_site *site);

/* A second, hidden name for the file at `site`. Otherwise gives NULL and leaves `errno`. */
const char *tn_site_keep_old(const tn_site *site);

#endif
