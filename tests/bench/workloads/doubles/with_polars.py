import polars as pl

c = pl.col


def outputs():
    points = pl.scan_csv("points.csv", schema={
        "id": pl.Int64, "x": pl.Float64, "y": pl.Float64,
        "weight": pl.Float64})
    return {"measured": points.select("id", "y", reach=(c("x") * c("x") + c("y") * c("y")).sqrt(),
                                      loaded=(c("weight") * 1.1).round(2))}
