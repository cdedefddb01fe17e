"""JSON and XML are written from one tree, whose loops may take their rows from other flows."""
import json
import random
from xml.etree import ElementTree

import pytest

INPUTS = """
input "orders" { from = json { path = "orders.jsonl" }, columns = { "id int", "town string" } }
input "lines" { from = json { path = "lines.jsonl" }, columns = { "line int", "order_id int", "sku string" } }
input "notes" { from = json { path = "notes.jsonl" }, columns = { "about int", "kind string", "text string" } }
"""
ORDER = """loop "order" { "@id", "town",
  loop "lines" { from = "lines", on = "order_id = id", "sku",
    loop "notes" { from = "notes", on = "kind = 'line' and about = line", "text as ." } },
  element "more" { loop "notes" { from = "notes", on = "o.id = notes.about and kind = 'order'", "text" } } }"""


def spec(to, more=""):
    return INPUTS + f'map "orders" {{ output "o" {{ columns = {{ "*" }}, to = {to} }}, {more} }}'


def write(tenon, orders=(), lines=(), notes=()):
    for name, keys, rows in [("orders", ("id", "town"), orders), ("lines", ("line", "order_id", "sku"), lines),
                             ("notes", ("about", "kind", "text"), notes)]:
        tenon.write({f"{name}.jsonl": "".join(json.dumps(dict(zip(keys, row))) + "\n" for row in rows)})


@pytest.fixture(scope="module")
def built(new_tenon):
    both = f'{{ json {{ path = "out.json", tree = {ORDER} }}, xml {{ path = "out.xml", tree = element "all" {{ {ORDER} }} }} }}'
    return new_tenon().build(spec(both)).path


@pytest.mark.parametrize("count, options", [(0, []), (30, []), (40_000, ["--threads", "3", "--memory", "16M"])])
def test_lists_of_lists(tenon, built, count, options):
    draw = random.Random(count)

    def key():
        return draw.choice([None] + [draw.randrange(count)] * 9)

    def text():
        return draw.choice(['a"b', "<é&>", "x" * 300, "nut"])

    orders = [(key(), text()) for _ in range(count)]
    lines = [(n, key(), text()) for n in range(2 * count)]
    notes = [(key(), draw.choice(["line", "order"]), text()) for _ in range(2 * count)]
    write(tenon, orders, lines, notes)
    tenon.program(built)("--stats", "stats.json", *options)

    lines_of, notes_of = {}, {}
    for line, order, sku in lines:
        lines_of.setdefault(order, []).append((line, sku))
    for about, kind, note in notes:
        notes_of.setdefault((kind, about), []).append(note)
    lines_of.pop(None, None), notes_of.pop(("order", None), None)
    wanted = [{"id": id, "town": town,
               "lines": [{"sku": sku, "notes": notes_of.get(("line", line), [])} for line, sku in lines_of.get(id, [])],
               "more": {"notes": [{"text": note} for note in notes_of.get(("order", id), [])]}} for id, town in orders]
    assert json.loads(tenon.read("out.json")) == wanted
    assert [{"id": order.get("id") and int(order.get("id")), "town": order.findtext("town"),
             "lines": [{"sku": line.findtext("sku"), "notes": [note.text for note in line.findall("notes")]}
                       for line in order.findall("lines")],
             "more": {"notes": [{"text": note.findtext("text")} for note in order.findall("more/notes")]}}
            for order in ElementTree.parse(tenon.folder / "out.xml").getroot()] == wanted

    ids = {id for id, _ in orders} - {None}
    unclaimed = [("notes", sum(kind != "line" or about is None for about, kind, _ in notes)),
                 ("lines", sum(order not in ids for _, order, _ in lines)),
                 ("notes", sum(kind != "order" or about not in ids for about, kind, _ in notes))]
    rejects = json.loads(tenon.read("stats.json"))["rejects"]
    assert sorted((each["step"], each["rows"]) for each in rejects if each["kind"] == "unclaimed") == sorted(2 * unclaimed)


def test_what_is_written_is_read_back_and_not_sharded(tenon, built):
    write(tenon, [(1, "Ayr"), (2, None)], [(7, 1, ""), (8, 1, "a\n<b>"), (9, 3, "lost")])
    assert "1 unclaimed in lines" in tenon.program(built)().stderr
    assert "no parent in 'o' takes" in tenon.program(built)("--shard", "1/2", status=2).stderr
    done = tenon.run("""
      input "j" { from = json { path = "out.json", loop = "lines" }, columns = { "sku string" } }
      input "x" { from = xml { path = "out.xml", loop = "/all/order/lines" }, columns = { "sku string" } }
      input "u" { from = union { "j", "x" }, columns = { "sku string" } }
      map "u" { output "o" { columns = { "*" }, to = json { path = "-", lines = true } } }""")
    assert done.stdout == '{"sku":""}\n{"sku":"a\\n<b>"}\n' * 2


SHAPES = {  # What each tree gives for three rows, and for none.
    'tree = group "t" { "town", loop "ids" { "id as ." } }':
        ([{"town": "Ayr", "ids": [1, 3]}, {"town": None, "ids": [2]}], []),
    'nulls = "omit", loop = "a.b", tree = group "t" { "town", group "g" { "id" }, ["@v"] = "1" }':
        ({"a": {"b": [{"v": "1", "town": "Ayr", "g": [{"id": 1}, {"id": 3}]}, {"v": "1", "g": [{"id": 2}]}]}},
         {"a": {"b": []}}),
    'tree = element "doc" { element "data" { loop "rows" { "id" } }, element "end" {} }':
        ({"data": {"rows": [{"id": 1}, {"id": 2}, {"id": 3}]}, "end": {}}, {"data": {"rows": []}, "end": {}}),
    'nulls = "omit", tree = element "doc" { "one", loop "rows" { "town", \'id as "the id"\' } }':
        ({"one": 1, "rows": [{"town": "Ayr", "the id": 1}, {"the id": 2}, {"town": "Ayr", "the id": 3}]}, {"rows": []}),
    'tree = group "t" { "town", loop "ids" { "id as ." }, loop "n" { from = "notes", on = "kind = town", "text as ." } }':
        ([{"town": "Ayr", "ids": [1, 3], "n": ["wet"]}, {"town": None, "ids": [2], "n": []}], []),
    'tree = loop "r" { loop "peers" { from = "o", as = "p", on = "p.town is not distinct from o.town", "id as ." } }':
        ([{"peers": [1, 3]}, {"peers": [2]}, {"peers": [1, 3]}], []),
}


def test_json_shapes(tenon):
    to = ", ".join(f'json {{ path = "{n}.json", {shape} }}' for n, shape in enumerate(SHAPES))
    job = tenon.build(INPUTS + f'''map "orders" {{
      output "o" {{ columns = {{ "*", "nullif(1, 0) as one" }}, to = {{ {to} }} }},
      output "whole" {{ columns = {{ "count(*) as n" }}, to = json {{ path = "whole.json", tree = element "doc" {{ "n",
        loop "a" {{ from = "orders", "id as ." }}, loop "b" {{ from = "lines", "sku" }} }} }} }} }}'''
                      .replace('group "g" { "id" }', 'group "g" { "id", "one as _" }'))
    for index, orders in enumerate([[(1, "Ayr"), (2, None), (3, "Ayr")], []]):
        write(tenon, orders, notes=[(0, "Ayr", "wet")])
        job()
        for n, (shape, wanted) in enumerate(SHAPES.items()):
            assert json.loads(tenon.read(f"{n}.json").replace(',"_":1', "")) == wanted[index], shape
        assert json.loads(tenon.read("whole.json")) == {"n": len(orders), "a": [id for id, _ in orders], "b": []}


def test_long_lists_that_parents_share(tenon):
    job = tenon.build(spec("""json { path = "out.json", tree = loop "o" { "id",
      loop "l" { from = "lines", on = "order_id = id and town <> 'Ayr'", "line", "sku" },
      loop "bare" { from = "notes", on = "about = id" } } }"""))
    lines = [(n, n % 3, None if n % 7 == 0 else "x" * (1100 if n % 3 == 1 else 3)) for n in range(30_000)]
    orders = [(0, "Troon"), (1, "Troon"), (2, "Ayr"), (0, None), (1, "Troon"), (0, "Troon")]
    write(tenon, orders, lines, [(2, None, None)] * 2)
    wanted = [{"id": id, "l": [{"line": n, "sku": sku} for n, order, sku in lines if order == id and town == "Troon"],
               "bare": [{}, {}] if id == 2 else []} for id, town in orders]
    for options in [], ["--threads", "3", "--memory", "16M"]:
        assert "10000 unclaimed in lines" in job(*options).stderr
        assert json.loads(tenon.read("out.json")) == wanted


def test_lists_with_catches_waits_and_a_file_for_each_key(tenon):
    write(tenon, [(1, "Ayr"), (2, "\a"), (3, "Ayr")], [(7, 1, "nut"), (8, 2, "pin")])
    tree = 'element "all" { loop "o" { "@town", loop "l" { from = "lines", on = "order_id = id", "sku as ." } } }'
    done = tenon.run(spec(f'xml {{ path = "out/${{town}}.xml", indent = false, tree = {tree} }}',
                          'output "bad" { catch = "errors", columns = { "id" }, to = csv { path = "bad.csv" } }') + """
      input "back" { from = xml { path = "out/*.xml", loop = "/all/o/l" }, columns = { { "sku string", at = "." } }, after = "o" }
      map "back" { output "seen" { columns = { "*" }, to = csv { path = "-" } } }""")
    assert tenon.read("out/Ayr.xml").endswith('<all><o town="Ayr"><l>nut</l></o><o town="Ayr"></o></all>\n')
    assert (tenon.read("bad.csv"), done.stdout) == ("id\n2\n", "sku\nnut\n")
    assert "a list from lines, on order_id = id" in tenon("explain", "job.lua").stdout


@pytest.mark.parametrize("tree, message", [
    ('loop "o" { "id", "town as id" }', "already has the key 'id'"),
    ('loop "o" { loop "l" { "id" } }', "use a loop with 'from'"),
    ('loop "o" { loop "l" { from = "line", on = "order_id = id" } }', "unknown flow 'line'"),
    ('loop "o" { loop "l" { from = "lines", "sku" } }', "needs 'on'"),
    ('loop "o" { loop "l" { from = "lines", on = "order_id = id", "town" } }', "'lines' has no column 'town'"),
    ('loop "o" { loop "l" { from = "lines", on = "order_id < id" } }', "by equalities"),
    ('loop "o" { loop "l" { from = "lines", on = "order_id = orders.id" } }', "nor its parent's, 'o'"),
    ('loop "o" { loop "l" { from = "o", on = "id = id" } }', "another name with 'as'"),
    ('loop "o" { on = "id = 1", "id" }', "'on' is for a loop that takes"),
    ('loop "o" { from = "lines", "sku" }', "takes no 'from'"),
    ('group "g" { "town", loop "o" { "id" }, loop "l" { from = "lines", on = "order_id = id" } }', "can differ within"),
    ('element "e" { loop "o" { "id" }, loop "l" { from = "lines" } }', "beside the output's own rows"),
    ('element "e" { loop "o" { "id" } }, lines = true', "start the tree with a group or a loop"),
])
def test_misuse(tenon, tree, message):
    tenon.write({"job.lua": spec(f'json {{ path = "-", tree = {tree} }}')})
    assert message in tenon("check", "job.lua", status=2).stderr
