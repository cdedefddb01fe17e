-- A running total and a rank within each of many partitions.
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
  output "running" {
    columns = {
      "order_id",
      "customer_id",
      "ordered",
      "price",
      "sum(price) over (partition by customer_id order by ordered, order_id rows unbounded preceding) as spent",
      "rank() over (partition by customer_id order by price desc) as place",
    },
    to = csv { path = "out/running.csv" },
  },
}
