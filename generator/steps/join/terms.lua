-- Reads the terms of a join's condition: which side each is about, and which of them an index can serve.
local effects = require("effects")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local nodes = require("expr.nodes")

local terms = {}

local MIRRORED = { ["<"] = ">", ["<="] = ">=", [">"] = "<", [">="] = "<=" }

---@param e Expr
---@param name string
---@return boolean
function terms.is_call(e, name)
    return e.kind == "call" and e.name == name
end

---@param e? Expr
---@param name "and"|"or"
---@param found? Expr[]
---@return Expr[]  The operands of a chain of that operator.
function terms.operands(e, name, found)
    found = found or {}
    if e and terms.is_call(e, name) then
        for _, arg in ipairs(e.args) do
            terms.operands(arg, name, found)
        end
    else
        table.insert(found, e)
    end
    return found
end

---@param list Expr[]
---@param place Place
---@return Expr?
function terms.conjunction(list, place)
    local all = list[1]
    for index = 2, #list do
        all = expr.call("and", { all, list[index] }, place)
    end
    return all
end

---@param e Expr
---@param step Join
---@return "lookup"|"row"|"both"|nil  Whose values it reads.
function terms.side_of(e, step)
    local function reads(own)
        return graph.find(e, function(node)
            return node.kind == "ref" and (node.ref.step == step) == own
        end)
    end
    local lookup, row = reads(true), reads(false)
    return lookup and row and "both" or lookup and "lookup" or row and "row" or nil
end

---@param e Expr
---@return boolean
function terms.is_comparison(e)
    return e.kind == "call" and (e.name == "=" or e.name == "is not distinct from" or MIRRORED[e.name] ~= nil)
end

---@param e Expr  An operand of a comparison.
---@return Expr  As the spec has it.
function terms.unconverted(e)
    return terms.is_call(e, "key") and terms.unconverted(e.args[1]) or e
end

---@alias KeyRole "key"|"low"|"high"

---@param term Expr
---@param step Join
---@return KeyRole?
---@return JoinKey?
local function comparison(term, step)
    if not terms.is_comparison(term) then
        return nil
    end
    local operator, left, right = term.name, term.args[1], term.args[2]
    if terms.side_of(left, step) == "row" then
        operator, left, right = MIRRORED[operator] or operator, right, left
    end
    if terms.side_of(left, step) ~= "lookup" or terms.side_of(right, step) ~= "row" then
        return nil
    end
    local stored, probe = expr.comparable(left, right)
    local nulls_match = operator == "is not distinct from" and left.nullable and right.nullable
    local key = { stored = stored, probe = probe, nulls_match = nulls_match, is_strict = #operator == 1 }
    return not MIRRORED[operator] and "key" or operator:sub(1, 1) == "<" and "low" or "high", key
end

---A term such as `until is null or day < until`, in either order.
---@param term Expr
---@param step Join
---@return KeyRole?
---@return JoinKey?
local function open_bound(term, step)
    local either = terms.operands(term, "or")
    for index, test in ipairs(#either == 2 and not effects.can_fail(term) and either or {}) do
        local role, key = comparison(either[3 - index], step)
        local is_bound = key and role ~= "key" and terms.is_call(test, "is null")
        if key and is_bound and expr.same(test.args[1], terms.unconverted(key.stored)) then
            key.is_open = true
            return role, key
        end
    end
    return nil
end

---What an index can make of a term.
---@param term Expr
---@param step Join
---@return KeyRole?
---@return JoinKey?
function terms.as_key(term, step)
    return (terms.is_call(term, "or") and open_bound or comparison)(term, step)
end

---@param e Expr
---@return Expr  A condition that holds where `e` is a row error.
function terms.fails(e)
    local evaluate = expr.call("is null", { e }, e.place)
    return expr.call("is null", { expr.call("unless failing", { evaluate }, e.place) }, e.place)
end

---@param test Expr  Over the values before the join.
---@return JoinKey  A key that is null, and so finds nothing, unless the test holds.
function terms.guard(test)
    local one = nodes.int(1, test.place)
    return { stored = one, probe = expr.call("case", { test, one }, test.place), guard = test }
end

---@param e Expr
---@param bindings Binding[]
---@param refs Expr[]
---@return Expr  The same, reading each of `refs` in place of its binding.
function terms.moved(e, bindings, refs)
    return graph.rewrite(e, function(node)
        return node.kind == "ref" and refs[lists.index_of(bindings, node.ref)] or nil
    end)
end

return terms
