#!/usr/bin/env python3
"""Copy the same rows from a CSV file saved in many ways, and compare each way with the plain file."""
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Table, option_parser, side_by_side

ROWS, DISTINCT_ROWS = 8_000_000, 100_000
NAMES = ["id", "customer", "product", "sold", "price", "town"]
WORDS = ["lamp", "desk chair", "stool", "kettle", "picture frame", "Nîmes", "rug", "Leeds"]
SPEC = """
input "sales" {
  from = csv { path = "in.csv" },
  columns = { "id int", "customer int", "product string", "sold date", "price decimal(10,2)", "town string" },
}
map "sales" { output "copy" { columns = { "sales.*" }, to = csv { path = "out.csv" } } }
"""

# name: (a row's text, its encoding, the most time as a multiple of the plain file's)
WAYS = {
    "plain": (lambda row: ",".join(row) + "\n", "utf-8", 1),
    "CRLF": (lambda row: ",".join(row) + "\r\n", "utf-8", 1.5),
    "Latin-1": (lambda row: ",".join(row) + "\n", "latin-1", 1.5),
    "quoted": (lambda row: '"' + '","'.join(row) + '"\n', "utf-8", 1.5),
    "padded": (lambda row: ", ".join(row) + "\n", "utf-8", 1.5),
    "blank rows": (lambda row: ",".join(row) + ("\n\n" if row[0].endswith("0") else "\n"), "utf-8", 1.5),
}


def write_files(folder, copies):
    chance = random.Random(1)
    rows = [[str(1_000_000 + number), str(chance.randrange(100_000)), chance.choice(WORDS),
             f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}", f"{chance.uniform(0, 999):.2f}",
             chance.choice(WORDS)] for number in range(DISTINCT_ROWS)]
    for name, (spell, encoding, _) in WAYS.items():
        body = "".join(map(spell, rows)).encode(encoding)
        with (folder / f"{name}.csv").open("wb") as file:
            file.writelines([spell(NAMES).encode(), *[body] * copies])
    subprocess.run(["gzip", "-k", "plain.csv"], cwd=folder, check=True)


def main():
    options = option_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        folder = Path(scratch)
        write_files(folder, max(1, round(ROWS * options.scale / DISTINCT_ROWS)))
        (folder / "job.lua").write_text(SPEC)
        subprocess.run([options.tenon, "build", "job.lua", "-o", "job"], cwd=folder, check=True)
        # The first run of a round is slow, and would flatter every ratio if it were the plain file's.
        commands = {"warm-up": ["./job", "--quiet", "--in", "sales=plain.csv"]}
        commands |= {name: ["./job", "--quiet", "--in", f"sales={name}.csv", "--set", f"sales.encoding={encoding}"]
                     for name, (_, encoding, _) in WAYS.items()}
        commands["piped"] = "cat plain.csv | ./job --quiet --in sales=-"
        commands["gzip"] = ["./job", "--quiet", "--in", "sales=plain.csv.gz"]
        commands["gzip -dc"] = "gzip -dc plain.csv.gz > out.csv"

        def check_and_remove(_):
            subprocess.run(["cmp", "out.csv", "plain.csv"], cwd=folder, check=True)
            (folder / "out.csv").unlink()

        timings = side_by_side(commands, folder, options.runs, after=check_and_remove)

    targets = {name: ("plain", most) for name, (_, _, most) in WAYS.items() if name != "plain"}
    targets |= {"piped": ("plain", 1.5), "gzip": ("gzip -dc", 1.2)}
    table = Table("File", "Seconds", "Beside", "Seconds", "Ratio", "Target")
    for name, (peer, most) in targets.items():
        ours, theirs = timings[name].seconds, timings[peer].seconds
        table.row(name, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{ours / theirs:.2f}", f"at most {most}", met=ours <= most * theirs)
    return 1 if table.missed else 0


if __name__ == "__main__":
    sys.exit(main())
