-- Long lists of constants, as tables in C (tenon/functions/set.h). They build and run in a time that does not grow
-- with their length, as a chain of comparisons would.
local coerce = require("expr.coerce")
local lists = require("lists")
local statics = require("c.statics")
local types = require("types")

local constants = {}

---@param literal Expr
---@return string
local function initialiser(literal)
    return (literal.c:gsub("^TN_STR%(", "TN_STR_INIT("))
end

---@param unit Unit
---@param hint string
---@param literals Expr[]  Of one type.
---@return string  The name of an array of their values.
function constants.array(unit, hint, literals)
    return statics.list(unit, "const " .. literals[1].type.c, hint, lists.map(literals, initialiser))
end

---@param unit Unit
---@param literals Expr[]  Of the value's type, and not null.
---@param value string
---@return string  C for the position, from 1, of the first that equals the value; or 0.
function constants.position(unit, literals, value)
    local type = literals[1].type
    local unsigned_zero = coerce.is_binary(type) and " + 0" or ""
    local items = lists.map(literals, function(literal)
        return initialiser(literal) .. unsigned_zero
    end)
    unit:include("tenon/functions/set.h")
    local set = unit:once(("set of %s %s"):format(type.c, table.concat(items, ",")), function()
        local array, name = statics.list(unit, "const " .. type.c, "set_items", items), unit:name("constant_set")
        local size = type == types.string and "TN_FN_SET_OF_TEXT" or ("sizeof(%s)"):format(type.c)
        unit:define(("static tn_fn_set %s;"):format(name))
        table.insert(unit:list("setup"), ("tn_fn_set_fill(&%s, %s, %d, %s);"):format(name, array, #items, size))
        return name
    end)
    return type == types.string and ("tn_fn_set_find_text(&%s, %s)"):format(set, value)
        or ("tn_fn_set_find(&%s, &(%s){%s%s}, sizeof(%s))"):format(set, type.c, value, unsigned_zero, type.c)
end

return constants
