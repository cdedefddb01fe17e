-- The differences between two snapshots of accounts.
local account = { "id int", "name string", "balance decimal(12,2)" }

input "new" { from = csv { path = "new.csv" }, columns = account }
input "old" { from = csv { path = "old.csv" }, columns = account }

map "new" {
  full_join "old" { on = "old.id = new.id", match = "unique" },
  where "new.name is distinct from old.name or new.balance is distinct from old.balance",
  output "changes" {
    columns = {
      "coalesce(new.id, old.id) as id",
      "coalesce(new.name, old.name) as name",
      "old.balance as was",
      "new.balance as balance",
    },
    to = csv { path = "out/changes.csv" },
  },
}
