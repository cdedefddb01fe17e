"""`define`, which names an expression."""
import pytest
from expression_jobs import STRICT, Error, expect

INPUT = 'input "t" { from = values { { 1, " a " }, { 2, "b" } }, columns = { "n int", "s string" } }\n'


def test_calls(tenon):
    preamble = """
    define "label" { args = { "s string", "n int" }, as = "Tidy(S) || :mark || n" }
    define "tidy" { args = { "s string" }, as = "upper(trim(s))" }
    define "unless" { args = { "skip bool", "x int" }, as = "if(skip, 0, x)" }
    define "half" { args = { "x double" }, as = "x / 2" }
    define "same" { args = { "x double" }, as = "x" }
    define "none" { args = { "c bool", "x double" }, as = "if(c, same(x) + 0e0, x * 1e0) - x" }
    define "coin" { as = "random()" }
    define "day_in" { args = { "t timestamp", "zone string" }, as = "cast(from_utc(t, zone) as date)" }
    param "mark" { default = "#" }"""
    expect(tenon, ["n int", "s string"], [[0, " a "], [5, None]], {
        "label(tidy(s) || 'x', n + 1)": ["AX#1", None],
        "unless(n = 0, 10 // n)": ["0", "2"],
        "unless(false, 10 // n)": [Error("10 // n: "), "2"],
        "half(n)": ["0.0", "2.5"],
        "none(n = 0, coin() + random()) = 0 and coin() <> coin()": ["true", "true"],
        "day_in(timestamp '2024-01-01 20:00:00', 'Asia/' || 'Tokyo')": ["2024-01-02", "2024-01-02"],
    }, preamble=preamble)


def test_joins_and_groups_see_through_the_name(tenon):
    spec = INPUT + """
    define "alike" { args = { "a string", "b string" }, as = "lower(trim(a)) = lower(trim(b))" }
    define "tidy" { args = { "s string" }, as = "upper(trim(s))" }
    define "spread" { args = { "x int" }, as = "max(x) - min(x)" }
    input "u" { from = values { { "A", 3 }, { "a", 10 } }, columns = { "k string", "v int" } }
    map "t" { inner_join "u" { on = "alike(k, s)", match = "all" },
      output "o" { group_by = { "tidy(s)" }, columns = { "tidy(s) as s", "spread(v) as d" }, to = csv { path = "-" } } }"""
    assert tenon.run(spec, env=STRICT).stdout == "s,d\nA,7\n"
    assert "key: lower(trim(u.k)) = " in tenon("explain", "job.lua").stdout
    assert "function define(" in tenon("definitions").stdout


def chain(count, body):
    """Defines f0 and so on, where @ stands for the one before."""
    texts = ["x + 1", *(body.replace("@", f"f{number}") for number in range(count))]
    return " ".join(f'define "f{number}" {{ args = {{ "x int" }}, as = "{text}" }}' for number, text in enumerate(texts))


@pytest.mark.parametrize("defines, call, line, message", [
    ('define "f" { args = { "x int" }, as = "upper(x)" }', "f(n) || f(1)", 1, "'upper' needs string here, not x (int)"),
    ('define "f" { as = "1 +" }', "1", 1, "the expression ends"),
    ('define "f" { as = "n" }', "f()", 1, "'n' is not an argument of 'f'"),
    ('define "f" { as = "t.n" }', "1", 1, "'t.n' is not an argument"),
    ('define "f" { args = { "x int" }, as = "x" }', "f(s)", 3, "'f' needs int here, not s (string)"),
    ('define "f" { args = { "x int" }, as = "x" }', "f()", 3, "write f(x)"),
    ('define "f" { as = "1 + 1" }', "upper(f())", 3, "not f() (int)"),
    ('define "tidy" { as = "1" }', "tidi()", 3, "did you mean 'tidy'?"),
    ('define "f" { args = { "int" }, as = "1" }', "f(1)", 1, '"name type"'),
    ('define "f" { args = { "x int", "X int" }, as = "1" }', "1", 1, "an argument 'X' already"),
    ('define "f" { args = { "x integr" }, as = "x" }', "f(1)", 1, "no type 'integr'"),
    ('define "f" {}', "f()", 1, "needs 'as'"),
    ('define "cast" { as = "1" }', "1", 1, "part of the language"),
    ('define "f" { as = "g()" } define "g" { as = "1 + f()" }', "g()", 1, "'f' uses 'g', which uses 'f'"),
    ('define "f" { args = { "z string" }, as = "to_utc(now(), z)" }', "f(s)", 3, "must be a constant"),
    ('define "f" { args = { "x int" }, as = "sum(x)" }', "f(max(n))", 3, "cannot stand inside 'sum'"),
    ('define "f" { args = { "x double" }, as = "max(x) - min(x + 1)" }', "f(random())", 3, "name it with let"),
    ('define "f" { args = { "x int" }, as = "x * x" }', "f(" * 40 + "n" + ")" * 40, 3, "more than 10000 parts"),
    (chain(60, "@(x) + @(x)"), "f60(n)", 1, "more than 10000 parts"),
    (chain(60, "@(@(x))"), "f60(n)", 1, "more than 10000 parts"),
    (chain(60, "@(x) + @(x)").replace("x + 1", "round(1.5, x)"), "1", 1, "more than 10000 parts"),
    (chain(150, "@(x)"), "f150(n)", 1, "more than 100 deep"),
], ids=lambda value: str(value)[:50])
def test_a_fault_is_reported_once_and_where_it_is(tenon, defines, call, line, message):
    tenon.write({"job.lua": f'{defines}\n{INPUT}map "t" {{ output "o" {{ columns = {{ "{call} as v" }}, to = console {{}} }} }}'})
    said = tenon("check", "job.lua", status=2, timeout=60).stderr
    assert said.startswith(f"job.lua:{line}: error") and message in said and said.count("error:") == 1, said
