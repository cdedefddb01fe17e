"""Runs, shards and other sessions that use one table at the same time, and jobs that spell one database twice."""
import contextlib
import os
import subprocess

import pytest
from database_fixtures import await_condition, db, on, server  # noqa: F401

on_servers = on("postgres", "mysql")

PIPED = 'input "rows" { from = csv { path = "-" }, columns = { "k int", "v int" } }'


def piped_into(options):
    return PIPED + f'map "rows" {{ output "saved" {{ columns = {{ "rows.*" }}, to = DB {{ {options} }} }} }}'


@contextlib.contextmanager
def running(job, db, *arguments, rows="", status=0):
    """The job is held at its input, which is a pipe, until the block ends."""
    with subprocess.Popen([job.path, "--quiet", *arguments], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          env=os.environ | db.env) as process:
        yield process
        messages = process.communicate("k,v\n" + rows, timeout=120)[1]
        assert process.returncode == status, messages


def holds_a_lock(db):
    """Whether a job has locked a table. MySQL cannot list such locks, so there it looks for the transaction after them."""
    if db.kind == "postgres":
        return bool(db.rows("select 1 from pg_locks where locktype = 'advisory' and granted"))
    return "undo log entries" in db.run("show engine innodb status")


@on_servers
@pytest.mark.parametrize("options", ["clear = true", 'sql_before = "delete from turns"'])
def test_runs_that_replace_rows_take_turns(tenon, db, options):
    db.make(turns="k int, v int")
    db.run("insert into turns values (0, 0)")
    job = tenon.build(db.spec(piped_into(f'table = "turns", {options}')))
    with contextlib.ExitStack() as later, running(job, db, rows="1,1\n"):
        await_condition(lambda: holds_a_lock(db))
        later.enter_context(running(job, db, rows="2,2\n"))
        await_condition(db.is_waiting)
    assert db.rows("select * from turns") == [("2", "2")]


def test_runs_that_read_and_rewrite_a_table_lose_no_change(tenon, db):
    db.make(counter="k int, v int")
    db.run("insert into counter values (1, 0)")
    job = tenon.build(db.spec("""
        input "old" { from = DB { query = "select k, v from counter" }, columns = { "k int", "v int" } }
        input "one" { from = values { { 1 } }, columns = { "k int" } }
        map "one" {
          inner_join "old" { on = "old.k = one.k" },
          output "new" { columns = { "one.k", "old.v + 1 as v" }, to = DB { table = "counter", mode = "update", key = "k" } },
        }"""))
    runs = [subprocess.Popen([job.path, "--quiet"], env=os.environ | db.env) for _ in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    assert db.column("select v from counter") == ["8"]


@pytest.mark.parametrize("index", ["k int, v int", "k int primary key, v int", None])
def test_shards_that_upsert_the_same_keys_add_each_once(tenon, db, index):
    db.make(merged=index or "k int")
    if not index:
        db.run("drop table merged")
    tenon.write({"in.csv": "k,v\n" + "".join(f"{number % 5000},{number}\n" for number in range(40000))})
    job = tenon.build(db.spec(piped_into('table = "merged", mode = "upsert", key = "k", create = true').replace('"-"', '"in.csv"')))
    shards = [subprocess.Popen([job.path, "--quiet", "--shard", f"{part}/4"], env=os.environ | db.env, cwd=tenon.folder)
              for part in range(1, 5)]
    assert [shard.wait() for shard in shards] == [0] * 4
    assert db.rows("select count(*), count(distinct k) from merged") == [("5000", "5000")]


@on_servers
def test_plain_inserts_do_not_wait_for_each_other(tenon, db):
    db.make(journal="k int, v int")
    job = tenon.build(db.spec(piped_into('table = "journal"')))
    with running(job, db, rows="1,1\n"):
        await_condition(lambda: holds_a_lock(db) if db.kind == "postgres" else db.job_sessions())
        with running(job, db, rows="2,2\n"):
            pass
        assert db.column("select k from journal") == ["2"]
    assert db.column("select k from journal order by k") == ["1", "2"]


@on("postgres")
def test_an_upsert_adds_a_row_that_is_deleted_meanwhile(tenon, db):
    db.make(raced="k int primary key, v int")
    db.run("insert into raced values (1, 0), (2, 0)")
    tenon.write({"in.csv": "k,v\n1,5\n2,5\n"})
    job = tenon.build(db.spec(piped_into('table = "raced", mode = "upsert", key = "k"')))
    with subprocess.Popen(db.client_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        print("begin; delete from raced where k = 1 returning k;", file=other.stdin, flush=True)
        assert other.stdout.readline() == "1\n"
        with running(job, db, "--in", f"rows={tenon.folder}/in.csv"):
            await_condition(db.is_waiting)
            other.communicate("commit;")
    assert db.rows("select * from raced order by k") == [("1", "5"), ("2", "5")]


@on("sqlite")
def test_rows_are_not_committed_to_a_file_that_has_gone(tenon, db):
    job = tenon.build(db.spec(piped_into('table = "lost", create = true')))
    with running(job, db, rows="1,1\n", status=3):
        await_condition(lambda: os.path.exists(db.url + "-journal"))
        os.unlink(db.url)


def two_inputs(second_address="DB {"):
    """Reads a table, waits on a pipe, and reads the table again."""
    return f"""
        input "first" {{ from = DB {{ query = "select k from moving" }}, columns = {{ "k int" }} }}
        map "first" {{ output "a" {{ columns = {{ "k" }}, to = csv {{ path = "a.csv" }} }} }}
        input "rows" {{ from = csv {{ path = "pipe" }}, columns = {{ "k int" }}, after = "a" }}
        map "rows" {{ output "b" {{ columns = {{ "k" }}, to = csv {{ path = "b.csv" }} }} }}
        input "second" {{ from = {second_address} query = "select k from moving_too" }}, columns = {{ "k int" }}, after = "b" }}
        map "second" {{ output "c" {{ columns = {{ "k" }}, to = csv {{ path = "c.csv" }} }} }}"""


def run_across(tenon, db, spec, change, status=0):
    db.make(moving="k int", moving_too="k int")
    db.run("insert into moving_too values (1)")
    os.mkfifo(tenon.folder / "pipe")
    with running(tenon.build(db.spec(spec)), db, "--dir", tenon.folder, status=status), open(tenon.folder / "pipe", "w") as pipe:
        db.run(change)
        pipe.write("k\n")


def test_inputs_see_one_moment(tenon, db):
    if db.kind == "sqlite":
        db.run("pragma journal_mode = wal")
    run_across(tenon, db, two_inputs(), "insert into moving_too values (2)")
    assert tenon.read("c.csv") == "k\n1\n"


@on("postgres")
def test_inputs_of_two_users_see_one_moment(tenon, db):
    db.run(f"create user auditor superuser password '{db.parts.password}'")
    run_across(tenon, db, two_inputs('DB { user = "auditor",'), "insert into moving_too values (2)")
    assert tenon.read("c.csv") == "k\n1\n"


@on_servers
def test_a_table_that_is_truncated_after_the_snapshot_is_not_read_as_empty(tenon, db):
    run_across(tenon, db, two_inputs(), "truncate moving_too; insert into moving_too values (2)", status=3)


def two_outputs(db, address, table):
    return db.spec(f"""
        param "other" {{ env = "OTHER", secret = true }}
        input "rows" {{ from = values {{ {{ 1 }} }}, columns = {{ "k int" }} }}
        map "rows" {{
          output "a" {{ columns = {{ "k" }}, to = DB {{ table = "twice", clear = true }} }},
          output "b" {{ columns = {{ "k + 1 as k" }}, to = {db.kind} {{ {address}, table = "{table}", clear = true }} }},
        }}
        input "back" {{ from = {db.kind} {{ {address}, query = "select count(*) from twice" }}, columns = {{ "n int" }}, after = {{ "a", "b" }} }}
        map "back" {{ output "shown" {{ columns = {{ "n" }}, to = csv {{ path = "-" }} }} }}""")


def test_two_spellings_are_one_database_and_one_table(tenon, db):
    db.make(twice="k int")
    db.run("insert into twice values (0)")
    other = db.url.replace("/test.db", "/./test.db") if db.kind == "sqlite" else db.url + "?connect_timeout=30"
    table = db.pick(sqlite="MAIN.Twice", postgres="public.twice", mysql="tenon.twice")
    spec = two_outputs(db, db.pick(sqlite="path", others="url") + ' = "${other}"', table)
    assert tenon.run(spec, env=db.env | {"OTHER": other}).stdout == "n\n2\n"
    assert db.column("select k from twice order by k") == ["1", "2"]


@on_servers
def test_two_users_cannot_share_a_transaction(tenon, db):
    db.make(twice="k int")
    db.run(db.pick(postgres="create user deputy superuser password 'badge'",
                   mysql="create user deputy identified by 'badge' // grant all on tenon.* to deputy"))
    env = db.env | {"OTHER": f"{db.kind}://deputy:badge@127.0.0.1:{db.parts.port}/tenon"}
    assert "both write" in tenon.run(two_outputs(db, 'url = "${other}"', "twice"), env=env, status=2).stderr
    spec = two_outputs(db, 'url = "${other}"', "apart")
    db.make(apart="k int")
    assert "cannot see" in tenon.run(spec, env=env, status=2).stderr
    assert db.rows("select * from twice") == []
