input "sales" { from = csv { path = "sales.csv" }, columns = { "shop string", "day date", "amount decimal(9,2)" } }

local quarters = {}
for n = 1, 4 do
  quarters[n] = ("sum(amount) filter (where quarter(day) = %d) as q%d"):format(n, n)
end

map "sales" {
  output "by_quarter" {
    group_by = { "shop" },
    columns = { "shop", quarters, "sum(amount) as total" },
    to = csv { path = "out/by_quarter.csv" },
  },
}
