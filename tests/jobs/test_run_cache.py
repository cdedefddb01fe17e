"""`tenon run` and its cache, from an installed copy."""
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from sample_job import FILES, PRINTED, SCHEMA, SPEC, reading

COUNTING_CC = '#!/bin/sh\ncase "$*" in *job.c*) echo >> "$0.log";; esac\nexec cc "$@"\n'


@pytest.fixture
def tenon(installed, monkeypatch):
    installed.write(FILES | {"counting-cc": COUNTING_CC, "counting-cc.log": ""})
    (installed.folder / "counting-cc").chmod(0o755)
    monkeypatch.setenv("CC", str(installed.folder / "counting-cc"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(installed.folder / "cache"))
    return installed


def compilations(tenon):
    return tenon.read("counting-cc.log").count("\n")


def test_a_job_is_compiled_again_only_when_what_it_is_made_of_changes(tenon):
    def run(**how):
        return tenon("run", "job.lua", **how).stdout, compilations(tenon)

    assert run() == (PRINTED, 1)
    os.utime(tenon.folder / "job.lua", (0, 0))
    assert run() == (PRINTED, 1)

    tenon.write({"job.lua": SPEC.replace("as excess", "as extras")})
    os.utime(tenon.folder / "job.lua", (0, 0))  # The same size and time as before.
    assert run() == (PRINTED.replace("excess", "extras"), 2)
    tenon.write({"job.lua": SPEC})
    assert run() == (PRINTED, 2)

    tenon.write({"schema.lua": SCHEMA.replace("name string", "name int")})
    assert run(status=1)[1] == 3
    tenon.write({"schema.lua": SCHEMA})
    assert run(env={"CFLAGS": "-O1"}) == (PRINTED, 4)
    tenon.write({"counting-cc": COUNTING_CC + "# upgraded\n"})
    assert run() == (PRINTED, 5)

    (tenon.folder / "schema.lua").unlink()
    assert run(status=2) == ("", 5)


def test_options_statuses_and_warnings_pass_through(tenon):
    tenon.write({"job.lua": SPEC + 'input "idle" { from = csv { path = "idle.csv" }, columns = { "id int" } }',
                 "other/parts.csv": "id,name,weight\n2,bolt,3\n", "other/makers.csv": "id,maker\n2,Ace\n"})
    spec, other = tenon.folder / "job.lua", tenon.folder / "other"
    for _ in ("built", "cached"):
        done = tenon("run", spec, "--quiet", cwd=other)
        assert done.stdout == PRINTED and "warning" in done.stderr
    assert "bolt,Sørensen" in tenon("run", spec, "--in", "parts=parts.csv", cwd=other).stdout
    assert "bolt,Ace" in tenon("run", spec, "--dir", "other").stdout
    assert "makers" in tenon("run", spec, "--help").stdout
    assert "absent.csv" in tenon("run", spec, "--in", "parts=absent.csv", status=3).stderr
    assert compilations(tenon) == 1


def test_the_job_takes_the_place_of_tenon_and_so_gets_its_signals(tenon):
    os.mkfifo(tenon.folder / "pipe")
    tenon.write({"job.lua": reading('csv { path = "pipe" }')})
    with subprocess.Popen([tenon.path, "run", "job.lua"], cwd=tenon.folder) as process, open(tenon.folder / "pipe", "w"):
        assert os.readlink(f"/proc/{process.pid}/exe").startswith(str(tenon.folder / "cache"))
        process.terminate()
        assert process.wait(timeout=60) in (-signal.SIGTERM, 128 + signal.SIGTERM)


def test_runs_at_the_same_time_share_the_cache(tenon):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: tenon("run", "job.lua").stdout, range(6))) == [PRINTED] * 6
    cache = tenon.folder / "cache/tenon"
    assert cache.stat().st_mode & 0o777 == 0o700
    assert len(list(cache.iterdir())) == 2  # The job, and the note that leads to it.


def test_a_damaged_entry_is_made_again(tenon):
    tenon("run", "job.lua")
    for entry in (tenon.folder / "cache/tenon").iterdir():
        entry.write_bytes(b"")
    assert tenon("run", "job.lua").stdout == PRINTED


def test_a_cache_that_others_can_write_is_not_used(tenon):
    shared, second = tenon.folder / "cache/tenon", tenon.folder / f"tenon-{os.geteuid()}"
    shared.mkdir(parents=True)
    shared.chmod(0o777)
    assert tenon("run", "job.lua", env={"TMPDIR": tenon.folder}).stdout == PRINTED
    assert not list(shared.iterdir()) and list(second.iterdir())
    second.chmod(0o777)
    assert "not a private folder" in tenon("run", "job.lua", env={"TMPDIR": tenon.folder}, status=3).stderr


def test_the_entries_used_longest_ago_make_room(tenon):
    cache = tenon.folder / "cache/tenon"
    cache.mkdir(mode=0o700, parents=True)
    entries = [cache / (digit * 64) for digit in "1234"]
    for age, entry in enumerate(entries):
        entry.touch()
        os.truncate(entry, 100 << 20)
        os.utime(entry, (age, age))
    tenon("run", "job.lua")
    assert [entry.exists() for entry in entries] == [False, False, True, True]
