"""`json_extract_string`, by itself and beside DuckDB's."""
import json
import random
import shutil
import sys

import pytest
from conftest import ROOT
from expression_jobs import Error, evaluate, expect, fields

sys.path.append(str(ROOT / "tests/bench"))
import timing  # noqa: E402

KEYS = ["a", "b", "A", "1", "a.b", 'é"/~']
PATHS = ["'$'", "'$.a'", "'$.a.b'", "'$[0]'", "'$[1].a'", "'$.b[-1]'", "'$[#-2]'", """'$."a.b"'""", """'$."é\\"/~"'""", "'/1'",
         """'/é"~1~0/0'""", "'b'", "-1"]


def document(pick, depth=0):
    space, kind = pick.choice(["", "", " ", "\n\t"]), pick.randrange(2 if depth == 0 else 5 if depth < 3 else 3)
    spell = lambda text: json.dumps(text, ensure_ascii=pick.random() < 0.5).replace("/", pick.choice(["/", "\\/"]))
    if depth < 3 and kind == 0:
        return f"[{space}" + f"{space},".join(document(pick, depth + 1) for _ in range(pick.randrange(4))) + "]"
    if depth < 3 and kind == 1:
        return "{" + ",".join(f"{space}{spell(key)}{space}:{space}{document(pick, depth + 1)}"
                              for key in pick.choices(KEYS, k=pick.randrange(7))) + space + "}"
    digits = lambda: "".join(pick.choices("000123", k=pick.randrange(1, 7)))
    number = pick.choice(["", "-"]) + str(int(digits())) + pick.choice(["", "." + digits()])
    return pick.choice(["null", "true", number, f"{number}{pick.choice('eE')}{pick.randrange(-30, 30)}",
                        spell("".join(pick.choices('ab ,"\\/\n\x1fé😀', k=pick.randrange(40))))])


def test_random_documents_give_what_duckdb_gives(tenon):
    if not timing.DUCKDB.exists() and not shutil.which("micromamba"):
        pytest.skip("needs DuckDB, which micromamba would install")
    timing.install_peers()
    pick = random.Random(6)
    texts = [document(pick) for _ in range(3000)]
    calls = [f"json_extract_string(text, {path})" for path in PATHS]
    ours = evaluate(tenon, ["text string"], [[text] for text in texts], calls)
    source = "read_csv('t.csv', header=false, quote='\"', escape='\"', columns={id:'INT', text:'TEXT'})"
    tenon.program(timing.DUCKDB)("-c", f"copy (select {', '.join(calls)} from {source} order by id) to 'theirs.csv' (header false)")
    for call, theirs in zip(calls, zip(*fields(tenon.read("theirs.csv")), strict=True), strict=True):
        assert any(theirs) and ours[call] == list(theirs), call


def test_digits_are_kept_and_malformed_text_is_an_error(tenon):
    cases = {'{"a": 0.123456789012345678901230}': "0.12345678901234567890123", '{"a": 1.0e999}': "1e999", None: None,
             '{"a": 1e99999999999999999999}': "1e99999999999999999999", '{"a": -Infinity}': "-Infinity",
             "": Error("a value is expected"), '{"a": 1,}': Error("a key in double quotes"), '{"a": 1} x': Error("nothing may follow"),
             '{"a": 1, "b": "': Error("closing quote"), '{"a": "\\udc00"}': Error("surrogate"), "[" * 2000: Error("limit of 1000")}
    expect(tenon, ["text string"], [[text] for text in cases], {"json_extract_string(text, '$.a')": list(cases.values())})


@pytest.mark.parametrize("path, message", [("text", "must be a constant"), ("'$.a[*]'", "use explode"),
                                           ("'a.b'", "such as '$.a.b[0]'"), ("'$.'", "write a path")])
def test_a_path_that_is_not_one(tenon, path, message):
    spec = f"""input "t" {{ from = values {{}}, columns = {{ "text string" }} }}
    map "t" {{ output "o" {{ columns = {{ "json_extract_string(text, {path}) as v" }}, to = console {{}} }} }}"""
    assert message in tenon.run(spec, status=2).stderr
