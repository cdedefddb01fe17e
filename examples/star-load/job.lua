param "today" { type = "date", default = "2024-03-01" }

local customer = { "code string not null", "city string" }
input "delivered" { from = csv { path = "customers.csv" }, columns = customer }
input "versions" {
  from = csv { path = "dim_customer.csv" },
  columns = { "id int not null", customer, "since date not null", "until date" },
}
input "sales" { from = csv { path = "sales.csv" }, columns = { "day date", "code string", "amount decimal(9,2)" } }

-- A version ends when its customer has changed.
map "versions" {
  left_join "delivered" { on = "delivered.code = versions.code and until is null" },
  let { "delivered.code is not null and delivered.city is distinct from versions.city as ends" },
  output "old" { columns = { "versions.* replace (if(ends, :today, until) as until)" } },
  output "highest" { columns = { "coalesce(max(id), 0) as id" } },
}

-- One begins for each customer who is new or has changed.
map "delivered" {
  anti_join "versions" {
    on = "versions.code = delivered.code and versions.city is not distinct from delivered.city and until is null",
  },
  cross_join "highest" {},
  output "new" {
    columns = { "highest.id + row_number() as id", "delivered.*", ":today as since", "null::date as until" },
  },
}

input "dimension" { from = union { "old", "new" } }
map "dimension" { output "dim_customer" { columns = { "*" }, to = csv { path = "out/dim_customer.csv" } } }

map "sales" {
  inner_join "dimension" { on = "dimension.code = sales.code and since <= day and (until is null or day < until)" },
  output "fact_sales" { columns = { "day", "id as customer_id", "amount" }, to = csv { path = "out/fact_sales.csv" } },
  output "orphans" { catch = "unmatched", columns = { "sales.*" }, to = csv { path = "out/orphans.csv" } },
}
