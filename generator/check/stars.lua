-- Expands `*` and `flow.*`, with their `exclude` and `replace`.
local diagnostics = require("diagnostics")
local lists = require("lists")

---Letter case matters only where it tells two names apart.
---@param columns Selected[]
---@param wanted {name: string, place: Place}
---@param verb string
---@param report Report
---@return Selected[]
local function named(columns, wanted, verb, report)
    local alike = lists.filter(columns, function(column)
        return column.name:lower() == wanted.name:lower()
    end)
    local exact = lists.filter(alike, function(column)
        return column.name == wanted.name
    end)
    if #alike == 0 then
        local hint = diagnostics.suggest(wanted.name, lists.pluck(columns, "name"))
        report:error(wanted.place, "there is no column '%s' to %s%s", wanted.name, verb, hint)
    end
    return #exact > 0 and exact or alike
end

---@param star Star
---@param scope MapScope
---@param check fun(ast: Ast): Expr?  For the replacements.
---@return Selected[]?
return function(star, scope, check)
    ---@type Binding[]?
    local bindings = lists.filter(scope.bindings, function(binding)
        return binding.column
    end)
    if star.flow then
        bindings = scope:of_flow(star.flow, star.place)
    end
    if not bindings or (not star.flow and scope.incomplete) then
        return nil
    end
    local report, is_replaced, sound = scope.context.report, {}, true
    local columns = lists.map(bindings, function(binding)
        return { name = binding.name, expr = scope:ref(binding, star.place), place = star.place }
    end)
    for _, excluded in ipairs(star.exclude) do
        local dropped = named(columns, excluded, "exclude", report)
        columns = lists.filter(columns, function(column)
            return not lists.index_of(dropped, column)
        end)
    end
    for _, replacement in ipairs(star.replace) do
        local found, value = named(columns, replacement, "replace", report), check(replacement.ast)
        if #found > 1 then
            report:error(replacement.place, "several columns are named '%s'; say which to replace", replacement.name)
        elseif is_replaced[found[1]] then
            report:error(replacement.place, "'%s' is replaced twice", replacement.name)
        elseif found[1] and value then
            found[1].expr, found[1].place, is_replaced[found[1]] = value, replacement.place, true
        end
        sound = sound and value ~= nil
    end
    return sound and columns or nil
end
