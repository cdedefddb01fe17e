import polars as pl


def outputs():
    trades = pl.scan_csv("trades.csv", schema={
        "id": pl.Int64, "symbol": pl.String, "traded": pl.Datetime("us"), "quantity": pl.Int64})
    quotes = pl.scan_csv("quotes.csv", schema={
        "symbol": pl.String, "quoted": pl.Datetime("us"), "price": pl.Decimal(12, 2)})
    priced = trades.sort("traded").join_asof(
        quotes.sort("quoted"), left_on="traded", right_on="quoted", by="symbol", check_sortedness=False)
    return {"priced": priced.select("id", "symbol", "quantity", "price")}
