-- The numbers and variables that the whole job shares, and the C functions of the part being emitted.
local rows = require("emit.rows")

---@class Layout
---@field unit Unit
---@field inline string  How the functions on a row's path are declared.
---@field is_wide boolean  Inlining every column would take the C compiler too long.
---@field uses_origin table<Flow, boolean>  Whether a message may have to say where a flow's row came from.
---@field can_refuse table<Flow, boolean>   Whether a destination may be unable to hold a row of it.
---@field private names table<any, table<string, string>>
local Layout = {}
Layout.__index = Layout

---@param unit Unit
---@param is_wide boolean
---@return Layout
function Layout.new(unit, is_wide)
    local inline = is_wide and "static" or "TN_INLINE"
    return setmetatable(
        { unit = unit, inline = inline, is_wide = is_wide, uses_origin = {}, can_refuse = {}, names = {} },
        Layout
    )
end

---The C name of something that belongs to a flow, map, step or sink. `declare` runs when it is first asked for.
---@param owner table
---@param role string
---@param declare? fun(name: string)
---@return string
function Layout:name(owner, role, declare)
    self.names[owner] = self.names[owner] or {}
    if not self.names[owner][role] then
        local stem = owner.name or (owner.flow and owner.flow.name) or owner.kind
        self.names[owner][role] = self.unit:name(stem:sub(1, 24) .. "_" .. role)
        if declare then
            declare(self.names[owner][role])
        end
    end
    return self.names[owner][role]
end

---@param list string
---@param owner table
---@param role string
---@param has_lanes? boolean
---@return string
function Layout:number(list, owner, role, has_lanes)
    return self:name(owner, role, function(name)
        local last = has_lanes and (" %s_last = %s + TN_LANES - 1,"):format(name, name) or ""
        table.insert(self.unit:list(list), name .. "," .. last)
    end)
end

---@param owner table
---@param role string
---@return string
function Layout:count(owner, role)
    return self:number("counts", owner, role)
end

---@param owner table
---@param role string
---@param c_type string
---@return string
function Layout:variable(owner, role, c_type)
    return self:name(owner, role, function(name)
        table.insert(self.unit:list("variables"), ("static %s%s;"):format(c_type, name))
    end)
end

---@param sink Sink
---@return string
function Layout:sink(sink)
    return self:variable(sink, sink.kind, "tn_sink *")
end

---The number of a sink's first buffer.
---@param sink Sink
---@return string
function Layout:buffer(sink)
    return self:number("buffers", sink, "buffer", sink.kind == "lookup" or sink.kind == "group")
end

---@param flow Flow
---@return string  The tag of its row's struct.
function Layout:row(flow)
    return self:name(flow, "row", function(name)
        rows.name_members(flow.columns)
        local members = rows.members(flow.columns)
        local sink = flow.sinks[1] or {}
        table.insert(
            members,
            1,
            (sink.order or sink.key_count) and "tn_origin origin;\ntn_str key;" or "tn_origin origin;"
        )
        table.insert(self.unit:list("structs"), rows.struct(name, members))
    end)
end

return Layout
