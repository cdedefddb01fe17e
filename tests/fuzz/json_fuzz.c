/* The first byte chooses the layout and the size of a chunk; the rest is the file. */
#include <tenon/json/read.h>

#include "document_harness.h"

static tn_json_input input = {
    .file = &document_file,
    .source = &(const tn_source_options){.flow = "rows",
                                         .columns = (const tn_source_column[1]){0},
                                         .numbers = {"<point>", "", '0', true}},
    .loop_path = "a[1].b",
    .loop = (const tn_json_step[]){{.key = "a"}, {.index = 1}, {.key = "b"}},
    .steps = (const tn_json_step[]){{0, NULL, 0, TN_JSON_NO_FIELD},
                                    {0, "a", 0, 0},
                                    {0, "b", 0, TN_JSON_NO_FIELD},
                                    {2, "c", 0, 1},
                                    {1, NULL, 1, 2},
                                    {0, "B", 0, 3}},
    .fields = (const tn_json_field[]){{"a", "a", true},
                                      {"c", "b.c", false, true},
                                      {"second", "a[1]", true},
                                      {"text", "B", true},
                                      {"number", NULL, false, true}},
    .field_of = (const uint32_t[]){0, 1, 2, 3, 4},
    .step_count = 6,
    .field_count = 5,
};

static tn_source *open_json(void)
{
    return tn_json_source_open(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    input.layout = (tn_json_layout)((*data & 3) % 3);
    input.loop_count = input.layout == TN_JSON_DOCUMENT ? *data >> 2 & 3 : 0;
    compare_chunk_sizes(open_json, input.field_count, data + 1, size - 1, 1 + (*data >> 4));
    return 0;
}
