#!/usr/bin/env python3
"""The same rows, arriving in other ways, beside the plain file; and a tiny job beside an empty process."""
import random
import subprocess
import tempfile
from pathlib import Path

from timing import Table, option_parser, side_by_side

SPEC = """
input "sales" {
  from = csv { path = "plain.csv" },
  columns = { "id int", "customer string", "town string", "sold date", "amount decimal(9,2)" },
}
map "sales" { output "large" { where = "amount >= 500", columns = { "sales.*" }, to = csv { path = "large.csv" } } }
"""

NAMES = ["Smith", "Müller", "Jones", "Lefèvre", "Brown", "Taylor", "Novak", "García", "Evans", "Rossi"]
TOWNS = ["Ayr", "Orléans", "Leeds", "Köln", "Porto", "Ghent", "Turin", "Newcastle upon Tyne"]
STARTS = 500


def write_inputs(folder, rows):
    chance = random.Random(1)
    lines = ["id,customer,town,sold,amount"] + [
        f"{i},{chance.choice(NAMES)},{chance.choice(TOWNS)},2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02},"
        f"{chance.randint(0, 99999) / 100:.2f}" for i in range(rows)]
    text = "\n".join(lines) + "\n"
    (folder / "plain.csv").write_bytes(text.encode())
    (folder / "crlf.csv").write_bytes(text.replace("\n", "\r\n").encode())
    (folder / "latin1.csv").write_bytes(text.encode("latin-1"))
    (folder / "twenty.csv").write_bytes(("\n".join(lines[:21]) + "\n").encode())
    subprocess.run(["gzip", "-k", "plain.csv"], cwd=folder, check=True)


def main():
    options = option_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        folder = Path(scratch)
        write_inputs(folder, int(5_000_000 * options.scale))
        (folder / "job.lua").write_text(SPEC)
        subprocess.run([options.tenon, "build", "job.lua", "-o", "job"], cwd=folder, check=True)
        subprocess.run(["cc", "-O2", "-xc", "-", "-o", "empty"], input=b"int main(void) {}", cwd=folder, check=True)

        plain = ("the plain file", "./job --quiet")
        many = f"for ((i = 0; i < {STARTS}; i++)); do %s; done"
        cases = [
            ("CRLF", "./job --quiet --in sales=crlf.csv", *plain, 1.5),
            ("Latin-1", "./job --quiet --in sales=latin1.csv --set sales.encoding=latin1", *plain, 1.5),
            ("Piped", "cat plain.csv | ./job --quiet --in sales=-", *plain, 1.5),
            ("gzip", "./job --quiet --in sales=plain.csv.gz", "`gzip -dc`", "gzip -dc plain.csv.gz", 1.2),
            (f"Twenty rows, {STARTS} times", many % "./job --quiet --in sales=twenty.csv",
             "an empty process", many % "./empty", 3),
        ]
        table = Table("Input", "Seconds", "Beside", "Seconds", "Ratio", "At most")
        for name, command, peer_name, peer_command, target in cases:
            times = side_by_side({"job": command, "peer": peer_command}, folder, options.runs,
                                 before=lambda _: (folder / "large.csv").unlink(missing_ok=True))
            ratio = times["job"].seconds / times["peer"].seconds
            table.row(name, f"{times['job'].seconds:.3f}", peer_name, f"{times['peer'].seconds:.3f}", f"{ratio:.2f}",
                      target, met=ratio <= target)
    return table.missed > 0


if __name__ == "__main__":
    raise SystemExit(main())
