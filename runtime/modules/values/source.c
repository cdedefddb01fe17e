/* Hands out the rows that a spec lists, a chunk at a time. */
#include <tenon/values/source.h>

#include <stdlib.h>
#include <tenon/reader/row_builder.h>

typedef struct literal_source {
    tn_source base;
    const tn_literal_rows *rows;
    tn_origin origin;
    size_t next, end;
} literal_source;

static bool literal_claim(tn_source *base, tn_chunk *chunk)
{
    literal_source *source = (literal_source *)base;
    const tn_literal_rows *rows = source->rows;
    tn_row_builder *builder = chunk->reader;
    tn_row_builder_start(builder, rows->source);
    for (size_t size = 0; source->next < source->end && size <= tn_limits.chunk_bytes;) {
        const tn_str *cell = rows->cells + source->next * builder->stride;
        tn_row_builder_begin_row(builder);
        for (uint32_t column = 0; column < builder->stride; column++, cell++) {
            if (cell->ptr)
                tn_row_builder_set_text(builder, column, tn_arena_copy(&builder->arena, cell->ptr, cell->len),
                                        TN_CELL_TEXT);
            else
                tn_row_builder_set_null(builder, column);
            size += cell->len + 1;
        }
        tn_row_builder_end_row(builder, source->origin + ++source->next);
    }
    tn_row_builder_finish(builder, &chunk->parts[chunk->part_count++]);
    return builder->count > 0;
}

static void literal_free_reader(tn_source *source, void *reader)
{
    (void)source;
    tn_row_builder_free(reader);
}

static void literal_close(tn_source *source)
{
    free(source);
}

tn_source *tn_literal_rows_open(const tn_literal_rows *rows)
{
    struct tn_shard shard = rows->is_main ? tn_shard : (struct tn_shard){1, 1};
    literal_source *source = tn_alloc(sizeof *source);
    *source = (literal_source){
        .base = {.reader_size = sizeof(tn_row_builder),
                 .claim = literal_claim,
                 .free_reader = literal_free_reader,
                 .close = literal_close},
        .rows = rows,
        .origin = tn_origin_add(rows->name, "row"),
        .next = (size_t)rows->row_count * (shard.number - 1) / shard.count,
        .end = (size_t)rows->row_count * shard.number / shard.count,
    };
    return &source->base;
}
