import polars as pl


def sinks(**how):
    customers = pl.scan_csv("customers.csv", schema={"id": pl.Int64, "name": pl.String})
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "id": pl.Int64, "product": pl.String, "quantity": pl.Int64,
        "price": pl.Decimal(12, 2), "ordered": pl.Date,
    }).group_by("id").agg(orders=pl.struct("order_id", "product", "quantity", "ordered"))
    notes = pl.scan_csv("notes.csv", schema={"id": pl.Int64, "note": pl.String}).group_by("id").agg(notes=pl.struct("note"))
    nested = customers.join(orders, on="id", how="left").join(notes, on="id", how="left")
    return [nested.with_columns(pl.col("orders", "notes").fill_null([])).sink_ndjson("out/nested.jsonl", **how)]
