#!/usr/bin/env python3
"""Times reading and loading a table against each database's own client, on scratch servers."""
import os
import random
import shlex
import sys
import tempfile
from pathlib import Path

import timing

sys.path.append(str(timing.ROOT / "tests/jobs"))
from scratch_databases import SQLite, scratch_server  # noqa: E402

READ_TARGET, LOAD_TARGET = 1.0, 1.2
TABLE = "id bigint, name varchar(40), city varchar(40), amount decimal(12,2), sold date"
COLUMNS = '{ "id int", "name string", "city string", "amount decimal(12,2)", "sold date" }'
QUERY = "select * from sales"

LOAD = f"""
input "sales" {{ from = csv {{ path = "sales.csv", header = false }}, columns = {COLUMNS} }}
map "sales" {{ output "loaded" {{ columns = {{ "sales.*" }}, to = DB {{ table = "sales" }} }} }}"""
READ = f"""
input "sales" {{ from = DB {{ query = "{QUERY}" }}, columns = {COLUMNS} }}
map "sales" {{ output "dumped" {{ columns = {{ "sales.*" }}, to = csv {{ path = "job.csv", header = false }} }} }}"""


def write_sales(path, count):
    chance = random.Random(1)
    with open(path, "w") as file:
        for number in range(count):
            file.write(f"{number},customer{chance.randrange(10**6)},city{chance.randrange(5000)},"
                       f"{chance.randrange(10**5)}.{chance.randrange(100):02},"
                       f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}\n")


def client_commands(db):
    """The fastest way that each client has to load the file and to dump the query, as (name, command)."""
    if db.kind == "sqlite":
        return ((".import", ["sqlite3", db.url, ".import --csv sales.csv sales"]),
                ("sqlite3 -csv", shlex.join(["sqlite3", "-csv", db.url, QUERY]) + " > client.csv"))
    if db.kind == "postgres":
        return ((r"\copy from", [*db.client_command, "-c", r"\copy sales from sales.csv csv"]),
                (r"\copy to", [*db.client_command, "-c", rf"\copy ({QUERY}) to client.csv csv"]))
    load = "load data local infile 'sales.csv' into table sales fields terminated by ','"
    client = db.client_command
    return (("LOAD DATA", [*client, "-e", load]),
            ("mariadb --quick", shlex.join([*client, "--quick", "-e", QUERY]) + " > client.csv"))


def race(db, folder, options, count, table):
    os.environ.update(db.env)
    if db.kind == "mysql":
        os.environ["MYSQL_PWD"] = db.parts.password
    for name, spec in ("load", LOAD), ("read", READ):
        Path(folder, f"{name}.lua").write_text(db.spec(spec))
        timing.timed([options.tenon, "build", f"{name}.lua", "-o", name], folder)

    def check_loaded(_):
        assert db.column("select count(*) from sales") == [str(count)]

    def check_dumped(name):
        with open(Path(folder, f"{name}.csv"), "rb") as dumped:
            assert sum(1 for _ in dumped) == count

    def compare(task, client, target, **hooks):
        times = timing.side_by_side({"job": [f"./{task}", "--quiet"], "client": client[1]}, folder, options.runs, **hooks)
        ratio = times["job"].seconds / times["client"].seconds
        table.row(f"{db.kind}, {task}", f"{times['job'].seconds:.2f}", f"{times['job'].mebibytes:.0f}", f"`{client[0]}`",
                  f"{times['client'].seconds:.2f}", f"{ratio:.2f}", f"{target:.1f}", met=ratio <= target)

    loader, dumper = client_commands(db)
    compare("load", loader, LOAD_TARGET, before=lambda _: db.make(sales=TABLE), after=check_loaded)
    compare("read", dumper, READ_TARGET, after=check_dumped)


def main():
    parser = timing.option_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["sqlite", "postgres", "mysql"], help="by default, all three")
    options = parser.parse_args()
    count = int(2_000_000 * options.scale)
    table = timing.Table("Job", "Tenon (s)", "MiB", "Client", "Client (s)", "Ratio of times", "At most")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        write_sales(Path(folder, "sales.csv"), count)
        for kind in options.kinds:
            if kind == "sqlite":
                race(SQLite(Path(folder, "sales.db")), folder, options, count, table)
            else:
                with scratch_server(kind) as server:
                    race(server, folder, options, count, table)
    return int(table.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
