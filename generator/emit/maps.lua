-- A map in C. Its steps run in stages, each a loop over the rows of a batch that are still alive,
-- and leave their values in the map's own row. A stage ends where a `where` can drop rows without a
-- branch, and on both sides of a join's search. Then each output has a loop (output_loops.lua), or one
-- last loop writes them all, row by row, so that a row can be cancelled. After a join that fans out,
-- the steps that remain are nested inside that last loop.
local MapCode = require("emit.map_code")
local c = require("c")
local expr = require("expr")
local flows = require("emit.flows")
local graph = require("graph")
local joins = require("emit.joins")
local lists = require("lists")
local output_loops = require("emit.output_loops")
local outputs = require("emit.outputs")
local rows = require("emit.rows")
local steps = require("emit.steps")
local template = require("template")

local BATCH_ARGUMENTS = "chunk, &in[r], &rows[r]"

---@class Stages: MapCode
---@field code Code        The stage being written.
---@field loops string[]
---@field members string[]  Of its row, beside the values that steps name.
---@field is_sifted? boolean  Whether `live` lists the rows that go on, rather than all being alive.
---@field index? string    That of the join which this stage searches.
---@field has_probes? boolean
---@field fans_out? boolean
local Stages = setmetatable({}, MapCode)
Stages.__index = Stages

---@param of_all? boolean  Even the rows that have left.
---@return table<string, any>  The holes of a loop: how many rows, and the index of row `i`.
function Stages:rows_of(of_all)
    local is_sifted = self.is_sifted and not of_all
    return { alive = is_sifted and "alive" or "count", index = is_sifted and "live[i]" or "i" }
end

---@param body string  In which `r` is the row's index.
---@param of_all? boolean
function Stages:each_row(body, of_all)
    local holes = self:rows_of(of_all)
    holes.body = body
    table.insert(self.loops, template.render("map.each", holes))
end

---A loop that keeps the rows for which `fate` is TN_GOES_ON.
---@param fate string
---@param kind? string  The leavers that it counts, as `catch` spells it.
---@param step? Step    Where they leave, unless that is at the outputs.
function Stages:sift(fate, kind, step)
    local tally = kind and self:tally(kind, step)
    local note = { self.has_catches and "rows[r].fate = fate;" or nil }
    note[#note + 1] = kind and tally and ("left += fate == %s;"):format(MapCode.fate_of(kind)) or nil
    local holes = self:rows_of()
    holes.left, holes.fate, holes.note = tally and ", left = 0" or "", fate, note
    holes.tally = tally and ("chunk->counts[%s] += left;"):format(tally) or ""
    table.insert(self.loops, template.render("map.sift", holes))
    self.is_sifted = true
end

---Makes a function of the stage, and starts another.
---@param owner table
---@param role string
---@param out? string  The declaration of a parameter `out`.
---@return string call
function Stages:define_stage(owner, role, out)
    local code, parameters, arguments = self.code, { out }, { BATCH_ARGUMENTS, out and "out" }
    parameters[#parameters + 1] = self.index and "tn_index *index, tn_probe probe"
    arguments[#arguments + 1] = self.index and ("%s, tn_probes_take(%s, &guessed)"):format(self.index, self.index)
    self.code, self.index = self:new_code(), nil
    local name = self:define(code, self.layout.inline .. " tn_fate", owner, role, parameters)
    return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

---@param kind? string    How rows may leave at its end, if they can.
---@param passes? string  Then, a C condition for going on.
---@param step? Step
function Stages:end_stage(kind, passes, step)
    local code, may_drop = self.code, kind or self.code.can_fail or self.index
    if #code.lines == 0 and not kind then
        return
    end
    local leaves = kind and MapCode.fate_of(kind)
    code:line(leaves and ("return %s ? TN_GOES_ON : %s;"):format(passes, leaves) or "return TN_GOES_ON;")
    local call = self:define_stage(self.map, "stage" .. #self.functions + 1)
    if may_drop then
        self:sift(call, kind, step)
    else
        self:each_row(call .. ";")
    end
end

---@param step Step
---@param code Code
function Stages:announce(step, code)
    local words = step.word and ('%s "%s"'):format(step.word, step.name) or step.kind
    code:line("/* Step %d: %s */", self.number[step], c.comment(words))
    self:note_step(step, code)
end

---@param step Step
---@return string
function Stages:sieve(step)
    return ("tn_chunk_sieve(chunk, %s)"):format(self.use(step))
end

---Stores the row's key.
---@param step Step
---@param code Code
---@return string  The statement that adds it to the sieve.
function Stages:unique_key(step, code)
    local declaration, key = steps.unique_key(step, "key_" .. self.number[step], code)
    table.insert(self.members, declaration)
    return ("tn_sieve_add(%s, %s);"):format(self:sieve(step), key)
end

---@param step Step
function Stages:staged_join(step)
    local probe = self.probes[step]
    local index = "index_" .. self.number[step]
    local row = ("struct %s *const row = &rows[r];\n"):format(self.layout:name(self.map, "state"))
    local is_ready = probe:store_key(self.code) and not self.code.can_fail
    local aim = ("%sprobes[i] = tn_index_aim(%s, %s);"):format(row, index, probe.key)
    table.insert(self.loops, ("tn_index *const %s = %s;"):format(index, probe:index()))
    if is_ready then
        self.code:line("return TN_GOES_ON;")
        aim = ("%s;\n%s"):format(self:define_stage(self.map, "stage" .. #self.functions + 1), aim)
    else
        self:end_stage()
    end
    self:each_row(aim)
    self.index, self.has_probes = index, true
    table.insert(self.loops, ("guessed = tn_index_guess(%s, probes, %s);"):format(self.index, self:rows_of().alive))
    if step.low or step.high then
        local holes = self:rows_of()
        holes.row, holes.bound = row, probe.bounds[1]
        table.insert(self.loops, template.render("map.peek_ranges", holes))
    end
    self:match(step, self.code)
    if not self.fans_out then
        self:end_stage()
    end
end

---@param step Step
function Stages:staged_step(step)
    local stage = (step.kind == "window" or step.kind == "limit") and self.layout:number("stages", step, "stage")
    if stage then
        self:end_stage()
        table.insert(self.loops, ("tn_chunk_enter(chunk, %s);"):format(stage))
    end
    local code = self.code
    self:announce(step, code)

    if step.kind == "let" then
        steps.let(step, code)
    elseif step.kind == "where" then
        self:end_stage("filtered", expr.emit_condition(step.condition, code), step)
    elseif step.kind == "limit" then
        self:end_stage("filtered", steps.limit(step, code), step)
    elseif step.kind == "window" then
        steps.window(step, code)
        self:end_stage()
    elseif step.kind == "unique" then
        local add = self:unique_key(step, code)
        self:end_stage() -- Hashing a key that was only just written would stall.
        self.code:line(add)
        self:end_stage()
        local is_new = "is_new_" .. self.number[step]
        local sifted = "const bool *const %s = tn_unique_sift(%s, is_last);"
        table.insert(self.loops, sifted:format(is_new, self:sieve(step)))
        self:sift(("!%s ? TN_DEFERRED : %s[i] ? TN_GOES_ON : TN_DUPLICATES"):format(is_new, is_new), "duplicates", step)
    else
        self:staged_join(step)
    end

    if stage then
        table.insert(self.loops, ("if (is_last)\ntn_chunk_leave(chunk, %s);"):format(stage))
    end
end

---Adds a join whose key is ready. If it fans out, that includes all that follows it.
---@param step Step
---@param code Code
---@param prelude? string  Declares `index` and `probe`, unless they are parameters.
function Stages:match(step, code, prelude)
    local probe, leave = self.probes[step], self:leave("unmatched", step)
    code:line("{\n%s", prelude or "")
    probe:find(code)
    if step.match == "all" then
        local inner = self:new_code()
        self.fans_out = true
        self:nest(self.number[step] + 1, inner)
        local rest = self:define(inner, "static inline tn_fate", step, "each_match")
        probe:match_all(code, ("%s(%s)"):format(rest, MapCode.ARGUMENTS), leave)
    else
        probe:match_single(code, leave)
    end
    code:line("}")
end

---Adds the steps from `first` on, and the outputs, as straight code for one row.
---@param first integer
---@param code Code
function Stages:nest(first, code)
    for number = first, #self.map.steps do
        local step = self.map.steps[number]
        self:announce(step, code)
        if step.kind == "let" then
            steps.let(step, code)
        elseif step.kind == "where" then
            code:line("if (!(%s)) {\n%s\n}", expr.emit_condition(step.condition, code), self:leave("filtered", step))
        elseif step.kind == "unique" then
            local is_new, leave = code:temp("is_new"), self:leave("duplicates", step)
            code:line(self:unique_key(step, code))
            code:line("const bool *const %s = tn_unique_sift(%s, false);", is_new, self:sieve(step))
            code:line("if (!%s)\nreturn TN_DEFERRED;\nif (!*%s) {\n%s\n}", is_new, is_new, leave)
        else
            local probe = self.probes[step]
            probe:store_key(code)
            self:match(step, code, template.render("join.alone", { index = probe:index(), key = probe.key }))
            if step.match == "all" then
                return
            end
        end
    end
    outputs.ordinary(self, code)
end

function Stages:last_loop()
    local call = self:define_stage(self.map, "finish")
    if self.has_catches and self.is_sifted then
        call = ("rows[r].fate == TN_GOES_ON ? %s : rows[r].fate"):format(call)
    end
    call = self:settled(call, BATCH_ARGUMENTS)
    local body = { call .. ";" }
    if self.catches_errors then
        local marks, restores = outputs.transaction(self)
        local holes = { restore = restores, errors = self:tally("errors"), catch = self.layout:name(self.map, "catch") }
        body = lists.extend(marks, { ("const tn_fate fate = %s;"):format(call), template.render("map.cancel", holes) })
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

---@param named Binding[]
---@return string
function Stages:state_struct(named)
    local members = lists.extend(rows.members(named), self.members)
    for _, step in ipairs(self.map.steps) do
        local probe = self.probes[step]
        members[#members + 1] = probe
            and ("struct {\n%s\n} %s;"):format(table.concat(probe.members, "\n"), probe.member)
    end
    lists.extend(members, self.has_catches and { "tn_str error;", "tn_fate fate;", "int step;" } or {})
    return rows.struct(self.layout:name(self.map, "state"), #members > 0 and members or { "bool unused;" })
end

---@return string[]
function Stages:drivers()
    local map, layout = self.map, self.layout
    local is_ordered, inbox = flows.is_ordered(map), flows.inbox(map, layout)
    local holes = {
        title = (map.is_named and 'The map of "%s".' or 'Passes on "%s".'):format(c.comment(map.name)),
        run = layout:name(map, "map"),
        drain = layout:name(map, "drain"),
        main = layout:row(map.main),
        row = layout:name(map, "state"),
        inbox = inbox or "",
        room = is_ordered and layout:number("buffers", map, "room") or "",
        loops = self.loops,
    }
    local form = is_ordered and "map.ordered_" or "map.batched_"
    holes.scratch = {}
    holes.scratch[1] = self.is_sifted and template.render(form .. "live", holes) or nil
    holes.scratch[#holes.scratch + 1] = self.has_probes and template.render(form .. "probes", holes) or nil
    return { template.render(form .. "run", holes), inbox and template.render(form .. "drain", holes) }
end

---Defines `NAME_map(chunk, rows, count)`, and `NAME_drain(chunk)` if its rows wait in an inbox.
---@param map Map
---@param layout Layout
---@param use fun(step: Step): string
---@return string
return function(map, layout, use)
    local self = setmetatable(MapCode.new(map, layout, use), Stages) --[[@as Stages]]
    self.code, self.loops, self.members = self:new_code(), {}, {}
    layout:row(map.main)
    local named = {}
    for _, step in ipairs(map.steps) do
        self.probes[step] = step.kind == "join" and joins.probe(step, self) or nil
        lists.extend(named, step.kind ~= "join" and step.bindings or {})
    end
    for _, binding in ipairs(named) do
        binding.needs_value = true
    end
    rows.name_members(named)
    local by_output = output_loops.suit(map)
    if self.has_catches and not by_output then
        outputs.catches(self)
    end

    for _, step in ipairs(map.steps) do
        if not self.fans_out then
            self:staged_step(step)
        end
    end
    if by_output then
        output_loops.add(self)
    elseif self.fans_out then
        self:last_loop()
    else
        outputs.ordinary(self, self.code)
        self:last_loop()
    end

    local uses_origin = layout.uses_origin
    for _, flow in ipairs(graph.fed_flows(map)) do
        uses_origin[map.main] = uses_origin[map.main] or uses_origin[flow] or self.can_fail
    end
    local parts = lists.extend({ self:state_struct(named) }, self.functions)
    return table.concat(lists.extend(parts, self:drivers()), "\n\n")
end
