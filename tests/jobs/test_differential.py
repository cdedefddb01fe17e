"""A short run of tests/differential/compare.py, with DuckDB as the oracle."""
import shutil
import sys

import pytest
from conftest import GENERATOR, ROOT

sys.path.append(str(ROOT / "tests/differential"))
import compare  # noqa: E402


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("mix", compare.MIXES)
def test_random_jobs_give_the_rows_that_duckdb_gives(tmp_path, mix, seed):
    if not compare.timing.DUCKDB.exists() and not shutil.which("micromamba"):
        pytest.skip("needs DuckDB, which micromamba would install")
    compare.timing.install_peers()
    reports, compared = compare.differences(GENERATOR, tmp_path, seed, mix)
    assert not reports, "\n\n".join(reports)
    assert compared > 500
