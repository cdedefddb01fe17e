/* The gzip codec on ISA-L against the one on zlib, with archives that come in pieces, are cut or are damaged. */
#include <tenon/compression/fast_gzip.h>
#include <tenon/compression/gzip.h>
#include <zlib.h>

#include "value_support.h"

#if defined(__x86_64__)
static void add_text(tn_buffer *text, size_t size)
{
    const size_t end = tn_buffer_size(text) + size, values = (size_t[]){1, 50, 1000000}[random_below(3)];
    while (tn_buffer_size(text) < end)
        tn_buffer_printf(text, "%zu%c", random_below(values), (char)(random_below(9) ? ',' : random_below(256)));
}

/* It may have any of the header's fields, any kinds of block, and zeros after it. */
static void add_member(tn_buffer *archive, tn_buffer *text, size_t size)
{
    static Bytef field[] = "the name of a file, a comment or an extra field";
    gz_header header = {.extra = random_below(2) ? field : NULL,
                        .extra_len = (uInt)random_below(sizeof field),
                        .name = random_below(2) ? field + random_below(sizeof field) : NULL,
                        .comment = random_below(2) ? field + random_below(sizeof field) : NULL,
                        .hcrc = (int)random_below(2)};
    z_stream stream = {0};
    assert_int_equal(deflateInit2(&stream, (int)random_below(7), Z_DEFLATED, MAX_WBITS + 16, 1 + (int)random_below(9),
                                  (int)random_below(Z_FIXED + 1)),
                     Z_OK);
    deflateSetHeader(&stream, &header);
    for (size_t parts = 1 + random_below(3); parts > 0; parts--) {
        const size_t start = tn_buffer_size(text);
        add_text(text, random_below(8) ? random_below(size) : 0);
        stream.next_in = (Bytef *)tn_buffer_reserve(text, 0) - (tn_buffer_size(text) - start);
        stream.avail_in = (uInt)(tn_buffer_size(text) - start);
        stream.avail_out = 2 * stream.avail_in + 1000;
        stream.next_out = (Bytef *)tn_buffer_reserve(archive, stream.avail_out);
        deflate(&stream, parts > 1 ? Z_PARTIAL_FLUSH + (int)random_below(3) : Z_FINISH);
        archive->at = (char *)stream.next_out;
    }
    assert_int_equal(deflateEnd(&stream), Z_OK);
    for (size_t zeros = random_below(3) ? 0 : random_below(20); zeros > 0; zeros--)
        tn_buffer_append(archive, "", 1);
}

/* Calls the codec as an input does, with up to `most` bytes to read and to fill. Returns the problem, or NULL. */
static const char *unpack(const tn_codec *codec, tn_str archive, size_t most, tn_buffer *text)
{
    void *decompressor = codec->open_decompressor();
    tn_decompression step = {.from = archive.ptr, .from_end = archive.ptr};
    tn_buffer_cut(text, 0);
    for (bool has_ended = false; !has_ended && !step.problem;) {
        const size_t piece = 1 + random_below(most), room = 1 + random_below(most);
        if (step.from == step.from_end)
            step.from_end += TN_MIN(piece, (size_t)(archive.ptr + archive.len - step.from));
        const bool is_drained = step.from == step.from_end;
        step.to = tn_buffer_reserve(text, room);
        step.to_end = step.to + room;
        codec->decompress(decompressor, &step);
        has_ended = is_drained && step.to == text->at;
        text->at = step.to;
    }
    codec->close_decompressor(decompressor);
    return step.problem || step.is_whole ? step.problem : "cut short";
}

/* zlib alone refuses a table of distances that has a gap which the data never uses. The text is then unharmed. */
static void assert_alike(tn_str archive, tn_str original)
{
    tn_buffer expected = {0}, got = {0};
    const char *problem = unpack(&tn_gzip, archive, 1000, &expected);
    if (unpack(&tn_fast_gzip, archive, (size_t)1 << random_below(12), &got)) {
        assert_non_null(problem);
    } else {
        assert_string_equal(problem ? problem : "invalid distances set", "invalid distances set");
        assert_true(tn_str_equal(tn_buffer_text(&got), problem ? original : tn_buffer_text(&expected)));
    }
    tn_buffer_free(&expected);
    tn_buffer_free(&got);
}

static void archives_are_read_in_pieces_of_any_size(void **state)
{
    (void)state;
    for (int round = 0; round < 300; round++) {
        tn_buffer archive = {0}, text = {0}, got = {0};
        for (size_t members = 1 + random_below(3); members > 0; members--)
            add_member(&archive, &text, round % 20 ? 2000 : 150000);
        for (size_t most = 1; most <= 1 << 18; most *= 8) {
            assert_null(unpack(&tn_fast_gzip, tn_buffer_text(&archive), most, &got));
            assert_true(tn_str_equal(tn_buffer_text(&got), tn_buffer_text(&text)));
        }
        tn_buffer_free(&archive);
        tn_buffer_free(&text);
        tn_buffer_free(&got);
    }
}

static void a_cut_or_damage_at_any_byte_is_judged_as_zlib_judges_it(void **state)
{
    (void)state;
    for (int round = 0; round < 40; round++) {
        tn_buffer archive = {0}, text = {0};
        add_member(&archive, &text, 300);
        add_member(&archive, &text, 30);
        for (size_t at = 0; at < tn_buffer_size(&archive); at++) {
            const char bit = (char)(1 << random_below(8));
            assert_alike((tn_str){archive.data, at}, tn_buffer_text(&text));
            archive.data[at] ^= bit;
            assert_alike(tn_buffer_text(&archive), tn_buffer_text(&text));
            archive.data[at] ^= bit;
        }
        tn_buffer_free(&archive);
        tn_buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(archives_are_read_in_pieces_of_any_size),
        cmocka_unit_test(a_cut_or_damage_at_any_byte_is_judged_as_zlib_judges_it),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
#else
/* Jobs for other CPUs do not use ISA-L. */
int main(void)
{
    return 0;
}
#endif
