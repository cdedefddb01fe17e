-- Splits a join's condition into a hash key, a range and the rest, and gives the steps that it runs as.
local alternatives = require("steps.join.alternatives")
local effects = require("effects")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local load_lookup = require("steps.join.load")
local steps = require("steps")
local terms = require("steps.join.terms")

local condition = {}

---Whether testing a term on rows that nothing asks for can change no result.
---@param term Expr
---@return boolean
local function is_harmless(term)
    return not effects.can_fail(term)
        and not graph.find(term, function(node)
            return node.definition and (node.definition.volatile or node.definition.expands)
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
    local refs = lists.map(check.bindings, function(binding)
        return graph.ref(binding, place)
    end)
    local function own(whole)
        return whole and terms.moved(whole, step.bindings, refs)
    end
    local function own_key(key)
        return key and setmetatable({ stored = own(key.stored) }, { __index = key })
    end

    local on_load = lists.extend({}, self.on_load)
    check.keys, check.low, check.high = lists.map(step.keys, own_key), own_key(step.low), own_key(step.high)
    if side == "lookup" then
        table.insert(on_load, terms.fails(e))
    else
        table.insert(check.keys, terms.guard(terms.fails(e)))
    end
    local on_probe = lists.extend(lists.extend({}, self.on_probe), { expr.call("is null", { e }, place) })
    check.on_load, check.condition = own(terms.conjunction(on_load, place)), own(terms.conjunction(on_probe, place))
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
        local reads = terms.side_of(term, self.step) or side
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
    local role, key = terms.as_key(term, step)
    if role and key and (role == "key" or not step[role]) then
        key.stored, key.probe = self:guard(key.stored, "lookup"), self:guard(key.probe, "row")
        if role == "key" then
            table.insert(step.keys, key)
        else
            step[role] = key
        end
    end
    if terms.side_of(term, step) == "lookup" and is_harmless(term) then
        table.insert(self.on_load, term)
    elseif role ~= "key" then
        table.insert(self.on_probe, term)
    end
    table.insert(self.terms, term)
end

---The join searches its last index itself. Each of the others has a step before it, which leaves its matches in the row.
---@param join Join
local function add_searches(join)
    local indexes = alternatives(join)
    join.searches = lists.map(indexes, function(index, number)
        local fields = { place = join.place, name = join.name, lookup = join.lookup, match = join.match }
        fields.is_added, fields.keeps_unmatched, fields.order = true, false, {}
        local search = number == #indexes and join or steps.new("left_join", fields) --[[@as Join]]
        search.owner, search.only, search.failing = join, index.only, index.failing
        search.keys, search.low, search.high = index.keys, index.low, index.high
        return search
    end)
end

---@param step Join
---@return Step[]  The joins that check its keys, its other searches, and then itself.
function condition.plan(step)
    local split =
        setmetatable({ step = step, terms = {}, on_load = {}, on_probe = {}, guarded = {}, checks = {} }, Split)
    for _, term in ipairs(terms.operands(step.condition, "and")) do
        split:add(term)
    end
    step.condition = terms.conjunction(split.on_probe, step.place)
    step.on_load = terms.conjunction(split.on_load, step.place)
    local planned = {}
    for _, join in ipairs(lists.extend(split.checks, { step })) do
        add_searches(join)
        load_lookup(join)
        lists.extend(planned, join.searches)
    end
    return planned
end

return condition
