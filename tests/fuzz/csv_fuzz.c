/* The first bytes choose the options and the size of a chunk; the rest is the file. */
#include "../runtime/csv_support.h"

enum { CHOICE_BYTES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICE_BYTES)
        return 0;
    uint32_t choice;
    memcpy(&choice, data, sizeof choice);
    tn_source_options source;
    tn_csv_options options = options_from(choice, &source);
    tn_buffer text = {0};
    transcript expected = {0}, got = {0};
    tn_limits.threads = 1;

    /* The plain reader knows nothing of headers, so there one large chunk is the standard. */
    bool has_head = choice >> 21 & 1;
    if (!has_head)
        add_sound_rows(&text, &options, choice >> 22 & 1 ? "\n" : "\r\n");
    tn_buffer_append(&text, data + CHOICE_BYTES, size - CHOICE_BYTES);
    if (has_head) {
        source.header = (tn_header_rule)(choice >> 22 & 3);
        source.skip = choice >> 24 & 1;
        source.totals_rule = choice >> 25 & 1 ? TN_TOTALS_SKIP : TN_TOTALS_ARE_BAD;
        tn_limits.chunk_bytes = 1 << 18;
        read_with_runtime(tn_buffer_text(&text), &options, &expected);
    } else {
        read_plainly(tn_buffer_text(&text), &options, &expected);
    }

    /* Small chunks try the seams, and large ones what the scanner carries from block to block. */
    tn_limits.chunk_bytes = choice >> 31 ? 1 << 18 : 1 + (choice >> 25);
    read_with_runtime(tn_buffer_text(&text), &options, &got);
    if (!transcripts_agree(&expected, &got))
        abort();
    tn_buffer_free(&text);
    tn_buffer_free(&expected.text);
    tn_buffer_free(&got.text);
    return 0;
}
