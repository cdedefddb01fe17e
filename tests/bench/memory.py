#!/usr/bin/env python3
"""Jobs that outgrow memory: a lookup, a sort and a grouping of ten times --memory, beside the same
job in memory and DuckDB under the same limit; then a long main file beside a short one.

At --scale 1 the limit is 256 MiB, and the files need about 30 GB in --scratch, which should be a disk."""
import filecmp
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import DUCKDB, Table, install_peers, option_parser, side_by_side

ROW_BYTES = 64  # of a row of people.csv, near enough

MAKE_PEOPLE = """copy (select 1000000000 + (i * 7919) % {rows} * 13 as id, 'person ' || md5(i::text)[:14] as name,
    md5((-i)::text)[:22] as street, (hash(i) % 900000 * 0.01)::decimal(12,2) as balance
    from range({rows}) t(i)) to 'people.csv';"""
MAKE_EVENTS = """copy (select i as event, 1000000000 + (hash(i, 1) % {keys})::bigint * 13 as id,
    (hash(i, 2) % 900000 * 0.01)::decimal(12,2) as amount from range({rows}) t(i)) to '{path}';"""

PEOPLE = """input "people" { from = csv { path = "people.csv" },
  columns = { "id int", "name string", "street string", "balance decimal(12,2)" } }\n"""
EVENTS = """input "events" { from = csv { path = "events.csv" },
  columns = { "event int", "id int", "amount decimal(12,2)" } }\n"""
DUCKDB_VIEWS = """
create view people as from read_csv('people.csv', header = true,
    columns = {id: bigint, name: text, street: text, balance: 'decimal(12,2)'});
create view events as from read_csv('events.csv', header = true,
    columns = {event: bigint, id: bigint, amount: 'decimal(12,2)'});"""

# DuckDB is not asked to keep the order of the join's rows or of the groups, as Tenon does.
JOBS = {
    "lookup": (PEOPLE + EVENTS + """map "events" { inner_join "people" { on = "people.id = events.id" },
        output "out" { columns = { "event", "amount", "name", "street", "balance" }, to = csv { path = "out.csv" } } }""",
               "select event, amount, name, street, balance from events join people using (id)"),
    "sort": (PEOPLE + """map "people" {
        output "out" { columns = { "people.*" }, order_by = { "street" }, to = csv { path = "out.csv" } } }""",
             "from people order by street"),
    "grouping": (PEOPLE + """map "people" { output "out" { group_by = { "name", "street" },
        columns = { "name", "street", "count(*) as n", "sum(balance) as total" }, to = csv { path = "out.csv" } } }""",
                 "select name, street, count(*), sum(balance) from people group by all"),
}


def duckdb(sql, folder):
    subprocess.run([DUCKDB, "-bail", "-c", sql], cwd=folder, check=True, stdout=sys.stderr)


def build(options, name, folder):
    Path(folder, f"{name}.lua").write_text(JOBS[name][0])
    subprocess.run([options.tenon, "build", f"{name}.lua", "-o", name], cwd=folder, check=True)


def time_duckdb(query, limit, options, folder):
    """None if it cannot finish under the limit."""
    sql = (f"set memory_limit = '{limit}MiB'; set temp_directory = 'duckdb.tmp'; set preserve_insertion_order = false;"
           f"{DUCKDB_VIEWS} copy ({query}) to 'duckdb.csv';")
    try:
        return side_by_side({"duckdb": [DUCKDB, "-bail", "-c", sql]}, folder, options.runs)["duckdb"]
    except subprocess.CalledProcessError:
        return None
    finally:
        Path(folder, "duckdb.csv").unlink(missing_ok=True)


def spills(options, folder):
    limit = max(round(256 * options.scale), 16)
    rows = 10 * limit * 2**20 // ROW_BYTES
    duckdb(MAKE_PEOPLE.format(rows=rows) + MAKE_EVENTS.format(rows=rows, keys=rows * 11 // 10, path="events.csv"), folder)
    print(f"{rows:,} rows, --memory {limit}M. Targets: a peak of 1.25x the limit, 3x the time in memory, "
          "and 2x faster than DuckDB.\n")
    table = Table("Job", "In memory, s", "Spilled, s", "Ratio", "Peak / limit", "DuckDB, s", "Faster by")
    for name, (_, query) in JOBS.items():
        build(options, name, folder)
        job = [f"./{name}", "--quiet", "--temp", "."]
        times = side_by_side({"free": [*job, "--memory", f"{40 * limit}M", "--out", "out=free.csv"],
                              "held": [*job, "--memory", f"{limit}M", "--out", "out=held.csv"]}, folder, options.runs)
        if not filecmp.cmp(Path(folder, "free.csv"), Path(folder, "held.csv"), shallow=False):
            sys.exit(f"{name}: spilling changed the output")
        for output in "free.csv", "held.csv":
            Path(folder, output).unlink()
        free, held, peer = times["free"], times["held"], time_duckdb(query, limit, options, folder)
        slower, peak = held.seconds / free.seconds, held.mebibytes / limit
        table.row(name, f"{free.seconds:.2f}", f"{held.seconds:.2f}", f"{slower:.1f}x", f"{peak:.2f}",
                  f"{peer.seconds:.2f}" if peer else "fails", f"{peer.seconds / held.seconds:.1f}x" if peer else "",
                  met=slower <= 3 and peak <= 1.25 and (not peer or peer.seconds >= 2 * held.seconds))
    return table.missed


def long_main_file(options, folder):
    keys, rows = 50_000, round(36e6 * options.scale)
    duckdb(MAKE_PEOPLE.format(rows=keys) + MAKE_EVENTS.format(rows=rows, keys=keys, path="short.csv") +
           MAKE_EVENTS.format(rows=10 * rows, keys=keys, path="long.csv"), folder)
    times = side_by_side({name: ["./lookup", "--quiet", "--in", f"events={name}", "--out", "out=/dev/null"]
                          for name in ("short.csv", "long.csv")}, folder, options.runs)
    print("\nA small lookup. Targets: under 32 MiB, and the long file at 90% of the short one's rate or better.\n")
    table = Table("Main file, GB", "Seconds", "GB/s", "Peak, MiB")
    sizes = {name: Path(folder, name).stat().st_size / 1e9 for name in times}
    rates = {name: sizes[name] / times[name].seconds for name in times}
    for name, time in times.items():
        table.row(f"{sizes[name]:.2f}", f"{time.seconds:.2f}", f"{rates[name]:.2f}", f"{time.mebibytes:.0f}",
                  met=time.mebibytes < 32 and rates[name] >= 0.9 * rates["short.csv"])
    return table.missed


def main():
    parser = option_parser(__doc__)
    parser.set_defaults(scratch="/var/tmp")
    options = parser.parse_args()
    install_peers()
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        return bool(spills(options, folder) + long_main_file(options, folder))


if __name__ == "__main__":
    sys.exit(main())
