/* What inputs and outputs need of a compression format. The formats themselves
 * are in tenon/compression/, and a job carries only those that its tn_job lists. */
#ifndef TENON_IO_CODEC_H
#define TENON_IO_CODEC_H

#include <tenon/io/file.h>

/* One step of decompression, which moves `from` and `to` on. */
typedef struct tn_decompression {
    const char *from, *from_end;
    char *to, *to_end;
    bool is_whole;       /* the compressed data may end here */
    const char *problem; /* why it cannot be read, or NULL */
    bool is_past_limit;  /* the problem is its size rather than damage */
} tn_decompression;

/* Takes compressed bytes in order. It is called only within `add` and `close`. */
typedef void tn_byte_writer(void *subject, tn_str bytes);

typedef struct tn_compressor {
    /* One thread at a time. */
    void (*add)(struct tn_compressor *compressor, tn_str text);

    /* Any thread, even during `add`: compresses about `size` bytes of the text that is waiting. */
    void (*help)(struct tn_compressor *compressor, size_t size);

    /* Ends the compressed data and frees the compressor. No thread may still be helping. */
    void (*close)(struct tn_compressor *compressor);
} tn_compressor;

typedef struct tn_codec {
    const char *name;
    void *(*open_decompressor)(void);
    void (*decompress)(void *decompressor, tn_decompression *step);
    void (*close_decompressor)(void *decompressor);
    tn_compressor *(*open_compressor)(tn_byte_writer *write, void *subject);
} tn_codec;

/* The codecs that the job carries, up to a NULL; or NULL for none. */
extern const tn_codec *const *tn_codecs;

/* The codec for one of a file's paths, or NULL if that path is not compressed. Fails the job if it lacks the codec. */
const tn_codec *tn_codec_for(const tn_file *file, const char *path);

#endif
