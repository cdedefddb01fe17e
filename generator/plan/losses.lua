-- Finds where a map could lose rows by an oversight, so that the job counts them and warns.
local effects = require("effects")
local expr = require("expr")
local functions = require("expr.functions")
local graph = require("graph")
local lists = require("lists")

---Those that evaluate their own arguments, and are still null only if one of them is.
local PASSES_NULL_ON = { "and", "or", "key", "cast", "||", "coalesce", "least", "greatest", "strptime" }

---The parts of an expression of which one is null whenever the whole is.
---@param e Expr
---@param found Expr[]
---@param seen table<any, boolean>
---@return Expr[] found
local function sources_of_null(e, found, seen)
    if not e.nullable or seen[e.ref or e] then
        return found
    end
    seen[e.ref or e] = true
    if e.kind == "call" and (not functions.of(e).emit or lists.index_of(PASSES_NULL_ON, e.name)) then
        for _, arg in ipairs(e.args) do
            sources_of_null(arg, found, seen)
        end
    else
        table.insert(found, e)
    end
    return found
end

---A condition that stops at a null may not have reached an operand that fails, so this test never fails.
---@param e Expr
---@return Expr
local function is_null(e)
    local test = expr.call("is null", { e }, e.place)
    return e.kind == "call" and expr.call("unless failing", { test }, e.place) or test
end

---@param map Map
---@return Expr?  Holds for a row that no output takes only because each one's condition is null.
local function null_conditions(map)
    local conditions = {}
    for _, output in ipairs(map.outputs) do
        if not output.catches then
            if not (output.where and output.where.nullable) or effects.is_volatile(output.where) then
                return nil
            end
            table.insert(conditions, output.where)
        end
    end
    -- Most rows are told by a few null flags, so that their conditions are not evaluated again.
    local sources = conditions[1] and sources_of_null(conditions[1], {}, {}) or {}
    if #sources == 0 then
        return nil
    end
    local may_be_null = expr.call("or", lists.map(sources, is_null), map.place)
    return expr.call("and", lists.extend({ may_be_null }, lists.map(conditions, is_null)), map.place)
end

---@param map Map
return function(map)
    map.null_conditions = not graph.catches(map, "filtered") and null_conditions(map) or nil
    for _, step in ipairs(map.steps) do
        step.drops_unmatched = step.leaves_as == "unmatched" and not graph.catches(map, "unmatched")
    end
end
