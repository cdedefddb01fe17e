"""A column in a destination's path gives a file for each key."""
import gzip
import json
import random
from urllib.parse import unquote

import pytest

INPUT = 'input "rows" { from = csv { path = "in.csv" }, columns = { "id int", "k string" } }\n'
NULL = "__HIVE_DEFAULT_PARTITION__"


def spec(to, columns='"*"', more=""):
    return INPUT + f'map "rows" {{ output "o" {{ columns = {{ {columns} }}, to = {to} }} }}\n{more}'


def rows(keys):
    quoted = ("" if key is None else '"' + key.replace('"', '""') + '"' for key in keys)
    return {"in.csv": "id,k\n" + "".join(f"{n},{key}\n" for n, key in enumerate(quoted))}


def files(tenon, under="out"):
    top = tenon.folder / under
    return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(spec('csv { path = "out/${k}.csv" }')).path


@pytest.fixture
def job(built, tenon):
    return tenon.program(built)


def with_few_descriptors(tenon, path, *arguments, **how):
    return tenon.program("sh")("-c", 'ulimit -n 64 && exec "$@"', "sh", path, *arguments, **how)


def test_values_become_safe_and_distinct_names(tenon, job):
    names = {"north": "north", "São Paulo": "São Paulo", "a-b.c": "a-b.c", ".": "%2E", "..": "%2E%2E",
             "../up": "%2E.%2Fup", "/etc": "%2Fetc", "a/b": "a%2Fb", "a%2Fb": "a%252Fb", "-rf": "%2Drf", " a ": "%20a%20",
             "a\nb": "a%0Ab", "\x9b": "%C2%9B", "${k}": "%24%7Bk%7D", "*": "%2A", "": "__EMPTY__",
             "__EMPTY__": "%5F_EMPTY__", None: NULL, NULL: "%5F" + NULL[1:]}
    tenon.write(rows(names))
    assert f"{len(names)} written, {len(names)} files" in job().stderr
    assert {name: int(text.split(b"\n")[1].split(b",")[0]) for name, text in files(tenon).items()} == {
        name + ".csv": n for n, name in enumerate(names.values())}
    assert all(unquote(name) == key for key, name in names.items() if key)


@pytest.mark.parametrize("options", [["--threads", "1"], ["--threads", "3", "--memory", "16M"]])
def test_more_files_than_descriptors(tenon, built, options):
    draw = random.Random(1)
    keys = [f"k{draw.randrange(draw.choice([3, 1500]))}" for _ in range(300_000)]
    tenon.write(rows(keys))
    wanted = {}
    for n, key in enumerate(keys):
        wanted.setdefault(f"{key}.csv", ["id,k\n"]).append(f"{n},{key}\n")
    with_few_descriptors(tenon, built, *options)
    assert files(tenon) == {name: "".join(lines).encode() for name, lines in wanted.items()}


def test_a_failure_leaves_no_file_and_no_folder(tenon, built):
    keys = [f"k{n}" for n in range(100)]
    tenon.write(rows(keys + ["x" * 252]))
    assert "past the limit of 255" in with_few_descriptors(tenon, built, status=4).stderr
    assert [path.name for path in tenon.folder.iterdir()] == ["in.csv"]

    tenon.write(rows(keys) | {"out/k50.csv": "old"})
    (tenon.folder / "out/k99.csv").mkdir()
    with_few_descriptors(tenon, built, status=3)
    assert files(tenon) == {"k50.csv": b"old"}


def test_old_files_stop_the_job_unless_it_says_what_to_do(tenon, job):
    old = {"out/gone.csv": "old", "out/a.csv": "old", "out/notes.txt": "mine"}
    tenon.write(rows("a") | old)
    assert "no rows for out/gone.csv" in job(status=2).stderr
    assert tenon.read("out/a.csv") == "old"

    tenon.write({"deep/gone/part.csv": "old", "deep/notes.txt": "mine"})
    done = tenon.run(spec('{ csv { path = "out/${k}.csv", old_files = "keep" },'
                          '  csv { path = "deep/${k}/part.csv", old_files = "remove" } }',
                          more='input "back" { from = csv { path = "deep/*/part.csv" }, columns = { "k string" }, after = "o" }'
                               'map "back" { output "seen" { columns = { "*" }, to = csv { path = "-" } } }'))
    assert done.stdout == "k\na\n"
    assert files(tenon) == {"gone.csv": b"old", "a.csv": b"id,k\n0,a\n", "notes.txt": b"mine"}
    assert sorted(path.name for path in (tenon.folder / "deep").iterdir()) == ["a", "notes.txt"]


def test_out_takes_all_the_columns_or_none(tenon, job):
    tenon.write(rows("aba"))
    assert job("--out", "o=-").stdout == "id,k\n0,a\n1,b\n2,a\n"
    job("--out", "o=other/k=${k}/part.csv")
    assert sorted(files(tenon, "other")) == ["k=a/part.csv", "k=b/part.csv"]
    assert "lacks ${k}" in job("--out", "o=${key}.csv", status=2).stderr


def test_a_key_cannot_take_another_of_the_jobs_files(tenon, job):
    tenon.write(rows(["in", "stats"]))
    assert "input 'rows' uses" in job("--out", "o=${k}.csv", status=2).stderr
    assert "--stats uses" in job("--stats", "out/stats.csv", status=2).stderr
    tenon.write({"out/a.csv": "id,k\n"})
    assert "input 'rows' uses" in job("--in", "rows=out/*.csv", status=2).stderr

    both = tenon.build(spec('{ csv { path = "two/${k}.csv" }, csv { path = "two/stats.csv" } }'), name="both")
    assert "both write two/stats.csv" in both(status=2).stderr
    tenon.write(rows("a"))
    both(), both()
    assert sorted(files(tenon, "two")) == ["a.csv", "stats.csv"]


def test_shards_need_their_number_in_the_path(tenon, job):
    tenon.write(rows("abab"))
    assert "every shard would write" in job("--shard", "1/2", status=2).stderr
    sharded = tenon.build(spec('csv { path = "out/${k}-${shard}.csv", header = false }'))
    sharded("--shard", "1/2"), sharded("--shard", "2/2")
    found = files(tenon)
    assert found.get("a-1.csv", b"") + found.get("a-2.csv", b"") == b"0,a\n2,a\n"


def test_several_columns_dates_and_parameters(tenon):
    tenon.write({"in.csv": "id,k\n1,x-y\n2,x\n"})
    columns = """"*", "case when id = 1 then 'z' else 'y-z' end as j", "case when id = 1 then date '2024-03-05' end as day" """
    tenon.run(spec('{ csv { path = "out/${k}-${j}.csv" }, csv { path = "out/${day:%Y/%m}/${id}.csv" } }', columns,
                   'param "id" { default = "p" }'))
    assert sorted(files(tenon)) == ["2024/03/p.csv", f"{NULL}/{NULL}/p.csv", "x%2Dy-z.csv", "x-y-z.csv"]

    tenon.write({"in.csv": "id,k\n1,1a\n11,a\n"})
    assert "two keys would share" in tenon.run(spec('csv { path = "two/${id}${k}" }'), status=1).stderr


def test_appending_adds_to_each_keys_file(tenon):
    job = tenon.build(spec('csv { path = "out/${k}/all.csv", append = true }'))
    keys = [f"k{n}" for n in range(100)]
    for each in keys, keys[1:]:
        tenon.write(rows(each))
        with_few_descriptors(tenon, job.path)
    assert files(tenon) == {"k0/all.csv": b"id,k\n0,k0\n"} | {
        f"k{n}/all.csv": f"id,k\n{n},k{n}\n{n - 1},k{n}\n".encode() for n in range(1, 100)}


FORMATS = {"csv.gz": "csv", "json": "json", "jsonl": "json", "xml": "xml", "xlsx": "xlsx", "parquet": "parquet",
           "txt": "fixed, widths = { 7, 2 }", "utf16": 'csv, encoding = "UTF-16"',
           "grouped.xml": 'xml, tree = element "all" { group "g" { "@k", loop "row" { "id" } } }'}


def test_each_format_gives_the_bytes_of_a_plain_output(tenon):
    def destinations(stem):
        parts = ((ending, *how.partition(",")[::2]) for ending, how in FORMATS.items())
        return "{" + ", ".join(f'{word} {{ path = "out/{ending}/{stem}.{ending}", {more} }}' for ending, word, more in parts) + "}"

    tenon.write(rows("abc"[n * n % 7 % 3] for n in range(60_000)))
    job = tenon.build(spec(destinations("${k}")))
    job("--threads", "3")
    split = files(tenon)
    assert len(split) == 3 * len(FORMATS)
    tenon.run(spec(destinations("plain") + """, where = "k = 'b'" """))
    plain = files(tenon)
    for ending in FORMATS:
        assert split[f"{ending}/b.{ending}"] == plain[f"{ending}/plain.{ending}"], ending
    assert gzip.decompress(split["csv.gz/a.csv.gz"]).startswith(b"id,k\n0,a\n")
    assert json.loads(split["json/a.json"])[0] == {"id": 0, "k": "a"}


def test_a_refused_row_is_caught_and_makes_no_file(tenon):
    tenon.write(rows(["a", "long", "b"]))
    done = tenon.run(INPUT + '''map "rows" {
      output "o" { columns = { "*" }, to = fixed { path = "out/${k}", widths = { 1, 1 } } },
      output "bad" { catch = "errors", columns = { "id" }, to = csv { path = "-" } } }''')
    assert (done.stdout, files(tenon)) == ("id\n1\n", {"a": b"0a\n", "b": b"2b\n"})


@pytest.mark.parametrize("to, message", [
    ('csv { path = "out/${kk}.csv" }', "unknown parameter or column 'kk'"),
    ('csv { path = "out/${k:%Y}.csv" }', "a format is for a date"),
    ('csv { path = "out/${k}${shard}.csv" }', "two shards could give one name"),
    ('csv { path = "out.csv", old_files = "keep" }', "is for a path with a column"),
    ('csv { path = "./${k}", old_files = "remove" }', "needs a folder"),
    ('{ xlsx { path = "${k}.xlsx" }, xlsx { path = "${k}.xlsx", sheet = "b" } }', "has one sheet"),
])
def test_misuse(tenon, to, message):
    tenon.write({"job.lua": spec(to)})
    assert message in tenon("check", "job.lua", status=2).stderr
