-- Turns the loops that take their rows from other flows into groups and lookups, from the innermost outwards:
--
--     child's rows ─► print each ─► group by the key of `on` ─► lookup ─┐
--                                           parent's rows ─► left join ◄┘─► the destination, or a further parent
--
-- The rows that no parent takes are those of all groups, less those of each group that some parent has matched.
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
---@return Flow  A row for each key: that key, the text of its rows, and their number.
---@return JoinKey[]
function Planner:gather(list)
    local map, place = self:map(list.flow, list.place), list.place
    local keys = lists.map(list.keys, function(key)
        return { stored = only_if(list.own_terms, key.stored), probe = key.probe, nulls_match = key.nulls_match }
    end)
    if #list.own_terms > 0 then
        table.insert(keys, { stored = only_if(list.own_terms, nodes.int(1, place)), probe = nodes.int(1, place) })
    end
    local can_match = lists.map(keys, function(key)
        return key.stored.nullable and not key.nulls_match and is_not_null(key.stored)
    end)
    local stored = lists.pluck(keys, "stored")
    local output = { map = map, name = list.name, place = place, clauses = { group_by = stored, order_by = {} } }
    local text = only_if(can_match, printed(list, self:join(map, list.lists)))
    local columns = lists.extend(lists.extend({}, stored), {
        expr.call("string_agg", { text, nodes.string(list.separator, place) }, place),
        expr.call("count", {}, place),
    })
    table.insert(map.outputs, output)
    return graph.feed(output, graph.flow_of(list.name, place, columns), columns).flow, keys
end

---@param map Map
---@param list TreeList
---@return Expr  The text of the rows that belong to the map's row; null if there are none.
function Planner:join_one(map, list)
    local place, groups, keys = list.place, self:gather(list)
    local step = steps.new("left_join", { place = place, name = list.name, lookup = groups, is_added = true })
    ---@cast step Join
    step:set_match("first")
    step.bindings = graph.bindings(groups, list.name, step, true)
    step.needs_all_rows = "it counts the rows that no parent in '%s' takes"
    local refs = lists.map(step.bindings, function(binding)
        return graph.ref(binding)
    end)
    local equalities = lists.map(keys, function(key, index)
        return expr.call(key.nulls_match and "is not distinct from" or "=", { refs[index], key.probe }, place)
    end)
    step.condition = conjunction(lists.extend(lists.extend({}, list.parent_terms), equalities), place)
    table.insert(map.steps, step)

    local tally, count = { name = list.flow.name, map = self.owner }, refs[#refs]
    local taken = add_output(map, list.name, lists.extend(lists.pluck(keys, "probe"), { count }))
    taken.where, taken.clauses = is_not_null(count), { distinct = true, order_by = {} }
    sinks.add("tally", groups, { tally = tally })
    sinks.add("tally", taken.flow, { tally = tally, subtracts = true })
    return refs[#refs - 1]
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
