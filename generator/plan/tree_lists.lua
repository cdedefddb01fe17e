-- Turns the loops that take their rows from other flows into lookups, from the innermost outwards:
--
--     child's rows ─► lookup by the key of `on` ─┐
--     parent's rows ─► print all the matches ◄───┘─► the destination, or a further parent
--
-- A lookup holds values, which are far smaller than their printed text.
-- The rows that no parent takes are all the child's rows, less those of each key that some parent has matched.
local RowPrinter = require("formats.shared.row_printer")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local nodes = require("expr.nodes")
local sinks = require("sinks")
local steps = require("steps")
local types = require("types")

---@class ListPlanner
---@field maps Map[]  The new ones.
---@field owner Map   The spec's map whose output is being planned.
local Planner = {}
Planner.__index = Planner

---@param flow Flow
---@param place Place
---@return Map
function Planner:map(flow, place)
    table.insert(self.maps, graph.map(flow, place))
    return self.maps[#self.maps]
end

---@param map Map
---@param name string
---@param exprs Expr[]
---@return Output
local function add_output(map, name, exprs)
    return graph.output(map, graph.flow_of(name, map.place, exprs), exprs)
end

---@param terms Expr[]
---@param place Place
---@return Expr?
local function conjunction(terms, place)
    return #terms > 1 and expr.call("and", terms, place) or terms[1]
end

---@param e Expr
---@return Expr
local function is_not_null(e)
    return expr.call("not", { expr.call("is null", { e }, e.place) }, e.place)
end

---@param terms Expr[]
---@param e Expr
---@return Expr  Null unless all the terms hold.
local function only_if(terms, e)
    return #terms > 0 and expr.call("case", { conjunction(terms, e.place), e }, e.place) or e
end

---A call that gives one row as its format prints it.
---@param list TreeList
---@param values Expr[]  Its columns, and then the texts of its own lists.
---@return Expr
local function printed(list, values)
    local places = lists.map(values, function(_, index)
        return (list.used[index] or index > #list.columns) and index
    end)
    local args = lists.map(places, function(index)
        return values[index]
    end)
    local call = nodes.call("print " .. list.name, types.string, args, list.place, false)
    call.definition = { name = call.name, can_fail = list.can_refuse, takes_text = true }
    function call.definition.emit(e, out)
        local own = {}
        for index, value in ipairs(out:arguments(e)) do
            own[places[index]] = value
        end
        local row = RowPrinter.new(out.code, #args)
        list.print(row, own)
        return { type = types.string, value = row:finish_as_text() }
    end
    return call
end

---@param list TreeList
---@return Flow  For each of its rows: the key, and then the values to print or, if it `can_refuse`, their text.
---@return JoinKey[]
function Planner:keyed_rows(list)
    local map, place = self:map(list.flow, list.place), list.place
    local keys = lists.map(list.keys, function(key)
        return { stored = only_if(list.own_terms, key.stored), probe = key.probe, nulls_match = key.nulls_match }
    end)
    if #list.own_terms > 0 then
        table.insert(keys, { stored = only_if(list.own_terms, nodes.int(1, place)), probe = nodes.int(1, place) })
    end
    local values = self:join(map, list.lists)
    if list.can_refuse then -- The error must name the child's row, whose origin is known only here.
        local can_match = lists.map(keys, function(key)
            return key.stored.nullable and not key.nulls_match and is_not_null(key.stored)
        end)
        values = { only_if(can_match, printed(list, values)) }
    end
    return add_output(map, list.name, lists.extend(lists.pluck(keys, "stored"), values)).flow, keys
end

---@param map Map
---@param list TreeList
---@return Expr  The text of the rows that belong to the map's row.
function Planner:join_one(map, list)
    local place, rows, keys = list.place, self:keyed_rows(list)
    local step = steps.new("left_join", { place = place, name = list.name, lookup = rows, is_added = true })
    ---@cast step Join
    step.bindings = graph.bindings(rows, list.name, step)
    step.needs_all_rows = "it counts the rows that no parent in '%s' takes"
    local refs = lists.map(step.bindings, function(binding)
        return graph.ref(binding)
    end)
    local equalities = lists.map(keys, function(key, index)
        return expr.call(key.nulls_match and "is not distinct from" or "=", { refs[index], key.probe }, place)
    end)
    step.condition = conjunction(lists.extend(lists.extend({}, list.parent_terms), equalities), place)
    local values = table.move(refs, #keys + 1, #refs, 1, {})
    local text, count = step:gather(list.can_refuse and values[1] or printed(list, values), list.separator)
    table.insert(map.steps, step)

    local tally = { name = list.flow.name, map = self.owner }
    local taken = add_output(map, list.name, lists.extend(lists.pluck(keys, "probe"), { count }))
    taken.where = expr.call(">", { count, nodes.int(0, place) }, place)
    taken.clauses = { distinct = true, order_by = {} }
    sinks.add("tally", rows, { tally = tally })
    sinks.add("tally", taken.flow, { tally = tally, subtracts = true })
    return text
end

---@param map Map
---@param children TreeList[]
---@return Expr[]  The map's columns, and then the text of each list.
function Planner:join(map, children)
    local values = graph.refs(map.main)
    for _, list in ipairs(children) do
        table.insert(values, self:join_one(map, list))
    end
    return values
end

---@param flow Flow
---@param sink Sink
function Planner:move_destination(flow, sink)
    local map = self:map(flow, sink.endpoint.place)
    table.remove(flow.sinks, lists.index_of(flow.sinks, sink))
    flow.later_sinks = lists.extend(flow.later_sinks or {}, { sink })
    sink.flow = add_output(map, flow.name, self:join(map, sink.endpoint.lists)).flow
    table.insert(sink.flow.sinks, sink)
end

---@param job Job
---@return Map[]  New maps, which have yet to be planned.
return function(job)
    local maps = {}
    for _, owner in ipairs(job.maps) do
        local planner = setmetatable({ maps = maps, owner = owner }, Planner)
        for _, flow in ipairs(lists.pluck(owner.outputs, "target")) do
            for _, sink in ipairs(lists.extend({}, flow.sinks)) do
                if sink.endpoint and #(sink.endpoint.lists or {}) > 0 then
                    planner:move_destination(flow, sink)
                end
            end
        end
    end
    return maps
end
