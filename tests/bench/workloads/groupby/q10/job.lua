-- A sum and a count by six keys: nearly every row is a group.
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
    group_by = { "id1", "id2", "id3", "id4", "id5", "id6" },
    columns = { "id1", "id2", "id3", "id4", "id5", "id6", "sum(v3) as v3", "count(*) as n" },
    to = csv { path = "out/answer.csv" },
  },
}
