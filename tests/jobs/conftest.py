"""The `tenon` fixture, which works on whole jobs in the test's own folder.

    def test_copy(tenon):
        tenon.write({"in.csv": "id\\n1\\n", "job.lua": SPEC})
        job = tenon.build()                       # job.lua -> ./job, to be run many times
        done = job("--threads", 1)                # .stdout, .stderr, .status
        assert tenon.read("out.csv") == "id\\n1\\n"
        assert "line 2" in job("--in", "rows=bad.csv", status=1).stderr
        tenon.run(SPEC, "--quiet")                # writes job.lua, then `tenon run job.lua --quiet`
        tenon("check", "job.lua", status=2)       # any command of the generator

Each call fails the test unless the exit status is `status`: 0 by default, and None for any.
Calls also take `stdin` (text or bytes), `env` (added to the environment), `cwd` and `timeout`.
A fixture of wider scope gets a folder of its own from `new_tenon()`.
The generator is the one that TENON names, or build/tenon.
"""
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
GENERATOR = Path(os.environ.get("TENON", ROOT / "build/tenon")).resolve()


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str


def encoded(content):
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def decoded(content):
    """Keeps line ends and invalid bytes as they are."""
    return content.decode(errors="surrogateescape")


class Program:
    """An executable at `path`, to be run in `folder`."""

    def __init__(self, path, folder):
        self.path, self.folder = path, folder

    def __call__(self, *arguments, status=0, stdin=b"", env=None, cwd=None, timeout=600):
        command = [str(each) for each in (self.path, *arguments)]
        added = {name: str(value) for name, value in (env or {}).items()}
        ran = subprocess.run(command, cwd=cwd or self.folder, env=os.environ | added, input=encoded(stdin),
                             capture_output=True, timeout=timeout)
        done = Done(ran.returncode, decoded(ran.stdout), decoded(ran.stderr))
        assert status in (None, done.status), f"{command} exited with {done.status}\n{done.stdout[-4000:]}{done.stderr}"
        return done


class Tenon(Program):
    def write(self, files):
        """Writes {name: text or bytes}, making folders as needed."""
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(encoded(content))

    def read(self, name):
        return decoded((self.folder / name).read_bytes())

    def program(self, path):
        """Any other program, called in the same way."""
        return Program(path, self.folder)

    def build(self, spec=None, *options, name="job", **how):
        """Builds NAME.lua, which is first written if `spec` gives its text."""
        if spec is not None:
            self.write({f"{name}.lua": spec})
        self("build", f"{name}.lua", "-o", name, *options, **how)
        return self.program(self.folder / name)

    def run(self, spec, *arguments, **how):
        self.write({"job.lua": spec})
        return self("run", "job.lua", *arguments, **how)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests' jobs out of the user's cache. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    os.environ["XDG_CACHE_HOME"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")


@pytest.fixture(scope="session")
def new_tenon(tmp_path_factory):
    return lambda: Tenon(GENERATOR, tmp_path_factory.mktemp("job"))


@pytest.fixture
def tenon(tmp_path):
    return Tenon(GENERATOR, tmp_path)


@pytest.fixture(scope="session")
def packages(new_tenon):
    """A folder with the .deb and the tarball that CPack makes of the generator's build."""
    tenon = new_tenon()
    tenon.program("cpack")("--config", GENERATOR.parent / "CPackConfig.cmake", "-B", tenon.folder)
    return tenon.folder


@pytest.fixture(scope="session")
def prefix(packages, new_tenon):
    """Where the tarball is unpacked: a place that Tenon was never told of."""
    tenon = new_tenon()
    tenon.program("tar")("-xf", *packages.glob("*.tar.gz"), "--strip-components=1")
    return tenon.folder


@pytest.fixture
def installed(prefix, tmp_path):
    """Like `tenon`, but the copy from the tarball."""
    return Tenon(prefix / "bin/tenon", tmp_path)
