-- The latest row of each key.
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
  output "latest" {
    columns = { "orders.*" },
    qualify = "row_number() over (partition by customer_id order by ordered desc, order_id desc) = 1",
    to = csv { path = "out/latest.csv" },
  },
}
