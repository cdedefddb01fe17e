-- Where a flow's rows go: each of its sinks, and the inboxes of its maps.
local Code = require("emit.code")
local c = require("c")
local groups = require("emit.groups")
local joins = require("emit.joins")
local keys = require("emit.keys")
local lists = require("lists")
local rows = require("emit.rows")

local flows = {}

---A map with an ordered step takes a chunk's rows at once, so that it holds up the next chunk only briefly.
---@param map Map
---@return boolean
function flows.is_ordered(map)
    return lists.find(map.steps, function(step)
        return step.kind == "unique" or step.kind == "window" or step.kind == "limit"
    end) ~= nil
end

---The buffer in which a map's rows wait, unless it takes them straight from the reader.
---@param map Map
---@param layout Layout
---@return string?
function flows.inbox(map, layout)
    return (#map.main.feeders > 0 or flows.is_ordered(map)) and layout:number("buffers", map, "inbox") or nil
end

---Calls that empty the maps' inboxes, in order.
---@param maps Map[]
---@param is_last boolean  Whether the chunk has no more rows for them.
---@param layout Layout
---@return string[]
function flows.drains(maps, is_last, layout)
    return lists.map(maps, function(map)
        local arguments = flows.is_ordered(map) and ("chunk, %s"):format(is_last) or "chunk"
        return flows.inbox(map, layout) and ("%s(%s);"):format(layout:name(map, "drain"), arguments)
    end)
end

---What a sort or a spool keeps of a row: whatever its result is asked for.
---@param sink Sink
---@param flow Flow  The sink's own or its result.
---@param layout Layout
---@return Value[]
function flows.kept_values(sink, flow, layout)
    local values = { layout.uses_origin[sink.result] and rows.origin("row->") or nil }
    for index, wanted in ipairs(sink.result.columns) do
        local value = rows.value(flow.columns[index], "row->")
        value.value, value.text = wanted.needs_value and value.value or nil, wanted.needs_text and value.text or nil
        values[#values + 1] = (value.value or value.text) and value or nil
    end
    return values
end

---@param sink Sink
---@param layout Layout
---@param code Code
local function append_kept(sink, layout, code)
    local values, key = flows.kept_values(sink, sink.flow, layout), sink.order and "row->key" or 'TN_STR("")'
    local start = "tn_record_append(&chunk->buffers[%s], %s, %s)"
    layout.uses_origin[sink.flow] = layout.uses_origin[sink.flow] or layout.uses_origin[sink.result]
    code:line(sink.limit and ("if (tn_sort_may_keep(%s, row->key)) {"):format(layout:sink(sink)) or "{")
    rows.pack(values, start:format(layout:buffer(sink), key, rows.packed_size(values)), code)
    code:line("}")
end

---@param sink Sink
---@param owner string
---@return Value[]?  The values of a key that is built before the row is taken: a group's, or one of several parts.
local function early_key(sink, owner)
    local key_of = flows.SINKS[sink.kind].key
    local values = key_of and key_of(sink, owner)
    return values and (sink.kind == "group" or keys.form(values) == "packed" or #rows.parts(values) > 1) and values
        or nil
end

---Sets the `key` of a row that is otherwise complete. Reading bytes that were only just written
---stalls a CPU, so a map can do this for a batch of rows before any of them is taken.
---@param flow Flow
---@param owner string
---@param code Code
---@return boolean  Whether there is such a key.
function flows.fill_key(flow, owner, code)
    local sink = flow.sinks[1]
    local values = sink and early_key(sink, owner)
    if values then
        keys.as_text(values, owner .. "key", code)
    elseif sink and sink.order then
        values = lists.map(sink.order, function(each)
            return rows.value(each.column, owner)
        end)
        code:line("%skey = %s;", owner, keys.ordered(values, sink.order, code))
    end
    return values ~= nil
end

---@param sink Sink
---@param code Code
---@return string?  The tn_str of a keyed sink's key for `row`.
local function key_for(sink, code)
    local key_of, early = flows.SINKS[sink.kind].key, early_key(sink, "row->")
    return early and keys.packed(early, "row->key") or key_of and keys.build(key_of(sink, "row->"), code)
end

---@class SinkEmitter
---@field header? string
---@field open fun(sink: Sink, layout: Layout): string
---@field key? fun(sink: Sink, owner: string): Value[]
---@field append fun(sink: Sink, layout: Layout, code: Code, key: string?)  Adds `row`.
---@field source? string  The function that reads it back.

---@type table<string, SinkEmitter>
flows.SINKS = {
    destination = {
        open = function(sink, layout)
            return sink.endpoint.format.destination.open(sink.endpoint, layout.unit)
        end,
        append = function(sink, layout, code)
            code:line("{\ntn_buffer *const out = &chunk->buffers[%s];", layout:buffer(sink))
            sink.endpoint.format.destination.append(sink.endpoint, rows.values(sink.flow.columns, "row->"), code)
            code:line("}")
        end,
    },
    lookup = { open = joins.open, key = joins.key, append = joins.append },
    group = { open = groups.open, key = groups.key, append = groups.append, source = "tn_group_source" },
    sort = {
        header = "tenon/grouping/sort.h",
        open = function(sink)
            return ("tn_sort_open(%s)"):format(sink.limit and c.int(sink.limit) or "TN_NO_LIMIT")
        end,
        append = append_kept,
        source = "tn_sort_source",
    },
    spool = {
        header = "tenon/store/store.h",
        open = function()
            return "tn_spool_open()"
        end,
        append = append_kept,
        source = "tn_spool_source",
    },
}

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
        table.insert(buffers, flows.inbox(map, layout))
    end
    return buffers, { flow.is_named and layout:count(flow, "rows") or nil }
end

---Defines `bool NAME_take(chunk, row)`, which is false after a row error.
---@param flow Flow
---@param layout Layout
---@return string
function flows.take(flow, layout)
    local row, code, before = layout:row(flow), Code.new(layout.unit, "return false;"), {}
    for _, sink in ipairs(flow.sinks) do
        before[#before + 1] = sink.kind == "group" and groups.functions(sink, layout) or nil
        flows.SINKS[sink.kind].append(sink, layout, code, key_for(sink, code))
    end
    for _, sink in ipairs(flow.trials or {}) do
        code:line("tn_buffer_cut(&chunk->buffers[%s], 0);", layout:buffer(sink))
        flows.SINKS.destination.append(sink, layout, code)
    end
    for _, map in ipairs(flow.maps) do
        code:line(
            "*(struct %s *)tn_buffer_push(&chunk->buffers[%s], sizeof *row) = *row;",
            row,
            flows.inbox(map, layout)
        )
    end
    if flow.is_named then
        code:line("chunk->counts[%s]++;", layout:count(flow, "rows"))
    end
    code:line("return true;")

    local head = ("%s bool %s"):format(#flow.feeders == 1 and layout.inline or "static", layout:name(flow, "take"))
    local definition = code:as_function(head, { "tn_chunk *chunk", ("const struct %s *restrict row"):format(row) })
    table.insert(before, ('/* Takes a row of "%s". */\n%s'):format(c.comment(flow.name), definition))
    layout.can_refuse[flow] = code.can_fail
    return table.concat(before, "\n\n")
end

return flows
