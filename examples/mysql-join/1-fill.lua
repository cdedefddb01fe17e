-- Creates and fills the table that the next job reads.
param "db" { help = "The URL of the database that holds the person table", env = "PERSON_DB", secret = true }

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
    to = mysql { url = "${db}", table = "tenon_example_person", create = true, mode = "upsert", key = "user_id" },
  },
}
