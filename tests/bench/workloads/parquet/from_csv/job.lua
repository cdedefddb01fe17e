-- Converts CSV to Parquet under zstd.
input "orders" {
  from = csv { path = "orders.csv" },
  columns = {
    "order_id int",
    "customer_id int",
    "product string",
    "quantity int",
    "price decimal(12,2)",
    "ordered date",
  },
}

map "orders" {
  output "copy" { columns = { "*" }, to = parquet { path = "out/copy.parquet", compression = "zstd" } },
}
