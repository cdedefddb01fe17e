-- The end of the chain of maps and sinks that an output's clauses are becoming (plan/clauses.lua).
local effects = require("effects")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local sinks = require("sinks")
local steps = require("steps")

---The calls that may leave the arguments after their first unevaluated.
local LAZY = { ["and"] = true, ["or"] = true, case = true, ["if"] = true, coalesce = true }

---Stands in an expression for a value that the next flow will carry.
---@class Placeholder: Expr
---@field index? integer

---Outputs that have no flow yet, and what they have still to compute.
---@class Chain
---@field flow Flow  The named flow, where it will end.
---@field feeders Output[]
---@field columns Expr[]  In the scope of the first feeder. Any others have the columns of the named flow.
---@field order SortKey[]
---@field having? Expr
---@field qualify? Expr
---@field position? Expr  Puts the rows back in order, while windows have them in another.
local Chain = {}
Chain.__index = Chain

---@param list Expr[]  Gains `e` unless it has the same.
---@param e Expr
---@return integer
function Chain.index_in(list, e)
    local _, index = lists.find(list, function(each)
        return each == e or (each.kind == e.kind and each.name == e.name and expr.same(each, e))
    end)
    if not index then
        table.insert(list, e)
    end
    return index or #list
end

---@param change fun(e: Expr): Expr  For each expression that is still to be computed.
function Chain:change(change)
    self.columns = lists.map(self.columns, change)
    for _, key in ipairs(self.order) do
        key.expr = change(key.expr)
    end
    for _, field in ipairs({ "having", "qualify", "position" }) do
        self[field] = self[field] and change(self[field])
    end
end

---@param replace fun(e: Expr): Expr?
function Chain:rewrite(replace)
    self:change(function(e)
        return graph.rewrite(e, replace)
    end)
end

---@param test fun(e: Expr): any
---@return Expr[]  The different nodes that pass the test.
function Chain:find_all(test)
    local found = {}
    self:change(function(e)
        graph.find(e, function(node)
            if test(node) then
                Chain.index_in(found, node)
            end
        end)
        return e
    end)
    return found
end

---Ends the feeders in a new flow of these values.
---@param values Expr[]
---@return Flow
function Chain:close(values)
    local flow = graph.flow_of(self.flow.name, self.flow.place, values)
    graph.feed(self.feeders[1], flow, values)
    return flow
end

---The rows of the flow that `close` gave, for a sink with lanes, which a row error cannot cut back.
---@param flow Flow
---@return Flow
function Chain:past_errors(flow)
    return graph.catches(self.feeders[1].map, "errors") and graph.relay(flow) or flow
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
---@param through? fun(flow: Flow): Flow  What the rows go through before the next map.
---@param values? Expr[]  The flow's first columns.
---@param results? Expr[]  Windows for which `through` adds a column each.
---@return Map
function Chain:compute(through, values, results)
    values, results = values or {}, results or {}
    local unsure = {} -- Parts that a window's value may spare from being evaluated.
    local function place(e)
        local _, result = lists.find(results, function(each)
            return expr.same(each, e)
        end)
        local is_constant = not graph.find_kind(e, "ref") and e.kind ~= "call"
        if result then
            return { index = -result }
        elseif not (is_constant or graph.find_kind(e, "window") or (unsure[e] and effects.can_fail(e))) then
            return { index = Chain.index_in(values, e) }
        end
        for index, arg in ipairs(e.args) do
            unsure[arg] = unsure[arg] or (e.kind == "call" and (unsure[e] or (LAZY[e.name] and index > 1)))
        end
        return nil
    end
    self:rewrite(place)
    local flow = self:close(values)
    local map = self:reopen(through and through(flow) or flow)
    local refs = graph.refs(map.main)
    self:rewrite(function(e)
        ---@cast e Placeholder
        return e.index and refs[e.index > 0 and e.index or #values - e.index]
    end)
    return map
end

---Gives a function that turns keys into those of the flow that `values` will be closed in.
---@param order OrderKey[]
---@param values Expr[]  Gains their expressions.
---@return fun(flow: Flow): SortKey[]
function Chain.sort_keys(order, values)
    local indexes = lists.map(order, function(key)
        return Chain.index_in(values, key.expr)
    end)
    return function(flow)
        return lists.map(order, function(key, number)
            local column = flow.columns[indexes[number]]
            return { expr = key.expr, column = column, descending = key.descending, nulls_first = key.nulls_first }
        end)
    end
end

---@param exprs Expr[]
---@return OrderKey[]
function Chain.ascending(exprs)
    return lists.map(exprs, function(e)
        return { expr = e }
    end)
end

---As `sort_keys`, for plain expressions.
---@param exprs Expr[]
---@param values Expr[]
---@return fun(flow: Flow): FlowColumn[]
function Chain.columns_in(exprs, values)
    local keys_in = Chain.sort_keys(Chain.ascending(exprs), values)
    return function(flow)
        return lists.pluck(keys_in(flow), "column")
    end
end

---Adds a sink of groups.
---@param keys Expr[]
---@param calls Expr[]
---@param operands Expr[][]  Of each call.
---@param close fun(values: Expr[]): Flow  Makes the flow that the sink takes.
---@return Flow  The keys, and then the calls' results.
function Chain.group(keys, calls, operands, close)
    local args = {}
    local indexes = lists.map(operands, function(own)
        return lists.map(own, function(operand)
            return #keys + Chain.index_in(args, operand)
        end)
    end)
    local flow = close(lists.extend(lists.extend({}, keys), args))
    local result = graph.flow_of(flow.name, flow.place, lists.extend(lists.extend({}, keys), calls))
    local aggregates = lists.map(calls, function(call, number)
        local columns = lists.map(indexes[number], function(index)
            return flow.columns[index]
        end)
        return { call = call, args = columns, result = result.columns[#keys + number] }
    end)
    return sinks.add("group", flow, { key_count = #keys, aggregates = aggregates, result = result }).result
end

---For rows that are about to lose their order.
function Chain:note_position()
    self.position = self.position or expr.call("row position", {}, self.flow.place)
end

---Sorts by `order`, and then by any position.
---@param limit? integer
function Chain:sort(limit)
    self.order[#self.order + 1] = self.position and { expr = self.position }
    self:compute(function(flow)
        local keys = lists.map(self.order, function(key)
            local placeholder = key.expr --[[@as Placeholder]]
            local column = flow.columns[placeholder.index]
            return column
                and { expr = key.expr, column = column, descending = key.descending, nulls_first = key.nulls_first }
        end)
        return sinks.add("sort", flow, { order = keys, limit = limit, result = graph.kept(flow) }).result
    end)
    self.order, self.position = {}, nil
end

---Undoes what windows did to the order of the rows.
function Chain:restore_order()
    if not self.position then
        return
    end
    local values = {}
    local keys = Chain.sort_keys({ { expr = self.position } }, values)
    self.position = nil
    self:compute(function(flow)
        return sinks.add("sort", flow, { order = keys(flow), result = graph.kept(flow) }).result
    end, values)
end

---Adds a step to the map that the chain has reached, which is not the spec's.
---@param kind string
---@param fields table
function Chain:add_step(kind, fields)
    local map = self.feeders[1].map
    fields.place = map.place
    table.insert(map.steps, steps.new(kind, fields))
end

return Chain
