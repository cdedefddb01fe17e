"""Queries as sources, and the connections that carry them."""
import os
import socket
import subprocess
import tempfile

import pytest
from database_fixtures import db, on, server  # noqa: F401
from scratch_databases import SQLite, scratch_server

on_servers = on("postgres", "mysql")


def dump(query, columns, options="", more=""):
    return f"""
        input "rows" {{ from = DB {{ query = [[{query}]], {options} }}, columns = {{ {columns} }}, {more} }}
        map "rows" {{ output "shown" {{ columns = {{ "rows.*" }}, to = csv {{ path = "-", header = false }} }} }}"""


def counting(count):
    """A query whose column `n` runs from 1 to `count`, up to a million."""
    thousand = "with recursive few (i) as (select 0 union all select i + 1 from few where i < 999)"
    return f"{thousand} select a.i * 1000 + b.i + 1 as n from few as a, few as b where a.i * 1000 + b.i < {count}"


def test_columns_go_by_name(tenon, db):
    job = tenon.build(db.spec(dump("select * from shaped", '"id int", { "name string", at = "Full Name" }')))
    db.make(shaped="FULL_NAME text, extra int, id int")
    db.run("insert into shaped values ('a', 0, 1)")
    assert job(env=db.env).stdout == "1,a\n"
    db.make(shaped="id int, name text")
    assert "no column named 'Full Name' (it gives id, name)" in job(env=db.env, status=1).stderr
    db.make(shaped="id text, full_name text")
    db.run("insert into shaped values ('1', 'a'), ('two', 'b')")
    assert "row 2" in job(env=db.env, status=1).stderr
    db.run("drop table shaped")
    assert "shaped" in job(env=db.env, status=3).stderr
    twice = tenon.run(db.spec(dump("select 1 as a, 2 as b, 3 as b", '"a int", "b int"')), env=db.env, status=1)
    assert "more than one column named 'b'" in twice.stderr


@on("sqlite")
def test_a_misspelt_name_in_double_quotes_is_not_a_string(tenon, db):
    db.make(people='"first name" text')
    db.run("insert into people values ('Ann')")
    assert tenon.run(db.spec(dump('select "first name" from people', '"name string"')), env=db.env).stdout == "Ann\n"
    done = tenon.run(db.spec(dump('select "frist name" from people', '"name string"')), env=db.env, status=3)
    assert "no such column" in done.stderr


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


@on_servers
def test_a_format_is_for_text_and_numbers_and_leaves_dates_alone(tenon, db):
    db.make(dated=f"a date, b {db.pick(mysql='datetime', others='timestamp')}, c text, d int")
    db.run("insert into dated values ('2024-03-04', '2024-03-04 10:20:30', '2024-03-04', 20240304)")
    columns = """{ "a date", format = "%Y-%d-%m" }, { "b timestamp", format = "%Y-%d-%m %H:%S:%M" },
                 { "c date", format = "%Y-%d-%m" }, { "d date", format = "%Y%d%m" }"""
    for nulls in ["", 'nulls = "9999-12-31"']:
        done = tenon.run(db.spec(dump("select * from dated", columns, nulls)), env=db.env)
        assert done.stdout == "2024-03-04,2024-03-04 10:20:30,2024-04-03,2024-04-03\n"


def test_number_marks_are_for_text_and_nulls_for_any_value(tenon, db):
    db.make(marked="a decimal(9,3), b double precision, c text, d int")
    db.run("insert into marked values (1.125, 1.125, '1.125', 7), (2.5, 2.5, '2,5', -99)")
    columns = '"a decimal(9,3)", "b double", "c double", "d decimal(5,1)"'
    job = tenon.build(db.spec(dump("select * from marked", columns, 'decimal = ",", nulls = "-99"')))
    assert job("--set=rows.thousands=.", env=db.env).stdout == "1.125,1.125,1125.0,7.0\n2.500,2.5,2.5,\n"


@on("sqlite")
def test_a_column_of_mixed_kinds_survives_a_spilled_join(tenon, db):
    db.make(mixed="id, amount, note")
    db.run(f"""insert into mixed select n, case n % 5 when 0 then n when 1 then n + 0.5 when 2 then n || '.25'
               when 3 then n + 0.125 end, 'note ' || n from ({counting(20_000)}) order by n""")
    tenon.write({"names.csv": "id,name\n" + "".join(f"{n},name {n:040}\n" for n in range(100_000))})
    job = tenon.build(db.spec("""
        input "names" { from = csv { path = "names.csv" }, columns = { "id int", "name string" } }
        input "rows" { from = DB { query = "select * from mixed" }, bad_rows = csv { path = "bad.csv" },
                       columns = { "id int", "amount decimal(9,2)", "note string" } }
        map "rows" { inner_join "names" { on = "rows.id = names.id" },
                     output "shown" { columns = { "amount", "note", "name" }, to = csv { path = "-", header = false } } }"""))
    amounts = {0: "{}.00", 1: "{}.50", 2: "{}.25", 4: ""}
    expected = "".join(f"{amounts[n % 5].format(n)},note {n},name {n:040}\n" for n in range(1, 20_001) if n % 5 != 3)
    for options in [(), ("--memory", "1M", "--temp", ".")]:
        assert job(*options, env=db.env).stdout == expected
        bad = tenon.read("bad.csv").splitlines()
        assert len(bad) == 4001 and "more digits after the point" in bad[1] and bad[1].endswith("3|3.125|note 3")
    assert "nowhere" in job("--memory", "1M", "--temp", "nowhere", env=db.env, status=3).stderr


@on("sqlite")
def test_a_blob_must_be_utf8_even_in_a_column_that_is_not_used(tenon, db):
    db.make(blobs="id, data")
    job = tenon.build(db.spec(dump("select * from blobs", '"id int", "data string"')).replace("rows.*", "id"))
    for before in [0, 7, 8, 63, 64, 300]:
        db.run("delete from blobs")
        db.run(f"insert into blobs values (1, x'{'61' * before}c3a9'), (2, x'{'61' * before}c3')")
        said = job(env=db.env, status=1).stderr
        assert "row 2" in said and "not valid UTF-8" in said


def test_parameters_are_bound_with_their_types(tenon, db):
    db.make(typed="i bigint, s text, d decimal(6,2), f double precision, b boolean, day date")
    db.run("insert into typed values (9007199254740993, 'it''s ? $1', 1.5, 0.1, true, '2024-02-29')")
    job = tenon.build(db.spec("""
        param "i" { type = "int" } param "s" {} param "d" { type = "decimal(6,2)", default = "1.50" }
        param "f" { type = "double", default = "0.1" } param "b" { type = "bool", default = "yes" }
        param "day" { type = "date", default = "2024-02-29" } param "most" { type = "int", default = "1" }""" + dump(
        "select ':i' as a, :s as b from typed /* :no */ where i + 0 = :i and s = :s and d + 0 = :d and f + 0 = :f and b = :b "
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
        """ + dump("select count(*), min(n) from cycled", '"count int", "least int"', "by_position = true")))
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
    job = tenon.build(db.spec(dump(f"select n, repeat('x', 500) as x from ({counting(1000000)}) as numbers", '"n int", "x string"')))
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
    job(env={"DB": f"{db.url}?{verify.split('&')[0]}"}, status=3)
    job(env={"DB": f"{db.url.replace('127.0.0.1', 'localhost')}?{verify}={db.folder}/server.crt"}, status=3)


def test_a_trusted_certificate_for_another_name_is_refused_on_loopback(tenon):
    with tempfile.TemporaryDirectory() as folder:
        key, certificate = f"{folder}/key", f"{folder}/certificate"
        tenon.program("openssl")(*f"req -x509 -newkey rsa:2048 -nodes -keyout {key} -out {certificate} -subj /CN=other".split())
        for path in folder, key, certificate:
            os.chmod(path, 0o755)
        with scratch_server("mysql", f"--ssl-key={key}", f"--ssl-cert={certificate}") as db:
            job = tenon.build(db.spec(dump("select 1", '"n int"')))
            job(env={"DB": f"{db.url}?ssl-mode=required"})
            assert "cannot connect" in job(env={"DB": f"{db.url}?ssl-ca={certificate}"}, status=3).stderr


@pytest.mark.parametrize("kind, header, old", [
    ("sqlite", "sqlite3.h", "#define SQLITE_VERSION_NUMBER 3036000"),
    ("mysql", "mariadb/mariadb_version.h", "#define MARIADB_PACKAGE_VERSION_ID 30207"),
    ("postgres", "postgresql/libpq-fe.h", ""),
])
def test_a_library_that_is_too_old_is_refused(tenon, kind, header, old):
    address = "path" if kind == "sqlite" else "url"
    spec = dump("select 1", '"n int"').replace("DB {", f'{kind} {{ {address} = "x",')
    tenon.write({"job.lua": spec, f"old/{header}": old + "\n"})
    done = tenon("build", "job.lua", "-o", "job", env={"CPATH": tenon.folder / "old"}, status=None)
    assert done.status != 0 and f"a job that uses {kind} needs" in done.stderr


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


@on("postgres")
def test_a_string_parameter_serves_as_a_literal_does(tenon, db):
    query = "select concat('<', :s, '>') where :s is null or current_date > :day or :day is null"
    assert tenon.run(db.spec('param "s" { default = "a" } param "day" { default = "2001-02-03" }' + dump(query, '"v string"')),
                     env=db.env).stdout == "<a>\n"


@on("postgres")
def test_postgres_settings_change_no_value(tenon, db):
    query = r"""select '\x41ff'::bytea, interval '1 day 2 hours', '{null}'::text[] = array[null], (null = null) is null,
                (-1234.5)::money, 0.1::float8 + 0.2"""
    columns = '"a string", "b string", "c bool", "d bool", "e decimal(8,2)", "f double"'
    odd = "-c bytea_output=escape -c intervalstyle=iso_8601 -c array_nulls=off -c transform_null_equals=on -c extra_float_digits=-5"
    done = tenon.run(db.spec(dump(query, columns, "by_position = true")), env=db.env | {"PGOPTIONS": odd})
    assert done.stdout == "\\x41ff,1 day 02:00:00,true,true,-1234.50,0.30000000000000004\n"

    job = tenon.build(db.spec(dump("select '01/02/2024'::date", '"day date"')))
    assert job(env=db.env | {"PGOPTIONS": "-c datestyle=SQL,MDY"}).stdout == "2024-01-02\n"
    job(env=db.env | {"PGOPTIONS": "-c datestyle=SQL,DMY"}, status=1)


ODD_MYSQL = ("mysql --transaction-isolation=READ-UNCOMMITTED --autocommit=0 --div-precision-increment=1 --lc-time-names=de_DE "
             "--group-concat-max-len=4 --default-week-format=3 --sql-mode=PAD_CHAR_TO_FULL_LENGTH,PIPES_AS_CONCAT")


@on(ODD_MYSQL)
def test_mysql_settings_change_no_value(tenon, db):
    db.make(padded="c char(5)")
    db.run("insert into padded values ('ab'), ('cd'); commit")
    query = "select 1 / 3, monthname('2024-03-01'), week('2023-01-01'), group_concat(c || '.' order by c separator '') from padded"
    spec = dump(query, '"a string", "b string", "c int", "d string"', "by_position = true")
    assert tenon.run(db.spec(spec), env=db.env).stdout == "0.3333,March,1,ab.cd.\n"
    tenon.run(db.spec("""
        input "rows" { from = DB { query = "select c from padded" }, columns = { "c string" } }
        map "rows" { output "same" { columns = { "c" }, to = DB { table = "padded", clear = true } } }"""), env=db.env)
    assert db.column("select count(*) from padded") == ["2"]


@on("mysql")
@pytest.mark.parametrize("query, words", [
    ("with recursive d (n) as (select 1 union all select n + 1 from d where n < 5000) select n from d", "ecursi"),
    ("select cast(concat(n, 'x') as signed) from (select 12 as n) as t", "12x"),
    ("select (select 1 union all select n) from (select 1 as n union all select 2) as t", "more than 1 row"),
])
def test_a_mysql_result_that_is_cut_or_changed_stops_the_job(tenon, db, query, words):
    done = tenon.run(db.spec(dump(query, '"n int"')), env=db.env, status=None)
    assert done.status in (1, 3) and words in done.stderr


@on("mysql")
def test_mysql_bits_read_as_numbers_in_any_expression(tenon, db):
    db.make(flags="a bit(1), b bit(8), c bit(16)")
    db.run("insert into flags values (1, 200, 12594)")
    query = "select coalesce(a, a), ifnull(b, b), c, greatest(c, c), if(a, b, b) + 0 from flags"
    spec = dump(query, '"a int", "b int", "c int", "d int", "e int"', "by_position = true")
    assert tenon.run(db.spec(spec), env=db.env).stdout == "1,200,12594,12594,200\n"


@on("mysql")
def test_a_procedure_cannot_write_through_a_query(tenon, db):
    db.make(kept="n int")
    db.run("insert into kept values (1) // create procedure report() begin truncate kept; select 7; end")
    tenon.run(db.spec(dump("call report()", '"n int"')), env=db.env, status=3)
    assert db.column("select n from kept") == ["1"]


def test_an_input_that_stops_early_leaves_the_link_fit_for_the_next(tenon, db):
    db.make(present="id int")
    done = tenon.run(db.spec(f"""
        input "many" {{ from = DB {{ query = [[{counting(200000)}]] }}, columns = {{ "n int" }} }}
        map "many" {{ output "few" {{ columns = {{ "n" }}, limit = 2, to = csv {{ path = "few.csv" }} }} }}""" + dump("select 7", '"n int"')),
                     env=db.env)
    assert done.stdout == "7\n" and len(tenon.read("few.csv").split()) == 3
