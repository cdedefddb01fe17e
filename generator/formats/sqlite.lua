-- SQLite.
local database = require("formats.shared.database")

local TYPES = { int = "integer", double = "real", float = "real", bool = "boolean", string = "text", null = "text" }

---SQLite keeps a decimal as a double, so one with more digits than this must be text.
local EXACT_DIGITS = 15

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
})
