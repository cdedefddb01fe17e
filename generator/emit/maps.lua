-- A map in C. Its steps run in stages, each a loop over the rows of a batch that are still alive,
-- and leave their values in the map's own row. Only the last loop writes outputs, row by row, so
-- these keep their order and a row can be cancelled. After a join that fans out, the steps that
-- remain are nested inside that last loop.
local Code = require("emit.code")
local c = require("c")
local cells = require("emit.cells")
local expr = require("expr")
local flows = require("emit.flows")
local graph = require("graph")
local joins = require("emit.joins")
local lists = require("lists")
local rows = require("emit.rows")
local steps = require("emit.steps")
local template = require("template")
local types = require("types")

local FATES = { join = "unmatched", where = "filtered", unique = "duplicates" }
local ARGUMENTS = "chunk, in, row"
local BATCH_ARGUMENTS = "chunk, &in[r], &rows[r]"

---@class MapEmitter
---@field map Map
---@field layout Layout
---@field use fun(self: MapEmitter, step: Step): string  The number under which its pipeline lists a lookup or a set.
---@field matching? Step  The join whose condition is being emitted.
---@field fallible table<Flow, boolean>
---@field private probes table<Step, Probe>
---@field private number table<Step, integer>
---@field private has_catches boolean
---@field private catches_errors boolean
---@field private can_fail boolean
---@field private fans_out boolean
---@field private is_sifted boolean  Whether `live` lists the rows that go on, rather than all being alive.
---@field private functions string[]
---@field private loops string[]
---@field private cancelled_counts string[]
local Emitter = {}
Emitter.__index = Emitter

---@param kind string
---@return string
local function fate_of(kind)
    return "TN_" .. kind:upper()
end

---@param binding Binding
---@return Value
function Emitter:reject_value(binding)
    if binding.reject == "reason" then
        return { type = types.string, value = "tn_fate_reason(fate)" }
    elseif binding.reject == "message" then
        return rows.unless("fate != TN_ERRORS", { type = types.string, value = "row->error" })
    end
    local names = self.layout:name(self.map, "join_names", function(name)
        local listed = lists.map(self.map.steps, function(step)
            return ("TN_STR_INIT(%s)"):format(c.string(step.name or ""))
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
function Emitter:read(binding, is_catching)
    local step = binding.step
    if binding.reject then
        return self:reject_value(binding)
    elseif not step then
        return rows.value(binding.column --[[@as Stored]], "in->")
    end
    local probe = self.probes[step]
    local value = probe and probe:value(binding, self.matching == step) or rows.value(binding --[[@as Stored]], "row->")
    return is_catching and rows.unless(("row->step <= %d"):format(self.number[step]), value) or value
end

---@param on_error? string
---@param is_catching? boolean
---@return Code
function Emitter:new_code(on_error, is_catching)
    on_error = on_error
        or self.catches_errors and "return row->error = ev->error, TN_ERRORS;"
        or "return tn_row_error(chunk, in->origin);"
    return Code.new(self.layout.unit, on_error, function(ref)
        return self:read(ref.ref, is_catching)
    end)
end

---Adds a function of one row.
---@param code Code
---@param head string
---@param owner table
---@param role string
---@param more_parameters? string[]
---@return string name
function Emitter:define(code, head, owner, role, more_parameters)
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
function Emitter:note_step(step, code)
    if self.has_catches then
        code:line("row->step = %d;", self.number[step] or #self.map.steps + 1)
    end
end

---The count of the rows that leave at a step, if the summary reports it.
---@param kind string
---@param step? Step
---@return string?
function Emitter:tally(kind, step)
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
            c = ("{%s, %s, %s, &job_counts[%s]}"):format(c.string(self.map.name), c.string(kind), join, name),
        })
    end)
end

---The statements for a row that leaves inside the last loop.
---@param kind string
---@param step? Step
---@return string
function Emitter:leave(kind, step)
    local tally = self:tally(kind, step)
    if tally and not lists.index_of(self.cancelled_counts, tally) then
        table.insert(self.cancelled_counts, tally)
    end
    return (tally and ("chunk->counts[%s]++;\n"):format(tally) or "") .. ("return %s;"):format(fate_of(kind))
end

---Wraps a call that gives a fate in the one that hands its row to the catching outputs.
---@param call string
---@param arguments? string
---@return string
function Emitter:settled(call, arguments)
    return self.has_catches
            and ("%s(%s, %s)"):format(self.layout:name(self.map, "settle"), arguments or ARGUMENTS, call)
        or call
end

---Sets the members of `out`.
---@param output Output
---@param code Code
local function fill_row(output, code)
    local targets, sources = {}, {} -- Of the text that is only passed on.
    for index, e in ipairs(output.columns) do
        local column = output.flow.columns[index] --[[@as Stored]]
        local target = rows.value(column, "out.")
        local value = (target.value or target.text or e.kind == "call") and expr.emit(e, code)
        if not (target.value or target.text) then
            code:line(
                value and ("(void)%s;%s"):format(value.value, value.null and (" (void)%s;"):format(value.null) or "")
                    or ""
            )
        elseif
            #output.columns >= cells.FEWEST
            and cells.row_of(value) == "*in"
            and (e.type == types.string or not target.value)
        then
            targets[#targets + 1], sources[#sources + 1] = target, value
        else
            rows.assign(target, value, code)
        end
    end
    if #targets > 0 then
        code:line(
            "tn_cells_copy(&out, %s, in, %s, %d);",
            cells.table(targets, code),
            cells.table(sources, code),
            #targets
        )
    end
end

---@param output Output
---@param code Code
---@param also? string  A statement for a row that it takes.
function Emitter:output(output, code, also)
    local flow = output.flow
    code:line('/* Output "%s" */', c.comment(output.name))
    code:line(output.where and ("if (%s) {"):format(expr.emit_condition(output.where, code)) or "{")
    code:line("struct %s out;\nout.origin = in->origin;", self.layout:row(flow))
    fill_row(output, code)
    local take = ("%s(chunk, &out)"):format(self.layout:name(flow, "take"))
    if self.fallible[flow] then
        code:require(take)
    else
        code:line(take .. ";")
    end
    code:line(also and also .. "\n}" or "}")
end

---Defines the functions that hand a row that has left to the outputs that catch it.
function Emitter:catches()
    local code, early = self:new_code(nil, true), {}
    for _, output in ipairs(self.map.outputs) do
        if output.catches then
            local tests = lists.map(output.catches, function(kind)
                return "fate == " .. fate_of(kind)
            end)
            code:line("if (%s) {", table.concat(tests, " || "))
            self:output(output, code)
            code:line("}")
            lists.extend(early, output.catches)
        end
    end
    code:line("return TN_GOES_ON;")
    local catch = self:define(code, "static inline tn_fate", self.map, "catch", { "tn_fate fate" })

    code = self:new_code()
    code:line("return fate == TN_GOES_ON || fate >= TN_ERRORS ? fate : %s(%s, fate);", catch, ARGUMENTS)
    self:define(code, "TN_INLINE tn_fate", self.map, "settle", { "tn_fate fate" })
end

---@param code Code
function Emitter:ordinary_outputs(code)
    local ordinary = lists.filter(self.map.outputs, function(output)
        return not output.catches
    end)
    local takes_all = lists.find(ordinary, function(output)
        return not output.where
    end)
    self:note_step(nil, code)
    code:line(takes_all and "" or "bool taken = false;")
    for _, output in ipairs(ordinary) do
        self:output(output, code, not takes_all and "taken = true;" or nil)
    end
    if not takes_all then
        code:line("if (!taken) {\n%s\n}", self:leave("filtered"))
    end
    code:line("return TN_GOES_ON;")
end

---@param body string  In which `r` is the row's index.
---@param of_all? boolean  Even the rows that have left.
function Emitter:each_row(body, of_all)
    local is_sifted = self.is_sifted and not of_all
    local holes = { alive = is_sifted and "alive" or "count", index = is_sifted and "live[i]" or "i", body = body }
    table.insert(self.loops, template.render("map.each", holes))
end

---A loop that keeps the rows for which `fate` is TN_GOES_ON.
---@param fate string
---@param step? Step  Where rows may leave.
function Emitter:sift(fate, step)
    local kind = step and FATES[step.kind]
    local tally = kind and self:tally(kind, step)
    local note = { self.has_catches and "rows[r].fate = fate;" or nil }
    note[#note + 1] = tally and ("left += fate == %s;"):format(fate_of(kind --[[@as string]])) or nil
    table.insert(
        self.loops,
        template.render("map.sift", {
            left = tally and ", left = 0" or "",
            alive = self.is_sifted and "alive" or "count",
            index = self.is_sifted and "live[i]" or "i",
            fate = fate,
            note = note,
            tally = tally and ("chunk->counts[%s] += left;"):format(tally) or "",
        })
    )
    self.is_sifted = true
end

---Makes a stage of the code so far.
---@param code Code
---@param step? Step  The step that ends it, if rows may leave there.
---@param passes? string  A C condition for going on from that step.
---@return Code  For what follows.
function Emitter:end_stage(code, step, passes)
    local text = table.concat(code.lines)
    if text ~= "" or passes then
        local fate = step and fate_of(FATES[step.kind] or "filtered")
        code:line(passes and ("return %s ? TN_GOES_ON : %s;"):format(passes, fate) or "return TN_GOES_ON;")
        local name = self:define(code, self.layout.inline .. " tn_fate", self.map, "stage" .. #self.loops + 1)
        local call = ("%s(%s)"):format(name, BATCH_ARGUMENTS)
        if step or code.can_fail or text:find("TN_DEFERRED", 1, true) then
            self:sift(call, step)
        else
            self:each_row(call .. ";")
        end
    end
    return self:new_code()
end

---@param step Step
---@param code Code
function Emitter:announce(step, code)
    local words = step.word and ('%s "%s"'):format(step.word, step.name) or step.kind
    code:line("/* Step %d: %s */", self.number[step], c.comment(words))
    self:note_step(step, code)
end

---@param step Step
---@return string
function Emitter:sieve(step)
    return ("tn_chunk_sieve(chunk, %s)"):format(self:use(step))
end

---@param step Step
---@param code Code
---@return Code
function Emitter:staged_step(step, code)
    local is_ordered = step.kind == "window" or step.kind == "limit"
    local stage = is_ordered and self.layout:number("stages", step, "stage")
    if is_ordered then
        code = self:end_stage(code)
        table.insert(self.loops, ("tn_chunk_enter(chunk, %s);"):format(stage))
    end
    self:announce(step, code)

    if step.kind == "let" then
        steps.let(step, code)
    elseif step.kind == "where" then
        code = self:end_stage(code, step, expr.emit_condition(step.condition, code))
    elseif step.kind == "limit" then
        code = self:end_stage(code, step, steps.limit(step, code))
    elseif step.kind == "window" then
        steps.window(step, code)
        code = self:end_stage(code)
    elseif step.kind == "unique" then
        steps.unique_key(step, self:sieve(step), code)
        code = self:end_stage(code)
        local is_new = "is_new_" .. self.number[step]
        table.insert(
            self.loops,
            ("const bool *const %s = tn_unique_sift(%s, is_last);"):format(is_new, self:sieve(step))
        )
        self:sift(("!%s ? TN_DEFERRED : %s[i] ? TN_GOES_ON : TN_DUPLICATES"):format(is_new, is_new), step)
    else
        local probe = self.probes[step]
        probe:store_key(code)
        code = self:end_stage(code)
        for _, body in ipairs(probe:fetches()) do
            self:each_row(("struct %s *const row = &rows[r];\n%s"):format(self.layout:name(self.map, "state"), body))
        end
        if step.match ~= "all" then
            probe:match_single(code, "return TN_UNMATCHED;")
            code = step.word == "left_join" and code or self:end_stage(code, step)
        end
    end

    if is_ordered then
        table.insert(self.loops, ("if (is_last)\ntn_chunk_leave(chunk, %s);"):format(stage))
    end
    return code
end

---Adds a join that fans out, whose key is ready, and all that follows it.
---@param step Step
---@param code Code
function Emitter:fan_out(step, code)
    local inner = self:new_code()
    self.fans_out = true
    self:nest(self.number[step] + 1, inner)
    local rest = self:define(inner, "static inline tn_fate", step, "each_match")
    local leave = step.word ~= "left_join" and self:leave("unmatched", step) or ""
    code:line("{")
    self.probes[step]:match_all(code, ("%s(%s)"):format(rest, ARGUMENTS), leave)
    code:line("}")
end

---Adds the steps from `first` on, and the outputs, as straight code for one row.
---@param first integer
---@param code Code
function Emitter:nest(first, code)
    for number = first, #self.map.steps do
        local step = self.map.steps[number]
        self:announce(step, code)
        if step.kind == "let" then
            steps.let(step, code)
        elseif step.kind == "where" then
            code:line("if (!(%s)) {\n%s\n}", expr.emit_condition(step.condition, code), self:leave("filtered", step))
        elseif step.kind == "unique" then
            local is_new = code:temp("is_new")
            steps.unique_key(step, self:sieve(step), code)
            code:line("const bool *const %s = tn_unique_sift(%s, false);", is_new, self:sieve(step))
            code:line(
                "if (!%s)\nreturn TN_DEFERRED;\nif (!*%s) {\n%s\n}",
                is_new,
                is_new,
                self:leave("duplicates", step)
            )
        else
            local probe = self.probes[step]
            probe:store_key(code)
            code:line(probe:hash())
            if step.match == "all" then
                return self:fan_out(step, code)
            end
            probe:match_single(code, step.word ~= "left_join" and self:leave("unmatched", step) or "")
        end
    end
    self:ordinary_outputs(code)
end

---What notes the size of all that a row adds to, and what cuts it back.
---@return string[] marks
---@return string[] restores
function Emitter:transaction()
    local marks, restores, counts = {}, {}, self.cancelled_counts
    for _, flow in ipairs(graph.fed_flows(self.map)) do
        local buffers, own_counts = flows.traces(flow, self.layout)
        lists.extend(counts, own_counts)
        for _, buffer in ipairs(buffers) do
            table.insert(marks, ("const size_t %s_mark = tn_buffer_size(&chunk->buffers[%s]);"):format(buffer, buffer))
            table.insert(restores, ("tn_buffer_cut(&chunk->buffers[%s], %s_mark);"):format(buffer, buffer))
        end
    end
    for _, count in ipairs(counts) do
        table.insert(marks, ("const uint64_t %s_mark = chunk->counts[%s];"):format(count, count))
        table.insert(restores, ("chunk->counts[%s] = %s_mark;"):format(count, count))
    end
    return marks, restores
end

---@param finish string  The function for a row that has passed every stage.
function Emitter:last_loop(finish)
    local call, body = ("%s(%s)"):format(finish, BATCH_ARGUMENTS), {}
    if self.has_catches and self.is_sifted then
        call = ("rows[r].fate == TN_GOES_ON ? %s : rows[r].fate"):format(call)
    end
    call = self:settled(call, BATCH_ARGUMENTS)
    if self.catches_errors then
        local marks, restores = self:transaction()
        table.insert(marks, ("const tn_fate fate = %s;"):format(call))
        local holes = { restore = restores, errors = self:tally("errors"), catch = self.layout:name(self.map, "catch") }
        body = lists.extend(marks, { template.render("map.cancel", holes) })
    else
        body = { call .. ";" }
    end
    if self.fans_out then
        local below = {}
        for _, flow in ipairs(graph.fed_flows(self.map)) do
            graph.maps_below(flow, below)
        end
        table.insert(self.loops, "const tn_arena mark = chunk->eval.arena;")
        local holes = { pairs = self.layout:count(self.map, "pairs"), drains = flows.drains(below, false, self.layout) }
        table.insert(body, template.render("map.relieve", holes))
    end
    self:each_row(table.concat(body, "\n"), self.has_catches)
end

---@param named Stored[]
---@return string
function Emitter:state_struct(named)
    local members = rows.members(named)
    for _, step in ipairs(self.map.steps) do
        local probe = self.probes[step]
        members[#members + 1] = probe
            and ("struct {\n%s\n} %s;"):format(table.concat(probe.members, "\n"), probe.member)
    end
    lists.extend(members, self.has_catches and { "tn_str error;", "tn_fate fate;", "int step;" } or {})
    return rows.struct(self.layout:name(self.map, "state"), #members > 0 and members or { "bool unused;" })
end

---@return string[]
function Emitter:drivers()
    local map, layout = self.map, self.layout
    local is_ordered, inbox = flows.is_ordered(map), flows.inbox(map, layout)
    local live = is_ordered and "uint32_t *const live = (uint32_t *)(void *)(rows + places);" or "uint32_t live[BATCH];"
    local run = template.render("map.run", {
        title = (map.is_named and 'The map of "%s".' or 'Passes on "%s".'):format(c.comment(map.name)),
        name = layout:name(map, "map"),
        main = layout:row(map.main),
        more_parameters = is_ordered and ", bool is_last" or "",
        rows = template.render(is_ordered and "map.chunk_rows" or "map.batch_rows", {
            row = layout:name(map, "state"),
            buffer = is_ordered and layout:number("buffers", map, "room") or "",
            live = (self.is_sifted and live .. "\nsize_t alive;\n(void)alive, (void)live;" or "")
                .. (is_ordered and "\n(void)is_last;" or ""),
        }),
        loops = self.loops,
    })
    local drain = inbox
        and template.render(is_ordered and "map.drain_at_once" or "map.drain_in_batches", {
            name = layout:name(map, "drain"),
            inbox = inbox,
            main = layout:row(map.main),
            run = layout:name(map, "map"),
        })
    return { run, drain }
end

---Defines `NAME_map(chunk, rows, count)`, and `NAME_drain(chunk)` if its rows wait in an inbox.
---@param map Map
---@param layout Layout
---@param use fun(step: Step): string
---@param fallible table<Flow, boolean>  The flows whose `take` can fail.
---@return string
return function(map, layout, use, fallible)
    local self = setmetatable({
        map = map,
        layout = layout,
        use = function(_, step)
            return use(step)
        end,
        fallible = fallible,
        probes = {},
        number = {},
        has_catches = #lists.pluck(map.outputs, "catches") > 0,
        catches_errors = graph.catches(map, "errors"),
        functions = {},
        loops = {},
        cancelled_counts = {},
    }, Emitter)
    layout:row(map.main)
    local named = {}
    for number, step in ipairs(map.steps) do
        self.number[step] = number
        self.probes[step] = step.kind == "join" and joins.probe(step, self) or nil
        lists.extend(named, step.kind ~= "join" and step.bindings or {})
    end
    for _, binding in ipairs(named) do
        binding.needs_value = true
    end
    rows.name_members(named)
    if self.has_catches then
        self:catches()
    end

    local code = self:new_code()
    for _, step in ipairs(map.steps) do
        code = self:staged_step(step, code)
        if step.match == "all" then
            self:fan_out(step, code)
            break
        end
    end
    if not self.fans_out then
        self:ordinary_outputs(code)
    end
    self:last_loop(self:define(code, layout.inline .. " tn_fate", map, "finish"))

    layout.uses_origin[map.main] = layout.uses_origin[map.main]
        or self.can_fail
        or lists.find(map.outputs, function(output)
            return layout.uses_origin[output.flow]
        end) ~= nil
    return table.concat(
        lists.extend(lists.extend({ self:state_struct(named) }, self.functions), self:drivers()),
        "\n\n"
    )
end
