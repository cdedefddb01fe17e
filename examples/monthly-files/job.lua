input "sales" {
  from = csv { path = "months/*.csv", accounting = true },
  columns = {
    { "file string", from = "file" },
    "shop string not null",
    { "amount decimal(9,2)", at = { "Amount", "Amt" } },
    { "channel string", optional = true, default = "counter" },
  },
}

map "sales" {
  output "by_shop" {
    columns = { "regexp_extract(file, '([0-9]{4}-[0-9]{2})[.]csv$', 1) as month", "sales.* exclude (file)" },
    to = csv { path = "out/${shop}.csv" },
  },
}
