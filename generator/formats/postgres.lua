-- PostgreSQL.
local database = require("formats.shared.database")

local TYPES = { int = "bigint", double = "double precision", float = "real", bool = "boolean", string = "text" }

return database.format({
    name = "postgres",
    syntax = {
        quotes = { ["'"] = "'", ['"'] = '"' },
        escape_strings = true,
        dollar_quotes = true,
        nested_comments = true,
        subscripts = true,
        placeholder = "^%$%d+",
        numbered = true,
    },
    column_type = function(type)
        return type.kind == "null" and "text" or TYPES[type.kind] or type.name
    end,
})
