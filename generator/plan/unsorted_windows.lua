-- The windows that a grouping can compute with no sort: the first rows of each partition, and a partition's totals.
local Chain = require("plan.chain")
local accumulators = require("expr.accumulators")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local modifiers = require("expr.modifiers")
local nodes = require("expr.nodes")
local sinks = require("sinks")
local steps = require("steps")

---A new row is compared with each that its partition has kept, so for more than these a sort is as quick.
local MOST_FIRST_ROWS = 10

local unsorted = {}

---@param condition? Expr
---@param call Expr
---@return integer?  The highest value of `call`, a row_number, that the condition keeps, if that is low enough.
function unsorted.first_row_count(condition, call)
    if not condition or condition.kind ~= "call" or call.name ~= "row_number" or #condition.args ~= 2 then
        return nil
    end
    local bound = expr.same(condition.args[1], call) and nodes.constant_int(condition.args[2])
    local most = bound and ({ ["="] = bound, ["<="] = bound, ["<"] = bound - 1 })[condition.name]
    return most and most >= 1 and most <= MOST_FIRST_ROWS and most or nil
end

---@param chain Chain
---@param call Expr
---@param most integer
function unsorted.keep_first_rows(chain, call, most)
    local over, values = assert(modifiers.parts(call).over), {}
    local key_in, order_in = Chain.columns_in(over.partition, values), Chain.sort_keys(over.order, values)
    local calls = { most > 1 and call or nil }
    chain:note_position()
    if most == 1 then
        chain.qualify = nil
        chain:rewrite(function(e)
            return expr.same(e, call) and nodes.int(1, e.place) or nil
        end)
    end
    chain:compute(function(closed)
        local flow = chain:past_errors(closed)
        local result, added = graph.kept(flow), graph.flow_of(flow.name, flow.place, calls).columns
        lists.extend(result.columns, added)
        local fields = { key = key_in(flow), order = order_in(flow), result = result, most = most, number = added[1] }
        return sinks.add("first_rows", flow, fields).result
    end, values, calls)
end

---@param calls Expr[]
---@param chain Chain
---@return boolean  Whether each is an aggregate of its whole partition, whose rows come in the order that it needs.
function unsorted.are_totals(calls, chain)
    return not chain.position
        and not lists.find(calls, function(call)
            local over = assert(modifiers.over(call))
            return #over.order > 0 or over.frame ~= modifiers.WHOLE_FRAME or not call.definition.accumulator
        end)
end

---@param flow Flow
---@param keys Expr[]  Over its columns.
---@param groups Flow  Its first columns are those keys.
---@return Flow  Each row of `flow`, and then the rest of its group.
local function join_groups(flow, keys, groups)
    local map, place = graph.map(flow), flow.place
    local join = steps.new("left_join", { place = place, name = flow.name, lookup = groups, is_added = true })
    ---@cast join Join
    join:set_match("first")
    join.bindings = graph.bindings(groups, flow.name, join)
    local found = lists.map(join.bindings, function(binding)
        return graph.ref(binding)
    end)
    local equalities = lists.map(keys, function(key, index)
        return expr.call("is not distinct from", { found[index], key }, place)
    end)
    join.condition = #keys > 0 and expr.call("and", equalities, place) or nil
    map.steps = join:plan()
    local values = table.move(found, #keys + 1, #found, #flow.columns + 1, graph.refs(flow))
    return graph.output(map, graph.flow_of(flow.name, place, values), values).flow
end

---Groups the rows while they wait, and then looks up each one's group.
---@param chain Chain
---@param partition Expr[]
---@param calls Expr[]
function unsorted.join_totals(chain, partition, calls)
    local values = {}
    local operands_in = lists.map(calls, function(call)
        return Chain.columns_in(accumulators.operands(call), values)
    end)
    local keys_in = Chain.columns_in(partition, values)
    chain:compute(function(flow)
        local function refs_to(columns)
            return lists.map(columns, function(column)
                return graph.refs(flow)[lists.index_of(flow.columns, column)]
            end)
        end
        local operands = lists.map(operands_in, function(operands_of_call)
            return refs_to(operands_of_call(flow))
        end)
        local groups = Chain.group(refs_to(keys_in(flow)), calls, operands, function(grouped)
            return graph.output(graph.map(flow), graph.flow_of(flow.name, flow.place, grouped), grouped).flow
        end)
        return join_groups(flow, refs_to(keys_in(flow)), groups)
    end, values, calls)
end

return unsorted
