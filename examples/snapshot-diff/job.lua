local product = { "sku string not null", "name string", "price decimal(7,2)" }
input "new" { from = csv { path = "today.csv" }, columns = product }
input "old" { from = csv { path = "yesterday.csv" }, columns = product }

map "new" {
  full_join "old" { on = "old.sku = new.sku", match = "unique" },
  where "new.* is distinct from old.*",
  output "changes" {
    columns = {
      "case when old.sku is null then 'added' when new.sku is null then 'removed' else 'changed' end as change",
      "coalesce(new.sku, old.sku) as sku",
      "old.price as old_price",
      "new.price as new_price",
    },
    to = csv { path = "out/changes.csv" },
  },
}
