-- The head of a pipeline: gives a chunk's fields or records their types, a batch at a time, and calls the maps.
local Code = require("emit.code")
local c = require("c")
local fields = require("emit.fields")
local flows = require("emit.flows")
local graph = require("graph")
local groups = require("emit.groups")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")

local readers = {}

---@param flow Flow
---@param layout Layout
---@return string
local function decode_record(flow, layout)
    local store, row = assert(flow.store), layout:row(flow)
    local code = Code.new(layout.unit, "return tn_row_error(chunk, row->origin);")
    if store.kind == "group" then
        code:line("row->origin = %s;", layout:variable(store, "origin", "tn_origin "))
        groups.decode(store, layout, code)
    else
        local values = flows.kept_values(store, flow, layout)
        code:line("row->origin = 0;")
        if #values > 0 then
            rows.unpack(values, "record.payload.ptr", code)
        end
    end
    code:line("return TN_GOES_ON;")
    local parameters = { "tn_chunk *chunk", "tn_record record", ("struct %s *restrict row"):format(row) }
    return code:as_function(("%s tn_fate %s"):format(layout.inline, layout:name(flow, "decode")), parameters)
end

---Sorts a pipeline's maps into those that run after each batch and those that wait for the chunk's end.
---@param flow Flow
---@param eager Map[]
---@param deferred Map[]
local function divide(flow, eager, deferred)
    for _, map in ipairs(flow.maps) do
        local is_ordered = flows.is_ordered(map)
        table.insert(is_ordered and deferred or eager, map)
        for _, fed in ipairs(graph.fed_flows(map)) do
            divide(fed, is_ordered and deferred or eager, deferred)
        end
    end
end

---@param flow Flow
---@param layout Layout
---@return table<string, string|string[]>
local function calls_of_maps(flow, layout)
    local eager, deferred = {}, {}
    divide(flow, eager, deferred)
    local each_batch = lists.map(flow.maps, function(map)
        local inbox = flows.inbox(map, layout)
        return inbox and ("tn_buffer_append(&chunk->buffers[%s], batch, count * sizeof *batch);"):format(inbox)
            or ("%s(chunk, batch, count);"):format(layout:name(map, "map"))
    end)
    lists.extend(each_batch, flows.drains(eager, false, layout))

    -- Computed text is released after each batch, which keeps it in cache, unless rows are still waiting.
    local mark = "const tn_arena mark = chunk->eval.arena;"
    local holes = { chunk_mark = "", mark = #deferred == 0 and mark or "", each_batch = each_batch }
    table.insert(each_batch, ("tn_chunk_release(chunk, %s);"):format(#deferred == 0 and "&mark" or "NULL"))
    if #deferred > 0 and #lists.pluck(eager, "is_wide") > 0 then
        holes.chunk_mark = mark
        table.insert(each_batch, template.render("map.release", { drains = flows.drains(deferred, false, layout) }))
    end
    holes.each_chunk = flows.drains(deferred, true, layout)
    return holes
end

---Defines `NAME_process(chunk)`.
---@param flow Flow
---@param layout Layout
---@return string
function readers.process(flow, layout)
    local holes = calls_of_maps(flow, layout)
    holes.title, holes.name, holes.row = c.comment(flow.name), layout:name(flow, "process"), layout:row(flow)
    holes.decode = layout:name(flow, "decode")
    if not flow.source then
        return decode_record(flow, layout) .. "\n\n" .. template.render("read.records", holes)
    end
    holes.count, holes.reject = layout:count(flow, "rows"), layout:name(flow, "reject")
    return fields.define(flow, layout) .. "\n\n" .. template.render("read.rows", holes)
end

return readers
