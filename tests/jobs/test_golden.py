"""What the generator says and emits, word for word, so that a change to either is seen and reviewed.

After a change that is meant, run this with TENON_UPDATE_GOLDEN=1 and read the difference in tests/golden.
"""
import os
import re

import pytest
from conftest import ROOT

GOLDEN = ROOT / "tests/golden"

INPUTS = """
input "sales" { from = csv { path = "s.csv" }, columns = { "id int not null", "store int", "amount decimal(9,2)" } }
input "stores" { from = csv { path = "t.csv" }, columns = { "id int", "city string", "opened date" } }
"""
OUT = 'output "out" { columns = { "sales.*" }, to = console {} }'
JOIN = 'inner_join "stores" { on = "stores.id = sales.store" }'
FAULTY_MAPS = [
    'inner_join "shops" { on = "shops.id = sales.store" }, ' + OUT,
    'inner_join "stores" { }, ' + OUT,
    'left_join "stores" { on = "stores.city = sales.store" }, ' + OUT,
    'left_join "stores" { on = "stores.id = sales.store", match = "any" }, ' + OUT,
    'left_join "stores" { on = "stores.id > sales.store", match = "all" }, ' + OUT,
    'cross_join "stores" { on = "true" }, ' + OUT,
    f"{JOIN}, {JOIN}, {OUT}",
    f'{JOIN}, output "out" {{ columns = {{ "id" }}, to = console {{}} }}',
    f'{JOIN}, output "out" {{ catch = "unmatched", columns = {{ "city" }}, to = console {{}} }}',
    'filter "amount", ' + OUT,
    'where "amount > lag(amount", ' + OUT,
    'where "sum(amount) > 0", ' + OUT,
    'let { "amount * 2" }, ' + OUT,
    'let { "amount * 2 as twice", "1 as twice" }, ' + OUT,
    'unique { "stor" }, ' + OUT,
    'output "out" { catch = "duplicates", columns = { "id" }, to = console {} }, ' + OUT.replace('"out"', '"all"'),
    'output "out" { columns = { "store", "id", "sum(amount) as total" }, group_by = { "store" }, to = console {} }',
    'output "out" { columns = { "id" }, order_by = { "idd desc" }, to = console {} }',
    'output "out" { columns = { "uper(id) as name" }, to = console {} }',
    'output "out" { columns = { "id" } }',
    'output "out" { columns = { "id" }, to = csv { path = "o.csv", seperator = ";" } }',
    OUT + ", " + JOIN,
]


def compare(name, text):
    if os.environ.get("TENON_UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text)
    assert text == (GOLDEN / name).read_text()


@pytest.mark.parametrize("example", ["inner-join", "counties", "xml-rejects"])
def test_emitted_c_and_plan(tenon, example):
    folder = ROOT / "examples" / example
    tenon("generate", "job.lua", "-o", tenon.folder / "job.c", cwd=folder)
    compare(f"{example}.c.txt", re.sub(r'(spec_hash = ")\w+', r"\1...", tenon.read("job.c")))
    compare(f"{example}.plan.txt", tenon("explain", "job.lua", cwd=folder).stdout)


def test_diagnostics(tenon):
    said = []
    for body in FAULTY_MAPS:
        tenon.write({"job.lua": f'{INPUTS}map "sales" {{\n{body}\n}}\n'})
        done = tenon("check", "job.lua", status=None)
        said.append(f"{done.stderr}exit status {done.status}\n")
    compare("diagnostics.txt", "\n".join(said))
