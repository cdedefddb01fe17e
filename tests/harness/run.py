"""Runs the tests that tests/run has built, and adds up their results: run.py [--suites] [NAME...]"""
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PROCESSORS = len(os.sched_getaffinity(0))
MOST_SECONDS = 600
ONLY_WHEN_ASKED = "spark"
# The sanitizers cannot map their shadow memory beside the wider address randomisation of newer kernels.
FIXED_ADDRESSES = ["setarch", platform.machine(), "-R"]


def run_program(command, passed_pattern, failed_pattern):
    """A program that crashes, hangs or tests nothing counts as a failure, whatever it printed."""
    try:
        done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=MOST_SECONDS)
        printed, sound = done.stdout.decode(errors="replace"), done.returncode == 0
    except subprocess.TimeoutExpired:
        printed, sound = f"stopped after {MOST_SECONDS} seconds", False
    passed, failed = (sum(map(int, re.findall(each, printed))) for each in (passed_pattern, failed_pattern))
    if failed or not passed or not sound:
        print(f"FAILED {' '.join(map(str, command))}\n{printed[-20000:]}", flush=True)
        failed = max(failed, 1)
    return Counter(passed=passed, failed=failed)


def run_programs(commands, *patterns):
    with ThreadPoolExecutor(PROCESSORS) as pool:
        return sum(pool.map(lambda command: run_program(command, *patterns), commands), Counter())


def lua(files):
    return run_programs([["build/tests/lua_tests", file] for file in files], r"(\d+) passed, ", r" passed, (\d+) failed")


def cmocka(folder, sanitized=False):
    def run(files):
        fixed = sanitized and subprocess.run([*FIXED_ADDRESSES, "true"], capture_output=True).returncode == 0
        commands = [[*(FIXED_ADDRESSES if fixed else []), f"{folder}/tests/{file.stem}"] for file in files]
        return run_programs(commands, r"\[  PASSED  \] (\d+) test", r"\[  FAILED  \] (\d+) test")
    return run


def jobs(files):
    with tempfile.NamedTemporaryFile(suffix=".xml") as report:
        done = subprocess.run([sys.executable, "-m", "pytest", "-q", "-rsfE", "-n", str(PROCESSORS), "--dist", "loadfile",
                               f"--junitxml={report.name}", *files], cwd=ROOT)
        cases = list(ElementTree.parse(report.name).iter("testcase")) if os.path.getsize(report.name) else []
    counts = Counter()
    for case in cases:
        marks = {child.tag for child in case}
        counts["failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"] += 1
    counts["failed"] = max(counts["failed"], int(done.returncode != 0))
    return counts


SUITES = {
    "lua": ("tests/generator/*_test.lua", lua),
    "runtime": ("tests/runtime/*_test.c", cmocka("build")),
    "asan": ("tests/runtime/*_test.c", cmocka("build/asan", sanitized=True)),
    "tsan": ("tests/runtime/*_test.c", cmocka("build/tsan", sanitized=True)),
    "jobs": ("tests/jobs/test_*.py", jobs),
}


def select(names):
    """Gives {suite: files}."""
    parts = [Path(name).name for name in names if name not in SUITES]

    def wanted(file):
        return any(part in file.name for part in parts) if parts else ONLY_WHEN_ASKED not in file.name

    chosen = {suite: [file.relative_to(ROOT) for file in sorted(ROOT.glob(SUITES[suite][0])) if wanted(file)]
              for suite in [name for name in SUITES if name in names] or SUITES}
    for part in parts:
        if not any(part in file.name for files in chosen.values() for file in files):
            sys.exit(f"No test file has '{part}' in its name. The suites are {', '.join(SUITES)}.")
    return {suite: files for suite, files in chosen.items() if files}


def main(names):
    if names[:1] == ["--suites"]:
        print(*select(names[1:]))
        return 0
    total = Counter()
    for suite, files in select(names).items():
        print(f"== {suite}", flush=True)
        start = time.monotonic()
        counts = SUITES[suite][1](files)
        print(f"{suite}: {counts['passed']} of {counts.total()} in {time.monotonic() - start:.0f} s", flush=True)
        total += counts
    if total["skipped"]:
        print(f"{total['skipped']} skipped, for the reasons above")
    print(f"{total['passed']} passed, {total['failed']} failed")
    return int(total["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
