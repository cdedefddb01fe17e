"""The `db` fixture, which runs a test on each database in turn."""
import contextlib
import functools
import time

import pytest
from scratch_databases import SQLite, scratch_server


@pytest.fixture(scope="module")
def server():
    """Gives a function from a kind and options to a running server, which the module's tests share."""
    with contextlib.ExitStack() as servers:
        yield functools.cache(lambda kind, *options: servers.enter_context(scratch_server(kind, *options)))


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def db(request, server, tmp_path):
    return SQLite(tmp_path / "test.db") if request.param == "sqlite" else server(*request.param.split())


def on(*kinds):
    """Runs a test on these databases only. A kind may be followed by options for its server."""
    return pytest.mark.parametrize("db", kinds, indirect=True)


def await_condition(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
