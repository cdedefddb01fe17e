-- Joins a file of people to a table. Matched and unmatched rows go to two console tables.
param "db" { help = "The URL of the database that holds the person table", env = "PERSON_DB", secret = true }

input "people" {
  from = csv { path = "people.txt", separator = ";" },
  columns = { "id int not null", "name string", "sex string" },
}

input "person" {
  from = mysql { url = "${db}", query = "select user_id, name, country, email from tenon_example_person" },
  columns = { "user_id int", "name string", "country string", "email string" },
}

map "people" {
  inner_join "person" { on = "person.user_id = people.id" },

  output "matched" { columns = { "people.*", "person.email" }, to = console {} },
  output "unmatched" { catch = "unmatched", columns = { "people.*" }, to = console {} },
}
