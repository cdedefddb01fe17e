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
    sections = re.split(r"^## (?:Aggregates|Windows)$", PAGE.read_text("utf-8"), flags=re.MULTILINE)
    groups = dict(zip(["scalar", "aggregates", "windows"], map(examples, sections), strict=True))
    outputs = "".join(f'output "{name}" {{ to = csv {{ path = "{name}.csv" }}, columns = {{\n'
                      + ",\n".join(lua(f"{example} as c{index}") for index, example in enumerate(group)) + " } },\n"
                      for name, group in groups.items())
    tenon.run(f'input "t" {{ from = values {{ {{ 4 }}, {{ 1 }}, {{ 4 }} }}, columns = {{ "n int" }} }}\nmap "t" {{ {outputs} }}', env=STRICT)
    for name, group in groups.items():
        assert group and dict(zip(group, fields(tenon.read(name + ".csv"))[-1])) == group
