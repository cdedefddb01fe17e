/* The first byte chooses the size of a chunk; the rest is the content of the root. */
#include <tenon/xml/read.h>

#include "document_harness.h"

/* The loop is /r/a/b. */
static const tn_xml_input input = {
    .file = &document_file,
    .source = &(const tn_source_options){"rows", (const tn_source_column[5]){0}, 5},
    .loop_path = "/r/a/b",
    .loop = 3,
    .steps =
        (const tn_xml_step[]){
            {0}, {0, {"r"}}, {1, {"a"}}, {2, {"b"}}, {3, {"c"}, 2}, {2, {NULL}, 0, {"x"}, "1"}, {1, {"c"}}},
    .columns = (const tn_xml_column[]){{"own", ".", 3, {NULL}, true, true},
                                       {"second", "c[2]", 4},
                                       {"any", "../*[@x='1']", 5},
                                       {"x", "../@x", 2, {"x"}, false, true},
                                       {"top", "/r/c", 6}},
    .step_count = 7,
    .column_count = 5,
};

static tn_source *open_xml(void)
{
    return tn_xml_source_open(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    tn_buffer text = {0};
    tn_buffer_printf(&text, "<r>%.*s</r>", (int)size - 1, (const char *)data + 1);
    compare_chunk_sizes(open_xml, input.column_count, (const uint8_t *)text.data, tn_buffer_size(&text),
                        1 + (size_t)*data);
    tn_buffer_free(&text);
    return 0;
}
