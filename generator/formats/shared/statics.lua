-- Defines the tables and structures through which a job describes a document to the runtime.
local lists = require("lists")

local statics = {}

---@param unit Unit
---@param type string  With `const`, unless the job changes it.
---@param hint string
---@param items string[]  The fields of each item, without braces.
---@return string  Its name, or NULL where there are no items.
function statics.array(unit, type, hint, items)
    if #items == 0 then
        return "NULL"
    end
    local name = unit:name(hint)
    unit:define(("static %s %s[] = {\n{%s},\n};"):format(type, name, table.concat(items, "},\n{")))
    return name
end

---@param unit Unit
---@param type string  With `const`, unless --set or the runtime changes it.
---@param hint string
---@param fields table<string, string|integer|boolean|nil>
---@return string  Its name.
function statics.struct(unit, type, hint, fields)
    local name = unit:name(hint)
    local lines = lists.map(lists.keys(fields), function(field)
        return (".%s = %s,"):format(field, fields[field])
    end)
    unit:define(("static %s %s = {\n%s\n};"):format(type, name, table.concat(lines, "\n")))
    return name
end

return statics
