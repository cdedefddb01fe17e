"""What Tenon writes as JSON or XML it reads back the same."""
import json
import random

import pytest
from documents import AWKWARD, TINY_CHUNKS, json_lines

PIECES = AWKWARD[:-1] + ["", " ", "\n", "\r", "\t", "\r\n", "null", "<!---->", ' =""', "\x85\u2028"]
VALUES = {
    "int": [0, -2**63, 2**63 - 1], "double": [1e-300, -1.5, 1e22], "float": [0.1, 3e38], "bool": [True, False],
    "decimal(38,3)": ["-0.001", "9" * 35], "date": ["0001-01-01", "9999-12-31"], "timestamp": ["2024-02-29 23:59:59.000001"],
}
COLUMNS = {"e": "string", "E": "string", "price €": "string", "2 a/b": "string", "金額（円）": "string", "x" * 300: "int",
           **{f"a_{kind[:4]}": kind for kind in VALUES}}
DECLARED = ", ".join(f"""'"{name}" {kind}'""" for name, kind in COLUMNS.items())
ATTRIBUTES = """{ "e string", at = "@e" }, { "E string", at = "@E" }, { '"price €" string', at = "." }"""

# What to write, how to read it, and the columns that it holds.
FORMS = {
    "array": ('json { path = "a.json" }', None, DECLARED),
    "lines": ('json { path = "b.jsonl", nulls = "omit" }', 'json { path = "b.jsonl" }', DECLARED),
    "under": ('json { path = "c.json", loop = "a.b", encoding = "UTF-16" }', None, DECLARED),
    "flat": ('xml { path = "d.xml" }', 'xml { path = "d.xml", loop = "/*/row" }', DECLARED),
    "nil": ('xml { path = "e.xml", nulls = "nil", encoding = "utf16" }', 'xml { path = "e.xml", loop = "/*/row" }', DECLARED),
    "tree": ("""xml { path = "f.xml", nulls = "empty", encoding = "UTF-16BE",
                      tree = element "a" { loop "b" { "@e", "@E", '"price €" as .' } } }""",
             'xml { path = "f.xml", loop = "/a/b" }', ATTRIBUTES),
}


@pytest.fixture(scope="module")
def trips(new_tenon):
    tenon = new_tenon()
    spec = f"""input "rows" {{ from = json {{ path = "in.jsonl" }}, columns = {{ {DECLARED} }} }}
        map "rows" {{ output "out" {{ columns = {{ "*" }}, to = {{ json {{ path = "direct.jsonl" }},
                                     {", ".join(form[0] for form in FORMS.values())} }} }} }}"""
    for name, (written, read, columns) in FORMS.items():
        spec += f"""
            input "{name}" {{ after = "out", from = {read or written}, columns = {{ {columns} }} }}
            map "{name}" {{ output "{name}_back" {{ columns = {{ "*" }}, to = json {{ path = "{name}.jsonl" }} }} }}"""
    return tenon, tenon.build(spec)


def random_rows(seed):
    generator = random.Random(seed)

    def value(kind):
        if generator.random() < 0.2:
            return None
        return "".join(generator.choices(PIECES, k=generator.randrange(4))) if kind == "string" else generator.choice(VALUES[kind])

    return [{name: value(kind) for name, kind in COLUMNS.items()} for _ in range(2000)]


@pytest.mark.parametrize("rows", [random_rows(1), [], [{}], [{"E": "only"}]], ids=["random", "none", "nulls", "one case"])
def test_rows_read_back(trips, rows):
    tenon, job = trips

    def read(name):
        return [json.loads(line, parse_float=str) for line in tenon.read(f"{name}.jsonl").split("\n")[:-1]]

    tenon.write({"in.jsonl": json_lines(rows)})
    job("--threads", 3, env=TINY_CHUNKS)
    direct = read("direct")
    assert [(row["e"], row["E"]) for row in direct] == [(row.get("e"), row.get("E")) for row in rows]
    for name, (_, _, columns) in FORMS.items():
        kept = list(COLUMNS)[:None if columns == DECLARED else 3]
        assert read(name) == [{key: row[key] for key in kept} for row in direct], name


@pytest.mark.parametrize("tree", ["nil", 'element "a" { group "b" { "@s" } }'])
def test_xml_declares_the_encoding_of_the_run(tenon, tree):
    job = tenon.build(f"""input "rows" {{ from = values {{ {{ "é" }} }}, columns = {{ "s string" }} }}
        map "rows" {{ output "out" {{ columns = {{ "s" }}, to = xml {{ path = "out.xml", tree = {tree} }} }} }}""")
    for given, declared in ("windows_1252", "WINDOWS-1252"), ("utf8", "UTF-8"):
        job("--set", f"out.encoding={given}")
        text = (tenon.folder / "out.xml").read_text(declared)
        assert f'encoding="{declared}"' in text and "é" in text
