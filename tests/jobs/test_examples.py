"""Every example, run as a user would, in a copy of its folder."""
import shutil

import pytest
from conftest import ROOT

EXAMPLES = sorted(path.name for path in (ROOT / "examples").iterdir() if path.is_dir() and path.name != "spark")


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_gives_its_expected_output(tenon, name):
    shutil.copytree(ROOT / "examples", tenon.folder / "examples", ignore=shutil.ignore_patterns("out"))
    (tenon.folder / "tests").symlink_to(ROOT / "tests")
    done = tenon.program("examples/run")(name, env={"TENON": tenon.path})

    expected = ROOT / "examples" / name / "expected"
    files = [path.relative_to(expected) for path in expected.rglob("*") if path.is_file()]
    assert files
    for file in files:
        got = done.stdout if str(file) == "stdout.txt" else tenon.read(f"examples/{name}/out/{file}")
        assert got == tenon.read(expected / file), file


def test_an_unknown_example_lists_the_others(tenon):
    assert "inner-join" in tenon.program(ROOT / "examples/run")("nothing", status=2).stderr
