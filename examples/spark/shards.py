"""Runs a static Tenon job on Spark, a shard to a task, and prints the shards' counts added up, as JSON.

    spark-submit shards.py --shards 64 --dir /shared/sales ./job [job options]

A task may run twice, so the job's outputs must be files that it replaces, or tables that it upserts.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime, timezone
from pathlib import Path

from totals import add_up
from pyspark import SparkContext, SparkFiles, TaskContext

# Bad data, a bad command line and a limit: another try would end the same way.
FINAL_STATUSES = (1, 2, 4)


class ShardFailed(Exception):
    def __init__(self, shard, status, message):
        super().__init__(f"shard {shard} exited with {status}: {message.strip()}")
        self.status = status


def run_shard(name, shard, options):
    """One task. Raising makes Spark try again, so a failure that is final is returned instead."""
    # The stats have a descriptor of their own, since a job may print rows.
    with tempfile.TemporaryFile() as stats:
        done = subprocess.run([SparkFiles.get(name), "--quiet", "--threads", str(TaskContext.get().cpus()), *options,
                               "--shard", shard, "--stats", f"/dev/fd/{stats.fileno()}"],
                              stdin=subprocess.DEVNULL, stdout=sys.stderr, stderr=subprocess.PIPE,
                              pass_fds=[stats.fileno()], text=True, errors="replace")
        if done.returncode not in (0, *FINAL_STATUSES):
            raise RuntimeError(f"shard {shard} exited with {done.returncode}: {done.stderr}")
        stats.seek(0)
        return shard, done.returncode, done.stderr, None if done.returncode else json.load(stats)


def run_shards(context, job, count, options):
    """Gives each shard's stats. Spark keeps one result for a task, however often it ran."""
    context.addFile(os.path.abspath(job))
    name = os.path.basename(job)
    # Every shard, and every try, sees the same instant.
    options = ["--now", datetime.now(timezone.utc).isoformat(), *options]
    shards = context.parallelize([f"{number}/{count}" for number in range(1, count + 1)], count)
    results = shards.map(lambda shard: run_shard(name, shard, options)).collect()
    for shard, status, message, _ in results:
        if status:
            raise ShardFailed(shard, status, message)
        print(message, end="", file=sys.stderr)
    return [stats for *_, stats in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shards", type=int, help="by default, Spark's default parallelism")
    parser.add_argument("--dir", default=".", type=os.path.abspath, help="the job's folder, which executors must see too")
    parser.add_argument("--totals", type=Path, help="a file for the counts too, since spark-submit mixes warnings into stdout")
    parser.add_argument("job", help="made by `tenon build --static`")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed to each shard; give absolute paths")
    given = parser.parse_args()
    if given.shards is not None and given.shards < 1:
        parser.error("--shards must be 1 or more")
    if given.totals:
        given.totals.write_text("")  # So that a failure cannot leave an earlier run's success in it.

    with SparkContext(appName=os.path.basename(given.job)) as context:
        try:
            parts = run_shards(context, given.job, given.shards or context.defaultParallelism,
                               ["--dir", given.dir, *given.options])
        except ShardFailed as failure:
            print(failure, file=sys.stderr)
            return failure.status
    totals = json.dumps(add_up(parts), indent=2)
    print(totals)
    if given.totals:
        given.totals.write_text(totals + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
