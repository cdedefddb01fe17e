import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", ignore_errors=True, schema={
        "order_id": pl.Int64,
        "customer_id": pl.Int64, "product": pl.String, "quantity": pl.Int64, "price": pl.Decimal(12, 2),
        "ordered": pl.Date})
    return {"sound": orders.drop_nulls("quantity").select("order_id", "product", total=c("quantity") * c("price"))}
