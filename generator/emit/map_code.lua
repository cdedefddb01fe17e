-- The C functions of one map as they are written: what its expressions read, and how its rows fail or leave.
local Code = require("emit.code")
local c = require("c")
local flows = require("emit.flows")
local graph = require("graph")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")
local types = require("types")

---Each function takes `chunk`, the main row `in`, and `row`, which holds the values of the steps.
---@class MapCode
---@field map Map
---@field layout Layout
---@field use fun(step: Step): string  The number under which its pipeline lists a lookup or a set.
---@field probes table<Step, Probe>
---@field matching? Step  The join whose condition is being emitted.
---@field number table<Step, integer>
---@field has_catches boolean
---@field catches_errors boolean
---@field can_fail? boolean
---@field functions string[]
---@field cancelled_counts string[]  Those that cancelling a row must put back.
---@field draws string[]  The counts of random values, which running a row again must put back.
local MapCode = { ARGUMENTS = "chunk, in, row" }
MapCode.__index = MapCode

---@param map Map
---@param layout Layout
---@param use fun(step: Step): string
---@return MapCode
function MapCode.new(map, layout, use)
    local number = {}
    for index, step in ipairs(map.steps) do
        number[step] = index
    end
    return setmetatable({
        map = map,
        layout = layout,
        use = use,
        probes = {},
        number = number,
        has_catches = #lists.pluck(map.outputs, "catches") > 0,
        catches_errors = graph.catches(map, "errors"),
        functions = {},
        cancelled_counts = {},
        draws = {},
    }, MapCode)
end

---@param kind string  As `catch` spells it.
---@return string
function MapCode.fate_of(kind)
    return "TN_" .. kind:upper()
end

---Every value is UTF-8, even the name of a join in a spec that is not.
---@param name string
---@return string
local function made_valid(name)
    local _, at = utf8.len(name)
    return at and ("%s\\x%02x%s"):format(name:sub(1, at - 1), name:byte(at), made_valid(name:sub(at + 1))) or name
end

---@param binding Binding
---@return Value
function MapCode:reject_value(binding)
    if binding.reject == "reason" then
        return { type = types.string, value = "tn_fate_reason(fate)" }
    elseif binding.reject == "message" then
        local message = rows.unless("fate != TN_ERRORS", { type = types.string, value = "row->error" })
        return self.catches_errors and message or rows.null(types.string)
    end
    local names = self.layout:name(self.map, "join_names", function(name)
        local listed = lists.map(self.map.steps, function(step)
            return ("TN_STR_INIT(%s)"):format(c.string(made_valid(step.name or "")))
        end)
        table.insert(listed, 'TN_STR_INIT("")')
        self.layout.unit:define(("static const tn_str %s[] = {%s};"):format(name, table.concat(listed, ", ")))
    end)
    local name = names .. "[row->step - 1]"
    return { type = types.string, value = name, null = ("(%s.len == 0)"):format(name) }
end

---@param binding Binding
---@param is_catching? boolean
---@return Value
function MapCode:read(binding, is_catching)
    local step = binding.step
    if binding.reject then
        return self:reject_value(binding)
    elseif not step then
        return rows.value(binding.column, "in->")
    end
    local probe = self.probes[step]
    local value = probe and probe:value(binding, self.matching == step) or rows.value(binding, "row->")
    return is_catching and rows.unless(("row->step <= %d"):format(self.number[step]), value) or value
end

---@param on_error? string
---@param is_catching? boolean
---@return Code
function MapCode:new_code(on_error, is_catching)
    on_error = on_error
        or self.catches_errors and "return row->error = tn_make_valid(&ev->arena, ev->error), TN_ERRORS;"
        or self.map.loads_lookup and "return tn_lookup_key_error(chunk, in->origin);"
        or "return tn_row_error(chunk, in->origin);"
    local code = Code.new(self.layout.unit, on_error)
    code.read = function(ref)
        return code.at_hand[ref.ref] or self:read(ref.ref, is_catching)
    end
    return code
end

---Adds a function of one row.
---@param code Code
---@param head string
---@param owner table
---@param role string
---@param more_parameters? string[]
---@return string name
function MapCode:define(code, head, owner, role, more_parameters)
    local name = self.layout:name(owner, role)
    local parameters = {
        "tn_chunk *chunk",
        ("const struct %s *restrict in"):format(self.layout:row(self.map.main)),
        ("struct %s *restrict row"):format(self.layout:name(self.map, "state")),
    }
    table.insert(self.functions, code:as_function(head .. " " .. name, lists.extend(parameters, more_parameters or {})))
    self.can_fail = self.can_fail or code.can_fail
    lists.extend(self.draws, code.draws)
    return name
end

---Catching outputs tell by this how far a row got.
---@param step? Step  None for the outputs.
---@param code Code
function MapCode:note_step(step, code)
    if self.has_catches then
        code:line("row->step = %d;", self.number[step] or #self.map.steps + 1)
    end
end

---@param step? Step
---@return boolean  Whether the rows that it counts go on all the same.
local function is_kept(step)
    return step ~= nil and step.word == "left_join"
end

---The count of the rows that leave at a step, if the summary reports it.
---@param kind string
---@param step? Step
---@return string?
function MapCode:tally(kind, step)
    if not self.map.is_named or (step and step.is_check) then
        return nil
    end
    local owner = kind == "unmatched" and step or self.map
    return self.layout:name(owner --[[@as table]], kind, function(name)
        local join = c.string(owner == step and step and step.name or nil)
        table.insert(self.layout.unit:list("counts"), name .. ",")
        table.insert(self.layout.unit:list("tallies"), {
            map = self.map,
            order = self.number[step] or #self.map.steps + (kind == "errors" and 2 or 1),
            c = ("{%s, %s, %s, &job_counts[%s], %s}"):format(
                c.string(self.map.name),
                c.string(kind),
                join,
                name,
                is_kept(step)
            ),
        })
    end)
end

---@param count string
---@return string  The statement that adds a row to it, unless the row is then cancelled.
function MapCode:count_row(count)
    if not lists.index_of(self.cancelled_counts, count) then
        table.insert(self.cancelled_counts, count)
    end
    return ("chunk->counts[%s]++;"):format(count)
end

---@param step Step
---@param rows_matched string
---@return string  The statement that notes a join's matches, if the job warns when it has none.
function MapCode:note_matches(step, rows_matched)
    return step.drops_unmatched
            and ("chunk->counts[%s] |= %s;"):format(self.layout:count(step, "matched"), rows_matched)
        or ""
end

---The statements that take all of this map's rows so far through the maps below it.
---@return string
function MapCode:drain_below()
    local below = {}
    for _, flow in ipairs(graph.fed_flows(self.map)) do
        graph.maps_below(flow, below)
    end
    local drains = flows.drains(below, false, self.layout)
    if #drains <= 1 then
        return drains[1] or ""
    end
    return self.layout:name(self.map, "drain_below", function(name)
        table.insert(self.functions, template.render("map.drain_below", { name = name, drains = drains }))
    end) .. "(chunk);"
end

---The statement that, once the chunk is heavy, passes its rows on and frees the text made since `mark`.
---@return string
function MapCode:release()
    return template.render("map.release", { drains = self:drain_below() })
end

---What notes the sizes of buffers and the values of counts, and what puts them back.
---@param buffers string[]
---@param counts string[]
---@return string[] marks
---@return string[] restores
function MapCode.savepoint(buffers, counts)
    local marks, restores = {}, {}
    for _, buffer in ipairs(buffers) do
        table.insert(marks, ("const size_t %s_mark = tn_buffer_size(&chunk->buffers[%s]);"):format(buffer, buffer))
        table.insert(restores, ("tn_buffer_cut(&chunk->buffers[%s], %s_mark);"):format(buffer, buffer))
    end
    for _, count in ipairs(counts) do
        table.insert(marks, ("const uint64_t %s_mark = chunk->counts[%s];"):format(count, count))
        table.insert(restores, ("chunk->counts[%s] = %s_mark;"):format(count, count))
    end
    return marks, restores
end

---The statements for a row that leaves in the middle of a stage. At a left join it is only counted.
---@param kind string
---@param step? Step
---@return string
function MapCode:leave(kind, step)
    local tally = self:tally(kind, step)
    local statements = { tally and self:count_row(tally) }
    statements[#statements + 1] = not is_kept(step) and ("return %s;"):format(MapCode.fate_of(kind)) or nil
    return table.concat(statements, "\n")
end

---Wraps a call that gives a fate in the one that hands its row to the catching outputs.
---@param call string
---@param arguments? string
---@return string
function MapCode:settled(call, arguments)
    return self.has_catches
            and ("%s(%s, %s)"):format(self.layout:name(self.map, "settle"), arguments or MapCode.ARGUMENTS, call)
        or call
end

return MapCode
