-- Defines the structs and arrays at file scope through which a job describes itself to the runtime.
local c = require("c")
local lists = require("lists")

local statics = {}

---A struct's members by name. A string is a C expression, and a table is an inner struct. C fills in the members
---that are zero, false or NULL, so those are left out.
---@alias Members table<string, string|integer|boolean|table|nil>

local WIDTH = 110
local INDENT = 4

---The members that say what a struct describes stand first. The others follow in alphabetical order.
local LEADING = { "name", "flow", "title", "key", "column", "pattern", "sql", "path", "file", "source" }

local ZEROS = { [false] = true, [0] = true, NULL = true }

---@param members Members
---@return string[]  Such as ".name = value".
local function designations(members)
    local names, listed = lists.extend({}, LEADING), {}
    for _, name in ipairs(lists.keys(members)) do
        names[#names + 1] = not lists.index_of(LEADING, name) and name or nil
    end
    for _, name in ipairs(names) do
        local value = members[name]
        local inner = type(value) == "table" and designations(value)
        if inner and #inner == 1 then
            table.insert(listed, "." .. name .. inner[1])
        elseif inner and #inner > 1 then
            table.insert(listed, (".%s = {%s}"):format(name, table.concat(inner, ", ")))
        elseif not inner and value ~= nil and not ZEROS[value] then
            table.insert(listed, (".%s = %s"):format(name, value))
        end
    end
    return listed
end

---Puts the items on one line if they fit, and otherwise fills lines with them.
---@param unit Unit
---@param declaration string
---@param items string[]
---@param is_tall? boolean
local function define(unit, declaration, items, is_tall)
    local line = ("static %s = {%s};"):format(declaration, #items > 0 and table.concat(items, ", ") or "0")
    if #items == 0 or (#line <= WIDTH and not line:find("\n")) then
        return unit:define(line)
    end
    local lines = {}
    for _, item in ipairs(items) do
        local joined = #lines > 0 and ("%s %s,"):format(lines[#lines], item)
        if joined and not is_tall and INDENT + #joined <= WIDTH and not joined:find("\n") then
            lines[#lines] = joined
        else
            table.insert(lines, item .. ",")
        end
    end
    unit:define(("static %s = {\n%s\n};"):format(declaration, table.concat(lines, "\n")))
end

---@param members Members|string  Or all the members in order, as C.
---@return string
function statics.initialiser(members)
    local listed = type(members) == "table" and table.concat(designations(members), ", ") or members
    return ("{%s}"):format(listed == "" and "0" or listed)
end

---@param unit Unit
---@param type string  With `const`, unless --set or the runtime changes it.
---@param hint string
---@param members Members
---@return string  Its name.
function statics.struct(unit, type, hint, members)
    local name = unit:name(hint)
    define(unit, type .. " " .. name, designations(members))
    return name
end

---An array of C expressions.
---@param unit Unit
---@param type string  With `const`, unless the job changes it.
---@param hint string
---@param items string[]
---@param is_tall? boolean  Items that do not fit on one line take a line each.
---@return string  Its name, or NULL where there are no items.
function statics.list(unit, type, hint, items, is_tall)
    if #items == 0 then
        return "NULL"
    end
    local name = unit:name(hint)
    define(unit, ("%s %s[]"):format(type, name), items, is_tall)
    return name
end

---An array of structs.
---@param unit Unit
---@param type string
---@param hint string
---@param items (Members|string)[]
---@return string
function statics.array(unit, type, hint, items)
    return statics.list(unit, type, hint, lists.map(items, statics.initialiser), true)
end

---The same, with an empty item after the last.
---@param unit Unit
---@param type string
---@param hint string
---@param items (Members|string)[]
---@return string
function statics.terminated_array(unit, type, hint, items)
    return statics.array(unit, type, hint, #items > 0 and lists.extend(lists.extend({}, items), { {} }) or items)
end

---An array of the names of an endpoint's columns.
---@param endpoint Endpoint
---@param unit Unit
---@return string  Its name. A flow's destinations share one array.
function statics.column_names(endpoint, unit)
    local names = lists.map(lists.pluck(endpoint.columns, "name"), c.string)
    return unit:once(("names of %s: %s"):format(endpoint.flow, table.concat(names)), function()
        return statics.list(unit, "const char *const", endpoint.flow .. "_names", names)
    end)
end

return statics
