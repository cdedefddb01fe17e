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

---@param statement CheckedStatement
local function classify(statement)
    if statement.outline:match("^truncate ") then
        local keywords = statement.outline:match("^truncate table ") and "^%a+%s+%a+" or "^%a+"
        statement.text = statement.text:gsub(keywords, "delete from", 1)
        return
    end
    statement.opaque = statements.is_any(statement.outline, OPAQUE)
    statement.outside = not statement.opaque and not statements.is_any(statement.outline, TRANSACTIONAL)
end

---Moves the statements that would commit to just outside the transaction, where that keeps their order.
---@param script CheckedStatement[]
---@param option string
---@param destination Endpoint
---@param report Report
local function arrange(script, option, destination, report)
    local is_before, committer = option == "sql_before", nil
    for step = 1, #script do
        local statement = script[is_before and #script + 1 - step or step]
        classify(statement)
        if statement.outside then
            committer = statement
            if is_before and #destination.after > 0 and statement.outline:match(" select ") then
                report:error(statement.place, "MySQL commits here, so this cannot see what the job has written")
            elseif
                is_before and statements.is_any(statement.outline, { "^drop table ", "^create or replace table " })
            then
                report:warning(statement.place, "MySQL cannot undo this if the job fails; clear = true can be undone")
            end
        elseif committer and statement.outline:match("^set ") then
            statement.outside = true
        elseif committer then
            local where = is_before and "first" or "last"
            report
                :error(committer.place, "MySQL commits here, so this must come %s in '%s'", where, option)
                :note(statement.place, "a failed job could not undo this")
            return
        end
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
    arrange = arrange,
})
