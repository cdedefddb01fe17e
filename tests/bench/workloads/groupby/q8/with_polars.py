import polars as pl

c = pl.col


def outputs():
    x = pl.scan_csv("x.csv", schema={
        "id1": pl.String, "id2": pl.String, "id3": pl.String, "id4": pl.Int64, "id5": pl.Int64, "id6": pl.Int64,
        "v1": pl.Int64, "v2": pl.Int64, "v3": pl.Float64})
    return {"answer": x.group_by("id6").agg(c("v3").top_k(2)).explode("v3")}
