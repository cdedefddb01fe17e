import polars as pl


def sinks(**how):
    orders = pl.scan_csv("orders.csv", schema={
        "order_id": pl.Int64, "customer_id": pl.Int64, "product": pl.String, "quantity": pl.Int64,
        "price": pl.Decimal(12, 2), "ordered": pl.Date, "store": pl.String})
    return [orders.sink_csv(pl.PartitionBy("out", key="store"), mkdir=True, **how)]
