-- A median and a standard deviation by two integer keys, in 10,000 groups.
input "x" {
  from = csv { path = "x.csv" },
  columns = {
    "id1 string",
    "id2 string",
    "id3 string",
    "id4 int",
    "id5 int",
    "id6 int",
    "v1 int",
    "v2 int",
    "v3 double",
  },
}

map "x" {
  output "answer" {
    group_by = { "id4", "id5" },
    columns = { "id4", "id5", "median(v3) as middle", "round(stddev_samp(v3), 6) as deviation" },
    to = csv { path = "out/answer.csv" },
  },
}
