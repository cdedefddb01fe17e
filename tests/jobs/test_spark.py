"""examples/spark on real Spark, in local-cluster mode. It runs only as `tests/run spark`, and installs Spark itself."""
import json
import shutil

import pytest
from conftest import ROOT

EXPECTED = ROOT / "examples/spark/expected"
MOST_SECONDS = 1800  # The first test may have to download Spark.


@pytest.fixture
def example(tenon):
    shutil.copytree(ROOT / "examples/spark", tenon.folder, ignore=shutil.ignore_patterns("out"), dirs_exist_ok=True)
    return tenon


def submit_wrapped(example, afterwards, **how):
    """Runs three shards of a script that runs the job, notes the try, and then does `afterwards`."""
    job = example.build(None, "--static")
    example.write({"wrapped": f"""#!/bin/bash
        "{job.path}" "$@"
        status=$?
        cd "{example.folder}"
        while [ "$1" != --shard ]; do shift; done
        shard=${{2%/*}}
        echo "$shard" >> tries
        {afterwards}
        exit $status
        """})
    (example.folder / "wrapped").chmod(0o755)
    done = example.program("./submit")("shards.py", "--shards", 3, "--totals", "totals.json", "wrapped",
                                       timeout=MOST_SECONDS, **how)
    return done, sorted(example.read("tries").split())


def assert_as_expected(example, stdout):
    assert stdout == example.read(EXPECTED / "stdout.txt")
    written = {path.name: path.read_bytes() for path in (example.folder / "out").iterdir() if path.name != "job"}
    assert written == {path.name: path.read_bytes() for path in EXPECTED.glob("*.csv")}


def test_the_example_gives_the_whole_job_in_parts(example):
    done = example.program("./run")(env={"TENON": example.path}, timeout=MOST_SECONDS)
    assert_as_expected(example, done.stdout)

    example.program("out/job")("--dir", example.folder, "--out", "matched=matched.csv", "--out", "unmatched=unmatched.csv",
                               "--stats", "whole.json")
    assert json.loads(done.stdout).items() <= json.loads(example.read("whole.json")).items()
    for name in ("matched", "unmatched"):
        parts = [example.read(f"out/{name}-{number}.csv").partition("\n")[2] for number in (1, 2, 3)]
        assert "".join(parts) == example.read(f"{name}.csv").partition("\n")[2]


def test_tasks_that_fail_after_publishing_add_no_rows(example):
    done, tries = submit_wrapped(example, """
        if [ -s "out/matched-$shard.csv" ] && mkdir "published-$shard" 2>/dev/null; then
            [ "$shard" != 2 ] || kill -KILL "$PPID" # The task's own Python worker.
            [ "$shard" != 3 ] || exit 3
        fi""")
    assert tries == ["1", "2", "2", "3", "3"]
    assert example.read("totals.json") == done.stdout
    assert_as_expected(example, done.stdout)


def test_bad_data_is_reported_and_not_tried_again(example):
    example.write({"orders.csv": example.read("orders.csv").replace("15.10", "much"), "totals.json": "an earlier run's"})
    done, tries = submit_wrapped(example, "", status=1)
    assert tries == ["1", "2", "3"]
    assert "shard 3/3" in done.stdout and "line 12" in done.stdout and "much" in done.stdout
    assert example.read("totals.json") == ""


def test_spark_reads_parquet_and_writes_it_back(example):
    """Snappy is left out: where musl is installed, as it is for other tests, Spark loads the wrong build of it."""
    columns = """columns = { "i int", "s string", "a decimal(9,2)", "b decimal(18,0)", "c decimal(38,5)", "x double",
        "f float", "yes bool", "d date", "t timestamp" }"""
    rows = ["i,s,a,b,c,x,f,yes,d,t", ",,,,,,,,,"] + [
        f"{n * 7919 - 9000},é{n % limit},{n % limit}.25,{-n * 10**12},{n * 10**25}.00001,{n}.5,{n % limit}.25,"
        f"{str(n % 3 == 0).lower()},{1990 + n % 50}-02-28,2024-03-31 02:30:{n % 60:02}.123456"
        for limit in (7, 10**9) for n in range(1, 70_000)]
    example.write({"rows.csv": "\n".join(rows) + "\n", "round_trip.py": """
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.read.parquet("zstd.parquet", "plain.parquet").coalesce(1).write.parquet("theirs", compression="gzip")
"""})
    example.run(f"""input "r" {{ from = csv {{ path = "rows.csv", skip_empty = "lines" }}, {columns} }}
        map "r" {{ output "o" {{ columns = {{ "*" }}, to = {{
          parquet {{ path = "zstd.parquet" }}, parquet {{ path = "plain.parquet", compression = "none" }} }} }} }}""")
    example.program("./submit")("--master", "local[1]", "round_trip.py", timeout=MOST_SECONDS)
    done = example.run(f"""input "r" {{ from = parquet {{ path = "theirs/*.parquet" }}, {columns} }}
        map "r" {{ output "o" {{ columns = {{ "*" }}, to = csv {{ path = "-" }} }} }}""")
    assert done.stdout.splitlines() == rows + rows[1:]
