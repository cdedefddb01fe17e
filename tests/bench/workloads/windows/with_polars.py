import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64,
        "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2), "ordered": pl.Date})
    return {"running": orders.select(
        "order_id", "customer_id", "ordered", "price",
        spent=c("price").cum_sum().over("customer_id", order_by=["ordered", "order_id"]),
        place=c("price").rank("min", descending=True).over("customer_id"))}
