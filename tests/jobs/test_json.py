"""JSON in and out, against Python's own parser."""
import json
import random

import pytest
from documents import AWKWARD, TINY_CHUNKS, Reader, json_lines, random_text, spec_errors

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
    objects, rows = random_people(1500)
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


def test_keys_match_in_any_case_and_an_exact_one_wins(people):
    assert people('{"ID":1,"Home":{"CITY":"a"}}\n{"Id":9,"\\u0069d":2,"iD":9,"home.city":"b"}') == [
        (1, None, "a", None), (2, None, "b", None)]
    assert "'name'" in people.stderr and "'city'" not in people.stderr


@pytest.mark.parametrize("text, status, said", [
    ('{"data":[{"id":1}]}', 1, "`loop`"),
    ('[{"id":1},\n{"id":2}', 1, "line 2"),
    ('[{"id":1},\n{"id":2,\n"name":x}]', 1, "line 3"),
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


@pytest.mark.parametrize("text", ["", "\n", "[]", "[ ]\n"])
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
    tenon.write({"in": "[]"})
    assert "glob" in job("--shard", "1/2", status=2).stderr


def test_the_loop_passes_through_arrays_and_numbers_keep_their_digits(nested):
    big = "12345678901234567890.123456789012345678"
    text = f"""{{"lines": [{{"n": 9}}], "skip": [[], {{"a": "]\\""}}, -1e5], "Data": {{"orders": [
        {{"lines": [{{"n": {big}}}, {{"n": 2}}]}}, {{"lines": null}}, {{"lines": []}}, {{"lines": {{"n": 3}}}}]}}}}
        {{"data": {{"orders": [{{"lines": [{{"n": 4}}]}}]}}}}"""
    assert nested.in_every_way(text) == [(big,)] + [(f"{n}.{'0' * 18}",) for n in (2, 3, 4)]
    assert nested('{"data": {"orders": []}, "count": 0}') == []
    assert "items" in nested.refusal('{"data": {"orders": [{"items": []}]}}')
    assert "another kind" in nested.refusal('{"data": 1}')
    assert "malformed" in nested.refusal('{"skip": [01], "data": {"orders": []}}')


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
