import polars as pl

c = pl.col


def outputs():
    reviews = pl.scan_csv("reviews.csv", schema={
        "id": pl.Int64, "stars": pl.Int64, "note": pl.String})
    return {"kept": reviews.filter(c("stars") > 0)
            .select("id", "note")}
