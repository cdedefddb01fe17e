import polars as pl

c = pl.col


def outputs():
    tasks = pl.scan_csv("tasks.csv", schema={
        "id": pl.Int64, "started": pl.Datetime, "due": pl.Date})
    return {"planned": tasks.select(
        "id", ended=c("started") + pl.duration(minutes=90), reminder=c("due").dt.offset_by("1mo"),
        week=c("started").dt.week(), days=(c("due") - c("started").dt.date()).dt.total_days(),
        shown=c("due").dt.strftime("%d.%m.%Y"))}
