"""Each call that can fail does so in turn. The job then gives all its outputs, or says why not and changes nothing."""
import gzip
import itertools
import json
import shutil
import signal
from pathlib import Path

import pytest

SPEC = """
input "sales" { from = csv { path = "sales/*.csv*" }, columns = { "id int", "town_id int" } }
input "towns" { from = csv { path = "-", encoding = "ISO-8859-1" }, columns = { "town_id int", "town string" } }
map "sales" {
  inner_join "towns" { on = "towns.town_id = sales.town_id" },
  output "replaced" { columns = { "id", "town" }, to = csv { path = "out/replaced.csv" } },
  output "fresh" { columns = { "id" }, to = csv { path = "out/new/deeper/fresh.csv.gz" } },
  output "extended" { columns = { "id" }, to = csv { path = "out/extended.csv", append = true } },
  output "shown" { where = "id < 3", columns = { "town" }, to = console {} },
}
"""

BEFORE = {"out/replaced.csv": "yesterday\n", "out/extended.csv": "id\n0\n"}


class Trial:
    def __init__(self, tenon):
        rows = "id,town_id\n" + "".join(f"{i},{i % 2}\n" for i in range(1, 300))
        tenon.write({"sales/a.csv": rows, "sales/b.csv.gz": gzip.compress(rows.encode())})
        shim = Path(__file__).with_name("faults.c")
        tenon.program("cc")("-D_GNU_SOURCE", "-O2", "-shared", "-fPIC", shim, "-o", "faults.so", "-ldl")
        self.tenon, self.job, self.mark = tenon, tenon.build(SPEC), tenon.folder / "mark"
        self.printed = self.run().stdout
        self.after = self.outputs()
        self.reset()
        self.before = self.outputs()
        assert self.after["extended.csv"].count(b"\n") == 600 and "Orléans" in self.printed

    def reset(self):
        shutil.rmtree(self.tenon.folder / "out", ignore_errors=True)
        self.mark.unlink(missing_ok=True)
        (self.tenon.folder / "stats.json").unlink(missing_ok=True)
        self.tenon.write(BEFORE)

    def outputs(self):
        out = self.tenon.folder / "out"
        return {str(path.relative_to(out)): path.is_file() and path.read_bytes() for path in out.rglob("*")}

    def run(self, *arguments, **faults):
        self.reset()
        env = {"LD_PRELOAD": self.tenon.folder / "faults.so", "FAULT_MARK": self.mark, "TENON_CHUNK_BYTES": 700}
        return self.job("--threads", 2, "--quiet", *arguments, status=None, env=env | faults, timeout=60,
                        stdin="town_id,town\n0,Ayr\n1,Orléans\n".encode("latin-1"))

    def each(self, call, *arguments, **faults):
        """Runs the job once for each occurrence of the call."""
        for at in itertools.count(1):
            done = self.run(*arguments, FAULT_CALL=call, FAULT_AT=at, **faults)
            if not self.mark.exists():
                assert at > 1, f"the job never calls {call}"
                return
            yield done


@pytest.fixture(scope="module")
def trial(new_tenon):
    return Trial(new_tenon())


FILE_CALLS = ["open", "close", "read", "write", "sync", "lock", "mkdir", "link", "rename"]


@pytest.mark.parametrize("call, lacks", [
    *((call, "") for call in [*FILE_CALLS, "allocation", "thread"]),
    *itertools.product(["open", "write", "sync", "rename"], ["O_TMPFILE", "linkat"]),
])
def test_a_failed_call_publishes_all_or_nothing(trial, call, lacks):
    statuses = set()
    for done in trial.each(call, FAULT_LACKS=lacks):
        statuses.add(done.status)
        if done.status == 0:
            assert (trial.outputs(), done.stdout) == (trial.after, trial.printed)
        else:
            assert done.status == (4 if call == "allocation" else 3), done.stderr
            assert done.stderr.startswith("job: error: ") and done.stderr.count("\n") == 1, done.stderr
            assert trial.outputs() == trial.before, done.stderr
    has_another_way = call in ("thread", "link")
    assert (statuses == {0}) == has_another_way


def test_stats_are_written_when_memory_runs_out(trial):
    statuses = [(done.status, trial.tenon.read("stats.json"))
                for done in trial.each("allocation", "--stats", "stats.json")
                if (trial.tenon.folder / "stats.json").exists() and trial.tenon.read("stats.json")]
    assert len(statuses) > 50
    assert all(json.loads(stats)["exit"] == status for status, stats in statuses)


def test_short_reads_and_writes_lose_nothing(trial):
    done = trial.run(FAULT_LACKS="whole")
    assert (done.status, done.stdout, trial.outputs()) == (0, trial.printed, trial.after)


@pytest.mark.parametrize("lacks", ["", "O_TMPFILE"])
def test_sigterm_at_any_step_publishes_all_or_nothing(trial, lacks):
    stopped = 0
    for call in FILE_CALLS:
        for done in trial.each(call, FAULT_SIGNAL=int(signal.SIGTERM), FAULT_LACKS=lacks):
            assert done.status in (0, -signal.SIGTERM)
            assert trial.outputs() == (trial.before if done.status else trial.after), (call, done.stderr)
            assert done.status == 0 or call != "rename"
            stopped += done.status != 0
    assert stopped > 20


def test_sigkill_at_any_step_leaves_no_partial_file(trial):
    for call in FILE_CALLS:
        for done in trial.each(call, FAULT_SIGNAL=int(signal.SIGKILL)):
            assert done.status == -signal.SIGKILL
            whole = [*trial.before.values(), *trial.after.values()]
            for name, content in trial.outputs().items():
                assert content in (whole if ".tenon-" in name else [trial.before.get(name), trial.after[name]]), name
