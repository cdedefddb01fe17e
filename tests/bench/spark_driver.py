"""The half of spark.py that runs inside Spark, in the data's folder. It writes each side's median to seconds.json."""
import json
import os
import statistics
import sys
import time

from pyspark.sql import SparkSession
from shards import run_shards

EXECUTORS = 2
TABLES = {"orders": "id long, customer long, note string, amount decimal(10,2)", "customers": "id long, name string"}
QUERIES = {
    "matched": "select /*+ broadcast(c) */ o.id, name, note, amount from orders o join customers c on c.id = o.customer",
    "unmatched": "select /*+ broadcast(c) */ o.* from orders o anti join customers c on c.id = o.customer",
}
DIALECT = {"header": True, "escape": '"'}


def with_sql(spark):
    for name, schema in TABLES.items():
        spark.read.csv(os.path.abspath(f"{name}.csv"), schema, **DIALECT).createOrReplaceTempView(name)
    for name, query in QUERIES.items():
        spark.sql(query).write.csv(os.path.abspath(f"sql/{name}"), mode="overwrite", **DIALECT)


def with_tenon(spark):
    run_shards(spark.sparkContext, "job", EXECUTORS, ["--dir", os.getcwd()])


def main(runs):
    sides = {"Tenon": with_tenon, "Spark SQL": with_sql}
    seconds = {name: [] for name in sides}
    with SparkSession.builder.config("spark.sql.shuffle.partitions", EXECUTORS).getOrCreate() as spark:
        for _ in range(1 + runs):
            for name, side in sides.items():
                start = time.perf_counter()
                side(spark)
                seconds[name].append(time.perf_counter() - start)
    # The first round waits for the executors and warms Java up.
    with open("seconds.json", "w") as file:
        json.dump({name: statistics.median(each[1:]) for name, each in seconds.items()}, file)


if __name__ == "__main__":
    main(int(sys.argv[1]))
