-- A sum by two text keys, in 10,000 groups.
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
    group_by = { "id1", "id2" },
    columns = { "id1", "id2", "sum(v1) as v1" },
    to = csv { path = "out/answer.csv" },
  },
}
