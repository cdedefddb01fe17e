-- Each trade with the latest quote for its symbol, among 500,000 in no order.
input "trades" {
  from = csv { path = "trades.csv" },
  columns = { "id int", "symbol string", "traded timestamp", "quantity int" },
}

input "quotes" {
  from = csv { path = "quotes.csv" },
  columns = { "symbol string", "quoted timestamp", "price decimal(12,2)" },
}

map "trades" {
  left_join "quotes" { on = "quotes.symbol = trades.symbol and quoted <= traded", match = "last", order_by = "quoted" },
  output "priced" {
    columns = { "id", "trades.symbol", "quantity", "price" },
    to = csv { path = "out/priced.csv" },
  },
}
