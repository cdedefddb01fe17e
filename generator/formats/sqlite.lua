-- SQLite files.
return require("db.format").new({ name = "sqlite", dialect = require("db.dialects.sqlite"), is_file = true })
