#!/usr/bin/env python3
"""Runs random jobs in Tenon and in DuckDB, and prints where their rows differ. A seed fixes a job."""
import argparse
import itertools
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import joins
import maps
import windows
from expressions import MACROS
from tables import Table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
import timing  # noqa: E402

MIXES = {
    "expressions": [maps.one_expression] * 50,
    "joins": [joins.every_join] * 12,
    "rows": [maps.joins] * 8 + [maps.groups] * 4 + [maps.sort] * 3 + [maps.duplicates] * 2,
    "windows": [windows.windows] * 9 + [windows.groups] * 3,
}
WARNING = re.compile(r"job.lua:\d+: warning: .*\n.*\n.*\n")
FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])')


def read_rows(path, types):
    """Tells null from empty text, which the csv module cannot."""
    rows, row = [], []
    for field in FIELD.finditer(path.read_bytes().decode()):
        row.append(field[1].replace('""', '"') if field[1] is not None else field[2] or None)
        if field[3] == "\n":
            rows.append(row)
            row = []
    return [[value_of(text, type) for text, type in zip(row, types, strict=True)] for row in rows[1:]]


def value_of(text, type):
    if type.kind in ("double", "float") and text:
        return float(text) if type.kind == "double" else struct.unpack("f", struct.pack("f", float(text)))[0]
    return text or (text if type.kind == "string" else None)


def differences(tenon, folder, seed, mix):
    """Gives a report for each output that differs, and the number of rows compared."""
    rng = random.Random(f"{mix} {seed}")
    main, *lookups = tables = [Table(rng, "m", 120), Table(rng, "a", 25), Table(rng, "b", 12)]
    made = [make(rng, f"o{index}", main, lookups) for index, make in enumerate(MIXES[mix])]
    tables = [table for table in tables if table is main or any(f'"{table.name}"' in each.spec for each in made)]
    script = [MACROS, "set threads = 1; pragma disable_optimizer;", *(table.sql() for table in tables)]
    script += [f"copy ({output.sql}) to '{output.name}.duckdb.csv';" for each in made for output in each.outputs]
    for table in tables:
        (folder / f"{table.name}.csv").write_bytes(table.csv().encode())
    (folder / "job.lua").write_text("\n".join([table.spec() for table in tables] + [each.spec for each in made]), "utf-8")
    (folder / "job.sql").write_text("\n".join(script), "utf-8")
    flags = {"CFLAGS": "-Wall -Wextra -Werror " + os.environ.get("CFLAGS", "")}
    for command in [tenon, "build", "job.lua", "-o", "job"], ["./job", "--quiet"], [timing.DUCKDB, "-bail", "-f", "job.sql"]:
        done = subprocess.run(command, cwd=folder, env=os.environ | flags, capture_output=True, text=True, errors="replace")
        if done.returncode:
            return [f"{command[0]} exited with {done.returncode}:\n{re.sub(WARNING, '', done.stderr)[:3000]}"], 0

    reports, compared = [], 0
    for each in made:
        for output in each.outputs:
            ours, theirs = (read_rows(folder / name, output.types) for name in (f"tenon/{output.name}.csv", f"{output.name}.duckdb.csv"))
            compared += len(theirs)
            if ours != theirs:
                got, wanted = next(pair for pair in itertools.zip_longest(ours, theirs) if pair[0] != pair[1])
                number = min(row[0] for row in (got, wanted) if row and row[0]) if mix == "expressions" else None
                used = {name: value for name, value in zip(main.columns, main.rows[int(number)]) if name in each.spec} if number else ""
                reports.append(f"{each.spec}\n{output.name}: Tenon {got}, DuckDB {wanted} {used}")
                break
    return reports, compared


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenon", type=os.path.abspath, default=str(timing.ROOT / "build/tenon"), help="the generator")
    parser.add_argument("--mix", choices=MIXES, action="append", help="by default all")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave each job's files")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many seeds")
    options = parser.parse_args()
    timing.install_peers()
    faults = 0
    for seed, mix in itertools.product(range(options.first, options.first + options.count), options.mix or MIXES):
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / f"{mix}-{seed}"
            folder.mkdir(parents=True, exist_ok=True)
            reports, compared = differences(options.tenon, folder, seed, mix)
        print(*reports, f"{mix} {seed}: {compared} rows compared, {len(reports)} differences", sep="\n\n", flush=True)
        faults += len(reports)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
