/* Reads Parquet files as typed vectors (tenon/pipeline/rows.h). A file that is damaged fails the job. */
#ifndef TENON_PARQUET_READ_H
#define TENON_PARQUET_READ_H

#include <tenon/io/file.h>
#include <tenon/pipeline/pipeline.h>
#include <tenon/source/source.h>

/* Both must outlive the source. */
tn_source *tn_parquet_source_open(const tn_file *file, const tn_source_options *options);

#endif
