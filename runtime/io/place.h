/* Where an output's path leads, and the files that are made there on its behalf. */
#ifndef TENON_IO_PLACE_H
#define TENON_IO_PLACE_H

#include <sys/types.h>
#include <tenon/job.h>

typedef struct tn_place {
    const char *path;   /* with a final symbolic link followed, so that the link stays one */
    const char *folder; /* the path's own, which may not exist yet */
    const char *anchor; /* the nearest folder above it that does */
    const char *rest;   /* the path from the anchor on */
    dev_t device;       /* of the anchor */
    ino_t inode;
} tn_place;

/* Its texts last for the job. */
tn_place tn_place_find(const char *path);
bool tn_place_equal(const tn_place *a, const tn_place *b);

/* These two make things that are removed again if the job fails. */
void tn_place_make_folder(const tn_place *place);

/* A file with the owner and permissions of the one that it will replace. */
typedef struct tn_draft {
    int fd;
    const char *name; /* hidden, or NULL while it has none */
} tn_draft;

tn_draft tn_draft_create(const tn_place *place);
void tn_draft_discard(tn_draft *draft);

/* Adds all that `from` holds. */
void tn_draft_copy(const tn_draft *draft, int from, const tn_place *place);

/* Gives a synced draft a hidden name, if it has none, and closes it. */
void tn_draft_close_named(tn_draft *draft, const tn_place *place);

/* A second, hidden name for the file at `place`. Otherwise gives NULL and leaves `errno`. */
const char *tn_place_keep_old(const tn_place *place);

#endif
