-- The C functions of one map as they are written: what its expressions read, and how its rows fail or leave.
local Code = require("emit.code")
local c = require("c")
local graph = require("graph")
local lists = require("lists")
local rows = require("emit.rows")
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
    if not self.map.is_named then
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

---The statements for a row that leaves in the middle of a stage. At a left join it is only counted.
---@param kind string
---@param step? Step
---@return string
function MapCode:leave(kind, step)
    local tally = self:tally(kind, step)
    if tally and not lists.index_of(self.cancelled_counts, tally) then
        table.insert(self.cancelled_counts, tally)
    end
    local statements = { tally and ("chunk->counts[%s]++;"):format(tally) }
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
