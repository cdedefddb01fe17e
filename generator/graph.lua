-- The graph of a job: flows, the maps between them and the sinks at their ends.
-- `check/` builds it as the spec has it, and `plan/` rewrites it into what runs.
local lists = require("lists")

local graph = {}

---@class FlowColumn: Column, Stored
---@field has_text? boolean     Its default text comes free with it, from the reader.
---@field needs_value? boolean  Something reads its C value.
---@field needs_text? boolean   Something reads its default text.
---@field fed_by Expr[]         What each output that feeds its flow puts in it.
---@field defined_as? Expr[]   The same as the spec has it, before the plan rewrote it.
---@field kept_from? FlowColumn The column that a sort or a spool kept it from.
---@field c? string             Its member in the flow's struct.

---@class Flow
---@field name string
---@field place Place
---@field columns FlowColumn[]
---@field is_named? boolean  An input or output of the spec, which the summary lists.
---@field source? Endpoint   Its rows are read from here,
---@field store? Sink        or from a sink of the job's own,
---@field feeders Output[]   or come from these outputs of maps.
---@field maps Map[]
---@field sinks Sink[]       Only a flow that maps feed has sinks.
---@field trials? Sink[]    Destinations that its rows are written to only to see whether they are refused.
---@field after Flow[]       The outputs that its source, or else its sinks, wait for.
---@field members? Flow[]    A union's.
---@field bad_rows? Flow
---@field min_rows? integer
---@field max_rows? integer
---@field max_bad_rows? integer

---@class Sink
---@field kind "destination"|"lookup"|"group"|"sort"|"spool"
---@field flow Flow
---@field endpoint? Endpoint
---@field join? Step
---@field result? Flow  What a later pipeline reads back.
---@field key_count? integer  A lookup's or a group's key is the first columns of its flow.
---@field aggregates? Aggregate[]
---@field order? SortKey[]
---@field limit? integer

---@class Aggregate
---@field call Expr
---@field arg? FlowColumn
---@field result FlowColumn

---@class SortKey
---@field expr Expr
---@field column? FlowColumn
---@field descending? boolean
---@field nulls_first? boolean

---What a `ref` expression names in a map.
---@class Binding: Stored
---@field name string
---@field qualifier? string
---@field type Type
---@field nullable boolean
---@field step? Step          The step that gives it; none for a column of the main flow.
---@field column? FlowColumn  Of the main flow or a lookup.
---@field declared? FlowColumn  The same as the spec has it, before the plan moved it.
---@field expr? Expr          Of a `let` or a window.
---@field reject? "reason"|"step"|"message"
---@field place Place

---@class JoinKey
---@field probe Expr   Over the values before the join.
---@field stored Expr  Over the lookup's columns.
---@field nulls_match? boolean

---@class Step
---@field kind "join"|"let"|"where"|"unique"|"window"|"limit"
---@field place Place
---@field bindings Binding[]
---@field condition? Expr  A `where`, or what a join's keys leave of its `on`.
---@field key? Expr[]      Of `unique`.
---@field limit? integer
---@field word? string     A join's constructor.
---@field name? string
---@field lookup? Flow
---@field on? Expr
---@field on_load? Expr  The part of `on` that is tested as the lookup is loaded.
---@field match? "one"|"first"|"last"|"all"
---@field keys? JoinKey[]
---@field low? JoinKey     stored <= probe
---@field high? JoinKey    stored >= probe
---@field sink? Sink       Where the lookup is built.
---@field is_check? boolean  A join that the plan added, only to raise the errors of the next one's keys.
---@field drops_unmatched? boolean  No output catches the rows that it does not match.
---@field tests_text? boolean  A join's condition makes text, which is freed after each candidate.
---@field is_wide? boolean   It may make or copy wide text (plan/widths.lua).

---@class Output
---@field name string
---@field place Place
---@field map Map
---@field flow? Flow
---@field columns? Expr[]  One for each of the flow's.
---@field target? Flow  The spec's flow, where `flow` may be one that the plan put before it.
---@field where? Expr
---@field catches? string[]
---@field shape? Shape
---@field trial? Output  Feeds a flow that has `trials` (plan/trials.lua).
---@field is_wide? boolean
---@field wide_columns? FlowColumn[]  Those of wide text that its sinks copy.

---What an output does to its rows as a whole.
---@class Shape
---@field group_by? Expr[]  Empty for aggregates alone.
---@field order_by SortKey[]
---@field distinct? boolean
---@field limit? integer

---@class Map
---@field name string
---@field place Place
---@field main Flow
---@field is_named? boolean  The spec's own.
---@field steps Step[]
---@field outputs Output[]
---@field follows? Map  The member of a union that goes before it.
---@field loads_lookup? boolean
---@field fan_out? FanOut  Only if it catches errors.
---@field null_conditions? Expr  Holds for the rows that no output takes only because each condition is null.
---@field is_wide? boolean      It fans out, or has a step or an output that is wide.
---@field routes_wide? boolean  Its outputs' conditions may make wide text.

---@param name string
---@param place Place
---@param columns Column[]
---@return Flow
function graph.flow(name, place, columns)
    local own = lists.map(columns, function(column)
        return { name = column.name, type = column.type, nullable = column.nullable, place = column.place, fed_by = {} }
    end)
    return { name = name, place = place, columns = own, feeders = {}, maps = {}, sinks = {}, after = {} }
end

---@param binding Binding
---@param place? Place
---@return Expr
function graph.ref(binding, place)
    return {
        kind = "ref",
        ref = binding,
        name = binding.name,
        type = binding.type,
        nullable = binding.nullable,
        place = place or binding.place,
        args = {},
    }
end

---@param flow Flow
---@param qualifier? string
---@param step? Step
---@return Binding[]
function graph.bindings(flow, qualifier, step)
    return lists.map(flow.columns, function(column)
        return {
            name = column.name,
            qualifier = qualifier,
            type = column.type,
            nullable = column.nullable or (step ~= nil and step.word == "left_join"),
            step = step,
            column = column,
            declared = column,
            place = column.place,
        }
    end)
end

---A ref for each column of a main flow.
---@param flow Flow
---@return Expr[]
function graph.refs(flow)
    return lists.map(graph.bindings(flow, flow.name), function(binding)
        return graph.ref(binding)
    end)
end

---@param main Flow
---@param place? Place
---@return Map
function graph.map(main, place)
    local map = { name = main.name, place = place or main.place, main = main, steps = {}, outputs = {} }
    table.insert(main.maps, map)
    return map
end

---Points an output at a flow.
---@param output Output
---@param flow Flow
---@param columns Expr[]
---@return Output
function graph.feed(output, flow, columns)
    output.flow, output.columns, output.target = flow, columns, output.target or flow
    table.insert(flow.feeders, output)
    for index, column in ipairs(flow.columns) do
        table.insert(column.fed_by, columns[index])
    end
    return output
end

---@param map Map
---@param flow Flow
---@param columns Expr[]
---@return Output
function graph.output(map, flow, columns)
    local output = graph.feed({ name = flow.name, place = flow.place, map = map }, flow, columns)
    table.insert(map.outputs, output)
    return output
end

---A flow with a column for each expression.
---@param name string
---@param place Place
---@param exprs Expr[]
---@return Flow
function graph.flow_of(name, place, exprs)
    local columns = lists.map(exprs, function(e)
        return { name = e.name or "value", type = e.type, nullable = e.nullable, place = e.place or place }
    end)
    return graph.flow(name, place, columns)
end

---@param flow Flow
---@param sink table
---@return Sink
function graph.sink(flow, sink)
    sink.flow = flow
    table.insert(flow.sinks, sink)
    if sink.result then
        sink.result.store = sink
    end
    return sink
end

---A sort or a spool, whose result has the columns of the flow that it keeps.
---@param flow Flow
---@param sink table
---@return Flow result
function graph.keep(flow, sink)
    sink.result = graph.flow(flow.name, flow.place, flow.columns)
    for index, column in ipairs(sink.result.columns) do
        column.kept_from = flow.columns[index]
    end
    return graph.sink(flow, sink).result
end

---The same rows, after a map that only passes them on.
---@param flow Flow
---@return Flow
function graph.relay(flow)
    return graph.output(graph.map(flow), graph.flow(flow.name, flow.place, flow.columns), graph.refs(flow)).flow
end

---The flows that a map feeds, each once.
---@param map Map
---@return Flow[]
function graph.fed_flows(map)
    local seen = {}
    return lists.map(map.outputs, function(output)
        local is_first = not seen[output.flow]
        seen[output.flow] = true
        return is_first and output.flow or nil
    end)
end

---The maps that a flow's rows stream through, each before those that it feeds.
---@param flow Flow
---@param found? Map[]
---@return Map[]
function graph.maps_below(flow, found)
    found = found or {}
    for _, map in ipairs(flow.maps) do
        table.insert(found, map)
        for _, fed in ipairs(graph.fed_flows(map)) do
            graph.maps_below(fed, found)
        end
    end
    return found
end

---@param map Map
---@param kind string
---@return boolean
function graph.catches(map, kind)
    return lists.find(map.outputs, function(output)
        return output.catches and lists.index_of(output.catches, kind)
    end) ~= nil
end

---Whether a flow has work to do even if nothing takes its rows.
---@param flow Flow
---@return boolean
function graph.is_guarded(flow)
    return (flow.min_rows or flow.max_rows or flow.bad_rows) ~= nil
end

---Every expression of a map but its outputs' columns.
---@param map Map
---@return Expr[]
function graph.conditions_and_keys(map)
    local exprs = lists.pluck(map.outputs, "where")
    for _, step in ipairs(map.steps) do
        lists.extend(exprs, lists.pluck(step.bindings, "expr"))
        lists.extend(exprs, step.key or lists.pluck(graph.indexed(step), "probe"))
        exprs[#exprs + 1] = step.condition or (not step.keys and step.on) or nil
    end
    return exprs
end

---An output's columns and those of its trial, in a new list.
---@param output Output
---@return Expr[]
function graph.columns_of(output)
    return lists.extend(lists.extend({}, output.columns), output.trial and output.trial.columns or {})
end

---@param map Map
---@return integer?  The number of its first join that may give several rows for one.
function graph.first_fan_out(map)
    return select(
        2,
        lists.find(map.steps, function(step)
            return step.match == "all"
        end)
    )
end

---The steps as the spec has them.
---@param map Map
---@return Step[]
function graph.written_steps(map)
    return lists.filter(map.steps, function(step)
        return not step.is_check
    end)
end

---A join's keys, then its bounds.
---@param step Step
---@return JoinKey[]
function graph.indexed(step)
    return lists.extend(lists.extend(lists.extend({}, step.keys or {}), { step.low }), { step.high })
end

---Makes a map read another flow that has the same columns.
---@param map Map
---@param main Flow
function graph.move_map(map, main)
    local moved = {}
    for index, column in ipairs(map.main.columns) do
        moved[column] = main.columns[index]
    end
    local exprs = graph.conditions_and_keys(map)
    for _, output in ipairs(map.outputs) do
        lists.extend(exprs, graph.columns_of(output))
    end
    for _, e in ipairs(exprs) do
        graph.find(e, function(node)
            if node.kind == "ref" and node.ref.column then
                node.ref.column = moved[node.ref.column] or node.ref.column
            end
        end)
    end
    map.main = main
    table.insert(main.maps, map)
end

---The first node of an expression that passes the test.
---@param e Expr
---@param test fun(e: Expr): any
---@return Expr?
function graph.find(e, test)
    if test(e) then
        return e
    end
    for _, arg in ipairs(e.args or {}) do
        local found = graph.find(arg, test)
        if found then
            return found
        end
    end
    return nil
end

---A copy in which `replace` has had its say on each node, from the top down.
---@param e Expr
---@param replace fun(e: Expr): Expr?
---@return Expr
function graph.rewrite(e, replace)
    local replaced = replace(e)
    if replaced or #(e.args or {}) == 0 then
        return replaced or e
    end
    local copy = {}
    for key, value in pairs(e) do
        copy[key] = value
    end
    copy.args = lists.map(e.args, function(arg)
        return graph.rewrite(arg, replace)
    end)
    return copy
end

---@param e Expr
---@param kind string
---@return Expr?
function graph.find_kind(e, kind)
    return graph.find(e, function(node)
        return node.kind == kind
    end)
end

return graph
