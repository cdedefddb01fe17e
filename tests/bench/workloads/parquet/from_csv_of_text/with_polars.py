import polars as pl

PARQUET_CODEC = "zstd"


def outputs():
    return {"copy": pl.scan_csv("people.csv", schema={
        "id": pl.Int64, "name": pl.String, "email": pl.String, "country": pl.String,
        "score": pl.Float64, "active": pl.Boolean, "seen": pl.Datetime("us")})}
