"""`flow.*` with `exclude` and `replace`, as columns and in comparisons of whole rows."""
import pytest
from expression_jobs import STRICT

INPUTS = """
input "new" { from = values { { 1, "a", 5 }, { 2, nil, 6 }, { 3, "c", nil }, { 4, "d", 0 }, { 5, "E", 1 } },
              columns = { "id int", "name string", "n int" } }
input "old" { from = values { { "5.0", 1, "a", 9 }, { "6", 2, nil, 9 }, { "0", 3, "c", 9 }, { "1", 5, "e", 9 } },
              columns = { "N decimal(4,1)", "id int", "name string", "loaded int" } }
"""


def spec(*columns, on="old.id = new.id"):
    listed = ", ".join(f'"{column}"' for column in columns)
    return INPUTS + f"""map "new" {{ left_join "old" {{ on = "{on}" }},
      output "o" {{ columns = {{ {listed} }}, to = csv {{ path = "-" }} }} }}"""


def test_rows_are_compared_by_name(tenon):
    done = tenon.run(spec("new.* is distinct from old.* exclude (loaded) as changed",
                          "new.* exclude n replace lower(new.name) as name is not distinct from old.* exclude (n, loaded) as alike"), env=STRICT)
    assert done.stdout.split() == ["changed,alike", "false,true", "false,true", "true,true", "true,false", "true,true"]


def test_whole_rows_are_a_key(tenon):
    done = tenon.run(spec("new.id", "loaded", on="old.* exclude (loaded) is not distinct from new.*"))
    assert done.stdout.split() == ["id,loaded", "1,9", "2,9", "3,", "4,", "5,"]
    assert tenon("explain", "job.lua").stdout.count("key: ") == 3


def test_a_replaced_column_keeps_its_place(tenon):
    done = tenon.run(spec("old.* exclude (id) replace (new.n * 2 as LOADED, 'x' || old.name as n)", "new.id as replace"))
    assert done.stdout.split()[:2] == ["N,name,loaded,replace", "xa,a,10,1"]


def test_letter_case_tells_twins_apart(tenon):
    done = tenon.run("""input "t" { from = values { { 1, 2 } }, columns = { "id int", "n int" } }
    input "u" { from = values { { 3 } }, columns = { "N int" } }
    map "t" { cross_join "u" {}, output "o" { columns = { "* exclude (n)" }, to = csv { path = "-" } } }""")
    assert done.stdout == "id,N\n1,3\n"


@pytest.mark.parametrize("column, message", [
    ("new.* is distinct from old.* as v", "'new' has no loaded; write old.* exclude (loaded)"),
    ("new.* replace (1 as name) is distinct from old.* exclude (loaded) as v", "'name', which is int in 'new' and string in 'old'"),
    ("new.* exclude (id, name, n) is distinct from new.* exclude (id, name, n) as v", "no column is left"),
    ("new.* is distinct from odl.* as v", "did you mean 'old'?"),
    ("new.* is distinct from 1 as v", "on both sides"),
    ("upper(new.*) as v", "on both sides"),
    ("new.* replace (1 as nmae)", "no column 'nmae' to replace; did you mean 'name'?"),
    ("new.* exclude (n) replace (1 as n)", "no column 'n' to replace"),
    ("new.* replace (1 as n, 2 as n)", "replaced twice"),
    ("new.* replace (1)", "expected 'as'"),
])
def test_misuse_is_one_clear_error(tenon, column, message):
    said = tenon.run(spec(column), status=2).stderr
    assert message in said and said.count("error:") == 1, said
