import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64,
        "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2), "ordered": pl.Date})
    tags = pl.scan_csv("tags.csv", schema={
        "customer_id": pl.Int64, "tag": pl.String, "least": pl.Int64})
    return {"tagged": orders.join(tags, on="customer_id").filter(c("quantity") >= c("least"))
            .select("order_id", "product", "tag")}
