-- A row for each of an order's tags, four on average.
input "orders" {
  from = csv { path = "orders.csv" },
  columns = { "order_id int", "product string", "quantity int", "tags string" },
}

map "orders" {
  explode { "tags as tag", separator = "|" },
  output "tagged" {
    columns = { "order_id", "product", "tag" },
    to = csv { path = "out/tagged.csv" },
  },
}
