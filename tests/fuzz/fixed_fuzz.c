/* The first byte chooses the options and the size of a chunk; the rest is the file. */
#include <tenon/fixed/read.h>

#include "document_harness.h"

static tn_source_options options = {
    .flow = "rows",
    .columns = (const tn_source_column[]){{"a", .rule.type.kind = TN_INT}, {.name = "b"}, {.name = "c"}},
    .column_count = 3,
    .quiet = true,
};

static const tn_fixed_input input = {&document_file, &options, (const tn_fixed_place[]){{2, 3}, {0, 2}, {6, 14}},
                                     .width = 20};

static tn_source *open_fixed(void)
{
    return tn_fixed_source_open(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    options.header = *data & 1 ? TN_HEADER_SKIP : TN_HEADER_NONE;
    options.totals = *data & 2 ? "skip" : NULL;
    options.skip = *data >> 2 & 1;
    options.footer = *data >> 3 & 3;
    options.trim = *data >> 5 & 1;
    tn_source_resolve(&options);
    compare_chunk_sizes(open_fixed, options.column_count, data + 1, size - 1, 1 + (*data >> 6));
    return 0;
}
