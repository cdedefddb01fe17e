-- Joins two Parquet files, and writes Parquet.
input "orders" {
  from = parquet { path = "orders.parquet" },
  columns = {
    "order_id int",
    "customer_id int",
    "product string",
    "quantity int",
    "price decimal(12,2)",
    "ordered date",
  },
}

input "customers" {
  from = parquet { path = "customers.parquet" },
  columns = { "id int", "name string", "country string" },
}

map "orders" {
  inner_join "customers" { on = "customers.id = orders.customer_id" },

  output "matched" {
    columns = { "order_id", "product", "quantity", "price", "ordered", "name", "country" },
    to = parquet { path = "out/matched.parquet" },
  },
}
