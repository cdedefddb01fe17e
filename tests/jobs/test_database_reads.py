"""Queries as sources, and the connections that carry them."""
import os
import socket
import subprocess

import pytest
from database_fixtures import db, on, server  # noqa: F401
from scratch_databases import SQLite

on_servers = on("postgres", "mysql")


def dump(query, columns, options="", more=""):
    return f"""
        input "rows" {{ from = DB {{ query = [[{query}]], {options} }}, columns = {{ {columns} }}, {more} }}
        map "rows" {{ output "shown" {{ columns = {{ "rows.*" }}, to = csv {{ path = "-", header = false }} }} }}"""


def counting(count):
    """A query whose column `n` runs from 1 to `count`, up to a million."""
    thousand = "with recursive few (i) as (select 0 union all select i + 1 from few where i < 999)"
    return f"{thousand} select a.i * 1000 + b.i + 1 as n from few as a, few as b where a.i * 1000 + b.i < {count}"


def test_columns_go_by_name_or_else_by_position(tenon, db):
    db.make(shaped="unused int")
    job = tenon.build(db.spec(dump("select * from shaped", '"id int", "name string"')))
    for columns, values, shown in [("NAME text, extra int, id int", "'a', 0, 1", "1,a\n"), ("x int, y text", "1, ''", '1,""\n')]:
        db.make(shaped=columns)
        db.run(f"insert into shaped values ({values})")
        assert job(env=db.env).stdout == shown
    db.make(shaped="id int, y text, z text")
    assert "gives 3 (id, y, z)" in job(env=db.env, status=1).stderr
    db.make(shaped="name text, y text")
    assert "by position" in job(env=db.env).stderr
    db.run("insert into shaped values ('1', 'a'), ('two', 'b')")
    assert "row 2" in job(env=db.env, status=1).stderr
    db.run("drop table shaped")
    assert "shaped" in job(env=db.env, status=3).stderr


@on("sqlite")
def test_by_position_ignores_names(tenon, db):
    db.make(shaped="b int, a int, c int")
    db.run("insert into shaped values (1, 2, 3)")
    job = tenon.build(db.spec(dump("select * from shaped", '"a int", "b int"', "by_position = true")))
    assert job(env=db.env).stdout == "1,2\n"
    db.make(shaped="a int")
    assert "only 1" in job(env=db.env, status=1).stderr


def test_each_databases_own_spellings(tenon, db):
    columns, values = db.pick(
        postgres=("a boolean, b real, c timestamptz, d bit(1), e text", "true, 16777216, '2024-01-01 01:30+02', '1', null"),
        mysql=("a bit(1), b float, c timestamp, d bit(9), e date", "1, 16777216, '2023-12-31 23:30', 1, '0000-00-00'"),
        sqlite=("a, b, c, d, e", "1, 16777216, '2023-12-31T23:30:00', 1.0, null"))
    db.make(spelt=columns)
    db.run(db.pick(mysql="set time_zone = '+00:00', sql_mode = '' // ", others="") + f"insert into spelt values ({values})")
    if db.kind == "postgres":
        db.run("alter database tenon set timezone = 'Asia/Tokyo'; alter database tenon set datestyle = 'German'")
    spec = dump("select * from spelt", '"a bool", "b float", "c timestamp", "d int", "e date"', 'nulls = "0000-00-00"')
    assert tenon.run(db.spec(spec), env=db.env).stdout == "true,16777216.0,2023-12-31 23:30:00,1,\n"


def test_parameters_are_bound_with_their_types(tenon, db):
    db.make(typed="i bigint, s text, d decimal(6,2), f double precision, b boolean, day date")
    db.run("insert into typed values (9007199254740993, 'it''s ? $1', 1.5, 0.1, true, '2024-02-29')")
    job = tenon.build(db.spec("""
        param "i" { type = "int" } param "s" {} param "d" { type = "decimal(6,2)", default = "1.50" }
        param "f" { type = "double", default = "0.1" } param "b" { type = "bool", default = "yes" }
        param "day" { type = "date", default = "2024-02-29" } param "most" { type = "int", default = "1" }""" + dump(
        "select ':i', :s from typed /* :no */ where i + 0 = :i and s = :s and d + 0 = :d and f + 0 = :f and b = :b "
        "and day = :day limit :most; -- :no", '"a string", "b string"')))
    assert job("--param", "i=9007199254740993", "--param", "s=it's ? $1", env=db.env).stdout == ":i,it's ? $1\n"
    assert job("--param", "i=9007199254740992", "--param", "s=it's ? $1", env=db.env).stdout == ""
    assert job("--param", "i=9007199254740993", "--param", "s=' or ''='", env=db.env).stdout == ""
    assert ":shards" in job("--param", "i=1", "--param", "s=", "--shard", "1/2", env=db.env, status=2).stderr


def test_a_query_can_take_its_shard(tenon, db):
    db.make(present="id int")
    job = tenon.build(db.spec(dump(f"{counting(5)} and b.i % :shards + 1 = :shard order by 1", '"n int"')))
    assert [job("--shard", f"{part}/2", env=db.env).stdout.split() for part in (1, 2)] == [["1", "3", "5"], ["2", "4"]]
    assert len(job(env=db.env).stdout.split()) == 5


@on("sqlite", "postgres")
def test_a_query_cannot_write(tenon, db):
    db.make(safe="id int")
    db.run("insert into safe values (1)")
    tenon.run(db.spec(dump("delete from safe returning id", '"id int"')), env=db.env, status=3)
    assert db.column("select id from safe") == ["1"]


@pytest.mark.parametrize("emptied_by", ["clear", "locking"])
def test_a_table_is_read_and_rewritten_in_one_job(tenon, db, emptied_by):
    db.make(cycled="n int, label text")
    db.run(f"insert into cycled select n, '{'x' * 100}' from ({counting(40000)}) as numbers")
    locking = db.pick(sqlite="delete from cycled", postgres="truncate cycled", mysql="alter table cycled force; truncate cycled")
    option = "clear = true" if emptied_by == "clear" else f'sql_before = "{locking}"'
    job = tenon.build(db.spec(f"""
        local columns, everything = {{ "n int", "label string" }}, "select * from cycled"
        input "first" {{ from = DB {{ query = everything }}, columns = columns }}
        map "first" {{ output "once" {{ columns = {{ "n + 1 as n", "label" }}, to = DB {{ table = "cycled", {option} }} }} }}
        input "second" {{ from = DB {{ query = everything }}, columns = columns, after = "once" }}
        map "second" {{
          output "twice" {{ columns = {{ "n + 1 as n", "label" }}, after = "once", to = DB {{ table = "cycled", clear = true }} }},
        }}
        """ + dump("select count(*), min(n) from cycled", '"count int", "least int"')))
    assert job("--threads", 3, "--memory", "16M", env=db.env).stdout == "40000,1\n"
    assert db.rows("select count(*), min(n), max(n) from cycled") == [("40000", "3", "40002")]


def test_a_missing_sqlite_file_is_not_created_by_reading(tenon):
    missing = SQLite(tenon.folder / "missing.db")
    job = tenon.build(dump("select 1", '"n int"').replace("DB {", 'sqlite { path = "missing.db",'))
    assert "missing.db" in job(status=3).stderr and not os.path.exists(missing.url)
    SQLite(tenon.folder / "other.db").make(present="id int")
    assert job("--in", "rows=other.db").stdout == "1\n"


@on_servers
def test_a_connection_lost_in_mid_result_is_a_failure(tenon, db):
    job = tenon.build(db.spec(dump(f"select n, repeat('x', 500) from ({counting(1000000)}) as numbers", '"n int", "x string"')))
    with subprocess.Popen([job.path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | db.env) as running:
        assert running.stdout.readline()
        for session in db.job_sessions():
            db.kill(session)
        assert b"input 'rows'" in running.communicate()[1]
    assert running.returncode == 3


@on_servers
def test_addresses_and_logins(tenon, db):
    job = tenon.build(db.spec(dump("select 1", '"n int"')))
    port, password = db.parts.port, db.parts.password
    by_socket = db.pick(mysql=f"socket={db.folder}/socket", postgres=f"host={db.folder}&port={port}")
    assert job(env={"DB": f"{db.kind}://tenon:{password}@/tenon?{by_socket}"}).stdout == "1\n"
    assert job(env={"DB": f"{db.kind}://127.0.0.1:{port}/tenon?user=tenon&password={password}"}).stdout == "1\n"

    odd = "p@ss/w?rd:#1"
    db.run(db.pick(mysql=f"create user odd identified by '{odd}' // grant select on tenon.* to odd",
                   postgres=f"create user odd password '{odd}'"))
    for spelling in odd, "p%40ss%2Fw%3Frd%3A%231":
        assert job(env={"DB": f"{db.kind}://odd:{spelling}@127.0.0.1:{port}/tenon"}).stdout == "1\n"
    apart = tenon.build(db.spec('param "word" { env = "WORD", secret = true }'
                                + dump("select 1", '"n int"', 'user = "odd", password = "${word}"')), name="apart")
    assert apart(env=db.env | {"WORD": odd}).stdout == "1\n"

    for url, status in [(f"{db.kind}://tenon:hush%zz/hush@127.0.0.1:{port}/tenon", 3),
                        (f"{db.kind}://127.0.0.1:{port}/tenon?password=hush&bad=1", 2), ("tenon:hush@127.0.0.1", None)]:
        done = job("--stats", "stats.json", env={"DB": url, "PGHOST": db.folder, "PGPORT": port}, status=status)
        assert done.status != 0 and "hush" not in done.stderr + tenon.read("stats.json")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{db.kind}://tenon@127.0.0.1:{silent.getsockname()[1]}/tenon?connect_timeout=2"
        job(env={"DB": url}, status=3, timeout=60)


@on("postgres", "mysql --tls-version=" if "MYSQLD" in os.environ else "mysql")
def test_a_server_without_tls(tenon, db):
    required = db.pick(mysql="ssl-mode=required", postgres="sslmode=require")
    tenon.run(db.spec(dump("select 1", '"n int"')), env={"DB": f"{db.url}?{required}"}, status=3)
    assert tenon("run", "job.lua", env=db.env).stdout == "1\n"


@on("postgres --tls", "mysql --tls")
def test_tls(tenon, db):
    query = db.pick(postgres="select version as value from pg_stat_ssl where pid = pg_backend_pid()",
                    mysql="show session status like 'ssl_version'")
    job = tenon.build(db.spec(dump(query, '"value string"')))
    off, verify = db.pick(postgres=("sslmode=disable", "sslmode=verify-full&sslrootcert"),
                          mysql=("ssl-mode=DISABLED", "ssl-mode=verify_identity&ssl-ca"))
    assert "TLS" in job(env=db.env).stdout
    assert "TLS" not in job(env={"DB": f"{db.url}?{off}"}).stdout
    assert "TLS" in job(env={"DB": f"{db.url}?{verify}={db.folder}/server.crt"}).stdout

    tenon.program("openssl")(*"req -x509 -newkey rsa:2048 -nodes -keyout other.key -out other.crt -subj /CN=other".split())
    job(env={"DB": f"{db.url}?{verify}=other.crt"}, status=3)
    job(env={"DB": f"{db.url.replace('127.0.0.1', 'localhost')}?{verify}={db.folder}/server.crt"}, status=3)


def test_a_job_links_only_its_own_driver(tenon, db):
    job = tenon.build(db.spec(dump("select 1", '"n int"')))
    needed = tenon.program("readelf")("-d", job.path).stdout
    libraries = {"sqlite": "libsqlite3", "postgres": "libpq", "mysql": "libmariadb"}
    assert [kind for kind, library in libraries.items() if library in needed] == [db.kind]


@on("sqlite", "postgres", "mysql --max-allowed-packet=128M")
def test_a_row_past_the_limit_is_refused(tenon, db):
    db.make(present="id int")
    text = db.pick(sqlite="hex(zeroblob(33 << 20))", others="repeat('x', 65 << 20)")
    assert "64 MiB" in tenon.run(db.spec(dump(f"select {text}", '"text string"')), env=db.env, status=4).stderr
