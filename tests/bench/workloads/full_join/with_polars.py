import polars as pl

c = pl.col


def outputs():
    schema = {"id": pl.Int64, "name": pl.String, "balance": pl.Decimal(12, 2)}
    both = pl.scan_csv("new.csv", schema=schema).join(
        pl.scan_csv("old.csv", schema=schema), on="id", how="full", coalesce=True, suffix="_old")
    changed = both.filter(c("name").ne_missing(c("name_old")) | c("balance").ne_missing(c("balance_old")))
    return {"changes": changed.select("id", pl.coalesce("name", "name_old"), c("balance_old").alias("was"), "balance")}
