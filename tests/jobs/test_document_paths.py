"""Paths that wait for what comes later in a document: ../ in JSON, and tests of an element's content in XML."""
import json
import random
from xml.etree import ElementTree

import pytest
from documents import NAMES_HEAD, Reader, spec_errors


@pytest.fixture(scope="module")
def lines(new_tenon):
    return Reader(new_tenon(), 'json { path = "in", loop = "orders.lines" }', """
        "sku int", { "order_no int", at = "../order_no" }, { "city string", at = { "../to.city", "../tags[1]" } },
        { "shop string", at = "../../shop", optional = true }""")


def test_json_rows_take_their_ancestors_values_wherever_those_stand(lines):
    chance = random.Random(1)

    def shuffled(**members):
        kept = [each for each in members.items() if each[0] == "orders" or chance.random() < 0.85]
        return dict(chance.sample(kept, len(kept)))
    for sizes in [[0, 1, 3] * 30, [2, 30000, 1], [9000] * 4]:
        pages = [shuffled(shop=f"é{page}", orders=[
            shuffled(order_no=no, lines=[{"sku": sku} for sku in range(size)], tags=[{}, "tag", 3], other={"order_no": 0},
                     to={"street": ["}"], "city": f'"{no}'}) for no, size in enumerate(sizes)]) for page in range(2)]
        expected = [(line["sku"], order.get("order_no"), order["to"]["city"] if "to" in order else order.get("tags", [0, None])[1],
                     page.get("shop")) for page in pages for order in page["orders"] for line in order.get("lines", [])]
        assert lines.in_every_way("\n".join(json.dumps(page, indent=1) for page in pages)) == expected


def test_json_ancestors_follow_the_rules_for_rows(lines):
    def order(members):
        return b'{"orders": [{"tags": [0, "t"],\n"lines": [{"sku": 1}], ' + members + b"}]}"
    assert lines(order(b'"ORDER_NO": 7')) == [(1, 7, "t", None)] and lines.stderr == ""
    assert "'orderNo' does" in lines.refusal(order(b'"orderNo": 7'))
    assert lines(order(b'"x": 7')) == [(1, None, "t", None)] and "'../order_no' never occurs" in lines.stderr
    for members, reason in [(b'"order_no": 7, "order_no": 8', "twice"), (b'"order_no": 7, "to": [1]', "needs an object"),
                            (b'"order_no": 7, "to": {"city": "\xff"}', "UTF-8"), (b'"order_no": "x"', "not a number")]:
        assert lines(order(members)) == [] and lines.bad[0][0] == 2 and reason in lines.bad[0][2]
    assert "malformed" in lines.refusal(order(b'"to": {"city" 1}'))
    assert lines('{"ORDERS": [{"lines": [{"sku": 0}]}], "orders": [{"lines": [{"sku": 1}], "order_no": 2}]}')[0][:2] == (1, 2)


def test_a_json_key_that_comes_again_after_rows_have_gone_stops_the_job(lines):
    rows = json.dumps([{"sku": 1}] * (NAMES_HEAD // 8))
    assert "stands again" in lines.refusal(f'{{"shop": "a", "orders": [{{"lines": {rows}}}], "shop": "b"}}')


@pytest.mark.parametrize("at, said", [("../../../a", "above the top"), ("../lines[0].sku", "holds the rows"), ("../", "a path such as")])
def test_json_paths_that_cannot_work(tenon, at, said):
    assert said in spec_errors(tenon, 'json { path = "in", loop = "orders.lines" }', f'{{ "a int", at = "{at}" }}')


def random_statements(chance, count, entries):
    def element(name, *children, attribute=""):
        return f"<{name}{attribute}>{''.join(chance.sample(children, len(children)))}</{name}>"

    def code():
        return f"<code>{chance.choice('AAB')}</code>" * chance.choice([0, 1, 1, 1, 2])

    def amount():
        return f"<amt>{chance.randrange(1000)}</amt>" * (chance.random() < 0.9)

    def balances():
        return [element("bal", code(), amount(), attribute=f' id="{chance.randrange(99)}"') for _ in range(chance.randrange(4))]
    return element("doc", *(element("s", code(), *balances(), "".join(element("e", code(), amount()) for _ in range(entries)))
                            for _ in range(count)))


def test_xml_content_tests_agree_with_another_reader(tenon):
    rows = Reader(tenon, """xml { path = "in", loop = "/doc/s[code='A']/e[code='B']" }""", """
        "amt int", { "first int", at = "../bal[code='A'][1]/amt" }, { "id int", at = "../bal[code='B']/@id" }""")
    chance = random.Random(2)
    for count, entries in [(300, 4), (6, 40000)]:
        text, expected, bad = random_statements(chance, count, entries), [], 0
        for statement in ElementTree.fromstring(text).findall("s[code='A']"):
            first = [each.findtext("amt") for each in statement.findall("bal[code='A']")] + [None]
            ids = [each.get("id") for each in statement.findall("bal[code='B']")] + [None]
            found = [tuple(each and int(each) for each in (entry.findtext("amt"), first[0], ids[0]))
                     for entry in statement.findall("e[code='B']")]
            expected, bad = (expected, bad + len(found)) if len(ids) > 2 else (expected + found, bad)
        assert rows.in_every_way(text) == expected and len(rows.bad) == bad and expected


def test_xml_content_tests_take_paths(tenon):
    rows = Reader(tenon, 'xml { path = "in", loop = "/s" }', """
        { "a int", at = "Bal[Tp/Cd='OP/BD]']/Amt[@Ccy='EUR']" }, { "b int", at = "Bal[Tp/@k = 'x']/Amt[.='2']" },
        { "c int", at = "Bal[@n][Note]/Amt" }, { "d string", at = "Bal[Tp/Cd='CL']/Part[k='1']/v" }""")
    assert rows("""<s><Bal><Amt Ccy="EUR">2</Amt><Part><v>no</v><k>0</k></Part><Part><v>yes</v><k>1</k></Part><Tp k="x"><Cd>CL</Cd></Tp>
        <Note/></Bal><Bal n="1"><Note/><Amt Ccy="EUR">1</Amt><Part><k>1</k><v>other</v></Part><Tp><Cd>
          OP/BD]
        </Cd></Tp></Bal></s>""") == [(1, 2, 1, "yes")]
    assert rows("<s><Bal><Amt Ccy='EUR'>1</Amt></Bal></s>") == [(None,) * 4] and rows.stderr.count("never occurs") == 4


@pytest.mark.parametrize("step", ["a[b=1]", "a[b!='x']", "a[b='x' and c='y']", "a[../b='x']", "a[1][b='x']", "a[b][c]", "a[b[c]]",
                                  "a[.]", "a[last()]", "a[b='x'", "a[]"])
def test_xml_tests_that_are_not_understood(tenon, step):
    assert "bad path" in spec_errors(tenon, 'xml { path = "in", loop = "/s" }', f'{{ "a int", at = "{step}" }}')
