"""Delimited files through whole jobs. The reader's rules are compared with a plain parser in csv_read_test.c."""
import csv
import gzip
import io
import json
import random

import pytest
from documents import Reader, json_lines

GOODS = """
input "goods" {
  from = csv { path = "in.csv" },
  columns = { "id int", "label string", "price decimal(8,2)" },
}
map "goods" { output "copy" { columns = { "goods.*" }, to = csv { path = "-" } } }
"""
CLEAN = 'id,label,price\n1,"nut, small",0.50\n2,Écrou,1200.00\n'


@pytest.fixture(scope="module")
def goods(new_tenon):
    tenon = new_tenon()
    job = tenon.build(GOODS)

    def read(content, *arguments, **how):
        tenon.write({"in.csv": content})
        return job("--quiet", *arguments, **how)

    return read


@pytest.mark.parametrize("content, settings", [
    (CLEAN.replace("\n", "\r\n"), []),
    (CLEAN.replace("\n", "\r") + "\x1a", []),
    ('\ufeff"ID";"Label";"Price"\n"1";"nut, small";"0.50"\n;;\n"2";"Écrou";"1200"', []),
    ('Stock\n\nprice\tx\tlabel\tid\t\n.5\t\tnut, small\t1\n1200\t\t Écrou \t2\n', []),
    ('id, label, price\n1, "nut, small" , 0.5,\n2, Écrou, 1200,\n', []),
    ('id;label;price\n1;nut, small;0,50\n2;Écrou;1.200\nSum;;1.200,50\n', ["decimal=,", "thousands=.", "footer=1"]),
    ('id~|~label~|~price\n1~|~nut, small~|~0.5\n2~|~Écrou~|~1200\n', ["separator=~|~"]),
    ("title\n" * 70 + CLEAN, ["skip=30"]),
    (CLEAN.encode("utf-16"), ["encoding=UTF-16"]),
])
def test_a_file_saved_another_way_gives_the_same_rows(goods, content, settings):
    done = goods(content, *(word for each in settings for word in ("--set", f"goods.{each}")))
    assert (done.stdout, done.stderr) == (CLEAN, "")


@pytest.mark.parametrize("content, phrases", [
    ("", ["no header"]),
    ("Stock\nid,name,price\n", ["line 2", "'label'", "'name'", "at ="]),
    ("id,label,Label,price\n", ["'label' twice", 'header = "skip"']),
    (CLEAN + '3,"a\nb",1\n4,c\n', ["line 6", "2 fields, not 3", "ragged"]),
    (CLEAN + "3;c;1\n", ["line 4", "';'", "separator"]),
    (CLEAN + '3,"Best" kettle,1\n', ["line 4", "label", "closing quote"]),
    (CLEAN + '3,"a\nb","1\n4,c,2\n', ["line 5", "never closed", "quote = false"]),
    (CLEAN + CLEAN, ["line 4", "header", "glob"]),
    (CLEAN.encode("latin-1"), ["line 3", "label", "\\xc9crou", "encoding"]),
    (CLEAN.encode("utf-16"), ['"UTF-16"']),
    (CLEAN.encode("utf-16-be"), ['"UTF-16BE"']),
    (b"PK\3\4" + bytes(40), ["xlsx"]),
    (b"PAR1\x15\x04" + bytes(40), ["Parquet"]),
])
def test_a_fault_is_named_with_its_place_and_mend(goods, content, phrases):
    message = goods(content, status=1).stderr
    assert [each for each in ["in.csv", *phrases] if each not in message] == [], message


def test_an_archive_with_the_wrong_name_is_never_garbled(goods):
    done = goods(gzip.compress(CLEAN.encode()), status=None)
    assert done.stdout == CLEAN if done.status == 0 else "gzip" in done.stderr


def test_a_separator_given_at_run_time_is_checked(goods):
    assert "separator" in goods(CLEAN, "--set", 'goods.separator="', status=2).stderr


def test_rows_of_units_and_unlabelled_totals_are_kept_with_a_warning(goods):
    assert "footer = 1" in goods(CLEAN + ",,1200.50\n").stderr
    assert "line 2" in goods("id,label,price\n,text,\n1,nut,2\n").stderr
    assert goods("id,label,price\n1,,\n2,,\n").stderr == ""


def test_a_row_past_the_limit_is_refused(goods):
    huge = "x" * (65 << 20)
    assert "64 MiB" in goods(f"{CLEAN}3,{huge},1\n", status=4).stderr
    assert "4 MiB" in goods(huge, status=4).stderr
    message = goods(f'{CLEAN}3,"\n{huge},1\n', status=4).stderr
    assert "line 4" in message and "quote" in message


def test_shards_add_up_and_count_every_line_once(goods, tmp_path):
    rows = "".join(f'{i},"line\n{i},x,1",1.00\n' for i in range(30000))
    content, parts, skipped = f"Title\nid,label,price\n{rows}\nEnd\n", [], 0
    for number in (1, 2, 3):
        options = ["--shard", f"{number}/3", "--set", "goods.footer=1", "--stats", tmp_path / "stats.json"]
        parts.append(goods(content, *options).stdout.removeprefix("id,label,price\n"))
        skipped += json.loads((tmp_path / "stats.json").read_text())["inputs"]["goods"]["skipped"]
    assert all(parts) and "".join(parts) == rows
    assert skipped == 3
    assert "pipe" in goods("", "--shard", "1/2", "--in", "goods=-", stdin=CLEAN, status=2).stderr


def test_one_column_of_numbers_may_use_a_decimal_comma(tenon):
    tenon.write({"in.csv": "amount\n1,5\n2\n"})
    assert tenon.run("""
        input "a" { from = csv { path = "in.csv", decimal = "," }, columns = { "amount double" } }
        map "a" { output "b" { columns = { "amount" }, to = csv { path = "-" } } }""").stdout == "amount\n1.5\n2.0\n"


def test_quotes_tell_text_from_null_unless_everything_is_quoted(tenon):
    notes = Reader(tenon, 'csv { path = "in", nulls = { "", "NA" } }', '"n int", "note string"')
    assert notes.in_every_way('n,note\n"",""\n"NA","NA"\n1,\n2,NA\n') == [(None, ""), (None, "NA"), (1, None), (2, None)]
    assert notes('n,note\n1,""\n2,"a,b"\n') == [(1, ""), (2, "a,b")]
    assert notes('"n","note"\n"1",""\n"2","NA"\n') == notes('n,note\n1,""\n"2","NA"\n') == [(1, None), (2, None)]
    late = 'n,note\n' + '1,"two\nlines"\n' * 98 + '2,"a"\n%s\n3,""\n'
    assert notes(late % "4,bare")[-1] == (3, "") and notes(late % '4,"b"\n4,bare')[-1] == (3, None)
    assert Reader(tenon, 'csv { path = "in" }', '"note string"')('note\nbare\n""\n') == [("bare",), (None,)]


def test_formulas_are_escaped_for_spreadsheets(tenon):
    texts = ["=1+1", "@a,b", "\t-A1", "+44 20", "-5.5", "-", "a=b"]
    tenon.write({"in.jsonl": json_lines({"=s": text, "n": -1} for text in texts)})
    styles = {"bom": "bom = true", "all": 'formulas = "escape", quote_all = true', "kept": 'bom = true, formulas = "keep"', "plain": ""}
    files = ", ".join(f'csv {{ path = "{name}.csv", {options} }}' for name, options in styles.items())
    done = tenon.run("""
        input "a" { from = json { path = "in.jsonl" }, columns = { '"=s" string', "n int" } }
        map "a" { output "b" { columns = { "a.*" }, to = { %s } } }""" % files)
    for name in styles:
        guard = "'" if name in ("bom", "all") else ""
        expected = [[guard + "=s", "n"]] + [[(guard if number < 4 else "") + text, "-1"] for number, text in enumerate(texts)]
        assert list(csv.reader(io.StringIO(tenon.read(f"{name}.csv").removeprefix("\ufeff")))) == expected
    assert "8 escaped" in done.stderr


def test_empty_rows_can_be_kept(tenon):
    tenon.write({"in.csv": "a,b\r\n1,2\r\n\r\n,\r\n3,4\r\n"})
    tenon.run("""
        for name, choice in pairs { all = true, lines = "lines", none = false } do
          input(name) { from = csv { path = "in.csv", skip_empty = choice, ragged = true }, columns = { "a int", "b int" } }
          map(name) { output(name .. "_out") { columns = { "a", "b" }, to = csv { path = name .. ".csv" } } }
        end""")
    assert [tenon.read(f"{name}.csv") for name in ("all", "lines", "none")] == [
        f"a,b\n1,2\n{kept}3,4\n" for kept in ("", ",\n", ",\n,\n")]


WRITTEN = {
    "": 's,n,d,t\n"a,""b""\\",-1234,1234.50,2024-01-31\n"",,,\n,7,0.05,\n" x|",,,\n',
    'quote_all = true, newline = "\\r\\n", header = false':
        '"a,""b""\\","-1234","1234.50","2024-01-31"\r\n"",,,\r\n,"7","0.05",\r\n" x|",,,\r\n',
    'escape = "\\\\", nulls = "NULL", quote_empty = false, bom = true':
        '\ufeffs,n,d,t\n"a,\\"b\\"\\\\",-1234,1234.50,2024-01-31\n,NULL,NULL,NULL\nNULL,7,0.05,NULL\n" x|",NULL,NULL,NULL\n',
    'decimal = ",", thousands = "."': 's,n,d,t\n"a,""b""\\",-1.234,"1.234,50",2024-01-31\n"",,,\n,7,"0,05",\n" x|",,,\n',
    'separator = ";", decimal = ",", quote = false': 's;n;d;t\na,"b"\\;-1234;1234,50;2024-01-31\n;;;\n;7;0,05;\n x|;;;\n',
    'separator = "-", quote = "\'"': "s-n-d-t\na,\"b\"\\-'-1234'-1234.50-'2024-01-31'\n''---\n-7-0.05-\n' x|'---\n",
    'separator = "||"': 's||n||d||t\n"a,""b""\\"||-1234||1234.50||2024-01-31\n""||||||\n||7||0.05||\n" x|"||||||\n',
}


def test_every_option_of_the_writer(tenon):
    tenon.write({"in.csv": 's,n,d,t\n"a,""b""\\",-1234,1234.5,2024/01/31\n"",?,?,?\n?,+7,.05,?\n" x|",?,?,?\n'})
    files = ", ".join(f'csv {{ path = "{number}.csv", {options} }}' for number, options in enumerate(WRITTEN))
    tenon.run("""
        input "a" {
          from = csv { path = "in.csv", nulls = "?" },
          columns = { "s string", "n int", "d decimal(8,2)", "t date" },
        }
        map "a" { output "b" { columns = { "a.*" }, to = { %s } } }""" % files)
    assert {options: tenon.read(f"{number}.csv") for number, options in enumerate(WRITTEN)} == WRITTEN


def test_a_wide_row_is_written_as_its_narrow_parts_are(tenon):
    names = [f"{kind}{number}" for number in range(8) for kind in "sndt"]
    types = {"s": "string", "n": "int", "d": "decimal(8,2)", "t": "date"}
    rows = ['"a,""b""",-1234,1234.5,2024/01/31', '"",?,?,?', "?,+7,.05,?"]
    tenon.write({"in.csv": "".join(",".join([row] * 8) + "\n" for row in rows)})
    styles = ["", "quote_all = true", 'nulls = "NULL", newline = "\\r\\n"', 'decimal = ","', "quote = false"]
    outputs = "".join(
        f'output "{width}{number}" {{ columns = {{ {columns} }}, to = csv {{ path = "{width}{number}.csv", '
        f'header = false, separator = "||", {style} }} }},\n'
        for number, style in enumerate(styles) for width, columns in [("wide", '"a.*"'), ("narrow", '"s0", "n0", "d0", "t0"')])
    tenon.run("""
        input "a" { from = csv { path = "in.csv", header = false, nulls = "?" }, columns = { %s } }
        map "a" { %s }""" % (", ".join(f'"{name} {types[name[0]]}"' for name in names), outputs))
    for number in range(len(styles)):
        narrow = tenon.read(f"narrow{number}.csv").splitlines()
        assert len(narrow) == 3 and tenon.read(f"wide{number}.csv").splitlines() == ["||".join([row] * 8) for row in narrow]


def test_without_quotes_a_value_that_would_split_its_row_is_a_row_error(tenon):
    tenon.write({"in.csv": "id,s\n1,a|b\n2,a||b\n3,a|\n4,|a\n"})
    assert tenon.run("""
        input "a" { from = csv { path = "in.csv" }, columns = { "id int", "s string" } }
        map "a" {
          output "b" { columns = { "s", "id" }, to = csv { path = "b.csv", separator = "||", quote = false } },
          output "failed" { catch = "errors", columns = { "id" }, to = csv { path = "-" } },
        }""").stdout == "id\n2\n3\n"
    assert tenon.read("b.csv") == "s||id\na|b||1\n|a||4\n"


@pytest.mark.parametrize("width", [3, 60])
def test_random_text_survives_python_tenon_python(tenon, width):
    chance = random.Random(width)
    pieces = ["a", "word", "é", "🏮", " ", ",", '"', "\n", "\r", "\t", "x" * 13]
    names = [f"c{number}" for number in range(width)]
    rows = [names] + [["".join(chance.choices(pieces, k=chance.randrange(9))) for _ in names] for _ in range(2000)]
    content = io.StringIO(newline="")
    csv.writer(content, quoting=csv.QUOTE_ALL).writerows(rows)
    tenon.write({"in.csv": content.getvalue()})
    written = tenon.run("""
        input "a" { from = csv { path = "in.csv", nulls = {} }, columns = { %s } }
        map "a" { output "b" { columns = { "a.*" }, to = csv { path = "-" } } }
        """ % ", ".join(f'"{name} string"' for name in names)).stdout
    assert list(csv.reader(io.StringIO(written, newline=""))) == rows


def test_impossible_options_are_spec_errors(tenon):
    tenon.write({"job.lua": r"""
        input "a" { from = csv { path = "a.csv", separator = "\\t", quote = "<>" }, columns = { "s string" } }
        map "a" { output "b" { columns = { "s" }, to = {
          csv { path = "b.csv", nulls = "a,b" },
          csv { path = "c.csv", quote = false, quote_all = true },
          csv { path = "d.csv", separator = '"', decimal = ",", thousands = "," },
          csv { path = "e.csv", thousands = "\xff" },
        } } }"""})
    message = tenon("check", "job.lua", status=2).stderr
    for phrase in ("a tab is", "one visible ASCII", "text for null", "no meaning", "cannot hold a line", "must differ",
                   "must be UTF-8"):
        assert phrase in message
