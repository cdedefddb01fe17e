input "readings" { from = csv { path = "readings.csv" }, columns = { "meter string", "day date", "total int" } }

map "readings" {
  output "latest" {
    columns = { "readings.*", "total - lag(total) over (partition by meter order by day) as rise" },
    qualify = "row_number() over (partition by meter order by day desc) = 1",
    to = csv { path = "out/latest.csv" },
  },
}
