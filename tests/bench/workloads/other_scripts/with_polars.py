import polars as pl

c = pl.col


def outputs():
    people = pl.scan_csv("people.csv", schema={
        "id": pl.Int64, "name": pl.String, "town": pl.String})
    towns = pl.scan_csv("towns.csv", schema={
        "town": pl.String, "region": pl.String})
    return {"placed": people.join(towns, on="town")
            .select("id", name=c("name").str.to_uppercase(), stem=c("town").str.head(2), region="region")}
