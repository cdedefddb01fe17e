#include <tenon/store/store.h>

#include <stdlib.h>

typedef struct spool_sink {
    tn_sink sink;
    tn_store *store;
} spool_sink;

typedef struct spool_source {
    tn_source source;
    tn_store *store;
    size_t next_block;
} spool_source;

typedef struct spool_reader {
    size_t block;
    tn_buffer spare;
} spool_reader;

static void spool_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_store_append(((spool_sink *)sink)->store, bytes);
}

tn_sink *tn_spool_open(void)
{
    spool_sink *spool = tn_alloc(sizeof *spool);
    *spool = (spool_sink){{.lanes = 1, .commit = spool_commit}, tn_store_new()};
    return &spool->sink;
}

static bool spool_claim(tn_source *source, tn_chunk *chunk)
{
    spool_source *spool = (spool_source *)source;
    spool_reader *reader = chunk->reader;
    reader->block = spool->next_block++;
    return reader->block < tn_store_block_count(spool->store);
}

static void spool_fill(tn_source *source, tn_chunk *chunk)
{
    spool_reader *reader = chunk->reader;
    chunk->records = tn_store_block(((spool_source *)source)->store, reader->block, &reader->spare);
}

static void spool_free_reader(tn_source *source, void *reader)
{
    (void)source;
    tn_buffer_free(&((spool_reader *)reader)->spare);
}

static void spool_close(tn_source *source)
{
    tn_store_free(((spool_source *)source)->store);
    free(source);
}

tn_source *tn_spool_source(tn_sink *spool)
{
    spool_source *source = tn_alloc(sizeof *source);
    source->source = (tn_source){.reader_size = sizeof(spool_reader),
                                 .claim = spool_claim,
                                 .fill = spool_fill,
                                 .free_reader = spool_free_reader,
                                 .close = spool_close};
    source->store = ((spool_sink *)spool)->store;
    free(spool);
    return &source->source;
}
