std = "lua54"
max_line_length = false -- StyLua lays out the code.

files["**/*.d.lua"] = { unused_args = false }
files["generator/host/modules/*.d.lua"] = { unused_args = false }
-- Specs call the constructors, which only exist while the generator runs them.
files["examples"] = { ignore = { "113" } }
files["tests/bench"] = { ignore = { "113" } }
