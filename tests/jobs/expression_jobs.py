"""Runs many expressions over a few rows in one job."""
import json
import re

STRICT = {"CFLAGS": "-Wall -Wextra -Werror"}


class Error(str):
    """A row error's message, or the part of it that a test expects."""

    def __repr__(self):
        return f"Error({str(self)!r})"


def agrees(result, wanted):
    if isinstance(wanted, Error):
        return isinstance(result, Error) and wanted in result
    return not isinstance(result, Error) and result == wanted


def lua(text):
    return json.dumps(text, ensure_ascii=False)


def fields(text):
    """The rows of a CSV text, with None for null."""
    rows = [[]]
    for field in re.finditer(r'(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])', text):
        rows[-1].append(field[2] or None if field[1] is None else field[1].replace('""', '"'))
        rows += [[]] * (field[3] == "\n")
    return rows[:-1]


def evaluate(tenon, columns, rows, expressions, *arguments, preamble="", env=None):
    """Gives {expression: a result for each row}, where a result is its text, None or an Error."""
    lines = [",".join([str(number), *("NULL" if value is None else '"' + str(value).replace('"', '""') + '"' for value in row)])
             for number, row in enumerate(rows)]
    spec = [preamble, 'input "t" { from = csv { path = "t.csv", header = false, nulls = { "NULL" } },',
            f'  columns = {{ "id int not null", {", ".join(map(lua, columns))} }} }}']
    for index, expression in enumerate(expressions):
        spec.append(f'''map "t" {{
  output "v{index}" {{ columns = {{ "id", {lua(expression + " as v")} }}, to = csv {{ path = "v{index}.csv", header = false }} }},
  output "e{index}" {{ catch = "errors", columns = {{ "id", "reject.message" }}, to = csv {{ path = "e{index}.csv", header = false }} }},
}}''')
    tenon.write({"t.csv": "\n".join(lines) + "\n"})
    tenon.build("\n".join(spec), env=STRICT | (env or {}))("--quiet", *arguments)
    results = {}
    for index, expression in enumerate(expressions):
        found = dict(fields(tenon.read(f"v{index}.csv"))) | {row: Error(why) for row, why in fields(tenon.read(f"e{index}.csv"))}
        results[expression] = [found[str(number)] for number in range(len(rows))]
    return results


def expect(tenon, columns, rows, expected, *arguments, **how):
    for expression, results in evaluate(tenon, columns, rows, list(expected), *arguments, **how).items():
        assert all(agrees(*pair) for pair in zip(results, expected[expression], strict=True)), f"{expression} gives {results}"
