import polars as pl

c = pl.col


def outputs():
    people = pl.scan_csv("people.csv", schema={
        "id": pl.Int64, "name": pl.String, "email": pl.String,
        "phone": pl.String})
    return {"clean": people.filter(~c("email").str.ends_with(".org")).select(
        code=c("id").cast(pl.String).str.zfill(9),
        tag=c("name").str.head(3).str.strip_chars(" ").str.to_uppercase(),
        size=c("name").str.len_chars(), domain=c("email").str.splitn("@", 2).struct[1].str.to_lowercase(),
        phone=c("phone").str.replace_all(" ", "", literal=True), middle=c("name").str.slice(1, 6).str.strip_chars(" "))}
