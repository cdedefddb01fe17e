-- Splits a join's condition into a hash key, a range and the rest, and adds the map that loads its lookup.
local effects = require("effects")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local lookups = require("sinks.lookup")
local nodes = require("expr.nodes")
local sinks = require("sinks")
local steps = require("steps")

local condition = {}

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
---@param step Join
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
---@param step Join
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

---A join's condition as far as it has been split.
---@class Split
---@field step Join
---@field terms Expr[]     All of them so far.
---@field on_load Expr[]
---@field on_probe Expr[]
---@field guarded {plain: Expr, safe: Expr}[]
---@field checks Join[]
local Split = {}
Split.__index = Split

---Adds a join that only raises the error of a key, for the rows that pass all the terms so far with a lookup row
---for which the key fails. It loads only the lookup rows that fail, or searches only for the main rows that do.
---@param e Expr
---@param side "lookup"|"row"
function Split:add_check(e, side)
    local step, place = self.step, self.step.place
    local check = steps.new("left_join", { place = place, name = step.name, lookup = step.lookup, is_added = true })
    ---@cast check Join
    check:set_match("first")
    check.bindings = graph.bindings(assert(step.lookup), step.name, check, true)
    local function own(whole)
        return whole
            and graph.rewrite(whole, function(node)
                local index = node.kind == "ref" and lists.index_of(step.bindings, node.ref)
                return index and graph.ref(check.bindings[index], node.place) or nil
            end)
    end
    local function own_key(key)
        return key and { stored = own(key.stored), probe = key.probe, nulls_match = key.nulls_match }
    end

    local evaluate = expr.call("is null", { e }, place)
    local fails = expr.call("is null", { expr.call("unless failing", { evaluate }, place) }, place)
    local on_load = lists.extend({}, self.on_load)
    check.keys, check.low, check.high = lists.map(step.keys, own_key), own_key(step.low), own_key(step.high)
    if side == "lookup" then
        table.insert(on_load, fails)
    else
        local one = nodes.int(1, place)
        table.insert(check.keys, { stored = one, probe = expr.call("case", { fails, one }, place) })
    end
    check.on_load = own(conjunction(on_load, place))
    check.condition = own(conjunction(lists.extend(lists.extend({}, self.on_probe), { evaluate }), place))
    table.insert(self.checks, check)
end

---A key or a bound is computed for every row of its side, but may fail only where the terms before it hold.
---@param e Expr
---@param side "lookup"|"row"
---@return Expr  The same, but null where they do not and it would fail.
function Split:guard(e, side)
    local earlier = lists.find(self.guarded, function(each)
        return expr.same(each.plain, e)
    end)
    if earlier or not effects.can_fail(e) then
        return earlier and earlier.safe or e
    end
    local guards, needs_other_side = {}, false
    for _, term in ipairs(self.terms) do
        local reads = side_of(term, self.step) or side
        guards[#guards + 1] = reads == side and not effects.is_volatile(term) and term or nil
        needs_other_side = needs_other_side or reads == "both" or (reads == "row" and side == "lookup")
    end
    local safe = e
    if needs_other_side then
        self:add_check(e, side)
        safe = expr.call("unless failing", { e }, e.place)
    elseif #guards > 0 then
        safe = expr.call("case", { expr.call("and", guards, e.place), e }, e.place)
    end
    table.insert(self.guarded, { plain = e, safe = safe })
    return safe
end

---@param term Expr
function Split:add(term)
    local step = self.step
    local operator, key = comparison(term, step)
    local bound = operator and operator ~= "=" and (operator:sub(1, 1) == "<" and "low" or "high")
    if key and not (bound and step[bound]) then
        key.stored, key.probe = self:guard(key.stored, "lookup"), self:guard(key.probe, "row")
        if bound then
            step[bound] = key
        else
            table.insert(step.keys, key)
        end
    end
    if side_of(term, step) == "lookup" and is_harmless(term) then
        table.insert(self.on_load, term)
    elseif operator ~= "=" then
        table.insert(self.on_probe, term)
    end
    table.insert(self.terms, term)
end

---The lookup's flow is its keys, its bounds and then its columns, of which only those in use are kept.
---@param step Join
local function add_lookup(step)
    local lookup = assert(step.lookup)
    local own = graph.refs(lookup)
    local function loaded(e)
        return graph.rewrite(e, function(node)
            return node.kind == "ref" and own[lists.index_of(step.bindings, node.ref)] or nil
        end)
    end

    local indexed = step:indexed()
    local values = lists.map(lists.pluck(indexed, "stored"), loaded)
    local flow = graph.flow_of(step.name, step.place, lists.extend(lists.extend({}, values), own))
    local output = graph.output(graph.map(lookup, step.place), flow, lists.extend(values, own))
    output.map.loads_lookup = true
    output.where = step.on_load and loaded(step.on_load)
    for index, binding in ipairs(step.bindings) do
        binding.column = flow.columns[#indexed + index]
    end
    local fields = { join = step, needs_origin = step.match.must_agree, has_early_key = lookups.has_compound_key(step) }
    step.sink = sinks.add("lookup", flow, fields)
end

---@param step Join
---@return Step[]  The joins that check its keys, and then itself.
function condition.plan(step)
    local split =
        setmetatable({ step = step, terms = {}, on_load = {}, on_probe = {}, guarded = {}, checks = {} }, Split)
    for _, term in ipairs(conjuncts(step.condition, {})) do
        split:add(term)
    end
    step.condition, step.on_load = conjunction(split.on_probe, step.place), conjunction(split.on_load, step.place)
    local joins = lists.extend(split.checks, { step })
    for _, join in ipairs(joins) do
        add_lookup(join)
    end
    return joins
end

return condition
