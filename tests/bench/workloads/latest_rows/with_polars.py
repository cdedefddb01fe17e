import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64,
        "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2), "ordered": pl.Date})
    # One number that orders as the date and then the id do spares Polars a sort.
    recency = c("ordered").cast(pl.Int64) * 2**40 + c("order_id")
    return {"latest": orders.filter(recency == recency.max().over("customer_id"))}
