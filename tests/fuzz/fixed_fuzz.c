/* The first byte chooses the options and the size of a chunk; the rest is the file. */
#include <tenon/fixed_read.h>

#include "document_harness.h"

static tn_fixed_input input = {
    .file = &document_file,
    .columns = (const tn_fixed_column[]){{"a", TN_STR_INIT("a"), 2, 3, false},
                                         {"b", TN_STR_INIT("b"), 0, 2, true},
                                         {"c", TN_STR_INIT("c"), 6, 14, true}},
    .column_count = 3,
    .width = 20,
};

static tn_source *open_fixed(void)
{
    return tn_fixed_source_open(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    input.header = (tn_fixed_header)((*data & 3) % 3);
    input.skip = *data >> 2 & 1;
    input.footer = *data >> 3 & 3;
    input.trim = *data >> 5 & 1;
    compare_chunk_sizes(open_fixed, input.column_count, data + 1, size - 1, 1 + (*data >> 6));
    return 0;
}
