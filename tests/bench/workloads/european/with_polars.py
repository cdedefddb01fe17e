import polars as pl

c = pl.col


def outputs():
    orders = pl.scan_csv("orders.csv", separator=";", decimal_comma=True, schema={
        "order_id": pl.Int64,
        "customer_id": pl.Int64, "product": pl.String, "quantity": pl.Int64, "price": pl.Float64,
        "ordered": pl.String})
    return {"priced": orders.select("order_id", c("ordered").str.to_date("%d.%m.%Y"), "price",
                                    gross=(c("price") * 1.19).round(2))}
