-- PostgreSQL.
local database = require("formats.shared.database")
local statements = require("formats.shared.statements")

local TYPES = { int = "bigint", double = "double precision", float = "real", bool = "boolean", string = "text" }

local REFUSED_IN_A_TRANSACTION = { "^vacuum ", "^[%l ]+ index concurrently ", "^reindex .*concurrently " }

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
    classify = function(statement, is_before)
        statement.outside = not is_before and statements.is_any(statement.outline, REFUSED_IN_A_TRANSACTION)
    end,
})
