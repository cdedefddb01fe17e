-- Three means by an integer key with 100 values.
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
    group_by = { "id4" },
    columns = { "id4", "avg(v1) as v1", "avg(v2) as v2", "avg(v3) as v3" },
    to = csv { path = "out/answer.csv" },
  },
}
