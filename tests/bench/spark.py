#!/usr/bin/env python3
"""The job of examples/spark beside the same join in Spark SQL, on one running cluster. Spark's start is not timed."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import timing

EXAMPLE = timing.ROOT / "examples/spark"
ORDERS, CUSTOMERS = 5_000_000, 50_000
TARGET = 5

# One order in eleven has no customer. No note holds a line break, with which Spark could not split the file.
DATA = """
COPY (SELECT i AS id, 'Customer ' || hash(i, {seed}) % 1000000 AS name FROM range({customers}) t(i)) TO 'customers.csv';
COPY (SELECT i AS id, hash(i, {seed}, 1) % ({customers} * 11 // 10) AS customer,
             ['flour', 'shelves', 'paper, lined', 'the "tall" ladder'][1 + (hash(i, {seed}, 2) % 4)::INT] AS note,
             (hash(i, {seed}, 3) % 100000 / 100)::DECIMAL(10,2) AS amount FROM range({orders}) t(i)) TO 'orders.csv';
"""
DIFFERENCES = """
WITH ours AS (FROM read_csv('out/{name}-*.csv', all_varchar=true, header=true, delim=',', quote='"', escape='"')),
     theirs AS (FROM read_csv('sql/{name}/*.csv', all_varchar=true, header=true, delim=',', quote='"', escape='"'))
SELECT count(*) FROM ((FROM ours EXCEPT ALL FROM theirs) UNION ALL (FROM theirs EXCEPT ALL FROM ours))
"""


def main():
    options = timing.option_parser(__doc__).parse_args()
    timing.install_peers()
    orders, customers = (max(10, int(rows * options.scale)) for rows in (ORDERS, CUSTOMERS))
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        def run(*command):
            return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

        run(timing.DUCKDB, "-bail", "-c", DATA.format(orders=orders, customers=customers, seed=options.seed))
        run(options.tenon, "build", EXAMPLE / "job.lua", "-o", "job", "--static")
        subprocess.run([EXAMPLE / "submit", "--py-files", f"{EXAMPLE / 'shards.py'},{EXAMPLE / 'totals.py'}",
                        Path(__file__).resolve().with_name("spark_driver.py"), str(options.runs)],
                       cwd=folder, check=True, stdout=sys.stderr)
        seconds = json.loads(Path(folder, "seconds.json").read_text())
        same = all(run(timing.DUCKDB, "-csv", "-noheader", "-c", DIFFERENCES.format(name=name)).strip() == "0"
                   for name in ("matched", "unmatched"))

    ours, theirs = seconds["Tenon"], seconds["Spark SQL"]
    table = timing.Table("Orders", "Tenon on Spark", "Spark SQL", "Same rows", "Faster by", "Target")
    table.row(f"{orders:,}", f"{ours:.2f} s", f"{theirs:.2f} s", "yes" if same else "**no**", f"{theirs / ours:.1f}x",
              f"{TARGET}x", met=same and theirs >= TARGET * ours)
    return int(table.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
