-- PostgreSQL, through libpq.
return require("db.format").new({ name = "postgres", dialect = require("db.dialects.postgres"), numbers_as_text = true })
