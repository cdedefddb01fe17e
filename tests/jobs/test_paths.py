"""Paths are compared by the files that they reach, and one that cannot be right is refused before anything changes."""
import json
import os
import shutil
import sqlite3
import subprocess

import pytest
from test_servers import in_namespace

SPEC = """
param "folder" { default = "in" }
param "prefix" { default = "" }
input "rows" { from = csv { path = "${folder}/${prefix}*.csv" }, columns = { "id int" } }
input "known" { from = csv { path = "known.csv" }, columns = { "id int" } }
map "rows" {
  left_join "known" { on = "known.id = rows.id" },
  output "table" { columns = { "rows.id" }, to = sqlite { path = "t.db", table = "t", create = true } },
  output "copy" { columns = { "rows.id" }, to = csv { path = "copy.csv" } },
  output "second" { columns = { "rows.id" }, to = csv { path = "/dev/null" } },
}
"""

FILES = {"in/jan.csv": "id\n1\n", "in/feb.csv": "id\n2\n", "known.csv": "id\n1\n", "copy.csv": "yesterday\n"}
COPIED = "id\n2\n1\n"


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(SPEC).path


@pytest.fixture
def job(built, tenon):
    tenon.write(FILES)
    sqlite3.connect(tenon.folder / "t.db").execute("create table t (id integer)").connection.close()
    return tenon.program(built)


def contents(tenon):
    return {path: path.is_file() and path.read_bytes() for path in tenon.folder.rglob("*")}


def shell(job, tenon, command, **how):
    return tenon.program("bash")("-c", command, env={"JOB": job.path}, timeout=60, **how)


@pytest.mark.parametrize("before, arguments, said", [
    ("", "--stats known.csv", "--stats would write over known.csv, which input 'known' reads"),
    ("", "--stats in/jan.csv", "which input 'rows' reads"),
    ("ln known.csv hard", "--stats hard", "which input 'known' reads"),
    ("ln -s in/jan.csv soft", "--stats soft", "which input 'rows' reads"),
    ("", "--stats known.csv --in known=- < known.csv", "which input 'known' reads"),
    ("", "--stats known.csv --nonsense", "not an option"),
    ("echo folder=in > params", "--stats params --params params", "which a parameter reads"),
    ("", "--stats copy.csv", "--stats and output 'copy' both write copy.csv"),
    ("", "--stats new/copy.csv --out copy=new/copy.csv", "both write"),
    ("", "--stats t.db", "both write t.db"),
    ("", "--stats - --out copy=-", "both write stdout"),
    ("", "--out copy=in/../t.db", "output 'table' and output 'copy' both write"),
    ("", "--out copy=new/t.db --out table=new/t.db", "both write"),
    ("", "--out second=absent/../copy.csv", "both write"),
    ("ln -s new ahead", "--out copy=new/a.csv --out second=ahead/a.csv", "both write"),
    ("", "--out second=- >> copy.csv", "both write copy.csv"),
    ("", "--out second=- >> known.csv", "which input 'known' reads"),
    ("mkfifo pipe", "--out copy=pipe --out second=./pipe", "both write"),
    ("", "--out copy=new --out second=new/a.csv", "another output needs it to be one"),
    ("ln -s jan.csv in/latest.csv", "", "in/jan.csv and in/latest.csv are one file"),
    ("ln -s in again", "--in 'rows=*/jan.csv'", "again/jan.csv and in/jan.csv are one file"),
    ("ln copy.csv in/kept.csv", "", "copy.csv and in/kept.csv are one file"),
    ("", "--shard 1/2 --out copy=in/part-1.csv", "the files of other shards"),
    ("", "--shard 1/2 --out 'copy=${shard}.csv'", "--out does not fill in ${shard}"),
    ("", "--param folder=", "parameter 'folder' is empty, but is part of the path of 'rows'"),
    ("", "--out copy=C:/out/a.csv", "has a drive letter"),
    ("", r"--out 'table=d:\t.db'", "has a drive letter"),
    ("", "--dir C:", "has a drive letter"),
    ("", "--stats C:/stats.json", "has a drive letter"),
    ("", r"--out 'copy=\\host\share\a.csv'", "Windows share"),
    ("", "--out copy=s3://bucket/a.csv", "is a URL"),
    ("", "--out 'copy=~/a.csv'", "only a shell expands"),
])
def test_a_path_that_would_lose_or_double_rows_is_refused(job, tenon, before, arguments, said):
    shell(job, tenon, before)
    old = contents(tenon)
    assert said in shell(job, tenon, f"$JOB {arguments}", status=2).stderr
    assert contents(tenon) == old


def test_two_inputs_cannot_share_a_pipe(job, tenon):
    for command in ("mkfifo pipe; cat known.csv > pipe & $JOB --in known=pipe --in rows=./pipe",
                    "$JOB --in known=/dev/fd/3 --in rows=/dev/fd/4 3< <(cat known.csv) 4<&3"):
        assert "cannot both read the pipe" in shell(job, tenon, command, status=2).stderr


@pytest.mark.parametrize("glob", ["**/*.csv", "./**/*.csv", "in/**"])
def test_a_glob_for_any_depth_is_refused(job, tenon, glob):
    tenon.write({"in/old/dec.csv": "id\n3\n"})
    assert "one * for each level" in job("--in", f"rows={glob}", status=2).stderr


def test_a_glob_leaves_out_the_jobs_own_files_and_lock_files(job, tenon):
    tenon.write({"in/~$jan.csv": "\x05owner"})
    (tenon.folder / "alias").symlink_to("in")
    for _ in range(2):
        shell(job, tenon, "$JOB --out copy=alias/all.csv --stats in/stats.csv --out second=- > in/printed.csv")
        assert tenon.read("in/all.csv") == tenon.read("in/printed.csv") == COPIED
        assert json.loads(tenon.read("in/stats.csv"))["inputs"]["rows"]["read"] == 2


@pytest.mark.parametrize("hole", ["${now:%H%M%S}", "${day}"])
def test_an_output_whose_name_varies_by_run_cannot_lie_in_a_glob(tenon, hole):
    tenon.write(FILES)
    spec = SPEC.replace('"copy.csv"', f'"${{folder}}/all-{hole}.csv"') + 'param "day" { default = "monday" }'
    assert "the files of earlier runs" in tenon.run(spec, status=2).stderr
    tenon.run(spec, "--in", "rows=in/???.csv")


@pytest.mark.parametrize("value", ["[ab]", "*", "?", "a\\", "\\a"])
def test_a_parameters_value_is_never_a_pattern(job, tenon, value):
    tenon.write({"a/a1.csv": "id\n7\n", f"{value}/a1.csv": "id\n8\n"})
    job("--param", f"folder={value}", "--param", f"prefix={value}", status=3)
    tenon.write({f"{value}/{value}1.csv": "id\n9\n"})
    job("--param", f"folder={value}", "--param", f"prefix={value}")
    assert tenon.read("copy.csv") == "id\n9\n"


def test_a_path_that_is_replaced_is_not_judged(job, tenon):
    job("--param", "folder=", "--in", "rows=in/*.csv", "--out", "copy=./C:/a.csv")
    assert tenon.read("C:/a.csv") == COPIED


def test_a_mount_point_is_refused_before_the_database_commits(job, tenon):
    unshare, *options = in_namespace("--mount")
    old = contents(tenon)
    done = tenon.program(unshare)(*options, "sh", "-c", f"mount --bind known.csv copy.csv && {job.path} --in known=in/jan.csv",
                                  status=2)
    assert "mount its folder instead" in done.stderr and contents(tenon) == old


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files these owners and attributes")
@pytest.mark.parametrize("path, flag", [("copy.csv", "i"), ("copy.csv", "a"), ("in", "a"), ("copy.csv", None)])
def test_a_file_that_cannot_be_replaced_is_refused_before_the_database_commits(job, tenon, path, flag):
    shutil.copy(job.path, tenon.folder / "job")
    old = contents(tenon)
    if not flag:  # Another user's file in that user's sticky folder, for a root that may not override that.
        shell(job, tenon, "chown 12345 . copy.csv; chmod 1777 .")
        done = tenon.program("setpriv")("--bounding-set=-fowner", "./job", status=3)
    elif subprocess.run(["chattr", f"+{flag}", tenon.folder / path], capture_output=True).returncode:
        pytest.skip("this file system has no such attribute")
    else:
        try:
            done = job(*(["--out", "copy=in/new.txt"] if path == "in" else []), status=3)
        finally:
            tenon.program("chattr")(f"-{flag}", path)
    assert "append-only" in done.stderr and contents(tenon) == old
