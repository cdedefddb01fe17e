import polars as pl

c = pl.col


def outputs():
    kinds = [pl.Int64, pl.String, pl.Decimal(12, 2)]
    export = pl.scan_csv("export.csv", schema={"i": pl.Int64} | {f"c{k:03}": kinds[k % 3] for k in range(120)})
    return {"low": export.filter(c("c000") < 50000), "high": export.filter(c("c000") >= 50000)}
