-- A line of JSON for each customer, with two lists from other files.
input "customers" { from = csv { path = "customers.csv" }, columns = { "id int", "name string" } }
input "notes" { from = csv { path = "notes.csv" }, columns = { "about int", "note string" } }
input "orders" {
  from = csv { path = "orders.csv" },
  columns = { "order_id int", "customer_id int", "product string", "quantity int", "ordered date" },
}

map "customers" {
  output "nested" {
    columns = { "*" },
    to = json {
      path = "out/nested.jsonl",
      tree = loop "customer" {
        "id",
        "name",
        loop "orders" { from = "orders", on = "customer_id = id", "order_id", "product", "quantity", "ordered" },
        loop "notes" { from = "notes", on = "about = id", "note" },
      },
    },
  },
}
