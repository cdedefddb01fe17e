"""JSON in and out, against Python's own parser."""
import json
import random

import pytest
from documents import AWKWARD, NAMES_HEAD, TINY_CHUNKS, Reader, json_lines, random_text, spec_errors

COLUMNS = '"id int", "name string", { "city string", at = "home.city" }, { "second string", at = "$.tags[1]" }'


@pytest.fixture(scope="module")
def people(new_tenon):
    return Reader(new_tenon(), 'json { path = "in" }', COLUMNS)


@pytest.fixture(scope="module")
def nested(new_tenon):
    return Reader(new_tenon(), 'json { path = "in", loop = "data.orders[*].lines" }', '"n decimal(38,18)"')


def random_value(generator, depth=0):
    kind = generator.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_value(generator, depth + 1) for _ in range(generator.randrange(4))]
    if kind == 6:
        return {random_text(generator): random_value(generator, depth + 1) for _ in range(generator.randrange(4))}
    return [None, True, generator.random() * 1e-9, -generator.getrandbits(80), random_text(generator) + "}]\\"][kind]


def random_people(count):
    generator, objects, rows = random.Random(count), [], []
    for number in range(count):
        name, city, second = (generator.choice([None, "", random_text(generator)]) for _ in range(3))
        members = [("id", number), ("name", name), ("home", {"x": random_value(generator), "city": city}),
                   ("tags", [random_value(generator), second]), ("other", random_value(generator))]
        generator.shuffle(members)
        objects.append({key: value for key, value in members if value is not None})
        rows.append((number, name, city, second))
    return objects, rows


LAYOUTS = {
    "lines": json_lines,
    "compact": lambda rows: "\n".join(json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in rows),
    "windows": lambda rows: "\ufeff\r\n" + json_lines(rows).replace("\n", "\r\n \r\n"),
    "cr": lambda rows: json_lines(rows).replace("\n", "\r"),
    "array": json.dumps,
    "indented array": lambda rows: "\ufeff" + json.dumps(rows, indent="\t"),
    "indented stream": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    "run together": lambda rows: "".join(map(json.dumps, rows)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(people, layout):
    objects, rows = random_people(5000)
    assert people.in_every_way(LAYOUTS[layout](objects)) == rows
    assert (people.bad, people.stderr) == ([], "")


def test_a_line_is_bad_exactly_when_python_refuses_it(people):
    def refuse(constant):
        raise ValueError(constant)

    generator, lines, refused = random.Random(2), ['{"id":0}'], []
    while len(lines) < 4000:
        text = json.dumps(random_value(generator))
        at = generator.randrange(len(text))
        lines.append('{"id":1,"x":' + text[:at] + generator.choice(["", *'"\\,:[]{}0-.eu \t']) + text[at + generator.randrange(2):] + "}")
        try:
            json.loads(lines[-1], parse_constant=refuse)
        except ValueError:
            refused.append(len(lines))
    assert len(people.in_every_way("\n".join(lines))) == len(lines) - len(refused)
    assert [bad[0] for bad in people.bad] == refused


def test_values_that_would_be_misread_are_bad(people):
    assert people(b'{"id":1,"id":2}\n{"name":"\\ud83d"}\n{"home":[{"city":"a"}]}\n7\n{"name":"\xff"}\n{"id":1.5}\n'
                  b'{"id":1} {"id":2}\n{"x":1,"x":2,"id":" 3 ","home":[],"tags":null,"name":{"a": [1]}}\n{"id":""}'
                  ) == [(3, '{"a": [1]}', None, None), (None,) * 4]
    assert [bad[:2] for bad in people.bad] == [(1, "id"), (2, "name"), (3, "city"), (4, ""), (5, ""), (6, "id"), (7, "")]


def test_options(tenon):
    read = Reader(tenon, 'json { path = "in.jsonl", nulls = { "n/a" }, trim = true }', '"a int", "b string"', "in.jsonl")
    assert read('{"a":"n/a",\n{"a":"n/a","b":" x "}') == [(None, "x")] and len(read.bad) == 1
    assert read('[\n{"a":1,"b":"y"}]') == [(1, "y")]


def test_keys_match_in_any_case(people):
    assert people.in_every_way('{"ID":1,"Home":{"CITY":"a"}}\n{"I\\u0044":2,"home.city":"b"}') == [
        (1, None, "a", None), (2, None, "b", None)]
    assert "'name'" in people.stderr and "'city'" not in people.stderr


FILLER = [{"id": 0, "pad": "x" * 1000}] * (3 * NAMES_HEAD // 1000)


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_two_spellings_in_a_file_are_two_keys(people, layout):
    def names(*parts):
        return [row[1:3] for row in people.in_every_way(LAYOUTS[layout](sum(parts, []))) if row[0] != 0]

    exact, other, both = [{"name": "a"}], [{"id": 1, "Name": "b"}], [{"Name": "b", "name": "c"}]
    assert names(other, exact, FILLER, other) == [(None, None), ("a", None), (None, None)]
    assert "both 'name' and 'Name'" in people.stderr
    assert names(FILLER, exact, other, FILLER, other) == [("a", None), (None, None), (None, None)]
    assert names(FILLER, both, other) == [("c", None), (None, None)]
    assert names(FILLER, other, FILLER, other) == [("b", None)] * 2
    assert names([{"HOME": {"city": "x"}}, {"home": {"CITY": "y"}}]) == [(None, None), (None, "y")]
    for rows in other + FILLER + exact, FILLER + other + exact, other + [{"NAME": "d"}]:
        assert "exact_names" in people.refusal(LAYOUTS[layout](rows))
        people(None, "--threads", 3, env=TINY_CHUNKS, status=1)


def test_each_file_has_its_own_spellings(people):
    people.tenon.write({f"{n}.jsonl": json_lines([{key: n} for key in keys])
                        for n, keys in enumerate([["ID"], ["ID"], ["id"], ["ID", "id"], ["Id"]])})
    assert [row[0] for row in people.in_every_way(None, "--in", "rows=?.jsonl")] == [0, 1, 2, None, 3, 4]


def test_each_column_is_matched_by_itself(tenon):
    read = Reader(tenon, 'json { path = "in" }', """ "amt string", { "ccy string", at = "Amt.ccy" }, '"é" int', '"É" int' """)
    assert read('{"Amt":{"ccy":"\\u20ac"},"É":1}') == [('{"ccy":"\\u20ac"}', "€", None, 1)]


def test_a_key_that_differs_in_punctuation_is_not_taken_for_absent(tenon):
    columns, text = '"id int", "first_name string"', '{"id":1,"firstName":"a","_id":2}'
    assert "'firstName'" in Reader(tenon, 'json { path = "in" }', columns).refusal(text)
    read = Reader(tenon, 'json { path = "in", exact_names = true }', columns)
    assert read(text) == [(1, None)] and read('{"ID":1,"first_name":"a"}') == [(None, "a")]


def test_a_flattened_key_beside_its_path_is_bad(people):
    assert people('{"home.city":"a","home":{"city":"b"}}\n{"id":1}') == [(1, None, None, None)]
    assert [bad[:2] for bad in people.bad] == [(1, "city")]


def test_bare_numbers_keep_their_point_under_other_marks(tenon):
    read = Reader(tenon, 'json { path = "in", decimal = ",", thousands = ".", nulls = { "NaN", "-9.9" } }',
                  '"a decimal(9,3)", "b double", { "raw string", at = "b" }')
    assert read("""{"a":1.234,"b":1.5e3}\n{"a":"1.234","b":" 1.234,5"}\n{"a":NaN,"b":-9.9,"c":-Infinity}
                   {"a":1,"b":""}\n{"a":Infinity}""") == [
        ("1.234", "1500.0", "1.5e3"), ("1234.000", "1234.5", " 1.234,5"), (None, None, None), ("1.000", None, "")]
    assert [bad[:2] for bad in read.bad] == [(5, "a")]
    assert read('{"a":1.5,"b":"2٫5"}', "--set", "rows.decimal=٫") == [("1.500", "2.5", "2٫5")]


def test_a_bare_nan_is_no_string(people):
    assert people('{"name":NaN}\n{"id":1}') == [(1, None, None, None)] and "nulls" in people.bad[0][2]


@pytest.mark.parametrize("text, status, said", [
    ('{"data":[{"id":1}]}', 1, "`loop`"),
    ('[{"id":1},\n{"id":2}', 1, "line 2"),
    ('[{"id":1},\n{"id":2,\n"name":x}]', 1, "line 3"),
    ("", 1, "is empty"),
    ("\ufeff\n", 1, "is empty"),
    ('[{"id":1},]', 1, "malformed"),
    ('[{"id":1} {"id":2}]', 1, "',' or ']'"),
    ('[{"id":"1}]', 1, "closing quote"),
    ("id,name\n1,a\n", 1, "malformed"),
    ('{"id":1}'.encode("utf-16"), 1, "UTF-16"),
    ('{"id":1}\n{"x":' + "[" * 1000 + "\n", 4, "limit of 1000"),
    ("[" * 100000, 4, "limit of 1000"),
], ids=lambda given: str(given)[:30])
def test_refusals(people, text, status, said):
    assert said in people.refusal(text, status=status)


@pytest.mark.parametrize("start", ['{"id":1}\n{"name":"', '[{"name":"'])
def test_a_row_past_the_limit_is_refused(people, start):
    assert "64 MiB" in people.refusal(start + "x" * (100 << 20), status=4)


def test_an_error_among_arrays_of_rows_is_bad(people):
    assert len(people('[{"id":1}]\n{"error":"slow down"}\n{"id":2}')) == 2 and [bad[0] for bad in people.bad] == [2]


def test_a_file_named_as_lines_may_be_empty_or_indented(people):
    for text, count in ("", 0), (LAYOUTS["indented stream"]([{"id": 1}, {"id": 2}]), 2):
        people.tenon.write({"named.jsonl": text})
        assert len(people(None, "--in", "rows=named.jsonl")) == count and people.bad == []


@pytest.mark.parametrize("text", ["[]", "[ ]\n"])
def test_no_rows(people, text):
    assert people(text) == []


@pytest.mark.parametrize("count", [2, 7])
def test_shards_of_lines_add_up(tenon, count):
    job = tenon.build(f"""input "rows" {{ from = json {{ path = "in" }}, columns = {{ {COLUMNS} }} }}
        map "rows" {{ output "out" {{ columns = {{ "id" }}, to = csv {{ path = "-", header = false }} }} }}""")
    for size in 3, 2000:
        tenon.write({"in": json_lines(random_people(size)[0])})
        parts = [job("--shard", f"{number}/{count}").stdout for number in range(1, count + 1)]
        assert "".join(parts).split() == [str(number) for number in range(size)]
    assert all(parts)
    tenon.write({"in": tenon.read("in") + "oops\n"})
    assert "line 2001" in job("--shard", f"{count}/{count}", status=1).stderr
    tenon.write({"in": json_lines([{"ID": 7, "pad": "x" * 1000}] * 900)})
    assert set(job("--shard", f"{count}/{count}").stdout.split()) == {"7"}
    tenon.write({"in": '{"id":1}\n' + tenon.read("in")})
    assert "7" not in job("--shard", f"{count}/{count}").stdout
    tenon.write({"in": json_lines([{"pad": "x" * 1000}] * 900)})
    assert "no column occurs" in job("--shard", f"{count}/{count}", status=1).stderr
    tenon.write({"in": tenon.read("in") + '{"ID":1}\n'})
    assert "another shard" in job("--shard", f"{count}/{count}", status=1).stderr
    tenon.write({"in": "[]"})
    assert "glob" in job("--shard", "1/2", status=2).stderr


def test_the_loop_passes_through_arrays_and_numbers_keep_their_digits(nested):
    big = "12345678901234567890.123456789012345678"
    text = f"""{{"lines": [{{"n": 9}}], "skip": [[], {{"a": "]\\""}}, -1e5], "data": {{"orders": [
        {{"lines": [{{"n": {big}}}, {{"n": 2}}]}}, {{"lines": null}}, {{"lines": []}}, {{"lines": {{"n": 3}}}}]}}}}
        {{"data": {{"orders": [{{"lines": [{{"n": 4}}]}}]}}}}"""
    assert nested.in_every_way(text) == [(big,)] + [(f"{n}.{'0' * 18}",) for n in (2, 3, 4)]
    assert nested('{"data": {"orders": []}, "count": 0}') == []
    assert "items" in nested.refusal('{"data": {"orders": [{"items": []}]}}')
    assert "another kind" in nested.refusal('{"data": 1}')
    assert "malformed" in nested.refusal('{"skip": [01], "data": {"orders": []}}')


def test_every_value_must_have_the_loop(tenon, nested):
    page = '{"data":{"orders":[{"lines":[{"n":1}]},{"id":2}]}}\n'
    assert len(nested(page + '{"data":{"orders":[{"id":3}]}}')) == 1
    for error in '{"error":"slow down"}', '{"data":null}', "{}", '"busy"', "null":
        assert "line 2" in nested.refusal(page + error + "\n" + page)
    read = Reader(tenon, 'json { path = "in", loop = "data", optional_loop = true }', '"n int"')
    assert read('{"data":[{"n":1}]}\n{"id":2}') == [(1,)]


def test_the_loop_takes_one_spelling(nested):
    def data(key, count):
        return f'"{key}":' + json.dumps({"Orders": [{"lines": [{"n": count}] * count}]})

    assert len(nested.in_every_way("{" + data("Data", 2) + "}")) == 2
    assert len(nested.in_every_way("{" + data("Data", 2) + "," + data("data", 3) + "}")) == 3
    assert len(nested.in_every_way("{" + data("data", 30000) + "," + data("Data", 3) + "}")) == 30000
    assert "exact_names" in nested.refusal("{" + data("Data", 30000) + "," + data("data", 3) + "}")
    assert "'DATA'" in nested.refusal("{" + data("Data", 2) + "," + data("DATA", 3) + "}")


def test_writing(tenon):
    rows = [{"n": number, "text": text, "day": "2024-02-29", "real": 1e300, "ok": True}
            for number, text in enumerate(AWKWARD + ["\0\x1f\x7f", ""])] + [dict.fromkeys(["n", "text", "day", "real", "ok"])]
    tenon.write({"in.jsonl": json_lines(rows)})
    job = tenon.build("""
        input "rows" { from = json { path = "in.jsonl" }, columns = { "n int", "text string", "day date", "real double", "ok bool" } }
        map "rows" {
          output "array" { columns = { "rows.*" }, to = { json { path = "array.json" }, json { path = "lines.ndjson" }, json { path = "under.json", loop = "data" } } },
          output "none" { columns = { "n" }, where = "n < 0", to = json { path = "none.json", loop = "a.b" } },
          output "nested" { columns = { 'n as "a.b"', 'ok as "q""\\\\"', 'day as "a.c.d"', 'real as "a.e"' },
                            to = json { path = "nested.json", nest = true, nulls = "omit" } },
        }""")
    job("--threads", 3, env=TINY_CHUNKS)
    assert json.loads(tenon.read("array.json")) == json.loads(tenon.read("under.json"))["data"] == rows
    assert [json.loads(line) for line in tenon.read("lines.ndjson").split("\n")[:-1]] == rows
    assert tenon.read("none.json") == '{"a":{"b":[]}}\n'
    assert json.loads(tenon.read("nested.json"))[-2:] == [
        {"a": {"b": len(rows) - 2, "c": {"d": "2024-02-29"}, "e": 1e300}, 'q"\\': True}, {"a": {"c": {}}}]


def test_bad_specs(tenon):
    said = spec_errors(tenon, 'json { path = "in", loop = "a..b" }', '{ "a int", at = "a[*]" }, { \'"a.b" int\' }',
                       'json { path = "out", nest = true, lines = false, append = true }')
    assert all(part in said for part in ["'loop' takes", "'at' takes", "another column has", "cannot be appended"])
