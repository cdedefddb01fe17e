"""Workbooks: spelt out part by part here, and written and read by LibreOffice."""
import csv
import io
import random
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
from documents import AWKWARD, TINY_CHUNKS, Reader, json_lines, spec_errors

LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
FORMATS = {"date": 14, "time": 21, "duration": 46, "own date": 164, "money": 165, "postcode": 166}
STYLES = ('<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\\ mmm\\ yyyy\\ hh:mm"/>'
          '<numFmt numFmtId="165" formatCode="[Red]0.00\\ &quot;days&quot;\\h"/><numFmt numFmtId="166" formatCode="00000"/></numFmts>'
          '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/>'
          + "".join(f'<xf numFmtId="{number}"/>' for number in FORMATS.values()) + "</cellXfs></styleSheet>")


def workbook(sheets, strings=(), properties=""):
    """`sheets` maps names to the XML of their rows. One named "hidden" is."""
    def links(*targets):
        return "<Relationships>" + "".join(f'<Relationship Id="r{n}" Type="{LINK}/{kind}" Target="{target}"/>'
                                           for n, (kind, target) in enumerate(targets)) + "</Relationships>"

    parts = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns:r="{LINK}"><workbookPr {properties}/><sheets>' + "".join(
            f'<sheet name="{name}" r:id="r{n}" state="{"hidden" if name == "hidden" else "visible"}"/>'
            for n, name in enumerate(sheets)) + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(*[("worksheet", f"/xl/s{n}.xml") for n in range(len(sheets))],
                                            ("styles", "styles.xml"), ("sharedStrings", "strings.xml")),
        "xl/styles.xml": STYLES,
        "xl/strings.xml": "<sst>" + "".join(f"<si>{string}</si>" for string in strings) + "</sst>",
    } | {f"xl/s{n}.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>" for n, rows in enumerate(sheets.values())}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def text(content, at=None):
    return f'<c {f"r={at!r}" if at else ""} t="inlineStr"><is><t>{content}</t></is></c>'


def number(value, style=None, at=None):
    return f'<c {f"r={at!r}" if at else ""} s="{[None, *FORMATS].index(style)}"><v>{value}</v></c>'


def row(*cells, at=None):
    return f'<row {f"r={str(at)!r}" if at else ""}>{"".join(cells)}</row>'


NAMES = ["text", "exact", "real", "day", "moment"]
HEADER = row(*map(text, NAMES))


@pytest.fixture(scope="module")
def cells(new_tenon):
    return Reader(new_tenon(), 'xlsx { path = "in" }',
                  '"text string", "exact decimal(22,2)", "real double", { "day date", format = "%d/%m/%Y" }, "moment timestamp"')


def read_column(cells, name, given, **how):
    index = NAMES.index(name)
    rows = "".join(row("<c/>" * index, cell) for cell in given)
    return [values[index] for values in cells.in_every_way(workbook({"S": HEADER + rows}, **how))]


def test_strings(cells):
    strings = ["<t>plain</t>", '<r><rPr><b/></rPr><t>ri</t></r>\n<r><t xml:space="preserve">ch </t></r><rPh><t>no</t></rPh>',
               "<t>a_x000D__x005F_x0041__xD83D__xDE00__xD83D_</t>"]
    given = [f'<c t="s"><v>{n}</v></c>' for n in range(3)] + [
        text("in_x000A_line"), '<c t="str"><f>A1</f><v>cached</v></c>', '<c t="b"><v>1</v></c>', '<x:c><x:v>7</x:v></x:c>']
    assert read_column(cells, "text", given, strings=strings) == [
        "plain", "rich ", "a\r_x0041_😀_xD83D_", "in\nline", "cached", "true", "7"]


def test_numbers_are_as_a_spreadsheet_shows_them(cells):
    given = ["0.30000000000000004", "1.1000000000000001", "-1E-2", "1.5E+16", "12345678901234567890", "12345678901234.56", "3.0"]
    assert read_column(cells, "exact", [number(value, "money") for value in given]) == [
        "0.30", "1.10", "-0.01", "15000000000000000.00", "12345678901234567890.00", "12345678901234.56", "3.00"]
    assert read_column(cells, "real", [number(given[0])]) == [given[0]]
    assert read_column(cells, "text", [*map(number, given[:5]), number("3.0"), number(123, "postcode")]) == [
        "0.3", "1.1", "-0.01", "15000000000000000", given[4], "3", "00123"]


def test_dates_and_times(cells):
    days = [number(45351, "date"), number(59, "date"), number(61, "date"), text("29/02/2024"), '<c t="d"><v>2024-02-29T00:00:00Z</v></c>']
    assert read_column(cells, "day", days) == ["2024-02-29", "1900-02-28", "1900-03-01", "2024-02-29", "2024-02-29"]
    assert read_column(cells, "day", [number(43889, "date")], properties='date1904="1"') == ["2024-02-29"]
    assert read_column(cells, "moment", [number("45351.437499999993", "own date"), number(45351, "date")]) == [
        "2024-02-29 10:30:00", "2024-02-29 00:00:00"]
    assert read_column(cells, "text", [number(45351, "date"), number(0.4375, "time"), number(1.5, "duration")]) == [
        "2024-02-29", "10:30:00", "36:00:00"]


def test_bad_cells(cells):
    rows = [row('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>'), row("<c><f>1+1</f><v/></c>"), row(number(45351, "date", "B1")),
            row(number(60, "date", "D1")), row(number(45351.5, "date", "D1")), row(number(45351, at="D1")),
            row(number("0." + "1" * 200, at="B1")), row(text("fine"), '<c r="Z1" t="e"><v>#N/A</v></c>')]
    assert len(cells(workbook({"S": HEADER + "".join(rows)}))) == 1
    assert [bad[:2] for bad in cells.bad] == list(enumerate(["text", "text", "exact", "day", "day", "day", "exact"], 2))
    assert "A2" in cells.bad[0][2] and "no stored result" in cells.bad[1][2]


def test_the_header_is_searched_for_and_cells_are_sparse(cells):
    header = row(*(text(f" {name.upper()}", f"{letter}1") for name, letter in zip(NAMES[::-1], ["B", "C", "E", "Z", "AB"])), at=70)
    body = [row(number(n, at="Z1"), text(n, "AB1"), at=100 + 2 * n) + row('<c s="1"/>', text(" ")) for n in range(3000)]
    book = workbook({"hidden": "", "S": row(text("A title"), at=2) + header + "".join(body) + row(text("Total", "AB1"))})
    expected = [(str(n), f"{n}.00", None, None, None) for n in range(3000)]
    assert cells.in_every_way(book, "--set", "rows.footer=1") == expected and cells.stderr == ""
    assert len(cells(None, "--in", "rows=-", stdin=book)) == 3001 and "footer" in cells.stderr


def test_sheets_by_name(cells):
    book = workbook({"Notes": row(text("read me")), "Data": HEADER + row(text("a"))})
    assert "Data" in cells.refusal(book)
    assert cells(book, "--set", "rows.sheet=data")[0][0] == "a"
    assert "Notes" in cells.refusal(book, "--set", "rows.sheet=Other")


def test_several_sheets(tenon):
    book = workbook({"A": row(text("n")) + row(number(1)), "hidden": row(text("n")) + row(number(9)), "Empty": "",
                     "B": row(text("x"), text("N")) + row("<c/>", number(2)) + row("<c/>", text("?"))})
    read = Reader(tenon, 'xlsx { path = "in", sheet = { "B", 2 } }', '"n int"')
    assert read(book) == [(2,), (9,)] and "in[B]" in tenon.read("bad.csv")
    assert read.in_every_way(book, "--set", "rows.sheet=*") == [(1,), (2,)]


def test_by_position(tenon):
    read = Reader(tenon, 'xlsx { path = "in", sheet = 2, header = "skip", skip = 1, nulls = { "n/a" } }', '"a int", "b bool"')
    rows = [row(text("title")), row(text("x")), row(number(1), '<c t="b"><v>0</v></c>'), row(text("n/a"), number(1)),
            row(number(3), number(1), text("extra"))]
    assert read(workbook({"One": "", "Two": "".join(rows)})) == [(1, False), (None, True)]
    assert read.bad[0][0] == 5 and "C5" in read.bad[0][2]


def test_refusals(cells):
    sound = workbook({"S": HEADER + "".join(row(number(random.Random(n).random())) for n in range(500))})
    assert ".xls" in cells.refusal(b"\xd0\xcf\x11\xe0" + bytes(600))
    assert "csv" in cells.refusal("text,exact\n")
    assert "cut short" in cells.refusal(sound[:-30])
    assert "part xl/s0.xml" in cells.refusal(sound[:-1000] + bytes([sound[-1000] ^ 1]) + sound[-999:])
    assert "shared string" in cells.refusal(workbook({"S": HEADER + row('<c t="s"><v>0</v></c>')}))
    assert "out of order" in cells.refusal(workbook({"S": HEADER + row(at=1)}))
    assert "500 times" in cells.refusal(workbook({"S": " " * (70 << 20)}), status=4)
    strings = [f"<t>{n:0900}</t>" for n in range(12000)]
    assert "--memory" in cells.refusal(workbook({"S": HEADER}, strings), "--memory", "16M", status=4)


def test_a_damaged_part_never_crashes_the_job(cells):
    with zipfile.ZipFile(io.BytesIO(workbook({"S": HEADER + row('<c t="s"><v>0</v></c>')}, ["<t>a</t>"]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    generator = random.Random(1)
    for _ in range(120):
        name, packed = generator.choice(list(parts)), io.BytesIO()
        gone = generator.choice(re.findall(rb' [\w:]+="[^"]*"|(?<=")[^"=]+(?=")|<[^<>]*>', parts[name]))
        with zipfile.ZipFile(packed, "w") as archive:
            for each, content in parts.items():
                archive.writestr(each, content.replace(gone, b"") if each == name else content)
        cells.tenon.write({"in": packed.getvalue()})
        done = cells.job(status=None)
        assert done.status == 0 or (done.status == 1 and "error: in" in done.stderr), (name, gone, done.stderr)


TYPED = '"text string", "n int", "exact decimal(38,2)", "real double", "ok bool", "day date", "moment timestamp"'
PLAIN_ROW = ["a", 1234567890123, "1.50", "0.1", True, "2024-02-29", "2024-02-29 10:30:00"]
ROWS = [PLAIN_ROW, ["\0\a\uffff", -2**63, "1234567890123456.78", "0.30000000000000004", False, "1899-12-31", "2024-01-01 00:00:00.000001"],
        ["é" * 32767, None, None, None, None, "9999-12-31", "9999-12-31 23:59:59.999"],
        *([each, *PLAIN_ROW[1:]] for each in AWKWARD)]


@pytest.fixture(scope="module")
def written(new_tenon):
    tenon = new_tenon()
    names = [column.strip(' "').split()[0] for column in TYPED.split('",')]
    tenon.write({"in.jsonl": json_lines([dict(zip(names, each)) for each in ROWS] + [{"text": "😀" * 16384}])})
    job = tenon.build(f"""
        input "rows" {{ from = json {{ path = "in.jsonl" }}, columns = {{ {TYPED} }} }}
        map "rows" {{
          output "all" {{ columns = {{ "rows.*" }}, to = xlsx {{ path = "out.xlsx" }} }},
          output "errors" {{ catch = "errors", columns = {{ "reject.message" }}, to = xlsx {{ path = "out.xlsx", sheet = "R&D" }} }},
        }}""")
    job("--threads", 3, env=TINY_CHUNKS)
    return tenon, job


def test_every_value_comes_back_unchanged(written, tenon):
    book = written[0].folder / "out.xlsx"
    with zipfile.ZipFile(book) as archive:
        assert archive.testzip() is None
        assert all(len(ElementTree.fromstring(archive.read(name))) for name in archive.namelist())
        assert b"a cell holds 32767" in archive.read("xl/worksheets/sheet2.xml")
    assert Reader(tenon, 'xlsx { path = "in", sheet = "all" }', TYPED)(book.read_bytes()) == list(map(tuple, ROWS))


def test_a_sheet_has_a_limit_of_rows(tenon):
    job = tenon.build("""input "rows" { from = csv { path = "-" }, columns = { "n int" } }
        map "rows" { output "out" { columns = { "n" }, to = xlsx { path = "out.xlsx" } } }""")
    assert "1048576" in job(stdin="n\n" + "1\n" * 1048576, status=4).stderr
    assert not (tenon.folder / "out.xlsx").exists()
    job(stdin="n\n" + "1\n" * 1048575)
    read = Reader(tenon, 'xlsx { path = "out.xlsx" }', '"n int"')
    assert read.job().stdout == '{"n":1}\n' * 1048575


def test_bad_specs(tenon):
    said = spec_errors(tenon, 'xlsx { path = "in", sheet = 0 }', '"a int"',
                       '{ xlsx { path = "a", sheet = "x/y" }, xlsx { path = "b" }, xlsx { path = "b", sheet = "OUT" } }')
    assert all(part in said for part in ["numbered from 1", "a sheet's name", "two outputs write the sheet"])


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_reads_and_writes_the_same_values(written, tenon):
    def convert(form, path):
        subprocess.run(["soffice", f"-env:UserInstallation=file://{tenon.folder}/profile", "--headless", "--convert-to", form,
                        "--outdir", tenon.folder, path], check=True, capture_output=True, timeout=300)

    book = written[0].folder / "out.xlsx"
    convert("csv:Text - txt - csv (StarCalc):44,34,76", book)
    shown = list(csv.reader(io.StringIO(tenon.read("out.csv"), newline="")))
    assert shown[1] == ["a", "1234567890123", "1.50", "0.1", "TRUE", "2024-02-29", "2024-02-29 10:30:00"]
    assert {"=1+1", "007", " edge ", "_x0041_", "é€😀\uffef"} <= {line[0] for line in shown}

    tenon.write({"saved.csv": "Stock\n\ntext,n,exact,real,ok,day,moment\n"
                              '"=""a""&""b""",=6*7,=0.1+0.2,0.1,=TRUE(),1900-01-31,2024-02-29T10:30:00\n'})
    convert("xlsx", tenon.folder / "saved.csv")
    read = Reader(tenon, 'xlsx { path = "saved.xlsx" }', TYPED)
    assert read(None) == [("ab", 42, "0.30", "0.1", True, "1900-01-31", "2024-02-29 10:30:00")]
