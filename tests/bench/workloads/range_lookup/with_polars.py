import polars as pl

c = pl.col


def outputs():
    visits = pl.scan_csv("visits.csv", schema={
        "id": pl.Int64, "address": pl.Int64, "page": pl.String})
    blocks = pl.scan_csv("blocks.csv", schema={
        "low": pl.Int64, "high": pl.Int64, "city": pl.String})
    placed = visits.sort("address").join_asof(blocks.sort("low"), left_on="address", right_on="low")
    return {"placed": placed.filter(c("address") <= c("high")).select("id", "page", "city")}
