"""What keeps a job from publishing once its rows have gone through: warnings under --strict, and only bad rows."""
import json

import pytest
from conftest import ROOT

SPEC = """
input "rows" { from = csv { path = "rows.csv" }, columns = { "id int" }, bad_rows = csv { path = "/dev/null" } }
input "towns" {
  from = csv { path = "towns/*" }, columns = { "id int", "town string" }, bad_rows = csv { path = "/dev/null" },
}
map "rows" {
  left_join "towns" { on = "towns.id = rows.id" },
  output "named" { columns = { "rows.id", "town" }, to = { csv { path = "out-${shard}.csv" }, console {} } },
}
"""

FILES = {"rows.csv": "id\n1\n", "towns/a": "id,town\n1,Orléans\n", "out-1.csv": "yesterday\n"}
WARNS = ("--set", "towns.encoding=latin1")


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(SPEC).path


@pytest.fixture
def job(built, tenon):
    tenon.write(FILES)
    return tenon.program(built)


def stats_of(job, tenon, *arguments, **how):
    done = job("--stats", "stats.json", "--quiet", *arguments, **how)
    return done, json.loads(tenon.read("stats.json"))


def test_strict_publishes_nothing_after_a_warning(job, tenon):
    done, stats = stats_of(job, tenon, *WARNS, "--strict", status=1)
    assert (done.stdout, tenon.read("out-1.csv")) == ("", "yesterday\n")
    assert (stats["error"], stats["warning_count"]) == ("1 warning under --strict; nothing was published", 1)

    done, stats = stats_of(job, tenon, *WARNS)
    assert [f"job: warning: {warning}" for warning in stats["warnings"]] == done.stderr.splitlines()
    assert stats_of(job, tenon, "--strict")[1]["warnings"] == []


def test_the_stats_count_the_warnings_that_they_have_no_room_for(job, tenon):
    tenon.write({f"towns/{i}": f"id,town\n{i},Orléans\n" for i in range(2, 1001)})
    stats = stats_of(job, tenon, *WARNS)[1]
    assert stats["warning_count"] == 1000 and 100 < len(stats["warnings"]) < 1000


def test_a_warning_after_publishing_does_not_fail_a_strict_job(job, tenon):
    assert "warning: cannot write the stats" in job("--strict", "--stats", "/dev/full").stderr
    assert tenon.read("out-1.csv") == "id,town\n1,Orléans\n"


@pytest.mark.parametrize("name, text, shard", [
    ("rows", "id\nx\ny\n", "1/1"),
    ("rows", "id\n" + "x\n" * 400, "1/2"),
    ("towns", "id,town\nx,Ayr\n", "1/1"),
    ("towns", "id,town\nx,Ayr\n", "2/2"),
], ids=["main", "main in shards", "lookup", "lookup in shards"])
def test_an_input_with_only_bad_rows_stops_the_job(job, tenon, name, text, shard):
    tenon.write({"bad.csv": text})
    assert f"input '{name}' has only bad rows" in job("--in", f"{name}=bad.csv", "--shard", shard, status=1).stderr
    assert tenon.read("out-1.csv") == "yesterday\n"


def test_max_bad_rows_allows_an_input_with_only_bad_rows(tenon):
    tenon.write(FILES | {"rows.csv": "id\nx\ny\n"})
    tenon.run(SPEC.replace('{ "id int" },', '{ "id int" }, max_bad_rows = 2,'))
    assert tenon.read("out-1.csv") == "id,town\n"


@pytest.mark.parametrize("first, status", [("1", 0), ("x", 1)])
def test_a_few_bad_rows_alone_in_a_shard_are_judged_by_the_totals(job, tenon, first, status):
    tenon.write({"parts/a": f"id\n{first}\n", "parts/b": "id\nx\n"})
    for number in (1, 2):
        said = job("--in", "rows=parts/*", "--shard", f"{number}/2", "--stats", f"{number}.json").stderr
    assert "warning: this shard's part of input 'rows' has only bad rows" in said
    tenon.program(ROOT / "examples/spark/totals.py")("1.json", "2.json", status=status)
