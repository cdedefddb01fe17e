"""Tables as destinations: values, modes, and the transaction."""
import csv
import io
import os
import random
import signal
import subprocess
import time

import pytest
from database_fixtures import db, on, server  # noqa: F401

MYSQL_WITHOUT_FILES = "mysql --local-infile=0 --sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES"
on_every_load_path = on("sqlite", "postgres", "mysql", MYSQL_WITHOUT_FILES)


def load(columns, options):
    return f"""
        input "rows" {{ from = csv {{ path = "in.csv", nulls = "NULL" }}, columns = {{ {columns} }} }}
        map "rows" {{ output "saved" {{ columns = {{ "rows.*" }}, to = DB {{ {options} }} }} }}"""


def await_condition(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@on_every_load_path
def test_every_type_survives_a_round_trip(tenon, db):
    columns = """"id int", "text string", "narrow decimal(12,2)", "wide decimal(38,10)", "real double", "single float",
                 "flag bool", "day date", "moment timestamp", { "Odd `na\\"me string" }"""
    columns = columns.replace('{ "Odd `na\\"me string" }', """'"Odd `na""me" string'""")
    chance = random.Random(7)
    texts = ["", "\\N", "\\.", "null", "it's \\' \"so\"\t\r\n\\", "café 🍵", " padded ", "x" * 1024, "é" * 70000]
    texts += ["".join(chance.choices("ab\\'\"\t\n\r\x01\x1a%🍵", k=chance.randrange(70))) for _ in range(300)]
    lines = io.StringIO()
    writer = csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC)
    for number, text in enumerate(texts):
        writer.writerow([number, text, chance.randrange(-10**11, 10**11) / 100, f"{chance.getrandbits(90)}.0123456789",
                         chance.random() * 10.0 ** chance.randrange(-300, 300), chance.randrange(1 << 24) / 1024,
                         str(number % 2 == 0), "2024-02-29", "2024-03-15 10:30:00.000025", "x"])
    tenon.write({"in.csv": 'id,text,narrow,wide,real,single,flag,day,moment,"Odd `na""me"\n' + lines.getvalue()
                 + "-9223372036854775808" + ",NULL" * 9 + "\n"
                 + "9223372036854775807,a,0,0,0,0,1,0001-01-01,9999-12-31 23:59:59.999999,x\n"})
    db.run("drop table if exists every_type")
    tenon.run(db.spec(f"""
        local columns = {{ {columns} }}
        input "rows" {{ from = csv {{ path = "in.csv", nulls = "NULL" }}, columns = columns }}
        map "rows" {{
          output "saved" {{ columns = {{ "rows.*" }}, to = DB {{ table = "every_type", create = true }} }},
          output "sent" {{ columns = {{ "rows.*" }}, order_by = {{ "id" }}, to = csv {{ path = "sent.csv" }} }},
        }}
        input "stored" {{ from = DB {{ query = "select * from every_type order by id" }}, columns = columns, after = "saved" }}
        map "stored" {{ output "back" {{ columns = {{ "stored.*" }}, to = csv {{ path = "back.csv" }} }} }}
    """), env=db.env)
    assert tenon.read("back.csv") == tenon.read("sent.csv")
    assert db.column("select text from every_type where id between 0 and 8 order by id") == texts[:9]


@pytest.mark.parametrize("index", ["", ", primary key (a, b)"])
def test_modes_match_a_model(tenon, db, index):
    """With and without an index on the key, and with keys that come more than once."""
    chance = random.Random(3)
    modes = {"upsert": "", "some": 'update = "x",', "ignore": "", "update": "", "delete": ""}
    db.make(**{f"by_{name}": "a int, b varchar(300), x int, y text" + index for name in modes})
    old = {(a, b): (0, "old") for a in range(0, 40, 2) for b in "pq"}
    for name in modes:
        db.run(f"insert into by_{name} values " + ",".join(f"({a}, '{b}', 0, 'old')" for a, b in old))
    rows = [(chance.randrange(50), chance.choice("pq"), number, f"new{number}") for number in range(1, 120)]
    tenon.write({"in.csv": "a,b,x,y\n" + "".join("%d,%s,%d,%s\n" % row for row in rows)})
    outputs = "".join(f"""output "{name}" {{ columns = {{ "rows.*" }}, to = DB {{
        table = "by_{name}", mode = "{name.replace("some", "upsert")}", key = {{ "a", "b" }}, {more} }} }},"""
                      for name, more in modes.items())
    done = tenon.run(db.spec(f"""
        input "rows" {{ from = csv {{ path = "in.csv" }}, columns = {{ "a int", "b string", "x int", "y string" }} }}
        map "rows" {{ {outputs} }}"""), env=db.env)

    last = {row[:2]: row[2:] for row in rows}
    first = {row[:2]: row[2:] for row in reversed(rows)}
    expected = {
        "upsert": old | last,
        "some": old | {key: (x, "old" if key in old else y) for key, (x, y) in last.items()},
        "ignore": first | old,
        "update": {key: last.get(key, value) for key, value in old.items()},
        "delete": {key: value for key, value in old.items() if key not in last},
    }
    for name, table in expected.items():
        wanted = [tuple(map(str, key + value)) for key, value in sorted(table.items())]
        assert db.rows(f"select * from by_{name} order by a, b") == wanted, name
    assert f"{len(last.keys() - old.keys())} keys" in done.stderr


def test_upsert_matches_on_its_key_alone(tenon, db):
    db.make(accounts="id int unique, email varchar(20) unique, needed int not null")
    db.run("insert into accounts values (1, 'a', 5)")
    job = tenon.build(db.spec(load('"id int", "EMAIL string"', 'table = "accounts", mode = "upsert", key = "id"')))
    tenon.write({"in.csv": "id,email\n1,b\n"})
    job(env=db.env)
    db.run("alter table accounts drop needed")
    tenon.write({"in.csv": "id,email\n2,b\n"})
    job(env=db.env, status=1)
    tenon.write({"in.csv": "id,email\nNULL,c\nNULL,d\n"})
    job(env=db.env)
    assert db.rows("select id, email from accounts order by email") == [("1", "b"), (None, "c"), (None, "d")]


# The value's column in the job, the table's type, a value that it keeps, and one that it would change.
CHANGES = {
    "postgres": [("s", "varchar(3)", "éé🍵", "abc "), ("d", "numeric(10,2)", "1.25", "1.255"), ("d", "int", "12", "12.5"),
                 ("t", "timestamp(0)", "2024-01-02 03:04:05", "2024-01-02 03:04:05.5"), ("f", "numeric(9,3)", "0.001", "1e-05"),
                 ("t", "date", "2024-01-02", "2024-01-02 00:00:01"), ("f", "real", "0.1", "0.123456789"),
                 ("i", "double precision", "9007199254740992", "9007199254740993"), ("i", "smallint", "7", "70000"),
                 ("s", "int", "7", "007"), ("i", "numeric(5,-2)", "1200", "1250"), ("s", "time(0)", "10:00:01", "10:00:01.5"),
                 ("s", "timestamp", "2024-01-02 03:04", "2024-01-02 03:04-05")],
    "mysql": [("s", "varchar(3)", "éé🍵", "abcd"), ("s", "varchar(3)", "abc", "abc "), ("d", "int", "12", "12.5"),
              ("d", "decimal(10,2)", "1.25", "1.255"), ("t", "datetime", "2024-01-02 03:04:05", "2024-01-02 03:04:05.5"),
              ("t", "date", "2024-01-02", "2024-01-02 00:00:01"), ("f", "float", "0.1", "0.123456789"),
              ("f", "double(8,2)", "0.25", "0.255"), ("i", "tinyint", "7", "700"), ("i", "bit(3)", "5", "9"),
              ("s", "varchar(9) character set latin1", "é", "🍵"), ("s", "enum('a')", "a", "b"),
              ("i", "enum('a', '7')", "7", "1"), ("s", "set('a', 'b')", "a,b", "3"),
              ("i", "year", "1969", "69"), ("s", "year", "2000", "0"),
              ("i", "int not null", "0", "NULL"), ("s", "int", "7", "7 up"), ("s", "date", "2024-01-02", "2024-02-30")],
    "sqlite": [("d", "numeric", "12345678901234567", "12345678901234567.5"), ("s", "string", "7", "007"),
               ("i", "real", "9007199254740992", "9007199254740993"), ("s", "int", "a", "12e3")],
}


@on_every_load_path
def test_a_value_that_the_column_would_change_is_refused(tenon, db):
    columns = '"s string", "i int", "d decimal(30,4)", "f double", "t timestamp"'
    job = tenon.build(db.spec(load(columns, 'table = "narrow", clear = true')))
    wide = {"s": "text", "i": "bigint", "d": "text", "f": "double precision", "t": "text"}
    for column, sql_type, kept, changed in CHANGES[db.kind]:
        db.make(narrow=", ".join(f"{name} {type}" for name, type in (wide | {column: sql_type}).items()))
        for value, status in (kept, 0), (changed, 1):
            tenon.write({"in.csv": "s,i,d,f,t\n" + ",".join(f'"{value}"' if name == column and value != "NULL" else "NULL"
                                                            for name in wide) + "\n"})
            job(env=db.env, status=status)
            assert db.column("select count(*) from narrow") == ["1"], sql_type


@on_every_load_path
def test_a_late_broken_constraint_undoes_everything(tenon, db):
    db.make(stock="id int primary key, label text", audit="note text")
    db.run("insert into stock values (0, 'old')")
    db.run("drop table if exists fresh")
    job = tenon.build(db.spec("""
        param "note" { default = "it's; :here" }
        input "rows" { from = csv { path = "in.csv" }, columns = { "id int", "label string" } }
        map "rows" {
          output "fresh" { columns = { "id" }, to = DB { table = "fresh", create = true } },
          output "stock" { columns = { "rows.*" }, to = DB { table = "stock", clear = true,
            sql_before = "insert into audit values (:note); insert into audit values ('a;b')",
            sql_after = { "insert into audit select count(*) from stock" } } },
          output "file" { columns = { "id" }, to = csv { path = "out.csv" } },
        }"""))
    lines = "id,label\n" + "".join(f"{number},{'x' * 100}\n" for number in range(1, 50001))
    tenon.write({"in.csv": lines + "7,again\n"})
    assert "output 'stock'" in job(env=db.env, status=1).stderr
    assert db.rows("select * from stock") == [("0", "old")]
    assert db.rows("select * from audit") == [] and "fresh" not in db.tables()
    assert not (tenon.folder / "out.csv").exists()

    tenon.write({"in.csv": lines})
    job(env=db.env)
    assert sorted(db.column("select * from audit")) == ["50000", "a;b", "it's; :here"]
    assert db.rows("select count(*), min(id) from fresh") == [("50000", "1")]
    assert "clears" in job("--shard", "1/2", env=db.env, status=2).stderr


@on_every_load_path
def test_every_kind_of_constraint_is_bad_data(tenon, db):
    db.make(known="id int primary key")
    job = tenon.build(db.spec(load('"id int"', 'table = "strict_"')))
    tenon.write({"in.csv": "id\n1\n"})
    for columns in "id int check (id > 1)", "id int, needed int not null", "id int, foreign key (id) references known (id)":
        db.make(strict_=columns)
        job(env=db.env, status=1)
        assert db.rows("select * from strict_") == []
    db.run("drop table strict_")
    assert "create = true" in job(env=db.env, status=3).stderr


@on("postgres", "mysql")
def test_inserting_needs_no_other_right(tenon, db):
    db.make(inbox="id int")
    db.run(db.pick(mysql="create user poster identified by 'stamp'", postgres="create user poster password 'stamp'"))
    db.run("grant insert on inbox to poster")
    tenon.write({"in.csv": "id\n1\n"})
    url = f"{db.kind}://poster:stamp@127.0.0.1:{db.parts.port}/tenon"
    tenon.run(db.spec(load('"id int"', 'table = "inbox", create = true')), env={"DB": url})
    assert db.column("select id from inbox") == ["1"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_stopped_in_mid_load_changes_nothing(tenon, db, stop):
    db.make(stock="id int, label text")
    db.run("insert into stock values (0, 'old')")
    job = tenon.build(db.spec(load('"id int", "label string"', 'table = "stock", clear = true')))
    with subprocess.Popen([job.path, "--in", "rows=-"], stdin=subprocess.PIPE, env=os.environ | db.env) as running:
        running.stdin.write(b"id,label\n" + (b"1," + b"x" * 500 + b"\n") * 30000)
        running.stdin.flush()
        await_condition(db.is_writing)
        running.send_signal(stop)
        assert running.wait() == -stop
    assert db.rows("select * from stock") == [("0", "old")]


def test_parents_are_written_before_children_and_one_table_is_cleared_once(tenon, db):
    db.make(parent="id int primary key", child="id int, foreign key (id) references parent (id)", both_="id int")
    db.run("insert into both_ values (-1)")
    tenon.write({"in.csv": "id\n" + "".join(f"{number}\n" for number in range(60000)), "more.csv": "id\n5\n"})
    job = tenon.build(db.spec("""
        input "rows" { from = csv { path = "in.csv" }, columns = { "id int" } }
        input "more" { from = csv { path = "more.csv" }, columns = { "id int" } }
        map "rows" {
          output "parent" { columns = { "id" }, to = DB { table = "parent" } },
          output "child" { columns = { "59999 - id as id" }, to = DB { table = "child" } },
          output "few" { columns = { "id" }, where = "id < 2", to = DB { table = "both_", clear = true } },
        }
        map "more" { output "others" { columns = { "id" }, to = DB { table = "both_", clear = true } } }"""))
    job("--threads", 4, env=db.env)
    assert db.column("select count(*) from child") == ["60000"]
    assert db.column("select id from both_ order by id") == ["0", "1", "5"]


@on("sqlite", "postgres")
def test_a_deferred_constraint_fails_before_another_database_commits(tenon, db):
    db.make(parent_="id int primary key", child_="id int references parent_ deferrable initially deferred")
    tenon.write({"in.csv": "id\n1\n"})
    tenon.run(db.spec("""
        input "rows" { from = csv { path = "in.csv" }, columns = { "id int" } }
        map "rows" {
          output "other" { columns = { "id" }, to = sqlite { path = "other.db", table = "t", create = true } },
          output "child" { columns = { "id" }, to = DB { table = "child_" } },
        }"""), env=db.env, status=1)
    assert not list(tenon.folder.glob("other.db*"))


@on("sqlite", "postgres")
def test_statements_that_cannot_be_in_a_transaction_run_around_it(tenon, db):
    db.make(absent="id int primary key", orphans="id int references absent")
    unchecked = db.pick(sqlite="pragma foreign_keys = off", postgres="set session_replication_role = replica")
    tenon.write({"in.csv": "id\n1\n"})
    tenon.run(db.spec(load('"id int"', f'table = "orphans", sql_before = "{unchecked}", sql_after = "vacuum"')), env=db.env)
    assert db.column("select id from orphans") == ["1"]


def test_table_names(tenon, db):
    schema = db.pick(sqlite="main", postgres="public", mysql="tenon")
    job = tenon.build(db.spec('param "name" {}' + load('"id int"', 'table = "${name}", create = true')))
    tenon.write({"in.csv": "id\n1\n"})
    for given, name in (f"{schema}.select", "select"), ('"a.b""; --`"', 'a.b"; --`'):
        job("--param", f"name={given}", env=db.env)
        assert name in db.tables()
    job("--param", "name=a.b.c", env=db.env, status=2)
    db.make(lacking="other int")
    assert "no column 'id', only other" in job("--param", "name=lacking", env=db.env, status=1).stderr


@on("postgres", "mysql")
def test_a_view_takes_rows(tenon, db):
    db.make(viewed="id int, flag boolean")
    db.run("create view seen as select id, flag from viewed")
    tenon.write({"in.csv": "id,flag\n1,yes\n"})
    tenon.run(db.spec(load('"id int", "flag bool"', 'table = "seen"')), env=db.env)
    assert db.column("select id from viewed where flag") == ["1"]


@on("mysql")
def test_mysql_never_commits_early(tenon, db):
    db.make(kept="id int")
    db.run("insert into kept values (0)")
    db.run("create procedure sneaky() create table made_by_call (id int)")
    job = tenon.build(db.spec(load('"id int"', """table = "kept",
        sql_before = { "create table if not exists side (id int)", "truncate table kept" },
        sql_after = "create index by_id on kept (id)" """)))
    tenon.write({"in.csv": "id\n1\nbad\n"})
    job(env=db.env, status=1)
    assert db.column("select id from kept") == ["0"]
    tenon.write({"in.csv": "id\n1\n"})
    job(env=db.env)
    assert db.column("select id from kept force index (by_id)") == ["1"]

    done = tenon.run(db.spec(load('"id int"', 'table = "kept", sql_after = "call sneaky()"')), env=db.env, status=3)
    assert "would commit" in done.stderr and db.column("select id from kept") == ["1"]
    db.run("alter table kept engine = MyISAM")
    assert "engine = InnoDB" in tenon.run(db.spec(load('"id int"', 'table = "kept"')), env=db.env, status=2).stderr
