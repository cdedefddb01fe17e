-- The names, numbers and variables that the whole job shares.
local c = require("c")
local lists = require("lists")
local rows = require("c.rows")

local LONGEST_STEM, LONGEST_QUOTED_LINE = 24, 90

---@class Layout
---@field unit Unit
---@field inline string  How the functions on a row's path are declared.
---@field takes table<Flow, CFunction|false>  For each flow that has been emitted, what takes a struct of its row.
---@field private names table<any, table<string, string>>
local Layout = {}
Layout.__index = Layout

---@param unit Unit
---@return Layout
function Layout.new(unit)
    local inline = unit.job.is_wide and "static" or "TN_INLINE"
    return setmetatable({ unit = unit, inline = inline, takes = {}, names = {} }, Layout)
end

---@param owner table  A flow, a map, a step or a sink.
---@param role string
---@return string  A new name.
function Layout:fresh_name(owner, role)
    local stem = owner.name or (owner.flow and owner.flow.name) or owner.kind
    return self.unit:name(stem:sub(1, LONGEST_STEM) .. "_" .. role)
end

---The same name at every call. `declare` runs when it is first asked for.
---@param owner table
---@param role string
---@param declare? fun(name: string)
---@return string
function Layout:name(owner, role, declare)
    self.names[owner] = self.names[owner] or {}
    if not self.names[owner][role] then
        self.names[owner][role] = self:fresh_name(owner, role)
        if declare then
            declare(self.names[owner][role])
        end
    end
    return self.names[owner][role]
end

---A comment that quotes the spec.
---@param place Place
---@return string
function Layout:quote(place)
    local lines = self.unit:once("lines of " .. place.file, function()
        local split = {}
        for line in (self.unit.job.sources[place.file] or ""):gmatch("([^\n]*)\n?") do
            table.insert(split, line:sub(1, 4 * LONGEST_QUOTED_LINE))
        end
        return split
    end)
    local text = c.comment(lines[place.line] or ""):gsub("^ ", ""):gsub(" %-%- .*", ""):gsub("[, ]+$", "")
    text = #text > LONGEST_QUOTED_LINE and text:sub(1, LONGEST_QUOTED_LINE) .. "..." or text
    return ("/* %s:%d: %s */"):format(c.comment(place.file:match("[^/]*$")), place.line, text)
end

---@param list "buffers"|"counts"|"stages"
---@param owner table
---@param role string
---@param has_lanes? boolean  It is the first of a number for each lane.
---@return string
function Layout:number(list, owner, role, has_lanes)
    return self:name(owner, role, function(name)
        table.insert(self.unit:list(list), name .. ",")
        if has_lanes then
            table.insert(
                self.unit:list(list),
                ("%s = %s + TN_LANES - 1,"):format(self.unit:name(name .. "_last"), name)
            )
        end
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

---A new member of the state that chunks hand on in order.
---@param c_type string
---@param hint string
---@return string
function Layout:ordered(c_type, hint)
    local list = self.unit:list(c_type == "tn_buffer" and "ordered_buffers" or "ordered_values")
    local name = ("%s_%d"):format(hint, #list + 1)
    table.insert(list, ("%s %s;"):format(c_type, name))
    return "ordered_state." .. name
end

---@param flow Flow
---@return string[]  Statements that run before the pipeline that starts from it.
function Layout:before(flow)
    return self.unit:list(flow --[[@as any]])
end

---@param sink Sink
---@return string
function Layout:sink(sink)
    return self:variable(sink, sink.endpoint and "sink" or sink.kind, "tn_sink *")
end

---The number of a sink's first buffer.
---@param sink Sink
---@return string
function Layout:buffer(sink)
    return self:number("buffers", sink, sink.has_lanes and "lanes" or "buffer", sink.has_lanes)
end

---@param map Map
---@return string?  The buffer in which its rows wait.
function Layout:inbox(map)
    return map.has_inbox and self:number("buffers", map, "inbox") or nil
end

---@param step Step
---@return string  Its number among its pipeline's spillable steps.
function Layout:use(step)
    return #step.pipelines > 1 and self:variable(step, "use", "unsigned ")
        or tostring(lists.index_of(step.pipelines[1].spillables, step) - 1)
end

---@param flow Flow
function Layout:name_members(flow)
    self.unit:once(flow.columns, function()
        rows.name_members(flow.columns)
        return true
    end)
end

---@param flow Flow
---@return string  The tag of its row's struct, which starts with the origin if it has one.
function Layout:row(flow)
    return self:name(flow, "row", function(name)
        self:name_members(flow)
        local members = rows.members(flow.columns)
        if (flow.sinks[1] or {}).has_early_key then
            table.insert(members, 1, "tn_str key;")
        end
        if flow.needs_origin or #members == 0 then
            table.insert(members, 1, "tn_origin origin;")
        end
        table.insert(self.unit:list("structs"), rows.struct(name, members))
    end)
end

return Layout
