"""What the tests of XML, JSON, workbooks and fixed widths share."""
import csv
import json
import random

TINY_CHUNKS = {"TENON_CHUNK_BYTES": 17}
NAMES_HEAD = 256 << 10
AWKWARD = ["plain", " edge ", "a<b>&\"c'", "]]>", "two\nlines", "cr\rlf\r\n", "tab\t", "\\n\\", "é€😀\uffef", "=1+1",
           "_x0041_", "_x0041\r", "007", "x" * 300]


class Reader:
    """A job that copies its input `rows` to stdout as JSON Lines, and sets bad rows aside, even if all are bad."""

    def __init__(self, tenon, source, columns, name="in", shardable=False, head=""):
        self.tenon, self.name = tenon, name
        self.job = tenon.build(f"""{head}
            input "rows" {{ from = {source}, columns = {{ {columns} }}, bad_rows = csv {{ path = "bad.csv" }},
                            max_bad_rows = {"nil" if shardable else 1 << 40} }}
            map "rows" {{ output "copy" {{ columns = {{ "rows.*" }}, to = json {{ path = "-", lines = true }} }} }}""")

    def __call__(self, content, *arguments, **how):
        """The rows as tuples, with decimals as text. Leaves `stderr`, and `bad` as (line, column, reason)."""
        if content is not None:
            self.tenon.write({self.name: content})
        done = self.job("--quiet", *arguments, **how)
        self.stderr = done.stderr
        if done.status == 0:
            with open(self.tenon.folder / "bad.csv", newline="", errors="replace") as bad:
                self.bad = [(int(row["line"]), row["column"], row["reason"]) for row in csv.DictReader(bad)]
        return [tuple(json.loads(line, parse_float=str).values()) for line in done.stdout.split("\n") if line]

    def refusal(self, content, *arguments, status=1):
        self(content, *arguments, status=status)
        return self.stderr

    def in_every_way(self, content, *arguments):
        """The rows, which must not depend on threads, chunks or memory."""
        rows = self(content, "--threads", 1, *arguments)
        bad = self.bad
        assert self(None, "--threads", 3, *arguments, env=TINY_CHUNKS) == rows
        assert self.bad == bad
        return rows


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def random_text(generator: random.Random):
    return "".join(generator.choices(AWKWARD[:-1], k=generator.randint(1, 3)))


def spec_errors(tenon, source, columns, destination="console {}"):
    tenon.write({"job.lua": f"""input "rows" {{ from = {source}, columns = {{ {columns} }} }}
        map "rows" {{ output "out" {{ columns = {{ "rows.*" }}, to = {destination} }} }}"""})
    return tenon("check", "job.lua", status=2).stderr
