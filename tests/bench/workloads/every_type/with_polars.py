import polars as pl

c = pl.col


def outputs():
    samples = pl.scan_csv("samples.csv", schema={
        "id": pl.Int64, "big": pl.Int64, "word": pl.String,
        "amount": pl.Decimal(24, 2), "ratio": pl.Float64, "flag": pl.Boolean, "day": pl.Date, "seen": pl.Datetime})
    return {"copy": samples}
