/* A kind of compression. A job carries those that its tn_job lists.
 *
 * An archive is written as its opening, pieces, and its closing. Pieces are
 * packed apart from one another, so threads pack them at once, and the bytes
 * depend only on where the pieces were cut. */
#ifndef TENON_IO_CODEC_H
#define TENON_IO_CODEC_H

#include <tenon/io/file.h>

/* Bytes on their way out of an archive. `expand` moves both starts on. */
typedef struct tn_expansion {
    const char *from, *from_end;
    char *to, *to_end;
    bool is_whole;       /* the archive may end here */
    const char *problem; /* why it cannot be read, or NULL */
    bool is_past_limit;  /* the problem is its size rather than damage */
} tn_expansion;

/* What the closing says of all the pieces. Starts zeroed. */
typedef struct tn_archive_sum {
    uint64_t size;
    uint32_t check;
} tn_archive_sum;

typedef struct tn_codec {
    const char *name;

    void *(*open_expander)(void);
    void (*expand)(void *expander, tn_expansion *step);
    void (*close_expander)(void *expander);

    tn_str opening;
    void (*pack)(tn_str plain, tn_buffer *piece);      /* from any thread; `piece` is empty */
    tn_str (*join)(tn_archive_sum *sum, tn_str piece); /* in order; gives the bytes to write */
    void (*close_archive)(const tn_archive_sum *sum, tn_buffer *into);
} tn_codec;

/* Those that the job carries, up to a NULL; or NULL. */
extern const tn_codec *const *tn_codecs;

/* The codec of one of a file's paths, or NULL if it is plain. Fails the job if it was built without it. */
const tn_codec *tn_codec_for(const tn_file *file, const char *path);

#endif
