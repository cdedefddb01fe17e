/* A spool: a sink that appends to a store, and then a source that gives each block as a chunk. */
#include <tenon/store/store.h>

#include <stdlib.h>

typedef struct spool_ends {
    tn_source source;
    tn_sink sink;
    tn_store *store;
} spool_ends;

static spool_ends *spool_of(tn_sink *sink)
{
    return (spool_ends *)((char *)sink - offsetof(spool_ends, sink));
}

static void spool_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_store_append(spool_of(sink)->store, bytes);
}

static bool spool_claim(tn_source *source, tn_chunk *chunk)
{
    return chunk->number < tn_store_block_count(((spool_ends *)source)->store);
}

static void spool_fill(tn_source *source, tn_chunk *chunk)
{
    chunk->records = tn_store_block(((spool_ends *)source)->store, chunk->number, chunk->reader);
}

static void spool_free_reader(tn_source *source, void *reader)
{
    (void)source;
    tn_buffer_free(reader);
}

static void spool_close(tn_source *source)
{
    tn_store_free(((spool_ends *)source)->store);
    free(source);
}

tn_sink *tn_spool_open(void)
{
    spool_ends *self = tn_alloc(sizeof *self);
    self->source = (tn_source){.reader_size = sizeof(tn_buffer),
                               .claim = spool_claim,
                               .fill = spool_fill,
                               .free_reader = spool_free_reader,
                               .close = spool_close};
    self->sink = (tn_sink){.lanes = 1, .commit = spool_commit};
    self->store = tn_store_new();
    return &self->sink;
}

tn_source *tn_spool_source(tn_sink *sink)
{
    return &spool_of(sink)->source;
}
