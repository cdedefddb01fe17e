"""A compiled job's options, parameters, summary and stats."""
import json
import os
import re

import pytest

SPEC = """
param "least" { type = "decimal(6,2)", default = 0.5, env = "LEAST", help = "The smallest amount to keep" }
param "day" { type = "date", default = "2024-03-05" }
param "token" { env = "TOKEN", secret = true, default = "" }
input "sales" {
  from = csv { path = "sales.csv" },
  columns = { "id int", "town_id int", "amount decimal(6,2)" },
  bad_rows = csv { path = "bad.csv" }, max_bad_rows = 1, min_rows = 1,
}
input "towns" { from = csv { path = "towns${token}.csv" }, columns = { "town_id int", "town string" } }
map "sales" {
  inner_join "towns" { on = "towns.town_id = sales.town_id" },
  where "amount >= :least",
  output "kept" {
    columns = { "id", "town" }, max_rows = 3,
    to = { csv { path = "-", header = false }, csv { path = "out/${day:%Y/%m}/${now:%d%H}-${least}-${shard}$${x}.csv" } },
  },
}
"""

FILES = {"sales.csv": "Sales\nid,town_id,amount\n1,1,9\n2,7,9\n3,1,0.25\nx,1,9\n\n4,1,2\n", "towns.csv": "town_id,town\n1,Ayr\n"}


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(SPEC).path


@pytest.fixture
def job(built, tenon):
    tenon.write(FILES)
    return tenon.program(built)


def test_the_summary_and_the_stats_account_for_every_row(job, tenon):
    done = job("--stats", "stats.json", "--threads=3", "--memory", "1.5G")
    assert done.stdout == "1,Ayr\n4,Ayr\n"
    lines = [" ".join(line.split()) for line in done.stderr.splitlines()]
    assert re.fullmatch(r"job: done: \d+\.\d+ s", lines[0])
    assert {"input sales 4 read, 2 skipped, 1 bad", "input towns 1 read, 0 skipped, 0 bad", "map sales 1 unmatched in towns",
            "map sales 1 filtered", "output kept 2 written"} <= set(lines)

    stats = json.loads(tenon.read("stats.json"))
    assert (stats["status"], stats["exit"], stats["error"]) == ("done", 0, None)
    assert (stats["threads"], stats["memory_limit"]) == (3, 3 << 29)
    assert stats["inputs"]["sales"] == {"read": 4, "skipped": 2, "bad": 1}
    assert stats["outputs"]["kept"] == {"written": 2}
    assert {"map": "sales", "kind": "unmatched", "step": "towns", "rows": 1} in stats["rejects"]
    assert job("--quiet").stderr == ""


def test_stats_record_a_failure(job, tenon):
    job("--stats", "stats.json", "--in", 'sales=a "b"\n\\.csv', status=3)
    stats = json.loads(tenon.read("stats.json"))
    assert (stats["status"], stats["exit"]) == ("failed", 3) and 'a "b"\\n\\.csv' in stats["error"]
    job("--nonsense", "--stats", "logs/stats.json", status=2)
    assert json.loads(tenon.read("logs/stats.json"))["exit"] == 2


@pytest.mark.parametrize("rows, said", [
    ("", "0 rows, fewer than its min_rows of 1"),
    ("1,1,9\n" * 4, "more rows than its max_rows of 3"),
    ("1,1,9\nx,1,9\ny,1,9\n", "max_bad_rows of 1"),
])
def test_a_count_out_of_bounds_publishes_nothing(job, tenon, rows, said):
    assert said in job("--in", "sales=-", stdin="id,town_id,amount\n" + rows, status=1).stderr
    assert sorted(os.listdir(tenon.folder)) == sorted(FILES)


def test_paths_take_parameters_and_the_clock(job, tenon):
    job("--now", "2025-01-31T23:30:00-02:00", "--param", "least=1")
    assert tenon.read("out/2024/03/0101-1.00-1${x}.csv") == "id,town\n1,Ayr\n4,Ayr\n"
    job("--out", "kept.2=second.csv", "--out", "kept=first.csv", "--out", "sales.bad_rows=/dev/null")
    assert (tenon.read("first.csv"), tenon.read("second.csv")[:8]) == ("1,Ayr\n4,Ayr\n", "id,town\n")


def test_a_params_file_may_be_saved_in_any_usual_way(job, tenon):
    tenon.write({"params.txt": '\ufeff# For March\r\n\r\n  least = "5"  \r\nday=2024-01-01'})
    assert job("--params", "params.txt", env={"LEAST": 0}).stdout == "1,Ayr\n"
    assert (tenon.folder / "out/2024/01").is_dir()
    tenon.write({"params.txt": "least=1\nlest=2\n"})
    assert "params.txt, line 2: this job has no parameter 'lest'" in job("--params", "params.txt", status=2).stderr
    job("--params", "absent.txt", status=3)


def test_a_params_file_may_end_its_lines_with_cr(job, tenon):
    tenon.write({"params.txt": "token=\rleast=5\r\n\rnonsense"})
    assert "params.txt, line 4: expected" in job("--params", "params.txt", status=2).stderr


def test_a_comment_after_a_value_is_not_taken_for_part_of_it(job, tenon):
    tenon.write({"params.txt": 'token="" # none\n', "quoted.txt": 'token=" #2"\n', "towns #2.csv": FILES["towns.csv"]})
    assert "line 1: # may start a comment" in job("--params", "params.txt", status=2).stderr
    job("--params", "quoted.txt")


def test_a_secret_is_never_shown(job, tenon):
    tenon.write({"token.txt": "hunter2\n"})
    for env in ({"TOKEN": "hunter2"}, {"TOKEN_FILE": "token.txt"}):
        said = job("--stats", "stats.json", env=env, status=3).stderr
        assert "towns***.csv" in said
        assert "hunter2" not in said + tenon.read("stats.json") + job("--help", env=env).stdout


def test_a_secret_cannot_be_compiled_in(tenon):
    tenon.write({"job.lua": SPEC.replace('default = ""', 'default = "hunter2"')})
    said = tenon("check", "job.lua", status=2).stderr
    assert "secret 'token' cannot have a default" in said and "hunter2" not in said


@pytest.mark.parametrize("arguments, said", [
    ("stray", "'stray' is not an option"),
    ("--threads", "'--threads' takes N"),
    ("--stats --quiet", "'--stats' takes FILE"),
    ("--quiet=yes", "takes no value"),
    ("--threads 0", "from 1 to"),
    ("--memory lots", "such as 512M"),
    ("--in sales", "takes NAME=PATH"),
    ("--in sale=x.csv", "no input file 'sale'; it has "),
    ("--in sales=", "path of 'sales' is empty"),
    ("--in sales=- --in towns=-", "cannot both read stdin"),
    ("--out kept.2=/dev/stdout", "both write stdout"),
    ("--out kept=./bad.csv", "both write"),
    ("--out kept=/dev/fd/3", "was not open"),
    ("--out kept=folder/", "needs the name of a file"),
    ("--set sales.seperator=;", "sales.separator"),
    ("--set sales.skip=-1", "takes a whole number"),
    ("--set sales.trim=perhaps", "takes true or false"),
    ("--set sales.encoding=klingon", "'klingon'"),
    ("--set sales.compression=rar", "gzip, zstd or none"),
    ("--param least=1.234", "parameter 'least' takes decimal(6,2)"),
    ("--now yesterday", "--now takes a time"),
    ("--shard 3/2", "K from 1 to N"),
    ("--shard 1/2", "--shard cannot divide this job: min_rows"),
])
def test_a_bad_command_line_names_its_fault(job, tenon, arguments, said):
    assert said in job(*arguments.split(), stdin=FILES["towns.csv"], status=2).stderr
    assert sorted(os.listdir(tenon.folder)) == sorted(FILES)


def test_help_lists_what_is_this_jobs_own(job):
    text = job("--help").stdout
    assert re.search(r"Inputs:\n(.*\n)?  sales +sales.csv .*separator", text)
    assert re.search(r"  sales.bad_rows +bad.csv", text)
    assert re.search(r"least +decimal\(6,2\), by default 0.5, or from \$LEAST. The smallest amount", text)


def test_the_version_has_a_hash_of_the_spec_alone(job, tenon):
    version = job("--version").stdout
    assert re.fullmatch(r"job \(Tenon \d+\.\d+\.\d+, spec [0-9a-f]{16}\)\n", version)
    tenon.write({"elsewhere/job.lua": SPEC, "changed/job.lua": SPEC + " "})
    for folder in ("elsewhere", "changed"):
        tenon("generate", f"{folder}/job.lua", "-o", f"{folder}.c")
    assert version[-18:-2] in tenon.read("elsewhere.c") and version[-18:-2] not in tenon.read("changed.c")


def test_faults_in_parameters_and_paths_are_all_reported(tenon):
    tenon.write({"job.lua": """
        param "day" { type = "date", default = "soon" }
        param "day" {}
        param "now" {}
        param "count" { type = "integer" }
        param "name" {}
        input "rows" { from = csv { path = "${dya}${name:%Y}${day:%Q}${", encoding = "latin-one" }, columns = { "id int" } }
        map "rows" {
          output "one" { columns = { "id" }, to = csv { path = "out/same.csv" } },
          output "two" { columns = { "id" }, to = csv { path = "./out//same.csv" } },
        }"""})
    said = tenon("check", "job.lua", status=2).stderr
    for fault in ("does not fit its type", "declared twice", "is built in", "unknown type 'integer'", "did you mean 'day'",
                  "a format is for a date", "%Q", "never closed", "unknown encoding 'latin-one'", "two outputs write"):
        assert fault in said
