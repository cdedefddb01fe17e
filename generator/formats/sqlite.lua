-- SQLite.
local database = require("formats.shared.database")
local statements = require("formats.shared.statements")

local TYPES = { int = "integer", double = "real", float = "real", bool = "boolean", string = "text", null = "text" }

---SQLite keeps a decimal as a double, so one with more digits than this must be text.
local EXACT_DIGITS = 15

---Within a transaction these are refused, or silently do nothing.
local OUTSIDE = {
    "^vacuum ",
    "^attach ",
    "^detach ",
    "^pragma .*auto_vacuum ",
    "^pragma .*foreign_keys ",
    "^pragma .*journal_mode ",
    "^pragma .*page_size ",
    "^pragma .*synchronous ",
    "^pragma .*temp_store ",
    "^pragma .*wal_checkpoint ",
}

return database.format({
    name = "sqlite",
    is_file = true,
    syntax = {
        quotes = { ["'"] = "'", ['"'] = '"', ["`"] = "`", ["["] = "]" },
        placeholder = "^[?@$][%w_]*",
    },
    column_type = function(type)
        return (type.precision or 0) > EXACT_DIGITS and "text" or TYPES[type.kind] or type.name
    end,
    classify = function(statement)
        statement.outside = statements.is_any(statement.outline, OUTSIDE)
    end,
})
