-- A call that is being checked: what a row of the table of functions is given to work with.
local coerce = require("expr.coerce")
local lists = require("lists")
local nodes = require("expr.nodes")
local types = require("types")

---@class Call
---@field row Function
---@field place Place
---@field report Report
---@field job Job  Only in a call that the spec wrote.
---@field private rows table<string, Function>
local Call = {}
Call.__index = Call

---@param rows table<string, Function>  The built-in functions.
---@param row Function
---@param place Place
---@param report Report
---@return Call
function Call.new(rows, row, place, report)
    return setmetatable({ rows = rows, row = row, place = place, report = report }, Call)
end

---@param at { place: Place }
---@param format string
---@param ... any
---@return nil
function Call:refuse(at, format, ...)
    self.report:error(at.place, "%s", format:format(...))
end

---@param type Type
---@param args Expr[]
---@param nullable? boolean  By default, when an argument is.
---@return Expr
function Call:result(type, args, nullable)
    local e = nodes.call(self.row.name, type, args, self.place, nullable)
    e.kind, e.definition = self.row.kind or "call", self.row
    return e
end

---The user's own words for a value, and its type.
---@param e Expr
---@return string
function Call.describe(e)
    local place = e.place or {}
    local words = place.text and place.from and place.text:sub(place.from, place.to) or ""
    return (#words > 0 and #words <= 40) and ("%s (%s)"):format(words, e.type.name) or e.type.name
end

---Says how to mend text that stands where another type is needed, or the other way round.
---@param e Expr
---@param wanted Type
---@return string
function Call.cast_hint(e, wanted)
    if e.type == types.string and nodes.constant(e) and coerce.is_time(wanted) then
        return ("; write %s '%s'"):format(wanted.name, e.text:sub(1, 40))
    elseif e.type == types.string then
        return ("; text is never converted implicitly: write cast(... as %s)"):format(wanted.name)
    end
    return (wanted == types.string or (wanted == types.int and types.is_number(e.type)))
            and ("; write cast(... as %s)"):format(wanted.name)
        or ""
end

---@param verb string
---@param a Expr
---@param b Expr
---@return nil
function Call:refuse_pair(verb, a, b)
    local hint = a.type == types.string and Call.cast_hint(a, b.type)
        or b.type == types.string and Call.cast_hint(b, a.type)
    return self:refuse(self, "cannot %s %s with %s%s", verb, Call.describe(a), Call.describe(b), hint or "")
end

---Converts values to their common type.
---@param list Expr[]
---@return Expr[]?
function Call:unify(list)
    local type, misfit = coerce.common_type_of(list)
    if not type then
        local first = lists.find(list, function(e)
            return e.type ~= types.null
        end)
        return self:refuse_pair("mix", first --[[@as Expr]], misfit --[[@as Expr]])
    end
    return lists.map(list, function(e)
        return coerce.convert(e, type)
    end)
end

---@param from Type
---@param to Type
---@return boolean
local function widens(from, to)
    if to.kind == "decimal" or coerce.is_binary(to) or to == types.timestamp then
        return coerce.common_type(from, to) == to
    end
    return from == to or from == types.null
end

---@param e Expr
---@param type Type
---@return Expr?
function Call:demand(e, type)
    if not widens(type.kind == "decimal" and coerce.tight_type(e) or e.type, type) then
        local format = "'%s' needs %s here, not %s%s"
        return self:refuse(e, format, self.row.name, type.name, Call.describe(e), Call.cast_hint(e, type))
    end
    return coerce.operand(e, type)
end

---@param args Expr[]
---@param type_at fun(index: integer): Type
---@return Expr[]?
function Call:demand_all(args, type_at)
    local converted = lists.map(args, function(arg, index)
        return self:demand(arg, type_at(index))
    end)
    return #converted == #args and converted or nil
end

---A bare null counts as an int.
---@param e Expr
---@return Expr?
function Call:number(e)
    if e.type ~= types.null and not types.is_number(e.type) then
        local hint = e.type == types.string
            and (self.row.name == "+" and "; || joins text" or Call.cast_hint(e, types.int))
        return self:refuse(e, "'%s' needs a number, not %s%s", self.row.name, Call.describe(e), hint or "")
    end
    return e.type == types.null and coerce.convert(e, types.int) or e
end

---@param e Expr
---@param what string
---@return string?
function Call:constant(e, what)
    local function is_argument(node)
        return node.is_argument
    end
    if nodes.find(e, is_argument) then -- Each call of the define will tell.
        return nil
    end
    return nodes.constant(e) or self:refuse(e, "%s of '%s' must be a constant", what, self.row.name)
end

---@param args Expr[]
---@return Expr?
function Call:match_signature(args)
    local best, best_cost = nil, math.huge
    for _, signature in ipairs(self.row.signatures) do
        local cost = #signature.takes == #args and 0 or math.huge
        for index, type in ipairs(cost == 0 and signature.takes or {}) do
            cost = cost + (args[index].type == type and 0 or widens(args[index].type, type) and 1 or 100)
        end
        if cost < best_cost then
            best, best_cost = signature, cost
        end
    end
    if not best then
        return self:refuse_count(args)
    end
    local converted = self:demand_all(args, function(index)
        return best.takes[index]
    end)
    local e = converted and self:result(best.gives, converted)
    if not e then
        return nil
    end
    e.signature = best
    if self.row.refine then
        return self.row.refine(self, e)
    end
    return e
end

---@param args Expr[]
---@return nil
function Call:refuse_count(args)
    local count = #args == 1 and "1 argument" or #args .. " arguments"
    return self:refuse(self, "'%s' cannot take %s; write %s", self.row.name, count, self.row.usage)
end

---@param args Expr[]
---@return Expr?
function Call:check(args)
    local row = self.row
    if row.signatures then
        return self:match_signature(args)
    elseif row.arity and (#args < row.arity[1] or #args > (row.arity[2] or #args)) then
        return self:refuse_count(args)
    end
    return row.check(self, args)
end

---Checks a call of another built-in function in this one's place. A missing argument has been reported already.
---@param name string
---@param ... Expr?
---@return Expr?
function Call:delegate(name, ...)
    local args = { ... }
    for index = 1, select("#", ...) do
        if not args[index] then
            return nil
        end
    end
    return self:delegate_all(name, args)
end

---@param name string
---@param args Expr[]
---@return Expr?
function Call:delegate_all(name, args)
    return Call.new(self.rows, self.rows[name], self.place, self.report):check(args)
end

return Call
