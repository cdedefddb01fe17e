-- Checks the outputs of a map: their columns, their clauses, and the outputs that add rows `into` them.
local Scope = require("check.scope")
local columns = require("check.columns")
local diagnostics = require("diagnostics")
local endpoints = require("check.endpoints")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local options = require("options")
local types = require("types")
local words = require("spec.words")

local outputs = {}

local NOT_WITH_INTO = { "to", "group_by", "order_by", "limit", "distinct", "after", "min_rows", "max_rows" }

---An output between its own check and that of the others, which may widen its types. One that
---has `into` is an adder.
---@class Pending
---@field output Output
---@field given table
---@field selected? Selected[]  Nil if any column is unsound.
---@field adders Pending[]       The outputs that add rows into it.

---@param texts string[]
---@param place Place
---@param scope MapScope
---@return Selected[]?
local function check_columns(texts, place, scope)
    local selected, sound = {}, true
    for _, text in ipairs(texts) do
        local more = scope:select(text, place, true)
        sound = sound and more ~= nil
        lists.extend(selected, more or {})
    end
    if sound then
        columns.check_names(selected --[[@as Column[] ]], place, '; rename one with "as"', scope.context.report)
    end
    return sound and selected or nil
end

---A term of `group_by` or `order_by`, which may be a column's name or its number.
---@param ast table
---@param selected Selected[]
---@param scope MapScope
---@param is_order boolean  There, as in SQL, the output's own names come first.
---@return Expr?
local function check_term(ast, selected, scope, is_order)
    local function alias(name)
        local column = lists.find(selected, function(each)
            return each.name == name
        end) or lists.find(selected, function(each)
            return each.name:lower() == name:lower()
        end)
        return column and column.expr
    end
    local place, report = ast.place, scope.context.report
    local number = place.text:sub(place.from, place.to):match("^%d+$")
    local term = is_order and ast.kind == "name" and not ast.qualifier and alias(ast.name) or nil
    if number then
        term = (selected[tonumber(number)] or {}).expr
        if not term then
            report:error(place, "a number here stands for a column, from 1 to %d", #selected)
        end
    else
        term = term or expr.check(ast, scope:for_checker(is_order, alias), report)
    end
    if term and (graph.find_kind(term, "window") or (not is_order and graph.find_kind(term, "aggregate"))) then
        report:error(place, "this is known only after the rows are %s", is_order and "sorted" or "grouped")
        return nil
    end
    -- A sort key that is a column takes its type with it, once `into` has had its say.
    return is_order and lists.index_of(lists.pluck(selected, "expr"), term) and term or Scope.typed(term)
end

---@param e Expr
---@param known Expr[]
---@return Expr?  A column that `e` reads outside aggregates and outside any of `known`.
local function stray_ref(e, known)
    local is_known = lists.find(known, function(each)
        return expr.same(each, e)
    end)
    if is_known or e.kind == "aggregate" then
        return nil
    end
    for _, arg in ipairs(e.args or {}) do
        local stray = stray_ref(arg, known)
        if stray then
            return stray
        end
    end
    return e.kind == "ref" and e or nil
end

---@param given table
---@param selected Selected[]
---@param place Place
---@param scope MapScope
---@return Clauses?
local function check_clauses(given, selected, place, scope)
    local report = scope.context.report
    local clauses = { distinct = given.distinct, limit = given.limit }
    clauses.order_by = lists.map(given.order_by or {}, function(text)
        local order = expr.parse_order(text, place, report)
        local term = order and check_term(order.ast, selected, scope, true)
        return order and term and { expr = term, descending = order.descending, nulls_first = order.nulls_first }
    end)
    local keys = lists.map(given.group_by or {}, function(text)
        local ast = expr.parse(text, place, report)
        return ast and check_term(ast, selected, scope, false)
    end)

    local all, has = lists.extend(lists.pluck(selected, "expr"), lists.pluck(clauses.order_by, "expr")), {}
    for _, e in ipairs(all) do
        has.aggregate = has.aggregate or graph.find_kind(e, "aggregate")
        has.window = has.window or graph.find_kind(e, "window")
    end
    clauses.group_by = (#keys > 0 or has.aggregate) and keys or nil
    for _, e in ipairs(clauses.group_by and #keys == #(given.group_by or {}) and all or {}) do
        local stray = stray_ref(e, keys)
        if stray then
            local message =
                "'%s' can differ within a group: add it to 'group_by', or use an aggregate such as first(%s)"
            report:error(stray.place, message, stray.name, stray.name)
        end
    end
    if clauses.distinct and has.window then
        report:error(
            has.window.place,
            "%s cannot stand with 'distinct'; use it in a map of this output",
            has.window.name
        )
    end
    return (clauses.group_by or #clauses.order_by > 0 or clauses.distinct or clauses.limit or has.window) and clauses
        or nil
end

---@param node Node
---@param map Map
---@param scope MapScope
---@return Pending
local function check_output(node, map, scope)
    local given = options.check(node, words.output.options, scope.context.report)
    local output = { name = node.name, place = node.place, map = map }
    if given.catch and #given.catch > 0 then
        output.catches, scope = given.catch, scope:for_catching(node.place)
    end
    output.where = given.where and scope:condition(given.where, node.place)
    local selected = given.columns and check_columns(given.columns, node.place, scope)
    output.clauses = selected and check_clauses(given, selected, node.place, scope)
    return { output = output, given = given, selected = selected, adders = {} }
end

---Puts an adder's columns in the order of its target's.
---@param adder Pending
---@param target Pending
---@param report Report
---@return boolean sound
local function align(adder, target, report)
    local place = diagnostics.within(adder.output.place, "into")
    for _, name in ipairs(NOT_WITH_INTO) do
        if adder.given[name] ~= nil then
            report:error(diagnostics.within(place, name), "with 'into', '%s' belongs to '%s'", name, target.output.name)
        end
    end
    if not adder.selected or not target.selected then
        return false
    end
    local aligned = lists.map(target.selected, function(column)
        return (lists.find(adder.selected, function(own)
            return own.name == column.name
        end))
    end)
    if #aligned ~= #target.selected or #aligned ~= #adder.selected then
        local names = table.concat(lists.pluck(target.selected, "name"), ", ")
        report:error(place, "to go into '%s', this output needs its columns: %s", target.output.name, names)
        return false
    end
    adder.selected = aligned

    local clauses, own = target.output.clauses, lists.pluck(target.selected, "expr")
    for _, column in ipairs(lists.extend(lists.extend({}, aligned), target.selected)) do
        if
            graph.find_kind(column.expr, "window")
            or graph.find_kind(column.expr, "aggregate")
            or (clauses or {}).group_by
        then
            report:error(column.place, "rows that 'into' brings together are grouped or numbered in a map of their own")
            return false
        end
    end
    for _, key in ipairs(clauses and clauses.order_by or {}) do
        -- Columns that are equal here may differ in the adder's rows, so a key has to be one of them.
        local meant = lists.index_of(own, key.expr) and { key.expr }
            or lists.filter(own, function(e)
                return expr.same(e, key.expr)
            end)
        if #meant ~= 1 then
            report:error(key.expr.place, "an output that others go 'into' is sorted by the names of its own columns")
        end
        key.expr = meant[1] or key.expr
    end
    return true
end

---Gives an output and its adders one flow, of types that hold all their values.
---@param pending Pending
---@param context JobContext
---@return Flow
local function flow_of(pending, context)
    local feeders = lists.extend({ pending }, pending.adders)
    local flow_columns = lists.map(pending.selected, function(selected, index)
        local column = { name = selected.name, type = types.null, nullable = false, place = selected.place }
        for _, feeder in ipairs(feeders) do
            local own = feeder.selected[index]
            local common = expr.common_type(column.type, own.expr.type)
            if not common then
                local message = "'%s' is %s here, but %s in '%s'"
                context.report:error(
                    own.place,
                    message,
                    own.name,
                    own.expr.type.name,
                    column.type.name,
                    pending.output.name
                )
                own.expr = selected.expr
            end
            column.type, column.nullable = common or column.type, column.nullable or own.expr.nullable
        end
        column.type = column.type == types.null and types.string or column.type
        return column
    end)

    local flow = graph.flow(pending.output.name, pending.output.place, flow_columns)
    for _, feeder in ipairs(feeders) do
        graph.feed(
            feeder.output,
            flow,
            lists.map(feeder.selected, function(selected, index)
                local widened = expr.convert(selected.expr, flow_columns[index].type)
                for _, key in ipairs(feeder.output.clauses and feeder.output.clauses.order_by or {}) do
                    key.expr = key.expr == selected.expr and widened or key.expr
                end
                return widened
            end)
        )
    end
    context.name_flow(flow, pending.given)
    endpoints.add_destinations(flow, "to", pending.given.to, pending.given.after or {}, context)
    return flow
end

---@param nodes Node[]
---@param map Map  Gains the outputs.
---@param scope MapScope
---@return table<string, Flow>  The sound ones, by name.
function outputs.check(nodes, map, scope)
    local context, own_flows, targets = scope.context, {}, {}
    for _, node in ipairs(nodes) do
        local pending = check_output(node, map, scope)
        local into = pending.given.into
        table.insert(map.outputs, pending.output)
        if not into then
            table.insert(own_flows, pending)
            targets[node.name] = pending
        elseif not targets[into] then
            local hint = diagnostics.suggest(into, lists.keys(targets))
            context.report:error(
                diagnostics.within(node.place, into),
                "no earlier output of this map is '%s'%s",
                into,
                hint
            )
        elseif align(pending, targets[into], context.report) then
            table.insert(targets[into].adders, pending)
        end
    end

    local flows = {}
    for _, pending in ipairs(own_flows) do
        if pending.selected then
            flows[pending.output.name] = flow_of(pending, context)
        else
            endpoints.check_options_alone(pending.given.to, "destination", context.report)
        end
    end
    return flows
end

return outputs
