import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64,
        "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2), "ordered": pl.Date})
    return {"dearest": orders.sort(["price", "order_id"], descending=[True, False]).head(100)}
