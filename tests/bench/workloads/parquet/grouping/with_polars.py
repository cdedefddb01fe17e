import polars as pl

c = pl.col


def outputs():
    return {"products": pl.scan_parquet("orders.parquet").group_by("product")
            .agg(orders=pl.len(), sold=c("quantity").sum(), top=c("price").max())}
