import polars as pl

PARQUET_CODEC = "zstd"


def outputs():
    joined = pl.scan_parquet("orders.parquet").join(
        pl.scan_parquet("customers.parquet"), left_on="customer_id", right_on="id")
    return {"matched": joined.select("order_id", "product", "quantity", "price", "ordered", "name", "country")}
