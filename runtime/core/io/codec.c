/* Chooses a path's codec, by its option or by its ending. */
#include <tenon/io/codec.h>

#include <strings.h>

const tn_codec *const *tn_codecs;

static const struct codec_ending {
    const char *name, *ending;
} codec_endings[] = {{"gzip", ".gz"}, {"zstd", ".zst"}};

static const char *codec_name_for(const tn_file *file, const char *path)
{
    size_t length = strlen(path);
    for (const struct codec_ending *each = codec_endings; each < codec_endings + TN_COUNT(codec_endings); each++) {
        size_t tail = strlen(each->ending);
        if (file->compression ? strcmp(file->compression, each->name) == 0
                              : length >= tail && strcasecmp(path + length - tail, each->ending) == 0)
            return each->name;
    }
    if (file->compression && strcmp(file->compression, "none") != 0)
        tn_fail(TN_EXIT_USAGE, "%s.compression is gzip, zstd or none, not '%s'", file->flow, file->compression);
    return NULL;
}

const tn_codec *tn_codec_for(const tn_file *file, const char *path)
{
    const char *name = codec_name_for(file, path);
    if (!name)
        return NULL;
    for (const tn_codec *const *codec = tn_codecs; codec && *codec; codec++) {
        if (strcmp((*codec)->name, name) == 0)
            return *codec;
    }
    tn_fail(TN_EXIT_USAGE,
            "%s needs %s, which this job was built without; give '%s' the option compression = \"%s\" and build it "
            "again, or use a pipe",
            path, name, file->flow, name);
}
