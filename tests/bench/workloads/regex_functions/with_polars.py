import polars as pl

c = pl.col


def outputs():
    people = pl.scan_csv("people.csv", schema={
        "id": pl.Int64, "name": pl.String, "email": pl.String,
        "phone": pl.String})
    return {"parsed": people.filter(c("email").str.contains("^[A-Za-z]+[0-9]{2,}@")).select(
        "id", area=c("phone").str.extract(r"\(([0-9]+)\)"), digits=c("phone").str.replace_all("[^0-9]+", ""))}
