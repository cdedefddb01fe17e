-- A file for each of fifty stores.
input "orders" {
  from = csv { path = "orders.csv" },
  columns = {
    "order_id int",
    "customer_id int",
    "product string",
    "quantity int",
    "price decimal(12,2)",
    "ordered date",
    "store string",
  },
}

map "orders" {
  output "by_store" { columns = { "*" }, to = csv { path = "out/store=${store}/part.csv" } },
}
