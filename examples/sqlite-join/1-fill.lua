-- Creates and fills the table that the next job reads.
input "person" {
  from = values {
    { 1, "Tavi", "CN", "tavi@mail.example" },
    { 4, "Ysolt", "FR", "ysolt@mail.example" },
  },
  columns = { "user_id int not null", "name string", "country string", "email string" },
}

map "person" {
  output "stored" {
    columns = { "person.*" },
    to = sqlite { path = "out/people.db", table = "person", create = true, mode = "upsert", key = "user_id" },
  },
}
