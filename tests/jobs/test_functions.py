"""docs/functions.md is current, and its examples give what it says."""
import re

from conftest import ROOT
from expression_jobs import STRICT, fields, lua

PAGE = ROOT / "docs/functions.md"


def examples(section):
    rows = re.findall(r"^\| `.* \| `(.*)` \| (?:`(.*)`|null) \|$", section, re.MULTILINE)
    assert len(rows) == section.count("\n| `")
    return {example.replace("\\|", "|"): result or None for example, result in rows}


def test_the_page_is_current(tenon):
    assert PAGE.read_text("utf-8") == tenon("functions").stdout, "run: build/tenon functions > docs/functions.md"


def test_every_example(tenon):
    scalar, over_rows = map(examples, PAGE.read_text("utf-8").split("## Aggregates"))
    windows = {example: over_rows.pop(example) for example in list(over_rows) if re.match("row_number|lag", example)}
    groups = {"scalar": scalar, "aggregates": over_rows, "windows": windows}
    outputs = "".join(f'output "{name}" {{ to = csv {{ path = "{name}.csv" }}, columns = {{\n'
                      + ",\n".join(lua(f"{example} as c{index}") for index, example in enumerate(group)) + " } },\n"
                      for name, group in groups.items())
    tenon.run(f'input "t" {{ from = values {{ {{ 4 }}, {{ 1 }}, {{ 4 }} }}, columns = {{ "n int" }} }}\nmap "t" {{ {outputs} }}', env=STRICT)
    for name, group in groups.items():
        assert group and dict(zip(group, fields(tenon.read(name + ".csv"))[-1])) == group
