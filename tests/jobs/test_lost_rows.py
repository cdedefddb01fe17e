"""A map loses no row to an error that a guard rules out or a catch should take, and warns of likely oversights."""
import itertools
import random

import pytest

SIDES = """
input "m" { from = csv { path = "m.csv" }, columns = { "n int", "kind string", "ref string", "id int" } }
input "l" { from = csv { path = "l.csv" }, columns = { "n int", "kind string", "ref string", "id int" } }
"""

# Each term of a condition, and what it gives for a main row and a lookup row. int() raises where cast() fails.
TERMS = {
    "m.kind = 'num'": lambda m, l: m["kind"] == "num",
    "l.kind = 'num'": lambda m, l: l["kind"] == "num",
    "starts_with(l.kind, 'n')": lambda m, l: l["kind"] == "num",
    "m.kind = l.kind": lambda m, l: m["kind"] == l["kind"],
    "m.kind || l.kind = 'numnum'": lambda m, l: m["kind"] == l["kind"] == "num",
    "cast(m.ref as int) = l.id": lambda m, l: int(m["ref"]) == l["id"],
    "cast(m.ref as int) is not distinct from l.id": lambda m, l: int(m["ref"]) == l["id"],
    "cast(m.ref as int) between l.id and l.id + 1": lambda m, l: l["id"] <= int(m["ref"]) <= l["id"] + 1,
    "cast(l.ref as int) = m.id": lambda m, l: int(l["ref"]) == m["id"],
    "cast(l.ref as int) > m.id": lambda m, l: int(l["ref"]) > m["id"],
}
NAMES = list(TERMS)
CONDITIONS = [*itertools.product([NAMES[0], NAMES[3], NAMES[4]], NAMES[5:8]), *itertools.product(NAMES[:5], NAMES[8:])]


def test_a_join_stops_at_the_first_term_that_is_false(tenon):
    job = tenon.build(SIDES + "".join(f"""
    map "m" {{
      left_join "l" {{ on = "{' and '.join(terms)}", match = "{'all' if number % 2 else 'first'}" }},
      output "o{number}" {{ columns = {{ "m.n", "l.n as match" }}, to = csv {{ path = "o{number}.csv", header = false }} }},
      output "e{number}" {{ catch = "errors", columns = {{ "m.n" }}, to = csv {{ path = "e{number}.csv", header = false }} }},
    }}""" for number, terms in enumerate(CONDITIONS)))

    for seed, lookup_kinds in enumerate([["num", "txt"], ["num", "other"], ["num"]]):
        pick = random.Random(seed)

        def side(name, kinds):
            rows = [{"n": n, "kind": (kind := pick.choice(kinds)), "ref": pick.randrange(9) if kind == "num" else "x",
                     "id": pick.randrange(9)} for n in range(30)]
            tenon.write({name: "n,kind,ref,id\n" + "".join(",".join(map(str, row.values())) + "\n" for row in rows)})
            return rows

        main, lookup = side("m.csv", ["num", "txt"]), side("l.csv", lookup_kinds)
        assert job("--quiet").stderr == ""
        for number, terms in enumerate(CONDITIONS):
            joined, failed = [], []
            for m in main:
                try:
                    matches = [l["n"] for l in lookup if all(TERMS[term](m, l) for term in terms)] or [""]
                    joined += [f"{m['n']},{match}" for match in (matches if number % 2 else matches[:1])]
                except ValueError:
                    failed.append(str(m["n"]))
            assert (tenon.read(f"o{number}.csv").split(), tenon.read(f"e{number}.csv").split()) == (joined, failed), terms


def test_a_lookup_row_whose_key_fails_for_every_main_row_stops_the_job(tenon):
    tenon.write({"m.csv": "n,kind,ref,id\n1,num,1,1\n", "l.csv": "n,kind,ref,id\n1,num,1,1\n2,num,x,2\n"})
    message = tenon.run(SIDES + """map "m" { left_join "l" { on = "l.kind = 'num' and cast(l.ref as int) = m.id" },
      output "o" { columns = { "m.n" }, to = console {} },
      output "e" { catch = "errors", columns = { "m.n" }, to = console {} } }""", status=1).stderr
    assert "l.csv, line 3" in message and "no `catch` can take" in message


SHAPES = {
    'order_by = { "id desc" }, columns = { "id", "s" }': ["4d", "3a", "1a"],
    'limit = 2, columns = { "id", "s" }': ["1a", "3a"],
    'order_by = { "s desc" }, limit = 1, columns = { "id", "s" }': ["4d"],
    'distinct = true, columns = { "0 as id", "s" }': ["0a", "0d"],
    'columns = { "row_number() as id", "s" }': ["1a", "2a", "3d"],
    'group_by = { "s" }, columns = { "count(*) as id", "s" }': ["2a", "1d"],
    'after = "all", columns = { "id", "s" }': ["1a", "3a", "4d"],
}


@pytest.mark.parametrize("destination", [
    'fixed { path = "o%d.txt", widths = { 1, 1 } }', 'csv { path = "o%d.txt", quote = false, header = false }',
    'xml { path = "o%d.xml" }', 'xlsx { path = "o%d.xlsx" }'], ids=lambda text: text.split()[0])
def test_a_row_that_a_destination_refuses_is_caught_however_late_it_is_written(tenon, destination):
    tenon.write({"in.csv": 'id,s\n1,a\n2,"z,\x01' + "z" * 40_000 + '"\n3,a\n4,d\n'})
    done = tenon.run('input "rows" { from = csv { path = "in.csv" }, columns = { "id int", "s string" } }' + "".join(f"""
    map "rows" {{
      output "all{number}" {{ columns = {{ "id" }}, to = csv {{ path = "all{number}.csv" }} }},
      output "o{number}" {{ {shape.replace('"all"', f'"all{number}"')}, to = {destination % number} }},
      output "e{number}" {{ catch = "errors", columns = {{ "id" }}, to = csv {{ path = "e{number}.csv" }} }},
    }}""" for number, shape in enumerate(SHAPES)))
    for number, expected in enumerate(SHAPES.values()):
        assert tenon.read(f"e{number}.csv") == "id\n2\n"
        assert tenon.read(f"all{number}.csv") == "id\n1\n3\n4\n"
        assert [f"o{number}", str(len(expected)), "written"] in [line.split()[1:] for line in done.stderr.splitlines()]
        if ".txt" in destination:
            assert tenon.read(f"o{number}.txt").replace(",", "").split() == expected


def warnings(done):
    return [line.split("warning: ")[1].split(";")[0] for line in done.stderr.splitlines()]


def test_an_inner_join_that_loses_every_row_warns_unless_they_are_caught(tenon):
    job = tenon.build(SIDES + """
    local function out(name) return output(name) { columns = { "m.n" }, to = csv { path = name .. "-${shard}.csv" } } end
    map "m" { inner_join "l" { as = "one", on = "one.id = m.id" }, where "m.n < 0", out "a" }
    map "m" { inner_join "l" { as = "many", on = "many.id = m.id", match = "all" }, out "b" }
    map "m" { left_join "l" { on = "l.id = m.id", match = "all" }, inner_join "l" { as = "late", on = "late.id = m.id" }, out "c" }
    map "m" { inner_join "l" { on = "l.id = m.id" }, out "d",
              output "lost" { catch = "unmatched", columns = { "m.n" }, to = csv { path = "lost-${shard}.csv" } } }""")
    tenon.write({"l.csv": "n,kind,ref,id\n1,a,a,1\n"})

    def run(ids, *options):
        tenon.write({"m.csv": "n,kind,ref,id\n" + "".join(f"1,a,a,{id}\n" for id in ids)})
        return warnings(job("--quiet", *options))

    assert run([2, 3]) == [f"no row of 'm' found a match in '{name}', so 2 rows were dropped" for name in ("one", "many", "late")]
    assert run([2, 1]) == run([]) == []
    assert run([1, 1, 1, 2, 2, 2], "--shard", "2/2") == []
    assert len(run([2] * 300, "--shard", "2/2")) == 3


def test_rows_that_fall_between_outputs_by_a_null_are_warned_of(tenon):
    def split(name, *conditions, more=""):
        outputs = "".join(f'output "{name}{number}" {{ where = "{where}", columns = {{ "n" }}, max_rows = 9 }},'
                          for number, where in enumerate(conditions))
        return f'map "m" {{ output "{name}" {{ columns = {{ "*" }} }} }} map "{name}" {{ {outputs} {more} }}\n'

    tenon.write({"m.csv": "n,kind,ref,id\n1,a,1,5\n2,a,x,\n3,b,3,\n4,a,x,500\n"})
    done = tenon.run(SIDES.splitlines()[1] + "".join([
        split("both", "id < 100", "id >= 100"),
        split("partly", "id < 100 and kind = 'a'", "id >= 100"),
        split("tried", "try_cast(ref as int) > 1"),
        split("guarded", "id = 5 and cast(ref as int) > 0"),
        split("meant", "(id < 100) is true", "id >= 100"),
        split("taken", "id < 100", "id >= 100 or id is null"),
        split("caught", "id < 100", more='output "rest" { catch = "filtered", columns = { "n" }, max_rows = 9 }'),
    ]), "--quiet")
    assert [warning.split(" went")[0] for warning in warnings(done)] == [
        "2 rows of 'both'", "1 row of 'partly'", "2 rows of 'tried'", "1 row of 'guarded'"]
