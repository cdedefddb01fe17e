-- Notes of 200 to 5,000 bytes in Cyrillic and CJK, with quotes, commas and line breaks inside.
input "reviews" {
  from = csv { path = "reviews.csv" },
  columns = { "id int", "stars int", "note string" },
}

map "reviews" {
  where "stars > 0",
  output "kept" {
    columns = { "id", "note" },
    to = csv { path = "out/kept.csv" },
  },
}
