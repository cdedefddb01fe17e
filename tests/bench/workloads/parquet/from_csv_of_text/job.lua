-- Converts CSV whose values seldom repeat, so that most of the work is zstd's.
input "people" {
  from = csv { path = "people.csv" },
  columns = {
    "id int",
    "name string",
    "email string",
    "country string",
    "score double",
    "active bool",
    "seen timestamp",
  },
}

map "people" {
  output "copy" { columns = { "*" }, to = parquet { path = "out/copy.parquet" } },
}
