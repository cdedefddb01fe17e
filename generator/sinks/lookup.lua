-- The build side of a join (tenon/join/join.h). Its flow is the join's keys, its bounds and then the lookup's columns.
local c = require("c")
local keys = require("c.keys")
local lists = require("lists")
local rows = require("c.rows")
local types = require("types")

---@class Lookup: Sink
---@field join Join
local Lookup = { action = "builds the lookup %s", header = "tenon/join/join.h", has_lanes = true }

---@param join Join
---@return Stored[]  The lookup's columns that the map uses.
function Lookup.columns(join)
    return rows.carried(lists.pluck(join.bindings, "column"))
end

---@param join Join
---@return boolean  Whether its key is written in several pieces.
function Lookup.has_compound_key(join)
    return #join.keys > 1 or #lists.pluck(join.keys, "nulls_match") > 0
end

---Splits the values of a join's keys and bounds, on either side of it.
---@param join Join
---@param values Value[]
---@return Value[] key
---@return Value[] bounds
---@return string? is_null  A C condition under which the row can match nothing.
function Lookup.split(join, values)
    local key, bounds, flags = {}, {}, {}
    for index, part in ipairs(join:indexed()) do
        local value = values[index]
        local null = part.nulls_match and (value.null or "false") or nil
        table.insert(index <= #join.keys and key or bounds, { type = value.type, value = value.value, null = null })
        flags[#flags + 1] = not part.nulls_match and value.null ~= "false" and value.null or nil
    end
    return key, bounds, #flags > 0 and table.concat(flags, " || ") or nil
end

---@param bound Value
---@param code Code
---@return Value  Text that orders as the bound does.
function Lookup.bound_text(bound, code)
    local text = bound.type == types.string and bound.value or keys.ordered({ bound }, {}, code)
    return { type = types.string, value = text }
end

function Lookup:needs_values()
    return table.move(self.flow.columns, 1, #self.join:indexed(), 1, {})
end

function Lookup:open(layout)
    local join = self.join
    layout:name_members(self.flow)
    local parts = keys.described((Lookup.split(join, rows.values(self.flow.columns, ""))))
    local fields = { ".name = " .. (join.is_added and "NULL" or c.string(join.name)) }
    if parts then
        local name = layout.unit:name(join.name .. "_key_parts")
        layout.unit:define(("static const int %s[] = {%s};"):format(name, parts))
        table.insert(fields, ".key_parts = " .. name)
    end
    fields[#fields + 1] = self.needs_origin and ".origin_size = sizeof(tn_origin)" or nil
    fields[#fields + 1] = join.match.mode and not join.condition and ".match = " .. join.match.mode or nil
    if join.low or join.high then
        local bounds = join.low and join.high and "both" or join.low and "low" or "high"
        table.insert(fields, ".secondary_index = &tn_ranges_by_" .. bounds)
        layout.unit:include("tenon/ranges/ranges.h")
    end
    return ("tn_lookup_open(&(tn_lookup_spec){%s})"):format(table.concat(fields, ", "))
end

function Lookup:build_key(row, code)
    keys.as_text((Lookup.split(self.join, rows.pick(row, self.flow.columns))), row.key, code)
end

function Lookup:append(row, code, layout)
    local parts, bounds, is_null = Lookup.split(self.join, rows.pick(row, self.flow.columns))
    code:line(is_null and ("if (%s) {"):format(c.negation(is_null)))
    local key = self.has_early_key and keys.packed(parts, row.key) or keys.build(parts, code)
    local payload = { self.needs_origin and rows.origin(row) or nil }
    for _, bound in ipairs(bounds) do
        table.insert(payload, Lookup.bound_text(bound, code))
    end
    lists.extend(payload, rows.pick(row, Lookup.columns(self.join)))
    local start = "tn_keyed_append(&chunk->buffers[%s], %s, %s)"
    rows.pack(payload, start:format(layout:buffer(self), key, rows.packed_size(payload)), code)
    code:line(is_null and "}")
end

return Lookup
