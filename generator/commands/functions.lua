-- `tenon functions`: the reference to operators and functions, which is also docs/functions.md.
local functions = require("expr.functions")
local lists = require("lists")

local HEAD = [[
# Functions

Every operator and function of [expressions](expressions.md). `tenon functions` prints this page from the table that
the generator works by.

A result is null when any argument is, unless its row says otherwise. `time` is a date or a timestamp, and date formats
are listed under [types](types.md#formats).
]]

---@param text string
---@return string
local function code(text)
    return "`" .. text .. "`"
end

---@param row Function
---@return string
local function describe(row)
    local aliases = row.aliases and " Also " .. table.concat(lists.map(row.aliases, code), ", ") .. "." or ""
    local cells = {
        code(row.usage),
        row.doc .. (row.nulls and " " .. row.nulls or "") .. aliases,
        code(row.example[1]),
        row.example[2] and code(row.example[2]) or "null",
    }
    return "| " .. table.concat(cells, "\0"):gsub("|", "\\|"):gsub("%z", " | ") .. " |"
end

return {
    summary = "Print the reference to operators and functions, as Markdown",
    arguments = function() end,
    run = function()
        io.stdout:write(HEAD)
        for _, family in ipairs(functions.families) do
            io.stdout:write(("\n## %s\n\n%s"):format(family.title, family.note and family.note .. "\n\n" or ""))
            io.stdout:write("| Written | Gives | Example | Result |\n|---|---|---|---|\n")
            for _, row in ipairs(family) do
                io.stdout:write(row.usage and describe(row) .. "\n" or "")
            end
        end
    end,
}
