-- A sum and a mean by a text key, with a group for every 100 rows.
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
    group_by = { "id3" },
    columns = { "id3", "sum(v1) as v1", "avg(v3) as v3" },
    to = csv { path = "out/answer.csv" },
  },
}
