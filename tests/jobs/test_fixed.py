"""Fixed-width text in and out."""
import random

import pytest
from documents import Reader, json_lines, spec_errors

BODY = "   1Zoë        1.50\n   2日本語     -2.00\n"
ROWS = [(1, "Zoë", "1.50"), (2, "日本語", "-2.00")]


@pytest.fixture(scope="module")
def goods(new_tenon):
    return Reader(new_tenon(), 'fixed { path = "in", widths = { 4, 8, 7 } }', '"id int", "name string", "price decimal(6,2)"')


@pytest.mark.parametrize("text", [
    BODY, BODY.rstrip(), "\ufeff" + BODY.replace("\n", "\r\n"), BODY.replace("\n", "\r"), "\n" + BODY.replace("\n", "  \n \n") + "\x1a",
    "  IDName      price\n" + BODY, "Goods in stock\n\n  idname      price\n---- ------- ------\n" + BODY,
])
def test_ways_of_saving(goods, text):
    assert goods.in_every_way(text) == ROWS and goods.bad == []


def test_settings(goods):
    text = ("title\n" + BODY.replace(".", ",").replace("日本語", "abc") + "total\n\n").encode("latin-1")
    settings = [f"--set=rows.{each}" for each in ("skip=1", "footer=1", "decimal=,", "encoding=latin1", "trim=false")]
    assert goods.in_every_way(text, *settings) == [(1, "Zoë     ", "1.50"), (2, "abc     ", "-2.00")]


def test_short_and_long_lines(goods):
    text = "   1Al\n   2Bo         1\n   3Cy      00012\n   4Di         1.50extra\n   5Ed      2.5\n   x\n"
    assert goods.in_every_way(text) == [(1, "Al", None), (5, "Ed", "2.50")]
    assert [bad[:2] for bad in goods.bad] == [(2, "price"), (3, "price"), (4, ""), (6, "id")]
    assert len(goods(text, "--set", "rows.ragged=true")) == 5


def test_a_file_that_is_cut_inside_a_number(goods):
    assert goods.in_every_way(BODY + "   3Cy      12") == ROWS and goods.bad[0][:2] == (3, "price")
    assert goods(BODY + "   3Cy      12\n")[-1] == (3, "Cy", "12.00")


def test_line_ends_in_any_mix_and_only_spaces_trimmed(goods):
    text = "   1\ta\x1a\r   2b\r\n   3c\n   4d\r" * 9
    assert [row[:2] for row in goods.in_every_way(text)] == [(1, "\ta\x1a"), (2, "b"), (3, "c"), (4, "d")] * 9


def test_codes_are_not_taken_for_a_header(tenon):
    codes = Reader(tenon, 'fixed { path = "in", widths = { 1, 2, 4 } }', '"size string", "material string", "number string"')
    assert codes("SMA0001\n") == [("S", "MA", "0001")]
    assert codes("smanumb\nSMA0001\n") == [("S", "MA", "0001")]


def test_a_total_gets_a_warning(goods):
    assert len(goods(BODY * 2 + "              -1.00\n")) == 5 and "footer" in goods.stderr


def test_invalid_text_names_the_mend(goods):
    assert goods(b"   1Zo\xeb        1.50\n") == [] and "encoding" in goods.bad[0][2]


def test_places_a_required_header_and_shards(tenon):
    job = tenon.build("""
        input "rows" { from = fixed { path = "in", header = true, footer = 2 },
                       columns = { { "number int", start = 6, width = 5 }, { "code string", start = 1, width = 2 }, { "mark string", width = 1 } } }
        map "rows" { output "out" { columns = { "rows.*" }, to = csv { path = "-", header = false } } }""")
    generator = random.Random(1)
    rows = [(number, generator.choice(["ab", "éé", "😀x"])) for number in range(30000)]
    tenon.write({"in": "com  numbe\n" + "".join(f"{code}!??{number:5}\n" for number, code in rows) + "the\nend\n"})
    expected = "".join(f"{number},{code},!\n" for number, code in rows)
    assert job().stdout == expected
    assert "".join(job("--shard", f"{number}/5").stdout for number in range(1, 6)) == expected
    assert "names in their places" in job("--in", "rows=-", stdin="ab!??    1\n", status=1).stderr
    assert "pipe" in job("--in", "rows=-", "--shard", "1/2", stdin=tenon.read("in"), status=2).stderr


def test_writing(tenon):
    tenon.write({"in.jsonl": json_lines([{"n": -12, "name": "é😀", "price": 1.5}, {"name": "four"}, {"name": "fives"},
                                         {"name": "a\nb"}, {"n": 123456}])})
    tenon.run("""
        input "rows" { from = json { path = "in.jsonl" }, columns = { "n int", "name string", "price decimal(4,2)" } }
        map "rows" {
          output "out" { columns = { "rows.*" }, to = {
            fixed { path = "plain.txt", widths = { 5, 4, 6 }, header = true },
            fixed { path = "zeros.txt", widths = { 5, 4, 6 }, align = { "zeros", "right", "left" }, newline = "\\r\\n" } } },
          output "errors" { catch = "errors", columns = { "reject.message" }, to = csv { path = "errors.csv" } },
        }""")
    assert tenon.read("plain.txt") == "    nname price\n  -12é😀    1.50\n     four      \n"
    assert tenon.read("zeros.txt") == "-0012  é😀1.50  \r\n     four      \r\n"
    assert all(part in tenon.read("errors.csv") for part in ["its width is 4", "line break", "its width is 5"])


def test_bad_specs(tenon):
    said = spec_errors(tenon, 'fixed { path = "in" }', '"a int", { "b int", width = 0 }', 'fixed { path = "out", widths = { 1.5 } }')
    assert all(part in said for part in ["give 'a' either", "'width' and 'start'", "lists 1", "a width is"])
