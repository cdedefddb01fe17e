-- Totals by product, from three of the six columns.
input "orders" {
  from = parquet { path = "orders.parquet" },
  columns = { "product string", "quantity int", "price decimal(12,2)" },
}

map "orders" {
  output "products" {
    group_by = { "product" },
    columns = { "product", "count(*) as orders", "sum(quantity) as sold", "max(price) as top" },
    to = csv { path = "out/products.csv" },
  },
}
