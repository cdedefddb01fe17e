"""XML in and out, against Python's own parser."""
import gzip
import random
from xml.etree import ElementTree

import pytest
from documents import AWKWARD, NAMES_HEAD, TINY_CHUNKS, Reader, json_lines, spec_errors


@pytest.fixture(scope="module")
def items(new_tenon):
    return Reader(new_tenon(), 'xml { path = "in", loop = "/shop/item" }',
                  '{ "id int", at = "@id" }, "name string", "price decimal(6,2)"')


@pytest.fixture(scope="module")
def lines(new_tenon):
    return Reader(new_tenon(), 'xml { path = "in", loop = "/shop/order/line" }',
                  '{ "n int", at = "." }, { "no int", at = "../@no" }, { "status string", at = "../status" },'
                  '{ "currency string", at = "/shop/currency" }')


def test_text_keeps_its_spaces_but_not_its_layout(items):
    assert items.in_every_way("""<shop>
        <item id=" 1 "><name> a </name><price>
            1.5
        </price></item>
        <item><name>
            b  c
        </name><price/></item>
        <item><other><name>not this</name></other><name>d<!-- -->e<b>f</b><![CDATA[<&>]]>&#10;</name></item>
        </shop>""") == [(1, " a ", "1.50"), (None, "b  c", None), (None, "def<&>\n", None)]


def test_names_match_in_any_case(items):
    assert items('<SHOP><Item ID="1"><Name>a</Name><PRICE>1</PRICE></Item></SHOP>') == [(1, "a", "1.00")]


FILLER = f'<item><price>0</price><pad>{"x" * 1000}</pad></item>' * (2 * NAMES_HEAD // 1000)


def test_two_spellings_in_a_file_are_two_names(items):
    def rows(*parts):
        return [row[:2] for row in items.in_every_way(f'<shop>{"".join(parts)}</shop>') if not row[2]]

    exact, other = '<item id="1"><name>a</name></item>', '<item ID="2"><Name>b</Name></item>'
    both = '<item ID="2" id="3"><Name>b</Name><name>c</name><Name>b</Name></item>'
    assert rows(other, exact, FILLER, other) == [(None, None), (1, "a"), (None, None)]
    assert "both 'name' and 'Name'" in items.stderr
    assert rows("<item><Name>b</Name></item><item><NAME>d</NAME></item>", FILLER, exact) == [(None, None), (None, None), (1, "a")]
    assert rows(FILLER, both, other) == [(3, "c"), (None, None)]
    assert rows(FILLER, other, FILLER, other) == [(2, "b")] * 2
    assert rows(exact.replace("item", "Item"), exact) == [(1, "a")]
    for late in '<item id="1"/>', "<item><name>a</name></item>":
        assert "exact_names" in items.refusal(f"<shop>{other}{FILLER}{late}</shop>")
    assert "'Name'" in items.refusal(f"<shop>{other}<item><NAME>d</NAME></item></shop>")


def test_each_column_is_matched_by_itself(tenon):
    read = Reader(tenon, 'xml { path = "in", loop = "/a/b" }', '"amt int", { "ccy string", at = "Amt/@Ccy" }, "e int", "E int"')
    assert read('<A><B><Amt Ccy="EUR">4</Amt><E>1</E></B></A>') == [(4, "EUR", None, 1)]


def test_a_near_name_is_not_taken_for_absent(tenon, items):
    assert "'@name'" in items.refusal('<shop><item id="1" name="a"/></shop>')
    text = '<shop><item id="1"><na-me>a</na-me></item></shop>'
    assert "'na-me'" in items.refusal(text)
    assert Reader(tenon, 'xml { path = "in", loop = "/shop/item", exact_names = true }',
                  '{ "id int", at = "@id" }, "name string"')(text) == [(1, None)]


def test_an_attribute_in_two_namespaces_is_bad(items):
    assert items('<shop xmlns:a="a" xmlns:b="b"><item a:id="1" b:id="2"/><item a:id="3"/></shop>') == [(3, None, None)]
    assert [bad[1] for bad in items.bad] == ["id"]


def test_blanks_before_the_declaration_keep_their_lines(items):
    assert items('\ufeff\r\n\n <?xml version="1.0"?>\n<shop><item id="x"/><item id="1"/></shop>') == [(1, None, None)]
    assert items.bad[0][0] == 4


def test_a_file_saved_again_in_another_encoding(items):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><shop><item><name>é</name></item></shop>'
    for encoding in "latin-1", "utf-8-sig", "utf-16":
        assert items(text.encode(encoding)) == [(None, "é", None)] and "UTF-8" not in items.stderr
    items(text)
    assert "looks like UTF-8" in items.stderr


def test_bad_rows_give_their_lines(items):
    assert items.in_every_way("""<shop>
        <item id="x"/>
        <item id="2"><name>a</name>
            <name>b</name></item>
        <item id="3"><name>c</name><price>2</price></item></shop>""") == [(3, "c", "2.00")]
    assert [bad[:2] for bad in items.bad] == [(2, "id"), (3, "name")]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-15", "windows-1252"])
def test_declared_encodings(items, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><shop><item id="1"><name>é€œ</name></item></shop>'
    assert items(text.encode(encoding)) == [(1, "é€œ", None)]


def test_an_encoding_of_several_bytes_must_be_named(items):
    text = '<?xml version="1.0" encoding="Shift_JIS"?><shop><item><name>日本</name></item></shop>'.encode("shift_jis")
    assert 'encoding = "Shift_JIS"' in items.refusal(text)
    assert items(text, "--set", "rows.encoding=Shift_JIS") == [(None, "日本", None)]


def test_a_decimal_comma(items):
    assert items("<shop><item><price>1,5</price></item></shop>", "--set", "rows.decimal=,") == [(None, None, "1.50")]


def test_globs_and_archives(items):
    items.tenon.write({"a.xml.gz": gzip.compress(b'<shop><item id="1"/></shop>'), "b.xml.gz": gzip.compress(b"<shop/>"),
                       "c.xml.gz": gzip.compress(b'<shop><item id="3"/></shop>')})
    assert [row[0] for row in items(None, "--in", "rows=*.xml.gz")] == [1, 3]


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("text, status, said", [
    ("<shop>\n<item><name>a & b</name></item></shop>", 1, "line 2: malformed XML at column 16"),
    ("<shop>\n<item></shop>", 1, "mismatched tag"),
    ('<shop><item id="1"/>', 1, "ends inside an element"),
    ("", 1, "malformed XML"),
    ("<store><item/></store>", 1, "/store, /store/item"),
    ("<shop><items><item/></items></shop>", 1, "/shop/items/item"),
    ("<shop><item><label>a</label></item></shop>", 1, "/shop/item/label"),
    ('<!DOCTYPE shop [<!ENTITY e SYSTEM "secret.txt">]><shop><item><name>&e;</name></item></shop>', 1, "never loaded"),
    ('<!DOCTYPE shop SYSTEM "shop.dtd"><shop><item><name>&eacute;</name></item></shop>', 1, "&eacute;"),
    ('<!DOCTYPE shop SYSTEM "shop.dtd"><shop><item id="1&two;"/></shop>', 1, "&two;"),
    (f'<!DOCTYPE shop [<!ENTITY e0 "ha">{BOMB}]><shop><item><name>&e9;</name></item></shop>', 4, "100 times"),
    ("<shop>" + "<a>" * 1000, 4, "limit of 1000"),
], ids=lambda given: str(given)[:30])
def test_refusals(items, text, status, said):
    assert said in items.refusal(text, status=status)


def test_a_token_past_the_limit_is_refused(items):
    assert "64 MiB" in items.refusal("<shop><!--" + "x" * (80 << 20), status=4)


def test_a_long_token_below_the_limit_passes(items):
    assert items("<shop><!--" + "x" * (30 << 20) + '--><item id="1"/>' + " " * (70 << 20) + "</shop>") == [(1, None, None)]


def test_own_entities_expand_beside_an_unread_dtd(items):
    text = '<!DOCTYPE shop SYSTEM "shop.dtd" [<!ENTITY e "4">]><shop><item id="&e;&#50;"><name>&e;</name></item></shop>'
    assert items(text) == [(42, "4", None)]


def test_a_column_that_never_occurs_is_named(items):
    items('<shop><item id="1"><name>a</name><cost>1</cost></item></shop>')
    assert "'price'" in items.stderr and "'name'" not in items.stderr


def test_shards_take_files_and_refuse_one_document(tenon):
    items = Reader(tenon, 'xml { path = "in", loop = "/shop/item" }', '"name string"', shardable=True)
    assert "glob" in items.refusal("<shop/>", "--shard", "1/2", "--out", "rows.bad_rows=bad1.csv", status=2)


@pytest.mark.parametrize("seed", range(4))
def test_rows_wait_for_values_on_either_side(lines, seed):
    generator, orders, expected = random.Random(seed), [], []
    for number in range(30):
        count = generator.choice([0, 1, 5, 20000 if number % 10 == 0 else 2])
        body = [f"<line>{n}</line>" for n in range(count)]
        status = generator.choice([None, f"s{number}"])
        body.insert(generator.choice([0, count // 2, count]), f"<status>{status}</status>" if status else "")
        orders.append(f'<order no="{number}">{"".join(body)}</order>\n')
        expected += [(n, number, status, "EUR") for n in range(count)]
    orders.insert(seed * 10, "<currency>EUR</currency>")
    assert lines.in_every_way(f"<shop>{''.join(orders)}</shop>") == expected


def test_waiting_rows_spill(lines):
    text = f'<shop><order no="1">{"<line>7</line>" * 900000}</order><currency>EUR</currency></shop>'
    lines.tenon.write({"in": text})
    assert lines.job("--memory", "16M").stdout == '{"n":7,"no":1,"status":null,"currency":"EUR"}\n' * 900000


def test_an_ancestors_repeated_value_is_never_ignored(lines):
    def shop(count):
        return f"<shop><order><status>a</status>{'<line>1</line>' * count}<status>b</status></order></shop>"

    assert lines(shop(2)) == [] and [bad[1] for bad in lines.bad] == ["status"] * 2
    assert "occurs again" in lines.refusal(shop(50000))


def test_tests_indexes_wildcards_and_namespaces(tenon):
    read = Reader(tenon, """xml { path = "in", loop = "/*/row[@kind='a/b']", namespaces = { p = "urn:p" } }""",
                  """{ "second string", at = "tel[@on][2]" }, { "home string", at = "tel[@on='home']/text()" },
                     { "mine string", at = "@p:code" }, { "plain string", at = "@code" }, { "lang string", at = "@xml:lang" },
                     { "last string", at = "*[4]/p:x" }""")
    assert read("""<any xmlns:q="urn:p" xmlns:p="urn:other"><row kind="c"/>
        <row kind="a/b" p:code="no" q:code="1" code="2" xml:lang="fr">
            <tel>0</tel><tel on="home">1</tel><tel on="work">2</tel><z><p:x>no</p:x><q:x>3</q:x></z></row></any>
        """) == [("2", "1", "1", "2", "fr", "3")]
    assert read('<any><row kind="c"/></any>') == []


@pytest.fixture(scope="module")
def writer(new_tenon):
    tenon = new_tenon()
    return tenon, tenon.build("""
        input "rows" { from = json { path = "in.jsonl" }, columns = { "a string", "b int", "text string" } }
        map "rows" {
          output "flat out" { columns = { "text", "b as \\"2 b\\"" }, to = xml { path = "flat.xml", nulls = "nil" } },
          output "nested" { columns = { "rows.*", "'x' as batch" }, to = xml {
            path = "nested.xml", indent = false, namespaces = { [""] = "urn:main", p = "urn:p" },
            tree = element "root" { ["@version"] = "1<2", "@batch", element "all" {
              group "outer" { "@a", group "inner" { loop "row" { "text as @p:text", "text as ." }, "b" } } } } } },
          output "errors" { catch = "errors", columns = { "reject.message" }, to = csv { path = "errors.csv" } },
        }""")


def test_groups_nest_in_order_of_first_appearance_and_text_survives(writer):
    tenon, job = writer
    generator = random.Random(1)
    rows = [{"a": generator.choice(AWKWARD + [None]), "b": generator.randrange(200), "text": generator.choice(AWKWARD)}
            for _ in range(5000)]
    expected = {}
    for row in rows:
        expected.setdefault(row["a"], {}).setdefault(row["b"], []).append((row["text"], row["text"]))
    tenon.write({"in.jsonl": json_lines(rows)})
    job("--threads", 3, env=TINY_CHUNKS)
    root = ElementTree.parse(tenon.folder / "nested.xml").getroot()
    assert (root.tag, root.attrib) == ("{urn:main}root", {"version": "1<2", "batch": "x"})
    assert [(outer.get("a"), [(int(inner[-1].text), [(row.text, row.get("{urn:p}text")) for row in inner[:-1]])
                              for inner in outer]) for outer in root[0]] == [(a, list(b.items())) for a, b in expected.items()]


def test_the_flat_form_nulls_and_row_errors(writer):
    tenon, job = writer
    tenon.write({"in.jsonl": json_lines([{"a": "", "text": "bell\a"}, {"text": "\uffff"}, {"b": 1}])})
    job()
    assert tenon.read("flat.xml") == """<?xml version="1.0" encoding="UTF-8"?>
<flat_out xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <row>
    <text xsi:nil="true"/>
    <_2_b>1</_2_b>
  </row>
</flat_out>
"""
    assert "U+0007" in tenon.read("errors.csv") and "U+FFFF" in tenon.read("errors.csv")


def test_a_bad_row_with_a_control_character_can_be_set_aside(tenon):
    tenon.write({"in.csv": "n\n1\nbell\a\uffff\n"})
    tenon.run("""input "rows" { from = csv { path = "in.csv" }, columns = { "n int" }, bad_rows = xml { path = "bad.xml" } }
        map "rows" { output "out" { columns = { "n" }, to = csv { path = "-" } } }""")
    assert ElementTree.parse(tenon.folder / "bad.xml").findtext("row/text") == "bell\\u0007\\uFFFF"


def test_no_rows_still_make_a_document(writer):
    tenon, job = writer
    tenon.write({"in.jsonl": ""})
    job()
    assert len(ElementTree.parse(tenon.folder / "flat.xml").getroot()) == 0
    assert ElementTree.parse(tenon.folder / "nested.xml").getroot().attrib == {"version": "1<2"}


def test_a_leaf_of_the_root_must_not_vary(tenon):
    spec = """input "rows" { from = values { { 1 }, { 2 } }, columns = { "n int" } }
        map "rows" { output "out" { columns = { "n" }, to = xml { path = "out.xml", tree = element "a" { "@n", loop "b" {} } } } }"""
    assert "outside every group" in tenon.run(spec, status=1).stderr


@pytest.mark.parametrize("loop, at, said", [
    ("shop/item", "a", "start from the root"), ("//item", "a", "'//'"), ("/a/@b", "a", "an element"), ("/", "a", "'loop'"),
    ("/a", "../..", "above the document"), ("/a", "p:b", "prefix 'p'"), ("/a", "b[0]", "from 1"),
    ("/a", "b[last()]", "nothing else"), ("/a", "@b/c", "not an XML name"), ("/a", "", "bad path"),
])
def test_bad_paths(tenon, loop, at, said):
    assert said in spec_errors(tenon, f'xml {{ path = "in", loop = "{loop}" }}', f'{{ "x int", at = "{at}" }}')


def test_a_name_that_looks_like_a_path_needs_at(tenon):
    assert 'at = "@id" or at = "_id"' in spec_errors(tenon, 'xml { path = "in", loop = "/a/b" }', '"@id int"')


@pytest.mark.parametrize("tree, said", [
    ('loop "r" { "x" }', "the root"), ('element "a" { "x" }', "needs a loop"), ('element "a b" { loop "r" {} }', "not an XML name"),
    ('element "a" { loop "r" { "xx" } }', "no column 'xx'"), ('element "a" { loop "r" { "@x", "y as @x" } }', "already has"),
    ('element "a" { loop "r" {}, loop "s" {} }', "beside another"), ('element "a" { loop "r" { group "g" {} } }', "cannot hold"),
    ('element "a" { group "g" { "x" } }', "would be lost"), ('element "a" { loop "r" { "x as p:x" } }', "prefix 'p'"),
    ('element "a" { loop "r" { 1 } }', "not 1"), ('element "a" { loop "r" }', "in braces"),
])
def test_bad_trees(tenon, tree, said):
    assert said in spec_errors(tenon, 'csv { path = "in" }', '"x int", "y int"', f'xml {{ path = "out", tree = {tree} }}')
