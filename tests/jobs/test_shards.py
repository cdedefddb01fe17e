"""--shard: the parts add up to the whole job, or the job refuses. Each format's own tests cover how it splits."""
import json
import random
import re
import sqlite3
import sys

import pytest
from conftest import ROOT

TOTALS = ROOT / "examples/spark/totals.py"
SPEC = """
input "orders" {
  from = csv { path = "orders.csv", footer = 1 },
  columns = { "id int", "customer int", "note string" },
  bad_rows = csv { path = "out/bad_orders-${shard}.csv" },
}
input "customers" {
  from = csv { path = "customers.csv" },
  columns = { "id int", "name string" },
  bad_rows = csv { path = "out/bad_customers-${shard}.csv" },
}
map "customers" {
  where "id < 8",
  output "active" { columns = { "id", "name" }, distinct = true },
}
map "orders" {
  inner_join "active" { on = "active.id = customer" },
  where "orders.id % 7 > 0",
  output "matched" { columns = { "orders.id", "name", "note" }, to = csv { path = "out/matched-${shard}.csv" } },
  output "unmatched" { catch = "unmatched", columns = { "orders.*" }, to = csv { path = "out/unmatched-${shard}.csv" } },
}
"""
OUTPUTS = ("matched", "unmatched", "bad_orders", "bad_customers")
CUSTOMERS = "id,name\n" + "".join(f"{number},name {number}\n" for number in range(10)) + "ten,a bad row\n"
# The quoted ones look like rows to a reader that starts in the middle of them.
NOTES = ("plain", "", '"one\n2,3,four\n5,6,seven"', '"\r\n""\n"', '12" wide', "too,many", '"' + "8,1,x\n" * 40 + '"')


def orders(count, seed):
    chance = random.Random(seed)
    rows = (f"{number},{chance.randrange(10)},{chance.choice(NOTES)}" + chance.choice(("\n", "\r\n", "\n\n"))
            for number in range(count))
    return f'Orders\nid,customer,note\n{"".join(rows)}Total,,"two\nlines"\n'


def counts(stats):
    return {key: stats[key] for key in ("inputs", "rejects", "outputs")}


def add_up(tenon, *files, **how):
    return tenon.program(sys.executable)(TOTALS, *files, **how)


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(SPEC).path


@pytest.fixture
def job(built, tenon):
    tenon.write({"customers.csv": CUSTOMERS})
    return tenon.program(built)


def assert_parts_add_up(tenon, job, count, *options):
    job(*options, "--stats", "whole.json")
    whole = {name: tenon.read(f"out/{name}-1.csv").partition("\n") for name in OUTPUTS}
    numbers = range(1, count + 1)
    for number in numbers:
        job(*options, "--shard", f"{number}/{count}", "--stats", f"{number}.json")
    for name, (header, _, rows) in whole.items():
        parts = [tenon.read(f"out/{name}-{number}.csv").partition("\n") for number in numbers]
        assert {part[0] for part in parts} == {header}
        assert "".join(part[2] for part in parts) == rows, name
    totals = json.loads(add_up(tenon, *(f"{number}.json" for number in numbers)).stdout)
    assert totals == counts(json.loads(tenon.read("whole.json")))
    return totals


@pytest.mark.parametrize("rows, count", [(0, 3), (1, 4), (6, 60), (300, 2), (300, 13), (30000, 5)])
def test_the_parts_of_a_file_add_up(tenon, job, rows, count):
    tenon.write({"orders.csv": orders(rows, seed=count)})
    totals = assert_parts_add_up(tenon, job, count)["inputs"]
    assert totals["orders"]["read"] + totals["orders"]["bad"] == rows
    assert totals["customers"] == {"read": 10, "skipped": 0, "bad": 1}


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_the_parts_add_up_in_other_encodings(tenon, job, encoding):
    tenon.write({"orders.csv": orders(300, seed=1).replace("plain", "€" * 99).encode(encoding)})
    totals = assert_parts_add_up(tenon, job, 5, "--set", f"orders.encoding={encoding}")["inputs"]["orders"]
    assert totals["read"] + totals["bad"] == 300


@pytest.mark.parametrize("count", [2, 7])
def test_the_parts_of_a_glob_add_up(tenon, job, count):
    tenon.write({f"in/{number}.csv": orders(20 * number, seed=number) for number in range(4)})
    totals = assert_parts_add_up(tenon, job, count, "--in", "orders=in/*.csv")["inputs"]["orders"]
    assert totals["read"] + totals["bad"] == 120


def test_totals_need_every_shard_once_and_done(tenon, job):
    tenon.write({"orders.csv": orders(10, seed=1), "killed.json": ""})
    job("--shard", "1/2", "--stats", "first.json")
    job("--shard", "2/3", "--stats", "other.json")
    job("--shard", "2/2", "--stats", "failed.json", "--in", "orders=absent.csv", status=3)
    for second, message in [("first", "once"), ("other", "different"), ("failed", "absent.csv"), ("killed", "empty")]:
        assert message in add_up(tenon, "first.json", f"{second}.json", status=1).stderr
    assert "once" in add_up(tenon, "first.json", status=1).stderr


def test_the_documented_recipe_for_gnu_parallel(tenon, job):
    section = (ROOT / "docs/clusters.md").read_text().partition("## GNU parallel")[2]
    recipe = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    tenon.write({"orders.csv": orders(500, seed=1)})
    job("--out", "matched=whole.csv", "--stats", "whole.json")
    (tenon.folder / "totals.py").symlink_to(TOTALS)
    # The job fails once for each shard, so that the recipe's retries are needed.
    tenon.write({"job": f'#!/bin/sh\n"{job.path}" "$@" || exit\n! mkdir "tried-$PARALLEL_SEQ" 2>/dev/null || exit 3\n'})
    (tenon.folder / "job").chmod(0o755)

    done = tenon.program("bash")("-ec", recipe, env={"PARALLEL_HOME": tenon.folder})
    assert len(list(tenon.folder.glob("tried-*"))) == 12
    assert tenon.read("matched.csv") == tenon.read("whole.csv")
    assert json.loads(done.stdout) == counts(json.loads(tenon.read("whole.json")))


def spec_with(output='columns = { "id" }', to='csv { path = "out-${shard}.csv" }', source="", step="", more=""):
    return f"""
    input "rows" {{ from = csv {{ path = "rows.csv" }}, columns = {{ "id int" }}, {source} }}
    map "rows" {{ {step} output "kept" {{ {output}, to = {to} }} }}
    {more}
    """


def table(options):
    return f'sqlite {{ path = "out.db", table = "kept", create = true, {options} }}'


REFUSALS = {
    "it groups 'kept'": spec_with('group_by = { "id" }, columns = { "id", "count(*) as n" }'),
    "it sorts 'kept'": spec_with('columns = { "id" }, order_by = { "id" }'),
    "it limits 'kept'": spec_with('columns = { "id" }, limit = 1'),
    "it removes duplicates from 'kept'": spec_with('columns = { "id" }, distinct = true'),
    "it removes duplicates from 'rows'": spec_with(step='unique { "id" },'),
    "it uses row_number or lag in 'kept'": spec_with('columns = { "row_number() as n" }'),
    "it groups 'total'": spec_with(more='map "kept" { output "total" { columns = { "sum(id) as n" }, to = console {} } }'),
    "max_rows count all of 'kept'": spec_with('columns = { "id" }, max_rows = 9'),
    "max_bad_rows counts all of 'rows'": spec_with(source="bad_rows = console {}, max_bad_rows = 1"),
    "'rows' is both a main flow and a lookup": spec_with(
        'columns = { "rows.id" }', step='left_join "rows" { as = "next", on = "next.id = rows.id + 1" },'),
    "the union 'twice'": spec_with(more="""
        input "more" { from = values { { 3 } }, columns = { "id int" } }
        input "twice" { from = union { "rows", "more" }, columns = { "id int" } }
        map "twice" { output "all" { columns = { "id" }, to = console {} } }"""),
    "'back' reads what the job writes": spec_with(more="""
        input "back" { from = csv { path = "out-${shard}.csv" }, columns = { "id int" }, after = "kept" }
        input "asked" { from = values { { 2 } }, columns = { "n int" } }
        map "asked" { inner_join "back" { on = "id = n" }, output "found" { columns = { "n" }, to = console {} } }"""),
    "needs --now": spec_with(step="where \"current_date > date '2020-01-01'\","),
    "give 'codes' other random values": spec_with(step='left_join "keyed" { on = "code = id" },', more="""
        input "codes" { from = values { { 1 } }, columns = { "code int" } }
        map "codes" { output "keyed" { columns = { "code", "uuid() as key" } } }"""),
    "'kept' clears its table": spec_with(to=table("clear = true")),
    "the same sql_before of 'kept'": spec_with(to=table('sql_before = "drop table if exists kept"')),
    "the same sql_after of 'kept'": spec_with(to=table('sql_after = "update kept set id = id + :shards"')),
    "every shard would write out.csv": spec_with(to='csv { path = "out.csv" }'),
    "every shard would write bad.csv": spec_with(source='bad_rows = csv { path = "bad.csv" }'),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_job_whose_parts_would_not_add_up_refuses(tenon, reason):
    tenon.write({"rows.csv": "id\n1\n2\n"})
    job = tenon.build(REFUSALS[reason])
    before = set(tenon.folder.iterdir())
    assert reason in job("--shard", "1/2", status=2).stderr
    assert set(tenon.folder.iterdir()) == before
    job("--shard", "1/1")


def test_a_shard_that_upserts_can_run_again(tenon):
    tenon.write({"rows.csv": "id\n" + "".join(f"{number}\n" for number in range(20))})
    database = sqlite3.connect(tenon.folder / "out.db")
    database.execute("create table runs (shard integer)")
    job = tenon.build(spec_with(to=table('mode = "upsert", key = "id", sql_after = "insert into runs values (:shard)"')))
    for shard in ("1/2", "2/2", "1/2"):
        job("--shard", shard)
    assert database.execute("select id from kept order by id").fetchall() == [(number,) for number in range(20)]
    assert database.execute("select shard from runs").fetchall() == [(1,), (2,), (1,)]
