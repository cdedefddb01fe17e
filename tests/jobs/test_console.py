"""The console's three styles, against a plain model of each."""
import random
import unicodedata

SPEC = """
param "day" { type = "date", default = "2024-03-05" }
input "rows" { from = csv { path = "rows.csv" }, columns = { "id int", "note string" } }
map "rows" {
  output "framed" { columns = { "rows.*" }, to = console { title = "On ${day:%d.%m.}" } },
  output "piped" { where = "id = 1", columns = { "id" }, to = csv { path = "-" } },
  output "boxed" { columns = { "rows.*" }, to = console { style = "vertical" } },
  output "bare" { columns = { "rows.*" }, to = console { style = "basic", separator = "; ", header = true } },
}
"""

PIECES = {"a": "a", "word" * 9: "word" * 9, "é": "é", "Омск, Ελλάδα": "Омск, Ελλάδα", "e\u0301": "e\u0301", "東": "東", "|": "|",
          "\n": "\\n", "\x1b[2J": "\\x1B[2J", "\u009b": "\\u009B"}


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) == "W" else 1 for c in text)


def padded(text, columns):
    return text + " " * (columns - width(text))


def titled(title, columns):
    return "|" + padded(" " * ((columns - width(title)) // 2) + title, columns) + "|"


def table(title, names, rows):
    widths = [max(map(width, column)) for column in zip(names, *rows)]
    dashes = "+".join("-" * each for each in widths)
    rule = f"|={dashes[1:-1]}=|"
    head, *body = ("|" + "|".join(map(padded, row, widths)) + "|" for row in (names, *rows))
    return [f".{dashes}.", titled(title, len(dashes)), rule, head, rule, *body, f"'{dashes}'", ""]


def box(title, names, row):
    keys, values = max(map(width, ["key", *names])), max(map(width, ["value", *row]))
    rule = f"+{'-' * (keys + 2)}+{'-' * (values + 2)}+"
    head, *body = (f"| {padded(key, keys)} | {padded(value, values)} |" for key, value in [("key", "value"), *zip(names, row)])
    return [f".{'-' * (keys + values + 5)}.", titled(title, keys + values + 5), rule, head, rule, *body, rule, ""]


def test_every_style_at_any_threads_chunks_and_memory(tenon):
    chance = random.Random(1)
    notes = [chance.choices(list(PIECES), k=chance.choice([0, 1, 2, 5])) for _ in range(9000)] + [["word" * 9] * 8]
    tenon.write({"rows.csv": "id,note\n" + "".join(f'{i},"{"".join(note)}"\n' for i, note in enumerate(notes, 1))})
    names = ["id", "note"]
    rows = [[str(i), "".join(map(PIECES.get, note))] for i, note in enumerate(notes, 1)]
    with_nulls = [[number, note or "null"] for number, note in rows]
    expected = ["id", "1", *table("On 05.03.", names, with_nulls)]
    expected += [line for row in with_nulls for line in box(f"#{row[0]}. boxed", names, row)]
    expected += ["; ".join(row) for row in (names, *rows)]

    job = tenon.build(SPEC)
    assert job("--threads", 1).stdout.split("\n") == [*expected, ""]
    assert job("--threads", 4, "--memory", "64K", env={"TENON_CHUNK_BYTES": 999}).stdout.split("\n") == [*expected, ""]

    tenon.write({"rows.csv": "id,note\n2,fine\nx,bad\n"})
    assert job(status=1).stdout == ""


def test_a_basic_console_alone_streams(tenon):
    rows = "".join(f"{i}\n" for i in range(1000))
    job = tenon.build("""
        input "rows" { from = csv { path = "-" }, columns = { "id int" },
                       bad_rows = console { style = "basic", stderr = true }, max_bad_rows = 1 }
        map "rows" { output "bare" { columns = { "id" }, to = console { style = "basic", header = true } } }""")
    assert job(stdin="id\n" + rows, env={"TENON_CHUNK_BYTES": 99}).stdout == "id\n" + rows
    assert job("--quiet", stdin="id\nx\n").stderr.startswith("stdin|2|id|")
    assert job(stdin="id\n").stdout == "id\n"
    assert job(stdin="id\n" + rows + "x\ny\n", env={"TENON_CHUNK_BYTES": 99}, status=1).stdout.startswith("id\n0\n1\n")
