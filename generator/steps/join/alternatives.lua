-- Gives a join an index for each alternative of an `or`. Between them they find every row for which the `or` holds
-- or is a row error. They may find others too, since the join still tests the `or` on each row.
local effects = require("effects")
local expr = require("expr")
local lists = require("lists")
local nodes = require("expr.nodes")
local terms = require("steps.join.terms")

---Each index is a copy of the lookup, and several `or`s multiply them.
local MOST_INDEXES, MOST_MULTIPLIED = 64, 8

---What a lookup is searched by.
---@class Index
---@field keys JoinKey[]
---@field low? JoinKey    stored <= probe
---@field high? JoinKey   stored >= probe
---@field only? Expr      It holds only the rows that pass this.
---@field failing? Expr   It finds the rows for which this is a row error, whatever the later terms say.

---@param index Index
---@param role KeyRole|"only"
---@param part table  A JoinKey, or for "only" an Expr.
---@return Index  A copy that has this part too.
local function with(index, role, part)
    local copy = { keys = lists.extend({}, index.keys), low = index.low, high = index.high, only = index.only }
    if role == "key" then
        table.insert(copy.keys, part)
    elseif role == "only" then
        copy.only = terms.conjunction(lists.extend({ index.only }, { part }), part.place)
    else
        copy[role] = part
    end
    return copy
end

---@param index Index
---@param test Expr  It reads one side, and cannot fail.
---@param side? string
---@return Index
local function with_test(index, test, side)
    return side == "lookup" and with(index, "only", test) or with(index, "key", terms.guard(test))
end

---@param index Index
---@param role KeyRole
---@param key JoinKey
---@return Index[]
local function with_key(index, role, key)
    local found = {}
    for _, side in ipairs({ "row", "lookup" }) do
        local field = side == "row" and "probe" or "stored"
        local e = key[field]
        if effects.can_fail(e) then
            table.insert(found, with_test(index, terms.fails(e), side))
            found[#found].failing, key[field] = e, expr.call("unless failing", { e }, e.place)
        end
    end
    table.insert(found, 1, with(index, role, key))
    return found
end

---Conditions of which one holds wherever the term does.
---@param term Expr
---@param join Join
---@return Expr[]?
local function branches(term, join)
    local function call(name, ...)
        return expr.call(name, { ... }, term.place)
    end
    if terms.is_call(term, "or") then
        return terms.operands(term, "or")
    elseif terms.is_call(term, "coalesce") and #term.args == 2 and terms.is_comparison(term.args[1]) then
        local test = term.args[1]
        return nodes.constant(term.args[2]) and { test, call("is null", test.args[1]), call("is null", test.args[2]) }
    end
    for at, operand in ipairs(terms.is_comparison(term) and term.args or {}) do -- day <= coalesce(until, day)
        local choice = terms.unconverted(operand)
        if terms.is_call(choice, "coalesce") and #choice.args > 1 and terms.side_of(choice, join) == "both" then
            local function compare(value)
                local args = lists.map(term.args, terms.unconverted)
                args[at] = value
                return expr.call(term.name, args, term.place)
            end
            local first, rest = choice.args[1], call("coalesce", table.unpack(choice.args, 2))
            return { compare(first), call("and", call("is null", first), compare(rest)) }
        end
    end
    return nil
end

local narrow

---@param indexes Index[]
---@param term Expr
---@param join Join
---@return Index[]?  Nil if the term narrows none of them.
local function narrow_all(indexes, term, join)
    local found, is_narrower = {}, false
    for _, index in ipairs(indexes) do
        local narrowed = not index.failing and narrow(index, term, join)
        is_narrower = is_narrower or narrowed
        lists.extend(found, narrowed or { index })
    end
    local most = #indexes > 1 and math.max(#indexes, MOST_MULTIPLIED) or MOST_INDEXES
    return is_narrower and #found <= most and found or nil
end

---@param index Index
---@param term Expr
---@param join Join
---@return Index[]?  Those that stand for the index and the term together. Nil if the term is of no use to it.
function narrow(index, term, join)
    local side, role, key = terms.side_of(term, join), terms.as_key(term, join)
    if role and key then
        return not index[role] and with_key(index, role, key) or nil
    elseif side ~= "both" then
        local test = effects.can_fail(term) and expr.call("or", { terms.fails(term), term }, term.place) or term
        return { with_test(index, test, side) }
    elseif terms.is_call(term, "and") then
        local found = nil
        for _, operand in ipairs(terms.operands(term, "and")) do
            found = narrow_all(found or { index }, operand, join) or found
        end
        return found
    end
    local found = {}
    for _, branch in ipairs(branches(term, join) or {}) do
        local narrowed = narrow(index, branch, join)
        if not narrowed then
            return nil
        end
        lists.extend(found, narrowed)
    end
    return #found > 0 and found or nil
end

---@param indexes Index[]
---@return integer  The most keys and bounds that one of them has.
local function most_parts(indexes)
    local most = 0
    for _, index in ipairs(indexes) do
        local count = #index.keys - #lists.pluck(index.keys, "guard") + (index.low and 1 or 0) + (index.high and 1 or 0)
        most = math.max(most, count)
    end
    return most
end

---@param join Join  It has the keys and bounds that all its matches share.
---@return Index[]
return function(join)
    local indexes = { { keys = join.keys, low = join.low, high = join.high } }
    local is_repeatable = not lists.find(join:exprs(), effects.is_volatile)
    for _, term in ipairs(is_repeatable and terms.operands(join.condition, "and") or {}) do
        local narrowed = branches(term, join) and narrow_all(indexes, term, join)
        indexes = narrowed and most_parts(narrowed) > most_parts(indexes) and narrowed or indexes
    end
    return indexes
end
