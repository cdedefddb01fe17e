import polars as pl

# Told that the order does not matter, Polars leaves the sort out.
KEEPS_ORDER = True


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64,
        "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2), "ordered": pl.Date})
    return {"sorted": orders.sort(["product", "price", "order_id"], descending=[False, True, False])}
