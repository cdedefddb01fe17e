-- What a sink is: the end of a pipeline, which takes a flow's rows. A file `sinks/NAME.lua` gives one kind, as
-- steps.lua has it for steps.
local kinds = require("kinds")

local sinks = {}

---@class Sink
---@field kind string
---@field flow Flow
---@field result? Flow  What a later pipeline reads back.
---@field endpoint? Endpoint
---
---For the plan:
---@field needs_values fun(self: Sink): FlowColumn[]  The columns that it must have as C values.
---@field needs_origin? boolean    A message may have to say where one of its rows came from.
---@field keeps_origins? boolean   Its result's rows have the origins of its own.
---@field can_fail? boolean       Reading back a row of its result may be an error of that row.
---@field has_early_key? boolean   The key is built with the row, and is read only in a later loop, which avoids a stall.
---@field has_large_chunks? boolean  A chunk of its result has a number of rows, whatever their size.
---@field needs_all_rows? string   Why --shard cannot divide its rows. `%s` is the flow.
---@field action string            For `explain`: "sorts %s".
---@field contents? string         Likewise, for its result: "the sort of %s".
---
---Its C:
---@field header? string
---@field has_lanes? boolean
---@field open fun(self: Sink, layout: Layout): string  Gives a C expression for its `tn_sink *`.
---@field define? fun(self: Sink, layout: Layout): string  Functions that it needs.
---@field build_key? fun(self: Sink, row: Row, code: Code)  Sets `row.key`, if that is early.
---@field append fun(self: Sink, row: Row, code: Code, layout: Layout)
---@field shortcut? fun(self: Sink, layout: Layout): string?  A function that takes some of a batch of rows at once.
---@field source? fun(self: Sink, layout: Layout): string  Gives a C expression for the `tn_source *` of its result.
---@field decode? fun(self: Sink, code: Code, layout: Layout)  Fills `row`, of its result, from `record`.
---@field origin? fun(self: Sink, layout: Layout): string  What a message about a row of its result names.

---Adds a sink to a flow.
---@param kind string
---@param flow Flow
---@param fields table
---@return Sink
function sinks.add(kind, flow, fields)
    local sink = sinks.new(kind, flow, fields)
    table.insert(flow.sinks, sink)
    if sink.result then
        sink.result.store = sink
    end
    return sink
end

---@param kind string
---@param flow Flow
---@param fields table
---@return Sink
function sinks.new(kind, flow, fields)
    fields.flow = flow
    return kinds.instance("sinks", kind, {}, fields)
end

return sinks
