"""The long forms of a column and the options that go with them, through every format that takes them."""
import json
import sqlite3

import parquet_files
import pytest
from documents import Reader, spec_errors
from test_sources import WIDTH, as_csv, as_fixed, as_json, as_xlsx, as_xml
from workbooks import workbook


def as_sqlite(lines):
    database = sqlite3.connect(":memory:")
    database.execute(f"create table t ({', '.join(lines[0])})")
    rows = [[None if cell == "" else cell for cell in line] for line in lines[1:]]
    database.executemany(f"insert into t values ({', '.join('?' * len(lines[0]))})", rows)
    database.commit()
    return database.serialize()


def as_parquet(lines):
    return parquet_files.table({name: [cell or None for cell in cells] for name, *cells in zip(*lines)})


NAMES = ["id", "country", "amount", "cents", "day", "at", "shop", "units"]
FORMATS = {
    "csv": ("", as_csv), "fixed": (f"widths = {{ {f'{WIDTH}, ' * len(NAMES)} }},", as_fixed), "xlsx": ("", as_xlsx),
    "json": ("", as_json), "xml": ('loop = "/t/row",', as_xml), "sqlite": ('query = "select * from t",', as_sqlite),
    "parquet": ("", as_parquet),
}
GRIDS = ["csv", "fixed", "xlsx"]
COLUMNS = """"id int", { "country string", nulls = { "", "${missing}" } },
    { "amount decimal(9,2)", at = { "amount", "Amt" } }, { "cents decimal(6,2)", implied = true, nulls = "999999" },
    { "day date", format = "serial" }, { "at timestamp", format = { "serial", "%d/%m/%Y" } },
    { "shop string", optional = true }, { "units decimal(20,1)", optional = true, implied = true, default = 1.5 }"""


class Table(Reader):
    def __init__(self, tenon, kind):
        self.kind, (own, self.save) = kind, FORMATS[kind]
        comment = 'comment = "#",' if kind in GRIDS else ""
        super().__init__(tenon, f'{kind} {{ path = "in", {own} {comment} nulls = {{ "", "NA" }}, accounting = true, '
                         'thousands = "," }', COLUMNS, head='param "missing" { default = "-" }')

    def read(self, lines):
        return [dict(zip(NAMES, row)) for row in self.in_every_way(self.save(lines))]

    def column(self, name, cells):
        """What each cell is read as, or the reason that its row is bad."""
        lines = [[str(number), *(cell if each == name else "" for each in NAMES[1:])] for number, cell in enumerate(cells)]
        sound = {row["id"]: row[name] for row in self.read([NAMES, *lines])}
        reasons = iter(self.bad)
        return [sound[number] if number in sound else Bad(next(reasons)[2]) for number in range(len(cells))]


class Bad:
    """Equals another whose reason holds its own, or is held by it."""

    def __init__(self, reason=""):
        self.reason = reason

    def __eq__(self, other):
        return isinstance(other, Bad) and (self.reason in other.reason or other.reason in self.reason)

    def __repr__(self):
        return f"Bad({self.reason!r})"


@pytest.fixture(scope="module")
def tables(new_tenon):
    built = {}
    return lambda kind: built.get(kind) or built.setdefault(kind, Table(new_tenon(), kind))


@pytest.fixture(params=FORMATS)
def table(request, tables):
    return tables(request.param)


@pytest.fixture(params=GRIDS)
def grid(request, tables):
    return tables(request.param)


def reads(table, name, expected):
    assert dict(zip(expected, table.column(name, list(expected)))) == expected


def test_a_columns_nulls_take_the_place_of_the_sources(table):
    reads(table, "country", {"NA": "NA", "-": None, "GB": "GB"})
    reads(table, "shop", {"NA": None, "-": "-"})
    reads(table, "cents", {"999999": None, "NA": Bad("not a number")})


def test_accounting(table):
    reads(table, "amount", {
        "(30.00)": "-30.00", "45.10-": "-45.10", "$1,200.5": "1200.50", "-$5": "-5.00", "$-5": "-5.00", "7+": "7.00",
        "($ 5)": "-5.00", "$ (5)": "-5.00", "5- $": "-5.00", "$.5": "0.50", "(0)": "0.00", "5.": "5.00",
        **dict.fromkeys(["(-5)", "-5-", "+5-", "(5)-", "((5))", "(5", "5)", "$5$", "$5€", "5.-", "50¢", "5 CR"], Bad("sign")),
        "$": Bad("not a number"), "$ -": Bad("not a number"), "(1.234)": Bad("more digits"),
    })


def test_a_column_keeps_to_its_first_currency(table):
    read = table.column("amount", ["€x", *["1"] * 40, "£2", *["3"] * 40, "$4", "£5", "(6 €)"])
    assert read[41] == "2.00" and read[-3:] == [Bad('accounting = { "£", "$" }'), "5.00", Bad("another currency")]


def test_implied(table):
    reads(table, "cents", {"1234": "12.34", "000005": "0.05", "-7": "-0.07", "150-": "-1.50", "0000000123": "1.23",
                           **dict.fromkeys(["12.34", "12.", "12.00", "1e2", "1,234"], Bad("digits alone")),
                           "1234567": Bad("at most 6 digits")})
    reads(table, "units", {"25": "2.5", "": "1.5", "2.5": Bad("digits alone")})


def test_serial(table):
    reads(table, "day", {"45366": "2024-03-15", "1": "1900-01-01", "59": "1900-02-28", "61": "1900-03-01",
                         "2958465": "9999-12-31", "45366.5": Bad("time of day"), "x": Bad('"serial"'),
                         **dict.fromkeys(["60", "0", "-1", "2958466", "1e300"], Bad("not a day"))})
    reads(table, "at", {"45366.75": "2024-03-15 18:00:00", "45366.33333333": "2024-03-15 08:00:00",
                        "15/03/2024": "2024-03-15 00:00:00", "60.5": Bad("not a day"), "0.5": Bad("not a day")})


def test_optional_and_renamed_columns(table):
    names = ["id", "country", "Amt", "cents", "day", "at"]
    assert table.read([names, ["1", "GB", "2", "3", "61", "61"]]) == [dict(
        id=1, country="GB", amount="2.00", cents="0.03", day="1900-03-01", at="1900-03-01 00:00:00", shop=None, units="1.5")]
    assert table.stderr == ""
    if table.kind != "fixed":
        assert table.read([[*names, "amount"], ["1", "GB", "2", "3", "61", "61", "9"]])[0]["amount"] == "9.00"
    if table.kind not in ("fixed", "json", "xml"):
        assert "'amount'" in table.refusal(table.save([names[:2] + names[3:], ["1"] * 5]))


def test_comments(grid):
    row, remark = ["1", "#1", "2", "3", "61", "61", "Ayr", "5"], ["# Total", "", "12"]
    assert len(grid.read([*[remark] * 70, NAMES, remark, row, remark, row, remark])) == 2 and grid.bad == []
    assert len(grid.read([["#id", *NAMES[1:]], ["#", *row[1:]], NAMES, row, ["Total", *row[1:]], remark])) == 1
    assert [(line, "labelled" in reason) for line, _, reason in grid.bad] == [(5, True)]


def test_numbers_of_the_sources_own(tables):
    database = tables("sqlite")
    lines = [NAMES, [1, "", 5, 1234, 45366, 45366.5, "", 7], [2, "", 5, 12.0, 1, 1, "", 7], [3, "", 5, 999999, 1, 1, "", 7]]
    assert [tuple(row.values())[3:6] for row in database.read(lines)] == [
        ("12.34", "2024-03-15", "2024-03-15 12:00:00"), (None, "1900-01-01", "1900-01-01 00:00:00")]
    parquet = tables("parquet")
    assert tuple(parquet.read(lines[:2])[0].values())[3:6] == ("12.34", "2024-03-15", "2024-03-15 12:00:00")
    assert "implied" in parquet.refusal(as_parquet(lines[:3]))


@pytest.mark.parametrize("kind", GRIDS)
def test_a_title_does_not_pass_for_a_header_that_has_optional_columns(tenon, kind):
    own = f"widths = {{ {WIDTH}, {WIDTH} }}" if kind == "fixed" else ""
    rows = Reader(tenon, f'{kind} {{ path = "in", {own} }}', '"account string", { "owner string", optional = true }')
    save, table = FORMATS[kind][1], [["account", "owner"], ["A", "Jo"]]
    for titles in ([["Account"]], [["Account"], []], [["Report"], ["Account"]]):
        assert rows(save(titles + table)) == [("A", "Jo")]
    assert rows(save([["account"], ["A"], ["owner"]])) == [("A", None), ("owner", None)]
    assert rows.in_every_way(save([["account"], ["A"], ["account"]])) == [("A", None)] and "header" in rows.bad[0][2]
    if kind != "fixed":
        assert rows(save([["Account", "1234"], ["account", "town", "zone"], ["A", "Ayr", "W"]])) == [("A", None)]
    assert "skip = 2" in rows.refusal(save([["account"], ["B"], *table]))


def test_a_header_needs_a_name_even_where_every_column_is_optional(tenon):
    rows = Reader(tenon, 'csv { path = "in", nulls = {} }', '{ "a string", optional = true }, { "b int", optional = true }')
    assert rows("Sales\n\nx,b\n1,2\n") == [(None, 2)]
    assert rows('b,x\n"2"," "\n 3 ,"a""b"\n') == [(None, 2), (None, 3)]
    assert rows("b,a,x\n,,1\n") == [("", None)]
    assert "lacks 'a', 'b'" in rows.refusal("x,y\n1,2\n")


def test_comments_in_delimited_text_have_no_regard_for_quotes(tenon):
    rows = Reader(tenon, 'csv { path = "in", comment = "//", footer = 1 }', '"a string", "b int", { "n int", from = "line" }',
                  shardable=True)
    piece = b'// 5" of,"rain\xff\r\n"x\n// kept\n",1\n//\r/y,2\n"//",3\n'
    text = b'// a,"b\na,b\n' + piece * 30 + b"end,0\n// after,9"
    expected = [row for at in range(3, 213, 7) for row in [("x\n// kept\n", 1, at + 1), ("/y", 2, at + 5), ("//", 3, at + 6)]]
    assert rows.in_every_way(text, "--stats", "stats.json") == expected and rows.bad == []
    assert json.loads(tenon.read("stats.json"))["inputs"]["rows"]["skipped"] == 63
    for size in (1, 64, 100):
        assert rows(None, env={"TENON_CHUNK_BYTES": size}) == expected
    assert "separator" in rows.refusal(b"a/b\n/1\n", "--set", "rows.separator=/")


def test_comments_in_a_file_of_one_column(tenon):
    rows = Reader(tenon, 'csv { path = "in", comment = "#", header = false }', '"a string"')
    assert rows.in_every_way('#a\nb\n#c,d\n"#e"\n#') == [("b",), ("#e",)]


def test_fixed_records_of_one_type(tenon):
    rows = Reader(tenon, 'fixed { path = "in", starts_with = { "6", "${also}" }, comment = "*", footer = 1, accounting = "EUR" }',
                  '{ "name string", start = 2, width = 5 }, { "sum decimal(7,2)", width = 8, implied = true }, '
                  '{ "line int", from = "line" }', head='param "also" { default = "7" }')
    text = b"1HEAD \xff and so on, past the columns\n6nut  0000150-\n5Total\n7pin  0000200\n6cog  EUR 300 \n9TRAILER\n* done\n"
    assert rows.in_every_way(text, "--stats", "stats.json") == [("nut", "-1.50", 2), ("pin", "2.00", 4), ("cog", "3.00", 5)]
    assert (rows.stderr, json.loads(tenon.read("stats.json"))["inputs"]["rows"]["skipped"]) == ("", 4)


def test_named_currencies(tenon):
    rows = Reader(tenon, 'csv { path = "in", decimal = ",", accounting = { "R$", "$", "kr", "kr." } }', '"n int", "a double"')
    assert rows("n;a\n1;R$ 5\n2;$1,5\n3;2 kr.\n4;€5\n5;kr,50\n6;5,-\n") == [(1, "5.0"), (2, "1.5"), (3, "2.0")]
    plain = Reader(tenon, 'csv { path = "in" }', '"a double"')
    assert plain("a\n(5)\n") == [] and "set accounting = true" in plain.bad[0][2]


ORIGINS = '{ "file string", from = "file" }, "id int", { "line int", from = "line" }'


@pytest.mark.parametrize("kind, own, lines", [("csv", "", [2, 3]), ("fixed", f"widths = {{ {WIDTH} }}", [2, 3]),
                                              ("json", "", [1, 1]), ("xml", 'loop = "/t/row"', [1, 1]), ("parquet", "", [1, 2])])
def test_file_and_line(tenon, kind, own, lines):
    tenon.write({f"in/{name}": FORMATS[kind][1]([["id"], ["1"], ["2"]]) for name in ("a", "b\udcff")})
    rows = Reader(tenon, f'{kind} {{ path = "in/*", {own} }}', ORIGINS)
    assert rows.in_every_way(None) == [(name, id, line) for name in ("in/a", "in/b\\xff") for id, line in zip((1, 2), lines)]


def test_sheets_and_their_calendar(tenon):
    def sheet(*rows):
        return '<row><c t="inlineStr"><is><t>day</t></is></c></row>' + "".join(f"<row><c><v>{row}</v></c></row>" for row in rows)
    rows = Reader(tenon, 'xlsx { path = "in", sheet = "*" }', '{ "file string", from = "file" }, { "sheet string", from = "sheet" }, '
                  '{ "line int", from = "line" }, { "day date", format = "serial", nulls = "0" }')
    sheets = {"Jan": sheet(45366, 0), "Feb": sheet(61)}
    assert rows(workbook(sheets)) == [("in", "Jan", 2, "2024-03-15"), ("in", "Jan", 3, None), ("in", "Feb", 2, "1900-03-01")]
    assert rows(workbook({"Only": sheet(43904, 0)}, properties='date1904="1"')) == [("in", "Only", 2, "2024-03-15"), ("in", "Only", 3, None)]


def test_shards_of_one_file_keep_its_lines(tenon):
    job = tenon.build(f'''input "rows" {{ from = csv {{ path = "in", comment = "#" }}, columns = {{ {ORIGINS} }} }}
        map "rows" {{ output "out" {{ columns = {{ "line", "id" }}, to = csv {{ path = "-", header = false }} }} }}''')
    tenon.write({"in": "id\n" + "".join('#"\n' if line % 7 == 0 else f"{line}\n" for line in range(2, 500))})
    parts = [job("--shard", f"{part}/3").stdout for part in (1, 2, 3)]
    assert "".join(parts) == "".join(f"{line},{line}\n" for line in range(2, 500) if line % 7) and all(parts)


def test_a_spilled_join_and_shards_give_the_same_rows(tenon):
    job = tenon.build("""
        input "rows" { from = csv { path = "in/*.csv", accounting = true, comment = "#" }, bad_rows = csv { path = "bad${shard}.csv" },
            columns = { { "file string", from = "file" }, "id int", { "line int", from = "line" },
                        { "shop string", optional = true, default = "none" }, { "sum int", at = { "sum", "total" } } } }
        input "twice" { from = range { from = 1, to = 900000 }, columns = { "n int" } }
        map "twice" { output "names" { columns = { "n", "repeat('x', 60) || n as name" } } }
        map "rows" { inner_join "names" { on = "n = id" },
            output "out" { columns = { "rows.*", "length(name) as size" }, to = csv { path = "-", header = false } } }""")
    tenon.write({"in/a.csv": "id,sum\n" + "".join(f"{n * 40},({n})\n# c\n" for n in range(1, 20000)),
                 "in/b.csv": 'shop,total,id\n"Ayr",3,7\n,4,8\n'})
    whole = job().stdout
    assert whole.startswith("in/a.csv,40,2,none,-1,62\n") and whole.endswith("in/b.csv,7,2,Ayr,3,61\nin/b.csv,8,3,none,4,61\n")
    assert "".join(job("--shard", f"{part}/2").stdout for part in (1, 2)) == whole
    tenon.write({"in/c.csv": "id,sum\n1,$1\n2,£2\n"})
    assert job("--memory", "32M").stdout == whole + "in/c.csv,1,2,none,1,61\n"
    assert "another currency" in tenon.read("bad1.csv")
    assert "nowhere" in job("--memory", "32M", "--temp", "nowhere", status=None).stderr
    assert 'accounting = "$"' in job("--shard", "2/2", status=2).stderr


def test_range(tenon):
    numbers = Reader(tenon, 'range { from = "${from}", to = "${to}", step = "${step}" }', '"n int"', shardable=True,
                     head="".join(f'param "{name}" {{ type = "int" }}' for name in ("from", "to", "step")))

    def arguments(*values):
        return [f"--param={name}={value}" for name, value in zip(("from", "to", "step"), values)]
    for first, last, step in [(1, 12, 1), (1, 100, 7), (5, -5, -3), (3, 3, -1), (3, 2, 1), (-2**63, 2**63 - 1, 2**62),
                              (2**63 - 1, -2**63, -2**63)]:
        expected = [(n,) for n in range(first, last + (1 if step > 0 else -1), step)]
        assert numbers.in_every_way(None, *arguments(first, last, step)) == expected
    assert "'step' cannot be 0" in numbers.refusal(None, *arguments(1, 2, 0), status=2)

    job = tenon.build("""param "from" { default = "2024-02-27" }
        input "days" { from = range { from = "${from}", to = "2024-03-02", step = 2 }, columns = { "day date" } }
        map "days" { output "out" { columns = { "day" }, to = csv { path = "-", header = false } } }""")
    assert [job("--shard", f"{part}/2").stdout for part in (1, 2)] == ["2024-02-27\n", "2024-02-29\n2024-03-02\n"]
    assert "takes a date" in job("--param", "from=soon", status=2).stderr
    assert "range from ${from} to 2024-03-02 by 2" in tenon("explain", "job.lua").stdout


def test_a_range_of_every_int_is_divided(tenon):
    job = tenon.build("""input "all" { from = range { from = math.mininteger, to = math.maxinteger }, columns = { "n int" } }
        map "all" { output "out" { columns = { "10 // (n - 70000) as q" }, to = csv { path = "out${shard}.csv" } } }""")
    assert "the range of 'all':" in job("--shard", "2/2", status=1).stderr


def test_a_union_takes_its_columns_from_its_flows(tenon):
    flows = """input "a" { from = values { { 1, "x" }, { nil, "y" } }, columns = { "id int", "name string" } }
        input "b" { from = values { { "z", 2.5 } }, columns = { "name string", "id decimal(2,1)" } }
        input "c" { from = values { { 7 } }, columns = { "key int" } }
        map "both" { output "out" { columns = { "*" }, to = csv { path = "-" } } }"""
    assert tenon.run(flows + 'input "both" { from = union { "a", "b" } }').stdout == "id,name\n1.0,x\n,y\n2.5,z\n"
    assert tenon.run(flows + """input "both" { from = union { "a", "c" }, columns = {
        { "id int", at = { "id", "key" }, default = 0 }, { "name string", optional = true } } }""").stdout == "id,name\n1,x\n0,y\n7,\n"
    assert "optional = true" in tenon.run(flows + 'input "both" { from = union { "a", "c" } }', status=2).stderr
    mixed = flows.replace("key int", "name int") + 'input "both" { from = union { "a", "c" } }'
    assert "cast one" in tenon.run(mixed, status=2).stderr


CSV = 'csv { path = "in" }'


@pytest.mark.parametrize("source, columns, said", [
    (CSV, '"a int", { "b int", from = "file" }', "gives a string"),
    (CSV, '"a int", { "b string", from = "sheet" }', "csv has no sheet"),
    (CSV, '"a int", { "b string", from = "file", at = "c" }', "takes no 'at'"),
    (CSV, '{ "b string", from = "file" }', "needs a column that is read"),
    ('sqlite { path = "in", query = "select 1" }', '"a int", { "b string", from = "file" }', "has no file"),
    (CSV, '{ "a int not null", optional = true }', "needs a 'default'"),
    ('csv { path = "in", header = false }', '{ "a int", optional = true }', "by position"),
    ('fixed { path = "in", widths = { 1, 1 } }', '{ "a int", optional = true }, "b int"', "only the last"),
    (CSV, '{ "a int", at = {} }', "lists no name"),
    (CSV, '{ "a int", implied = true }', "is for decimals"),
    (CSV, '{ "a int", format = "serial" }', "is for dates"),
    ("values { { 1 } }", '{ "a int", nulls = "1" }', "take no 'nulls'"),
    ('csv { path = "in", comment = "," }', '"a int"', "separator"),
    ('csv { path = "in", comment = "" }', '"a int"', "visible text"),
    ('csv { path = "in", accounting = "-" }', '"a int"', "no currency sign"),
    ('json { path = "in", comment = "#" }', '"a int"', "no option 'comment'"),
    ('json { path = "in" }', '{ "a int", nulls = "0" }, { "b double", at = "a" }', "same 'nulls'"),
    ('fixed { path = "in", widths = { 1 }, starts_with = "" }', '"a int"', "cannot be empty"),
    ("range { from = 1, to = 2 }", '"a string"', "an int or a date"),
    ("range { from = 1, to = 2.5 }", '"a int"', "'to' takes an int"),
    ("range { from = 1, to = 2, step = 0 }", '"a int"', "cannot be 0"),
])
def test_misuse_is_an_error_in_the_spec(tenon, source, columns, said):
    assert said in spec_errors(tenon, source, columns)
