input "lines" {
  from = json { path = "orders.json", loop = "orders.lines" },
  columns = { { "order_no int", at = "../no" }, { "buyer int", at = "../customer.id" }, "sku string", "qty int" },
}
input "customers" { from = csv { path = "customers.csv" }, columns = { "id int", "name string" } }
input "notes" { from = csv { path = "notes.csv" }, columns = { "about int", "text string" } }

map "customers" {
  output "accounts" {
    columns = { "id", "name" },
    to = json {
      path = "out/accounts.jsonl",
      tree = loop "account" {
        "id",
        "name",
        loop "bought" { from = "lines", on = "buyer = id", "order_no", "sku", "qty" },
        loop "notes" { from = "notes", on = "about = id", "text" },
      },
    },
  },
}
