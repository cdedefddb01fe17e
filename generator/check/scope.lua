-- The names that an expression can use at some point of a map.
local diagnostics = require("diagnostics")
local expand_star = require("check.stars")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local types = require("types")

---@class Selected
---@field name string
---@field expr Expr
---@field place Place

---@class MapScope
---@field context JobContext
---@field bindings Binding[]
---@field qualifiers string[]
---@field incomplete boolean  A flow or a value was unsound, so an unknown name may be no new mistake.
---@field catching? boolean   Rows may have left early, so every step's values may be null.
---@field private absent table<Binding, boolean>  Those that are null in some rows that get this far.
---@field private withheld {binding: Binding, why: string}[]
---@field unknown_flow? string  What a message says of a flow that it lacks, where it is not a map's.
---@field private folded table<string, Binding[]>
local Scope = {}
Scope.__index = Scope

---@param context JobContext
---@return MapScope
function Scope.new(context)
    local scope = { context = context, bindings = {}, qualifiers = {}, folded = {}, withheld = {}, incomplete = false }
    scope.absent = {}
    return setmetatable(scope, Scope)
end

---@param bindings Binding[]
function Scope:add(bindings)
    for _, binding in ipairs(bindings) do
        local key = binding.name:lower()
        self.folded[key] = self.folded[key] or {}
        table.insert(self.folded[key], binding)
        table.insert(self.bindings, binding)
        if binding.qualifier and self.qualifiers[#self.qualifiers] ~= binding.qualifier then
            table.insert(self.qualifiers, binding.qualifier)
        end
    end
end

---Notes names that are not in the scope, although a user may well expect them.
---@param bindings Binding[]
---@param why string
function Scope:withhold(bindings, why)
    for _, binding in ipairs(bindings) do
        table.insert(self.withheld, { binding = binding, why = why })
    end
end

---@param field "name"|"qualifier"
---@param name string
---@return string?
function Scope:why_withheld(field, name)
    local found = lists.find(self.withheld, function(each)
        return (each.binding[field] or ""):lower() == name:lower()
    end)
    return found and found.why
end

---@return MapScope
function Scope:copy()
    local scope = Scope.new(self.context)
    scope:add(self.bindings)
    scope.incomplete, scope.withheld, scope.absent = self.incomplete, self.withheld, self.absent
    return scope
end

---@param bindings Binding[]
---@param why string  The error for any other name of this scope.
---@return MapScope
function Scope:only(bindings, why)
    local scope = Scope.new(self.context)
    scope:add(bindings)
    scope:withhold(self.bindings, why)
    scope.incomplete = self.incomplete
    return scope
end

---From here on, every value so far may be null.
function Scope:allow_nulls()
    for _, binding in ipairs(self.bindings) do
        self.absent[binding] = true
    end
end

---The scope of an output that catches rows.
---@param place Place
---@return MapScope
function Scope:for_catching(place)
    local scope = self:copy()
    scope:add(lists.map({ "reason", "step", "message" }, function(name)
        local nullable = name ~= "reason"
        return {
            name = name,
            qualifier = "reject",
            reject = name,
            type = types.string,
            nullable = nullable,
            place = place,
        }
    end))
    scope.catching = true
    return scope
end

---@param binding Binding
---@param place Place
---@return Expr
function Scope:ref(binding, place)
    local ref = graph.ref(binding, place)
    ref.nullable = ref.nullable or self.absent[binding] or (self.catching == true and binding.step ~= nil)
    return ref
end

---@param binding Binding
---@return string
local function full_name(binding)
    return binding.qualifier and binding.qualifier .. "." .. binding.name or binding.name
end

---Keeps the items that pass the test, unless none does.
---@param list Binding[]
---@param test fun(binding: Binding): any
---@return Binding[]
local function prefer(list, test)
    local kept = lists.filter(list, test)
    return #kept > 0 and kept or list
end

---Letter case matters only where it tells two names apart. A `let` hides a column of its name.
---@param qualifier? string
---@param name string
---@return Binding[]
function Scope:candidates(qualifier, name)
    local found = lists.filter(self.folded[name:lower()] or {}, function(binding)
        if qualifier then
            return (binding.qualifier or ""):lower() == qualifier:lower()
        end
        return not binding.reject
    end)
    found = prefer(found, function(binding)
        return binding.name == name and (not qualifier or binding.qualifier == qualifier)
    end)
    return prefer(found, function(binding)
        return not binding.qualifier
    end)
end

---The bindings of one flow, or nil after a report.
---@param qualifier string
---@param place Place
---@return Binding[]?
function Scope:of_flow(qualifier, place)
    local found = lists.filter(self.bindings, function(binding)
        return (binding.qualifier or ""):lower() == qualifier:lower()
    end)
    if #found > 0 then
        return prefer(found, function(binding)
            return binding.qualifier == qualifier
        end)
    elseif self:why_withheld("qualifier", qualifier) then
        self.context.report:error(place, "%s", self:why_withheld("qualifier", qualifier))
    elseif qualifier == "reject" then
        self.context.report:error(place, "'reject' is known only in an output that has 'catch'")
    elseif not self.incomplete then
        local hint = diagnostics.suggest(qualifier, self.qualifiers)
        local what = self.unknown_flow or "is not the main flow or a lookup joined before this"
        self.context.report:error(place, "'%s' %s%s", qualifier, what, hint)
    end
    return nil
end

---@param qualifier? string
---@param name string
---@param place Place
---@return Expr?
function Scope:column(qualifier, name, place)
    local found, report = self:candidates(qualifier, name), self.context.report
    if #found == 1 then
        return self:ref(found[1], place)
    elseif #found > 1 then
        report:error(place, "'%s' is ambiguous: write %s", name, table.concat(lists.map(found, full_name), " or "))
    elseif qualifier then
        local own = self:of_flow(qualifier, place)
        if own then
            report:error(
                place,
                "'%s' has no column '%s'%s",
                qualifier,
                name,
                diagnostics.suggest(name, lists.pluck(own, "name"))
            )
        end
    elseif self:why_withheld("name", name) then
        report:error(place, "%s", self:why_withheld("name", name))
    elseif not self.incomplete then
        local quoted = (place.text or ""):sub(place.from or 1, place.from or 1) == '"'
        local hint = diagnostics.suggest(name, lists.pluck(self.bindings, "name"))
        report:error(place, "unknown column '%s'%s%s", name, hint, quoted and " (text goes in single quotes)" or "")
    end
    return nil
end

---This scope as the expression checker takes it.
---@param over_rows? boolean  Whether aggregates and windows may be used.
---@param alias? fun(name: string, column: Binding?, place: Place, inside: Inside?): Expr?  May give a bare name
---       another meaning than `column`, the one that it has in the scope.
---@return table
function Scope:for_checker(over_rows, alias)
    return {
        job = self.context.job,
        aggregates = over_rows,
        windows = over_rows,
        column = function(qualifier, name, place, inside)
            local found = alias and not qualifier and self:candidates(nil, name)
            local aliased = alias and found and alias(name, #found == 1 and found[1] or nil, place, inside)
            return aliased or self:column(qualifier, name, place)
        end,
        star = function(star, check)
            return expand_star(star, self, check)
        end,
    }
end

---@param text string
---@param place Place
---@return Expr?
function Scope:condition(text, place)
    local ast = expr.parse(text, place, self.context.report)
    return ast and expr.check_condition(ast, self:for_checker(), self.context.report)
end

---@param ast Ast
---@return Expr?  A value that can be kept.
function Scope:value(ast)
    return Scope.typed(expr.check(ast, self:for_checker(), self.context.report))
end

---Checks "expression as name".
---@param text string
---@param place Place
---@return Expr?
---@return string? name
---@return Place
function Scope:named_value(text, place)
    local item = expr.parse_item(text, place, self.context.report)
    place = diagnostics.within(place, text)
    if item and not item.alias then
        self.context.report:error(place, 'write a value as "expression as name"')
    end
    return item and item.alias and self:value(item.ast), item and item.alias, place
end

---Adds a value that a step names. It may hide a column, but not another value.
---@param binding Binding
function Scope:add_value(binding)
    local report, earlier = self.context.report, self:candidates(nil, binding.name)[1]
    if earlier and not earlier.qualifier and earlier.name == binding.name then
        report
            :error(binding.place, "'%s' is already a value of this map", binding.name)
            :note(earlier.place, "it is named here")
    else
        self:add({ binding })
    end
end

---Checks an item of a list of columns: a column, "expression as name" or a star.
---@param text string
---@param place Place
---@param over_rows? boolean  Whether aggregates and windows may be used.
---@return Selected[]?
function Scope:select(text, place, over_rows)
    local report = self.context.report
    local function check(ast)
        return expr.check(ast, self:for_checker(over_rows), report)
    end
    local item = expr.parse_item(text, place, report)
    if not item or item.star then
        return item and expand_star(item, self, check)
    end
    local value = check(item.ast)
    place = diagnostics.within(place, text)
    if value and not item.alias and item.ast.kind ~= "name" then
        report:error(place, 'this column needs a name: end it with "as name"')
        return nil
    end
    return value and { { name = item.alias or value.name, expr = value, place = place } }
end

---A bare `null` has to be kept as some type.
---@param e? Expr
---@return Expr?
function Scope.typed(e)
    return e and e.type == types.null and expr.convert(e, types.string) or e
end

return Scope
