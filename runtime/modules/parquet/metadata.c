/* Writes the footer: the schema, and what a reader needs to know of each row group. */
#include <tenon/parquet/write.h>

#include "modules/parquet/thrift.h"
#include "modules/parquet/writer.h"

#include <tenon/parquet/footer.h>
#include <tenon/version.h>

static tn_pq_physical metadata_physical(tn_type type)
{
    if (tn_pq_holds_text(type))
        return type.kind == TN_STRING ? TN_PQ_BYTE_ARRAY : TN_PQ_FIXED_BYTES;
    if (type.kind == TN_DOUBLE || type.kind == TN_FLOAT)
        return type.kind == TN_DOUBLE ? TN_PQ_DOUBLE : TN_PQ_FLOAT;
    return type.kind == TN_BOOL ? TN_PQ_BOOLEAN : tn_pq_is_short(type) ? TN_PQ_INT32 : TN_PQ_INT64;
}

static void metadata_put_statistics(tn_thrift_writer statistics, const tn_pq_column_chunk *chunk)
{
    tn_thrift_put_i64(&statistics, 3, (int64_t)chunk->null_count);
    if (chunk->has_bounds) {
        tn_thrift_put_binary(&statistics, 5, chunk->greatest.data, tn_buffer_size(&chunk->greatest));
        tn_thrift_put_binary(&statistics, 6, chunk->least.data, tn_buffer_size(&chunk->least));
        tn_thrift_put_field(&statistics, 7, chunk->is_greatest_exact ? TN_THRIFT_TRUE : TN_THRIFT_FALSE);
        tn_thrift_put_field(&statistics, 8, chunk->is_least_exact ? TN_THRIFT_TRUE : TN_THRIFT_FALSE);
    }
    tn_thrift_put_end(&statistics);
}

static void metadata_put_chunk(tn_buffer *out, const tn_parquet_column *column, const tn_pq_column_chunk *chunk,
                               tn_pq_codec codec, size_t row_count, uint64_t offset)
{
    tn_thrift_writer outer = {.out = out};
    tn_thrift_put_i64(&outer, 2, 0); /* file_offset, which is obsolete */
    tn_thrift_writer details = tn_thrift_put_struct(&outer, 3);
    tn_thrift_put_i32(&details, 1, metadata_physical(column->type));
    tn_thrift_put_list(&details, 2, TN_THRIFT_I32, chunk->dictionary_bytes ? 3 : 2);
    if (chunk->dictionary_bytes)
        tn_thrift_put_number_item(out, TN_PQ_PLAIN);
    tn_thrift_put_number_item(out, TN_PQ_RLE);
    tn_thrift_put_number_item(out, chunk->encoding);
    tn_thrift_put_list(&details, 3, TN_THRIFT_BINARY, 1);
    tn_thrift_put_binary_item(out, column->name, strlen(column->name));
    tn_thrift_put_i32(&details, 4, codec);
    tn_thrift_put_i64(&details, 5, (int64_t)row_count);
    tn_thrift_put_i64(&details, 6, (int64_t)chunk->plain_bytes);
    tn_thrift_put_i64(&details, 7, (int64_t)tn_buffer_size(&chunk->pages));
    tn_thrift_put_i64(&details, 9, (int64_t)(offset + chunk->dictionary_bytes)); /* data_page_offset */
    if (chunk->dictionary_bytes)
        tn_thrift_put_i64(&details, 11, (int64_t)offset); /* dictionary_page_offset */
    metadata_put_statistics(tn_thrift_put_struct(&details, 12), chunk);
    tn_thrift_put_end(&details);
    tn_thrift_put_end(&outer);
}

void tn_pq_put_row_group(tn_buffer *out, const tn_pq_table *table, const tn_pq_column_chunk *chunks, size_t row_count,
                         uint64_t offset)
{
    size_t plain = 0, packed = 0;
    tn_thrift_writer group = {.out = out};
    tn_thrift_put_list(&group, 1, TN_THRIFT_STRUCT, table->column_count);
    for (uint32_t i = 0; i < table->column_count; i++) {
        metadata_put_chunk(out, &table->columns[i], &chunks[i], table->codec, row_count, offset + packed);
        plain += chunks[i].plain_bytes;
        packed += tn_buffer_size(&chunks[i].pages);
    }
    tn_thrift_put_i64(&group, 2, (int64_t)plain);
    tn_thrift_put_i64(&group, 3, (int64_t)row_count);
    tn_thrift_put_i64(&group, 5, (int64_t)offset);
    tn_thrift_put_i64(&group, 6, (int64_t)packed);
    tn_thrift_put_end(&group);
}

/* Both the old annotation and the new, since readers of each kind are in use. */
static void metadata_put_annotations(tn_thrift_writer *element, tn_type type)
{
    static const struct {
        int old, current;
    } annotations[] = {
        [TN_STRING] = {TN_PQ_OLD_UTF8, TN_PQ_NEW_STRING},
        [TN_DECIMAL] = {TN_PQ_OLD_DECIMAL, TN_PQ_NEW_DECIMAL},
        [TN_DATE] = {TN_PQ_OLD_DATE, TN_PQ_NEW_DATE},
        [TN_TIMESTAMP] = {TN_PQ_OLD_TIMESTAMP_MICROS, TN_PQ_NEW_TIMESTAMP},
    };
    if (!annotations[type.kind].current)
        return;
    tn_thrift_put_i32(element, 6, annotations[type.kind].old);
    if (type.kind == TN_DECIMAL) {
        tn_thrift_put_i32(element, 7, type.scale);
        tn_thrift_put_i32(element, 8, type.precision);
    }
    tn_thrift_writer choice = tn_thrift_put_struct(element, 10);
    tn_thrift_writer details = tn_thrift_put_struct(&choice, annotations[type.kind].current);
    if (type.kind == TN_DECIMAL) {
        tn_thrift_put_i32(&details, 1, type.scale);
        tn_thrift_put_i32(&details, 2, type.precision);
    } else if (type.kind == TN_TIMESTAMP) {
        tn_thrift_put_field(&details, 1, TN_THRIFT_FALSE); /* isAdjustedToUTC */
        tn_thrift_writer unit = tn_thrift_put_struct(&details, 2);
        tn_thrift_put_empty_struct(&unit, 2); /* MICROS */
        tn_thrift_put_end(&unit);
    }
    tn_thrift_put_end(&details);
    tn_thrift_put_end(&choice);
}

/* Every column is optional, so that a change to a job's joins does not change the schema of its files. */
static void metadata_put_schema(tn_thrift_writer *file, const tn_pq_table *table)
{
    tn_thrift_put_list(file, 2, TN_THRIFT_STRUCT, table->column_count + 1);
    tn_thrift_writer root = {.out = file->out};
    tn_thrift_put_binary(&root, 4, "schema", strlen("schema"));
    tn_thrift_put_i32(&root, 5, table->column_count);
    tn_thrift_put_end(&root);
    for (const tn_parquet_column *column = table->columns; column < table->columns + table->column_count; column++) {
        tn_thrift_writer element = {.out = file->out};
        tn_thrift_put_i32(&element, 1, metadata_physical(column->type));
        if (metadata_physical(column->type) == TN_PQ_FIXED_BYTES)
            tn_thrift_put_i32(&element, 2, sizeof(tn_int128));
        tn_thrift_put_i32(&element, 3, TN_PQ_OPTIONAL);
        tn_thrift_put_binary(&element, 4, column->name, strlen(column->name));
        metadata_put_annotations(&element, column->type);
        tn_thrift_put_end(&element);
    }
}

void tn_pq_put_footer(tn_buffer *out, const tn_pq_table *table, tn_str groups, size_t group_count, uint64_t row_count)
{
    static const char creator[] = "tenon version " TN_VERSION " (build release)"; /* in the form that Spark parses */
    const size_t start = tn_buffer_size(out);
    tn_thrift_writer file = {.out = out};
    tn_thrift_put_i32(&file, 1, 1); /* version */
    metadata_put_schema(&file, table);
    tn_thrift_put_i64(&file, 3, (int64_t)row_count);
    tn_thrift_put_list(&file, 4, TN_THRIFT_STRUCT, group_count);
    tn_buffer_append(out, groups.ptr, groups.len);
    tn_thrift_put_binary(&file, 6, creator, strlen(creator));

    /* Readers trust the bounds only if the file says that they follow each type's own order. */
    tn_thrift_put_list(&file, 7, TN_THRIFT_STRUCT, table->column_count);
    for (uint32_t i = 0; i < table->column_count; i++) {
        tn_thrift_writer order = {.out = out};
        tn_thrift_put_empty_struct(&order, 1);
        tn_thrift_put_end(&order);
    }
    tn_thrift_put_end(&file);
    tn_buffer_append(out, &(uint32_t){(uint32_t)(tn_buffer_size(out) - start)}, sizeof(uint32_t));
    tn_buffer_append(out, TN_PQ_MAGIC, TN_PQ_MAGIC_BYTES);
}
