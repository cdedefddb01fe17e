"""Every type through generated code: passed on as text, and converted to a value and back."""
import csv
import io

# Column, its spellings, and the default text that they all have.
COLUMNS = {
    '"i int"': (["-7", "-007", "-7,0", "-7e0"], "-7"),
    '"big int"': (["1234567890123456789", "1.234.567.890.123.456.789"], "1234567890123456789"),
    '"d decimal(9,2)"': (["1299,50", "1.299,5", "+1299,500"], "1299.50"),
    '"w decimal(38,20)"': (["-0,5", "-5e-1"], "-0.50000000000000000000"),
    '"x double"': (["0,30000000000000004", "3,0000000000000004e-1"], "0.30000000000000004"),
    '"f float"': (["2", "2,00", "2,00000001"], "2.0"),
    '"b bool"': (["Y", "TRUE", "1"], "true"),
    '"dt date"': (["2024-02-29", "29 Feb 2024", "2024/2/29 00:00"], "2024-02-29"),
    '"ts timestamp"': (["1969-12-31T23:59:59.250Z", "1970-01-01 00:59:59.25+01"], "1969-12-31 23:59:59.25"),
    '{ "sold date", format = { "%d/%m/%Y", "%d %b %y" } }': (["05/03/2024", "5/3/2024", "5 MAR 24"], "2024-03-05"),
    '{ "seen timestamp", format = "%d.%m.%Y %H:%M" }': (["05.03.2024 09:05", "5.3.2024 9:05"], "2024-03-05 09:05:00"),
}
NAMES = [column.split('"')[1].split()[0] for column in COLUMNS]
ROWS = 4


def test_spellings_give_the_default_text(tenon):
    rows = [NAMES] + [[texts[row % len(texts)] for texts, _ in COLUMNS.values()] for row in range(ROWS)]
    tenon.write({"in.csv": "".join(";".join(row) + "\n" for row in rows)})
    computed = [f'"coalesce({name}, {name}) as {name}_value"' for name in NAMES]
    printed = ["\"strftime(seen, '%d/%m/%Y %H:%M') as fixed\"", "\"strftime(sold, '%-d %B') as named\""]
    done = tenon.run(
        f"""
        input "rows" {{
          from = csv {{ path = "in.csv", separator = ";", decimal = ",", thousands = "." }},
          columns = {{ {", ".join(COLUMNS)} }},
        }}
        map "rows" {{
          output "all" {{ columns = {{ "rows.*", {", ".join(computed + printed)} }}, to = csv {{ path = "-" }} }},
        }}"""
    )
    expected = [default for _, default in COLUMNS.values()] * 2 + ["05/03/2024 09:05", "5 March"]
    assert list(csv.reader(io.StringIO(done.stdout)))[1:] == [expected] * ROWS
