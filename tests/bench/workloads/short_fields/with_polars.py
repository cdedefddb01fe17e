import polars as pl

c = pl.col


def outputs():
    pairs = pl.scan_csv("pairs.csv", schema={
        "a": pl.Int64, "b": pl.Int64, "kind": pl.String})
    return {"sums": pairs.select("kind", total=c("a") * c("b") + 1)}
