-- Where a flow's rows go: each of its sinks, and the inboxes of its maps.
local Code = require("c.code")
local c = require("c")
local lists = require("lists")
local rows = require("c.rows")

local flows = {}

---Calls that empty the maps' inboxes, in order.
---@param maps Map[]
---@param is_last boolean  Whether the chunk has no more rows for them.
---@param layout Layout
---@return string[]
function flows.drains(maps, is_last, layout)
    return lists.map(maps, function(map)
        local arguments = map.is_ordered and ("chunk, %s"):format(is_last) or "chunk"
        return map.has_inbox and ("%s(%s);"):format(layout:name(map, "drain"), arguments)
    end)
end

---The buffers and counts that a row of the flow adds to, and that cancelling it must put back.
---@param flow Flow
---@param layout Layout
---@return string[] buffers
---@return string[] counts
function flows.traces(flow, layout)
    local buffers = lists.map(flow.sinks, function(sink)
        return layout:buffer(sink)
    end)
    for _, map in ipairs(flow.maps) do
        table.insert(buffers, layout:inbox(map))
    end
    return buffers, { flow.is_named and layout:count(flow, "rows") or nil }
end

---Adds the row to each of the flow's sinks, and counts it.
---@param flow Flow
---@param row Row
---@param code Code
---@param layout Layout
function flows.write(flow, row, code, layout)
    local sinks = flow.trials or flow.sinks
    for _, sink in ipairs(sinks) do
        code:line(flow.trials and ("tn_buffer_cut(&chunk->buffers[%s], 0);"):format(layout:buffer(sink)))
        code:line(#sinks > 1 and "{")
        sink:append(row, code, layout)
        code:line(#sinks > 1 and "}")
    end
    code:line(flow.is_named and ("chunk->counts[%s]++;"):format(layout:count(flow, "rows")))
end

---Defines what the flow's sinks need and, unless its one output writes directly, the function that takes a row.
---That gives false after a row error, if the flow can refuse a row.
---@param flow Flow
---@param layout Layout
---@return string[]
function flows.define(flow, layout)
    layout:name_members(flow)
    local texts = lists.map(flow.sinks, function(sink)
        return sink.define and sink:define(layout)
    end)
    layout.takes[flow] = false
    if flow.feeders[1].is_direct then
        return texts
    end

    local struct, code = "struct " .. layout:row(flow), Code.new(layout.unit, "return false;")
    flows.write(flow, rows.in_struct(flow, "row->"), code, layout)
    for _, map in ipairs(flow.maps) do
        code:line("*(%s *)tn_buffer_push(&chunk->buffers[%s], sizeof *row) = *row;", struct, layout:inbox(map))
    end
    assert(flow.can_refuse or not code.can_fail, "a destination that can refuse a row must say so")
    code:line(flow.can_refuse and "return true;")
    local head = ("%s %s"):format(
        #flow.feeders == 1 and layout.inline or "static",
        flow.can_refuse and "bool" or "void"
    )
    local parameters = { "tn_chunk *chunk", ("const %s *restrict row"):format(struct) }
    local take = code:as_function(head, layout:name(flow, "take"), parameters, #flow.sinks + #flow.maps == 0)
    layout.takes[flow] = take
    table.insert(texts, ('/* Takes a row of "%s". */\n%s'):format(c.comment(flow.name), take.text))
    return texts
end

return flows
