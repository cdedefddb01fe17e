-- Turns what an output does to its rows as a whole into a chain of plain maps and sinks:
--
--     output ─► group ─► map ─► distinct ─► sort ─► limit ─► windows ─► the output's flow
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local sinks = require("sinks")
local steps = require("steps")

---Stands in an expression for a value that the next flow will carry.
---@class Placeholder: Expr
---@field index? integer

---The end of the chain so far: outputs that have no flow yet, and what they have still to compute.
---@class Chain
---@field flow Flow  The named flow, where it will end.
---@field feeders Output[]
---@field columns Expr[]  In the scope of the first feeder. Any others have the columns of the named flow.
---@field order SortKey[]
local Chain = {}
Chain.__index = Chain

---@param list Expr[]
---@param e Expr
---@return integer
local function index_in(list, e)
    local _, index = lists.find(list, function(each)
        return each == e or (each.kind == e.kind and each.name == e.name and expr.same(each, e))
    end)
    if not index then
        table.insert(list, e)
    end
    return index or #list
end

---@param replace fun(e: Expr): Expr?
function Chain:rewrite(replace)
    self.columns = lists.map(self.columns, function(e)
        return graph.rewrite(e, replace)
    end)
    for _, key in ipairs(self.order) do
        key.expr = graph.rewrite(key.expr, replace)
    end
end

---Ends the feeders in a new flow of these values.
---@param values Expr[]
---@return Flow
function Chain:close(values)
    local flow = graph.flow_of(self.flow.name, self.flow.place, values)
    graph.feed(self.feeders[1], flow, values)
    return flow
end

---Goes on in a new map of `flow`.
---@param flow Flow
---@return Map
function Chain:reopen(flow)
    local map = graph.map(flow)
    self.feeders = {
        { name = self.flow.name, place = self.flow.place, map = map },
    }
    map.outputs = { self.feeders[1] }
    return map
end

---Computes all that can be known of a row by itself, so that its errors belong to the spec's map.
---@param through? fun(flow: Flow, values: Expr[]): Flow  What the rows go through before the next map.
---@return Map
function Chain:compute(through)
    local values, placeholders = {}, {}
    self:rewrite(function(e)
        local is_constant = not graph.find_kind(e, "ref") and e.kind ~= "call"
        if is_constant or graph.find_kind(e, "window") then
            return nil
        end
        table.insert(placeholders, { index = index_in(values, e) })
        return placeholders[#placeholders]
    end)
    local flow = self:close(values)
    local map = self:reopen(through and through(flow, values) or flow)
    local refs = graph.refs(map.main)
    self:rewrite(function(e)
        ---@cast e Placeholder
        return refs[e.index]
    end)
    return map
end

---Brings the outputs that go `into` one together, so that a single map goes on from them.
function Chain:gather()
    local flow = graph.flow(self.flow.name, self.flow.place, self.flow.columns)
    for _, feeder in ipairs(self.feeders) do
        graph.feed(feeder, flow, feeder.columns)
    end
    local refs = graph.refs(flow)
    for _, key in ipairs(self.order) do
        key.expr = refs[lists.index_of(self.columns, key.expr)]
    end
    self.columns = refs
    self:reopen(flow)
end

---@param keys Expr[]
function Chain:group(keys)
    local calls, values = {}, lists.extend({}, keys)
    self:rewrite(function(e)
        return e.kind == "aggregate" and calls[index_in(calls, e)] or nil
    end)
    local args = {}
    local arg_indexes = lists.map(calls, function(call)
        return call.args[1] and #keys + index_in(args, call.args[1]) or 0 -- Any other argument is a constant.
    end)
    lists.extend(values, args)

    local catches_errors = graph.catches(self.feeders[1].map, "errors")
    local flow = self:close(values)
    flow = catches_errors and graph.relay(flow) or flow -- A group's lanes cannot be cut back.
    local known = lists.extend(lists.extend({}, keys), calls)
    local result = graph.flow_of(flow.name, flow.place, known)
    local aggregates = lists.map(calls, function(call, index)
        return { call = call, arg = flow.columns[arg_indexes[index]], result = result.columns[#keys + index] }
    end)
    sinks.add("group", flow, { key_count = #keys, aggregates = aggregates, result = result })

    local refs = graph.refs(result)
    self:rewrite(function(e)
        local _, index = lists.find(known, function(each)
            return expr.same(each, e)
        end)
        return refs[index]
    end)
    self:reopen(result)
end

function Chain:keep_distinct()
    local map = self:compute()
    table.insert(map.steps, steps.new("unique", { place = map.place, key = self.columns }))
end

---@param limit? integer
function Chain:sort(limit)
    local order = self.order
    self:compute(function(flow)
        local keys = lists.map(order, function(key)
            local placeholder = key.expr --[[@as Placeholder]]
            local column = flow.columns[placeholder.index]
            return column
                and { expr = key.expr, column = column, descending = key.descending, nulls_first = key.nulls_first }
        end)
        return sinks.add("sort", flow, { order = keys, limit = limit, result = graph.kept(flow) }).result
    end)
    self.order = {}
end

---The map that the chain has reached, or a new one if that is still the spec's.
---@return Map
function Chain:own_map()
    local map = self.feeders[1].map
    return map.is_named and self:compute() or map
end

---@param limit integer
function Chain:limit(limit)
    local map = self:own_map()
    table.insert(map.steps, steps.new("limit", { place = map.place, limit = limit }))
end

function Chain:number_rows()
    local map = self:own_map()
    local step = steps.new("window", { place = map.place })
    local let = steps.new("let", { place = map.place }) -- So that chunks do not compute in turn.
    local function bind(e, owner)
        return graph.ref(graph.bind(owner, e.name, e, e.place))
    end
    self:rewrite(function(e)
        if e.kind ~= "window" then
            return nil
        end
        local window = graph.rewrite(e, function(node)
            return node ~= e and node.kind == "call" and bind(node, let) or nil
        end)
        return bind(window, step)
    end)
    map.steps[#map.steps + 1] = #let.bindings > 0 and let or nil
    table.insert(map.steps, step)
end

---@param output Output
---@param clauses Clauses
local function lower(output, clauses)
    local flow = assert(output.flow)
    local order = lists.map(clauses.order_by, function(key)
        return { expr = key.expr, descending = key.descending, nulls_first = key.nulls_first }
    end)
    local chain = setmetatable({ flow = flow, feeders = flow.feeders, columns = output.columns, order = order }, Chain)
    flow.feeders = {}
    for _, column in ipairs(flow.columns) do
        column.fed_by = {}
    end

    if #chain.feeders > 1 then
        chain:gather()
    end
    if clauses.group_by then
        chain:group(clauses.group_by)
    end
    if clauses.distinct then
        chain:keep_distinct()
    end
    if #order > 0 then
        chain:sort(clauses.limit)
    elseif clauses.limit then
        chain:limit(clauses.limit)
    end
    if lists.find(chain.columns, function(e)
        return graph.find_kind(e, "window")
    end) then
        chain:number_rows()
    end
    graph.feed(chain.feeders[1], flow, chain.columns)
end

---@param map Map
return function(map)
    for _, output in ipairs(lists.extend({}, map.outputs)) do
        if output.clauses then
            lower(output, output.clauses)
        end
    end
end
