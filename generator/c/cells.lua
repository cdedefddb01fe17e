-- Tables of a row's members (tenon/base/cells.h), for rows too wide for straight code.
local lists = require("lists")
local types = require("types")

local cells = {}

---Straight code is quicker to run, and for fewer columns than this, quick enough to compile.
cells.FEWEST = 24

---@param lvalue? string
---@return string? row     A pointer to the struct.
---@return string? member
local function split(lvalue)
    return (lvalue or ""):match("^([%w_]+)%->([%w_]+)$")
end

---The struct whose own members hold a value's text and its flag, if there is one.
---@param value Value
---@return string?  A pointer.
function cells.row_of(value)
    local row = split(value.type == types.string and value.value or value.text)
    return (not value.null or split(value.null) == row) and row or nil
end

---@param code Code
---@param c_type string
---@param entries string[]
---@return string name
local function declare(code, c_type, entries)
    local name = code:temp("table")
    code.unit:include("tenon/base/cells.h")
    code:line("static const %s %s[] = {\n%s\n};", c_type, name, table.concat(entries, "\n"))
    return name
end

---Declares a table of texts that all lie in one row.
---@param values Value[]
---@param code Code
---@return string name
---@return string? row
function cells.table(values, code)
    local entries = lists.map(values, function(value)
        local row, text = split(value.type == types.string and value.value or value.text)
        local _, null = split(value.null)
        return (null and "TN_NULLABLE_CELL(*%s, %s, %s)," or "TN_CELL(*%s, %s),"):format(row, text, null)
    end)
    return declare(code, "tn_cell", entries), cells.row_of(values[1])
end

---Sets members of `out`. Those that come straight from members of `in` are copied through a table.
---@param assignments {target: Value, value: Value}[]
---@param code Code
function cells.copy(assignments, code)
    local entries = {}
    for _, each in ipairs(assignments) do
        for _, form in ipairs({ "value", "text", "null" }) do
            local target, row, member = each.target[form], split(each.value[form])
            if target and row == "in" then
                table.insert(entries, ("TN_MEMBER_COPY(*out, %s, *in, %s),"):format(select(2, split(target)), member))
            elseif target then
                code:line("%s = %s;", target, each.value[form] or "false")
            end
        end
    end
    if #entries > 0 then
        code:line("tn_copy_members(out, in, %s, %d);", declare(code, "tn_member_copy", entries), #entries)
    end
end

return cells
