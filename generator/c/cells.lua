-- Tables of the plain-text members of a row (tenon/base/cells.h), for rows too wide for straight code.
local lists = require("lists")
local types = require("types")

local cells = {}

---Straight code is quicker to run, and for fewer columns than this, quick enough to compile.
cells.FEWEST = 24

---@param lvalue? string
---@return string? row     A C lvalue for the struct.
---@return string? member
local function split(lvalue)
    local owner, access, member = (lvalue or ""):match("^([%w_]+)([->.]+)([%w_]+)$")
    return owner and (access == "." and owner or "*" .. owner), member
end

---The struct whose own members hold a value's text and its flag, if there is one.
---@param value Value
---@return string?  A C lvalue.
function cells.row_of(value)
    local row = split(value.type == types.string and value.value or value.text)
    return (not value.null or split(value.null) == row) and row or nil
end

---Declares a table of values that all lie in one row.
---@param values Value[]
---@param code Code
---@return string name
function cells.table(values, code)
    local name = code:temp("cells")
    local entries = lists.map(values, function(value)
        local row, text = split(value.type == types.string and value.value or value.text)
        local _, null = split(value.null)
        return null and ("TN_NULLABLE_CELL(%s, %s, %s),"):format(row, text, null)
            or ("TN_CELL(%s, %s),"):format(row, text)
    end)
    code.unit:include("tenon/base/cells.h")
    code:line("static const tn_cell %s[] = {\n%s\n};", name, table.concat(entries, "\n"))
    return name
end

return cells
