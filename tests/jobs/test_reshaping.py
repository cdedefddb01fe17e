"""`explode` and `unpivot`: the steps that turn one row into several."""
import csv
import hashlib
import io
import json
import random
import subprocess

import pytest
from expression_jobs import STRICT, fields

HEAD = 'local function file(name) return csv { path = name .. ".csv", header = false } end\n'
TEXTS = HEAD + 'input "t" { from = csv { path = "t.csv" }, columns = { "id int", "tags string" } }\n'


def table(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("id", "tags"), *rows])
    return text.getvalue()


def test_a_row_for_each_part(tenon):
    pick = random.Random(1)
    texts = ["", "a", "::", ":::", "a::", "::é", *("".join(pick.choices("ab:é", k=pick.randrange(70))) for _ in range(30_000))]
    tenon.write({"t.csv": table(enumerate(texts))})
    job = tenon.build(TEXTS + """map "t" {
      explode { "replace(tags, 'b', 'bb') as tags", separator = "::" },
      explode { "tags as piece", separator = "é" },
      output "parts" { columns = { "id", "tags", "piece" }, to = file "parts" } }""", env=STRICT)
    wanted = [[str(id), part, piece] for id, text in enumerate(texts)
              for part in (text.replace("b", "bb").split("::") if text else [None])
              for piece in (part.split("é") if part else [None])]
    for threads in (1, 3):
        job("--threads", threads)
        assert fields(tenon.read("parts.csv")) == wanted


def test_a_row_for_each_item(tenon):
    texts = ['["a\\n\\u00e9", 12, null, "", true, {"k": [1, 2]}, []]', "[ ]", "", '{"a": 1}', "[1,", "[1] 2", '["\\ud800"]', "null"]
    tenon.write({"t.csv": table(enumerate(texts))})
    tenon.run(TEXTS + """map "t" { explode { "tags as item", json = true },
      output "items" { columns = { "id", "item" }, to = file "items" },
      output "errors" { catch = "errors", columns = { "id", "item", "reject.message" }, to = file "errors" } }""", env=STRICT)
    items = ["a\né", "12", None, "", "true", '{"k":[1,2]}', "[]"]
    assert fields(tenon.read("items.csv")) == [["0", item] for item in items] + [["1", None], ["2", None]]
    whys = ["is not a JSON array", "but the text ends", "nothing may follow", "surrogate", "is not a JSON array"]
    for id, (why, row) in enumerate(zip(whys, fields(tenon.read("errors.csv")), strict=True), 3):
        assert row[:2] == [str(id), None] and row[2].startswith("tags: ") and why in row[2]


def test_parts_are_caught_one_by_one_and_an_error_cancels_them_all(tenon):
    tenon.write({"t.csv": table([(1, "1|2|9|0|1"), (2, "3|x|4"), (3, "2|5")])})
    tenon.run(TEXTS + """
    input "names" { from = values { { 1, "one" }, { 2, "two" }, { 3, "three" }, { 5, "five" } }, columns = { "n int", "name string" } }
    map "t" {
      explode { "tags as tag", separator = "|" },
      where "tag <> '0'",
      inner_join "names" { on = "n = cast(tag as int)" },
      unique { "name" },
      output "kept" { columns = { "id", "name" }, order_by = { "name" }, to = file "kept" },
      output "left" { catch = { "filtered", "unmatched", "duplicates", "errors" }, columns = { "id", "tag", "reject.reason" },
                      to = file "left" } }""", env=STRICT)
    assert tenon.read("kept.csv").split() == ["3,five", "1,one", "1,two"]
    assert tenon.read("left.csv").split() == ["1,9,unmatched", "1,0,filtered", "1,1,duplicates", "2,x,errors", "3,2,duplicates"]


def test_parts_meet_a_lookup_that_spills(tenon):
    count = 40_000
    tenon.write({"t.csv": table((id, f"{id * 7 % count}|{id * 11 % count}") for id in range(count))})
    job = tenon.build(TEXTS + """map "t" { explode { "tags as tag", separator = "|" },
      inner_join "t" { as = "other", on = "other.id = cast(tag as int)" },
      unpivot { "t.id", "other.id as found", name = "side", value = "n" },
      output "o" { columns = { "n", "other.tags" }, to = file "o" } }""")
    wanted = [f"{n},{other * 7 % count}|{other * 11 % count}"
              for id in range(count) for other in (id * 7 % count, id * 11 % count) for n in (id, other)]
    for options in (["--threads", 1], ["--threads", 3, "--memory", "1M"]):
        job(*options)
        assert tenon.read("o.csv").split() == wanted


@pytest.mark.parametrize("how", ['separator = "|"', "json = true"])
@pytest.mark.parametrize("catches", [False, True])
def test_millions_of_parts_stay_within_the_limit(tenon, how, catches):
    count, padding = 2_000_000, "p" * 60
    spell = (lambda parts: json.dumps(parts, separators=",:")) if "json" in how else (lambda parts: "|".join(map(str, parts)))
    rows = [(1, spell([7] * count)), *[(2, spell([7] * count + [0]))] * catches, (3, spell([1]))]
    tenon.write({"t.csv": table(rows)})
    job = tenon.build(TEXTS + f"""map "t" {{ explode {{ "tags as tag", {how} }},
      output "parts" {{ columns = {{ "id", "7 // cast(tag as int) || '{padding}' as v" }}, to = csv {{ path = "-", header = false }} }},
      {str(catches).lower()} and output "errors" {{ catch = "errors", columns = {{ "id", "tag" }}, to = file "errors" }} }}""")
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak", job.path, "--quiet", "--threads", "2", "--memory", "32M"]
    with subprocess.Popen(command, cwd=tenon.folder, stdout=subprocess.PIPE) as running:
        printed = hashlib.file_digest(running.stdout, "md5")
    assert running.returncode == 0
    assert printed.digest() == hashlib.md5((f"1,1{padding}\n" * count + f"3,7{padding}\n").encode()).digest()
    assert int(tenon.read("peak")) // 1024 < 64
    assert not catches or tenon.read("errors.csv") == "2,0\n"


def test_a_row_for_each_column(tenon):
    spec = HEAD + """
    input "t" { from = values { { "a", 1, "2.50", 1 }, { "b", nil, nil, 1 }, { "c", 3, "4", 0 } },
                columns = { "shop string", "Jan int", "feb decimal(6,2)", "n int" } }
    input "plan" { from = values { { "a", 9 } }, columns = { "shop string", "goal int" } }
    map "t" {
      left_join "plan" { on = "plan.shop = t.shop" },
      unpivot { "jan", "t.feb", "plan.* exclude (shop)", [[10 // n as "per day"]], name = "month", value = "amount" },
      output "long" { columns = { "t.shop", "month", "amount" }, to = file "long" },
      output "errors" { catch = "errors", columns = { "t.shop", "month" }, to = file "errors" } }"""
    tenon.run(spec, env=STRICT)
    assert tenon.read("long.csv").splitlines() == ["a,Jan,1.00", "a,feb,2.50", "a,goal,9.00", "a,per day,10.00",
                                                   "b,Jan,", "b,feb,", "b,goal,", "b,per day,10.00"]
    assert tenon.read("errors.csv") == "c,\n"
    assert "unpivot into month, amount" in tenon("explain", "job.lua").stdout


def test_hundreds_of_columns(tenon):
    names = [f"day{number}" for number in range(400)]
    rows = [[str(id), *("" if (id + day) % 7 == 0 else str(id * day) for day in range(400))] for id in range(300)]
    tenon.write({"t.csv": "".join(",".join(row) + "\n" for row in [["id", *names], *rows])})
    columns = ", ".join(f'"{name} int"' for name in ["id", *names])
    job = tenon.build(HEAD + f"""input "t" {{ from = csv {{ path = "t.csv" }}, columns = {{ {columns} }} }}
    map "t" {{ unpivot {{ "t.* exclude (id)", name = "day", value = "n" }},
      output "long" {{ columns = {{ "id", "day", "n" }}, to = file "long" }} }}""")
    job("--memory", "1M")
    assert tenon.read("long.csv").split() == [f"{row[0]},{name},{n}" for row in rows for name, n in zip(names, row[1:])]


@pytest.mark.parametrize("step, message", [
    ('explode { "tags as x" }', "either 'separator'"),
    ('explode { "tags as x", separator = "|", json = true }', "either 'separator'"),
    ('explode { "tags as x", separator = "" }', "one or more UTF-8 characters"),
    ('explode { "tags as x", separator = "\\xa9" }', "one or more UTF-8 characters"),
    ('explode { "tags", separator = "|" }', '"expression as name"'),
    ('explode { "tags as x", "tags as y", separator = "|" }', "takes one expression"),
    ('explode { "id as x", separator = "|" }', "needs text, not id (int)"),
    ('let { "1 as x" }, explode { "tags as x", separator = "|" }', "already a value"),
    ('unpivot { "id", "tags", name = "n", value = "x" }', "'tags' is string and 'id' is int"),
    ('unpivot { "id", "t.id", name = "n", value = "x" }', "listed twice"),
    ('unpivot { "id", name = "x", value = "x" }', "already a value"),
    ('unpivot { "id", value = "x" }', "needs 'name'"),
    ('unpivot { "t.* exclude (id, tags)", name = "n", value = "x" }', "no column to unpivot"),
    ('unpivot { name = "n", value = "x" }', "a list of expressions"),
])
def test_misuse_is_one_clear_error(tenon, step, message):
    tenon.write({"job.lua": TEXTS + f'map "t" {{ {step}, output "o" {{ columns = {{ "x" }}, to = file "o" }} }}'})
    said = tenon("check", "job.lua", status=2).stderr
    assert message in said and said.count("error:") == 1, said
