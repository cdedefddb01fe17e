import polars as pl

c = pl.col


def outputs():
    readings = pl.scan_csv("readings.csv", schema={
        "device": pl.String, "day": pl.Date, "reading": pl.Int64})
    rentals = pl.scan_csv("rentals.csv", schema={
        "device": pl.String, "day": pl.Date, "owner": pl.String})
    return {"owned": readings.join(rentals, on=["device", "day"], how="left")}
