-- MySQL and MariaDB, where a change to the schema commits the open transaction.
local database = require("formats.shared.database")
local statements = require("formats.shared.statements")

local TYPES = { int = "bigint", bool = "boolean", timestamp = "datetime(6)" }

---InnoDB indexes 3072 bytes, and counts four for a character.
local KEY_CHARACTERS = 768

local TRANSACTIONAL = {
    "^insert ",
    "^replace ",
    "^update ",
    "^delete ",
    "^select ",
    "^with ",
    "^%( ",
    "^do ",
    "^set ",
    "^prepare ",
    "^deallocate ",
    "^savepoint ",
    "^release ",
    "^rollback ",
    "^create temporary ",
    "^create or replace temporary ",
    "^drop temporary ",
}
local OPAQUE = { "^call ", "^execute ", "^set statement ", "^set password " }
local DESTRUCTIVE = { "^drop table ", "^create or replace table " }

---@param statement CheckedStatement
---@param is_before boolean
---@param destination Endpoint
---@param report Report
local function classify(statement, is_before, destination, report)
    local outline = statement.outline
    if outline:match("^truncate ") then
        local keywords = outline:match("^truncate table ") and "^%a+%s+%a+" or "^%a+"
        statement.text = statement.text:gsub(keywords, "delete from", 1)
        return
    end
    statement.opaque = statements.is_any(outline, OPAQUE)
    statement.outside = not statement.opaque and not statements.is_any(outline, TRANSACTIONAL)
    if is_before and statement.outside and #destination.after > 0 and outline:match(" select ") then
        report:error(statement.place, "this runs before the job's transaction, so it cannot see what the job writes")
    elseif is_before and statements.is_any(outline, DESTRUCTIVE) then
        report:warning(statement.place, "MySQL cannot undo this if the job fails; clear = true can be undone")
    end
end

return database.format({
    name = "mysql",
    syntax = {
        quotes = { ["'"] = "'", ['"'] = '"', ["`"] = "`" },
        escaping = "'\"",
        mysql_comments = true,
        placeholder = "^%?",
    },
    column_type = function(type, key_count)
        if type.kind == "string" or type.kind == "null" then
            -- Each of the key's columns gets an equal share of the index.
            return key_count > 0 and ("varchar(%d)"):format(KEY_CHARACTERS // key_count) or "longtext"
        end
        return TYPES[type.kind] or type.name
    end,
    classify = classify,
})
