import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "product": pl.String, "quantity": pl.Int64, "tags": pl.String})
    return {"tagged": orders.select("order_id", "product", c("tags").str.split("|").alias("tag")).explode("tag")}
