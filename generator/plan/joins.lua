-- Splits a join's condition into a hash key, a range and the rest, and adds the map that loads its lookup.
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")

local MIRRORED = { ["<"] = ">", ["<="] = ">=", [">"] = "<", [">="] = "<=" }

---Calls that cannot fail, so that testing them on rows that nothing asks for changes no result.
local HARMLESS = { "and", "or", "not", "=", "<>", "<", "<=", ">", ">=", "is null", "is not null" }

---@param e? Expr
---@param terms Expr[]
---@return Expr[] terms
local function conjuncts(e, terms)
    if e and e.kind == "call" and e.name == "and" then
        for _, arg in ipairs(e.args) do
            conjuncts(arg, terms)
        end
    else
        table.insert(terms, e)
    end
    return terms
end

---@param terms Expr[]
---@param place Place
---@return Expr?
local function conjunction(terms, place)
    local all = terms[1]
    for index = 2, #terms do
        all = expr.call("and", { all, terms[index] }, place)
    end
    return all
end

---@param e Expr
---@param step Step
---@return "lookup"|"row"|"both"|nil  Whose values it reads.
local function side_of(e, step)
    local function reads(own)
        return graph.find(e, function(node)
            return node.kind == "ref" and (node.ref.step == step) == own
        end)
    end
    local lookup, row = reads(true), reads(false)
    return lookup and row and "both" or lookup and "lookup" or row and "row" or nil
end

---A comparison of the lookup with the row, turned so that the lookup is on its left.
---@param term Expr
---@param step Step
---@return string? operator
---@return JoinKey?
local function comparison(term, step)
    local is_equality = term.name == "=" or term.name == "is not distinct from"
    if term.kind ~= "call" or not (is_equality or MIRRORED[term.name]) then
        return nil
    end
    local operator, left, right = term.name, term.args[1], term.args[2]
    if side_of(left, step) == "row" then
        operator, left, right = MIRRORED[operator] or operator, right, left
    end
    if side_of(left, step) ~= "lookup" or side_of(right, step) ~= "row" then
        return nil
    end
    local stored, probe = expr.comparable(left, right)
    local nulls_match = operator == "is not distinct from" and left.nullable and right.nullable
    return is_equality and "=" or operator, { stored = stored, probe = probe, nulls_match = nulls_match }
end

---@param term Expr
---@return boolean
local function is_harmless(term)
    return not graph.find(term, function(node)
        return node.kind == "call" and not lists.index_of(HARMLESS, node.name)
    end)
end

---Sets the step's keys, bounds and conditions.
---@param step Step
local function split_condition(step)
    local on_load, on_probe = {}, {}
    step.keys = {}
    for _, term in ipairs(conjuncts(step.on, {})) do
        local operator, key = comparison(term, step)
        if key and operator == "=" then
            table.insert(step.keys, key)
        elseif key and operator then
            local bound = operator:sub(1, 1) == "<" and "low" or "high"
            step[bound] = step[bound] or key
        end
        if side_of(term, step) == "lookup" and is_harmless(term) then
            table.insert(on_load, term)
        elseif operator ~= "=" then
            table.insert(on_probe, term)
        end
    end
    step.condition, step.on_load = conjunction(on_probe, step.place), conjunction(on_load, step.place)
end

---The lookup's flow is its keys, its bounds and then its columns, of which only those in use are kept.
---@param step Step
return function(step)
    split_condition(step)
    local lookup = assert(step.lookup)
    local own = graph.refs(lookup)
    local function loaded(e)
        return graph.rewrite(e, function(node)
            return node.kind == "ref" and own[lists.index_of(step.bindings, node.ref)] or nil
        end)
    end

    local indexed = graph.indexed(step)
    local values = lists.map(lists.pluck(indexed, "stored"), loaded)
    local flow = graph.flow_of(step.name, step.place, lists.extend(lists.extend({}, values), own))
    local output = graph.output(graph.map(lookup, step.place), flow, lists.extend(values, own))
    output.where = step.on_load and loaded(step.on_load)
    for index, binding in ipairs(step.bindings) do
        binding.column = flow.columns[#indexed + index]
    end
    step.sink = graph.sink(flow, { kind = "lookup", join = step, key_count = #step.keys })
end
