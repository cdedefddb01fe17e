"""Rows are appended only to a file that has their layout and their encoding."""
import gzip
import sqlite3
import subprocess
import time

import pytest

FORMATS = {
    "csv": 'csv { path = "csv", append = true }',
    "bare": 'csv { path = "bare", append = true, header = false }',
    "unchecked": 'csv { path = "unchecked", append = "unchecked" }',
    "fixed": 'fixed { path = "fixed", widths = { 3, 5 }, header = true, append = true }',
    "bare_fixed": 'fixed { path = "bare_fixed", widths = { 3, 5 }, append = true }',
    "json": 'json { path = "json", append = true }',
}
ADDED = {"csv": "2,Ayr\n", "bare": "2,Ayr\n", "unchecked": "2,Ayr\n", "fixed": "  2Ayr  \n", "bare_fixed": "  2Ayr  \n",
         "json": '{"id":2,"town":"Ayr"}\n'}
SPEC = ('input "rows" { from = values { { 2, "Ayr" } }, columns = { "id int", "town string" } }\nmap "rows" {'
        + "".join(f'output "to_{name}" {{ columns = {{ "*" }}, to = {to} }},\n' for name, to in FORMATS.items()) + "}")


@pytest.fixture(scope="module")
def built(new_tenon):
    return new_tenon().build(SPEC).path


@pytest.fixture
def job(built, tenon):
    return tenon.program(built)


@pytest.mark.parametrize("name, old", [
    ("csv", '\ufeff"id","town"\r\n1,Troon\r\n'),
    ("csv", "\n ID , Town\n"),
    ("csv", "Towns,\n\nid,town\n1,Troon\n"),
    ("csv", "id,town\n" + "1,Orléans\n" * 60_000),
    ("bare", "id,town\n1,Troon\n"),
    ("bare", '1,"a,\n""b"",c"\n'),
    ("bare", "1," + "é" * 400_000 + "\n"),
    ("unchecked", "town,id,more\n"),
    ("fixed", " idtown\n  1Troon\n"),
    ("bare_fixed", "  1Ayr\n  1Tróon\n"),
    ("json", '\ufeff\n{"town":"Troon","id":1} \r\n'),
], ids=lambda text: ascii(text[:20]))
def test_a_file_of_the_same_layout_takes_the_rows_however_it_was_saved(job, tenon, name, old):
    tenon.write({name: old})
    assert job("--quiet").stderr == ""
    assert tenon.read(name) == old + ADDED[name]


@pytest.mark.parametrize("old", ["\ufeff", "\r\n\n"])
def test_a_blank_file_gets_the_header(job, tenon, old):
    tenon.write({"csv": old})
    job()
    assert tenon.read("csv") == old + "id,town\n2,Ayr\n"


@pytest.mark.parametrize("name, old, said", [
    ("csv", "town,id\nTroon,1\n", "it starts with 'town,id', but the new rows' columns are 'id,town'"),
    ("csv", "id,town,county\n", "it starts with"),
    ("csv", "id\n1\n", "it starts with"),
    ("csv", "id;town\n", "it starts with"),
    ("csv", '"id,town"\n', "it starts with"),
    ("csv", "1,Troon\n", "it starts with"),
    ("csv", "id,town\n1,Orléans\n".encode("latin-1"), "which is not UTF-8"),
    ("csv", gzip.compress(b"id,town\n", mtime=0), "which is not UTF-8"),
    ("bare", "town,id\nTroon,1\n", "it starts with"),
    ("bare", "1,Troon,Ayrshire\n", "its first row has 3 fields, but the new rows have 2"),
    ("fixed", "town  id\n", "it starts with"),
    ("fixed", "  idtown\n", "it starts with"),
    ("bare_fixed", "town  id\nTroon  1\n", "it starts with"),
    ("bare_fixed", "   1Troon\n", "its lines have 9 characters, but the new ones have 8"),
    ("json", '[{"id":1}]\n', "not a line of JSON Lines"),
    ("json", '{\n  "id": 1\n}\n', "not a line of JSON Lines"),
])
def test_a_file_of_another_layout_stops_the_job(job, tenon, name, old, said):
    tenon.write({name: old})
    kept = tenon.read(name)
    assert said in job(status=1).stderr
    assert [path.name for path in tenon.folder.iterdir()] == [name] and tenon.read(name) == kept


def test_another_encoding_is_not_appended_to_utf8(job, tenon):
    tenon.write({"csv": "id,town\n1,Orléans\n"})
    assert "which looks like UTF-8" in job("--set", "to_csv.encoding=latin1", status=1).stderr


def test_a_trailer_may_follow_an_output_of_the_job_but_another_header_may_not(tenon):
    spec = """
        input "rows" { from = values { { 1, 10 } }, columns = { "id int", "amount int" } }
        map "rows" { output "body" { columns = { "*" }, to = csv { path = "all.csv" } } }
        map "rows" { output "trailer" { columns = { "count(*) as n" }, after = "body",
                                        to = csv { path = "all.csv", append = true, header = false } } }"""
    tenon.run(spec)
    assert "it starts with 'id,amount'" in tenon.run(spec.replace(", header = false", ""), status=1).stderr
    assert tenon.read("all.csv") == "id,amount\n1,10\n1\n"


def test_rows_that_another_program_appends_meanwhile_are_not_lost(tenon):
    """A reader of the database holds the job back between its copy of the old file and its rename."""
    job = tenon.build("""
        input "rows" { from = values { { 1 } }, columns = { "id int" } }
        map "rows" { output "log" { columns = { "id" }, to = {
          csv { path = "log.csv", append = true }, sqlite { path = "t.db", table = "t" } } } }""")
    tenon.write({"log.csv": "id\n0\n"})
    reader = sqlite3.connect(tenon.folder / "t.db", isolation_level=None)
    reader.executescript("create table t (id integer); begin; select * from t")
    with subprocess.Popen([job.path], cwd=tenon.folder, stderr=subprocess.PIPE) as running:
        while running.poll() is None and not list(tenon.folder.glob(".tenon-*")):
            time.sleep(0.005)
        with open(tenon.folder / "log.csv", "a") as log:
            log.write("7\n")
        reader.close()
        assert b"another program changed log.csv" in running.communicate()[1]
    assert (running.returncode, tenon.read("log.csv")) == (3, "id\n0\n7\n")
