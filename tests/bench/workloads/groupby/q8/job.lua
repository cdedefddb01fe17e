-- The two largest values of each group, with a group for every 100 rows.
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
    columns = { "id6", "v3" },
    qualify = "row_number() over (partition by id6 order by v3 desc) <= 2",
    to = csv { path = "out/answer.csv" },
  },
}
