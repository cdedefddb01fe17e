-- A map in C. Its steps run in stages, each a loop over the rows of a batch that are still alive,
-- and leave their values in the map's own row. A stage ends where a `where` can drop rows without a
-- branch, and on both sides of a join's search. Then each output has a loop (output_loops.lua), or one
-- last loop writes them all, row by row, so that a row can be cancelled. After a join that fans out,
-- the steps that remain are nested inside that last loop.
--
-- A stage that makes too much text starts its function again on fewer rows at a time. An ordered step
-- cannot be repeated, so wide steps after one are in a further function, a part.
local MapCode = require("emit.map_code")
local c = require("c")
local define_drivers = require("emit.drivers")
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
local transactions = require("emit.transactions")

local BATCH_ARGUMENTS = "chunk, &in[r], &rows[r]"

---@class Stages: MapCode
---@field code Code        The stage being written.
---@field parts MapPart[]
---@field check? string    Ends the body of the loop of the stage that was just defined.
---@field members string[]  Of its row, beside the values that steps name.
---@field is_sifted? boolean  Whether `live` lists the rows that go on, rather than all being alive.
---@field index? string    That of the join which this stage searches.
---@field fans_out? boolean
---@field by_output? boolean  Each output has a loop of its own.
local Stages = setmetatable({}, MapCode)
Stages.__index = Stages

---@return MapPart  The one being written.
function Stages:part()
    return self.parts[#self.parts]
end

---@param text string
function Stages:add_loop(text)
    table.insert(self:part().loops, text)
end

---@param counts string[]  Those that the part must put back if it starts again.
function Stages:note_counts(counts)
    local own = self:part().counts
    for _, count in ipairs(counts) do
        own[#own + 1] = not lists.index_of(own, count) and count or nil
    end
end

---Goes on in a function of its own, if a later stage may have to start again.
---@param step Step  An ordered one.
function Stages:end_part_after(step)
    local later = table.move(self.map.steps, self.number[step] + 1, #self.map.steps, 1, {})
    if not self.map.routes_wide and #lists.pluck(later, "is_wide") == 0 then
        return
    end
    local part = { loops = {}, counts = {}, is_sifted = self.is_sifted }
    if self.is_sifted then
        self:add_loop(template.render("map.hand_over_live"))
        table.insert(part.loops, template.render("map.take_over_live"))
        self.members[#self.members + 1] = not lists.index_of(self.members, "bool is_alive;") and "bool is_alive;" or nil
    end
    self:add_loop(("%s(chunk, in, rows, count, is_last);"):format(self:part_name(#self.parts + 1)))
    table.insert(self.parts, part)
end

---@param number integer
---@return string
function Stages:part_name(number)
    return self.layout:name(self.map, number == 1 and "map" or "map_part" .. number)
end

---@return string  What follows a row in the loop of the stage that was just defined.
function Stages:take_check()
    local check = self.check
    self.check, self:part().may_split = nil, self:part().may_split or check ~= nil
    return check or ""
end

---Declares `mark`, up to which the outputs may free text.
function Stages:mark_outputs()
    if self.fans_out or #lists.pluck(self.map.outputs, "is_wide") > 0 or (self.map.is_wide and not self.by_output) then
        self:add_loop("const tn_arena mark = chunk->eval.arena;")
    end
end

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
    holes.body, holes.check = body, self:take_check()
    self:add_loop(template.render("map.each", holes))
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
    holes.check = self:take_check()
    self:note_counts({ tally })
    holes.tally = tally and ("chunk->counts[%s] += left;"):format(tally) or ""
    self:add_loop(template.render("map.sift", holes))
    self.is_sifted, self:part().is_sifted = true, true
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
    self.check = code.is_wide and template.render("map.split_check") or nil
    self:note_counts(code.draws)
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
    self:note_counts(self.cancelled_counts)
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
    code.is_wide = code.is_wide or step.is_wide
    self:note_step(step, code)
end

---@param step Step
---@return string
function Stages:sieve(step)
    return ("tn_chunk_distinct_keys(chunk, %s)"):format(self.use(step))
end

---Stores the row's key.
---@param step Step
---@param code Code
---@return string  The statement that adds it to the sieve.
function Stages:unique_key(step, code)
    local declaration, key = steps.unique_key(step, "key_" .. self.number[step], code)
    table.insert(self.members, declaration)
    return ("tn_distinct_add(%s, %s);"):format(self:sieve(step), key)
end

---@param step Step
function Stages:staged_join(step)
    local probe = self.probes[step]
    local index = "index_" .. self.number[step]
    local row = ("struct %s *const row = &rows[r];\n"):format(self.layout:name(self.map, "state"))
    local is_ready = probe:store_key(self.code) and not self.code.can_fail
    local aim = ("%sprobes[i] = tn_index_hash(%s, %s);"):format(row, index, probe.key)
    self:add_loop(("tn_index *const %s = %s;"):format(index, probe:index()))
    if is_ready then
        self.code:line("return TN_GOES_ON;")
        aim = ("%s;\n%s"):format(self:define_stage(self.map, "stage" .. #self.functions + 1), aim)
    else
        self:end_stage()
    end
    self:each_row(aim)
    self.index, self:part().has_probes, self.code.is_wide = index, true, step.is_wide
    self:add_loop(("guessed = tn_index_prefetch(%s, probes, %s);"):format(self.index, self:rows_of().alive))
    if step.low or step.high then
        local holes = self:rows_of()
        holes.row, holes.bound = row, probe.bounds[1]
        self:add_loop(template.render("map.peek_ranges", holes))
    end
    self:match(step, self.code)
    if not self.fans_out then
        self:end_stage()
        self:add_loop(self:note_matches(step, "alive"))
    end
end

---@param step Step
function Stages:staged_step(step)
    local stage = (step.kind == "window" or step.kind == "limit") and self.layout:number("stages", step, "stage")
    if stage then
        self:end_stage()
        self:add_loop(("tn_chunk_enter(chunk, %s);"):format(stage))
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
        local before, after = steps.window(step, code)
        lists.extend(self:part().loops, before)
        self:end_stage()
        lists.extend(self:part().loops, after)
    elseif step.kind == "unique" then
        local add = self:unique_key(step, code)
        self:end_stage() -- Hashing a key that was only just written would stall.
        self.code:line(add)
        self:end_stage()
        local is_new = "is_new_" .. self.number[step]
        local sifted = "const bool *const %s = tn_distinct_test(%s, is_last);"
        self:add_loop(sifted:format(is_new, self:sieve(step)))
        self:sift(("!%s ? TN_DEFERRED : %s[i] ? TN_GOES_ON : TN_DUPLICATES"):format(is_new, is_new), "duplicates", step)
    else
        self:staged_join(step)
    end

    if stage then
        self:add_loop(("if (is_last)\ntn_chunk_leave(chunk, %s);"):format(stage))
    end
    if stage or step.kind == "unique" then
        self:end_part_after(step)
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
        rest = ("%s(%s)"):format(rest, MapCode.ARGUMENTS)
        probe:match_all(code, rest, leave, transactions.match_loop(self, rest))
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
            code:line("const bool *const %s = tn_distinct_test(%s, false);", is_new, self:sieve(step))
            code:line("if (!%s)\nreturn TN_DEFERRED;\nif (!*%s) {\n%s\n}", is_new, is_new, leave)
        else
            local probe = self.probes[step]
            probe:store_key(code)
            self:match(step, code, template.render("join.alone", { index = probe:index(), key = probe.key }))
            if step.match == "all" then
                return
            end
            code:line(self:note_matches(step, "1"))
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
    self.check = nil -- This loop frees its text row by row instead.
    local body = self.catches_errors and transactions.cancellable(self, call) or { call .. ";" }
    self:mark_outputs()
    if self.fans_out then
        local holes = { pairs = self.layout:count(self.map, "pairs"), drains = self:drain_below() }
        table.insert(body, template.render("map.relieve", holes))
    elseif self.map.is_wide then
        table.insert(body, self:release())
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
    lists.extend(members, (self.map.fan_out or {}).rehearses and { "bool is_rehearsed, is_cut_short;" } or {})
    return rows.struct(self.layout:name(self.map, "state"), #members > 0 and members or { "bool unused;" })
end

---Defines `NAME_map(chunk, rows, count)`, and `NAME_drain(chunk)` if its rows wait in an inbox.
---@param map Map
---@param layout Layout
---@param use fun(step: Step): string
---@return string
return function(map, layout, use)
    local self = setmetatable(MapCode.new(map, layout, use), Stages) --[[@as Stages]]
    self.code, self.parts, self.members = self:new_code(), { { loops = {}, counts = {} } }, {}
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
    for _, trial in ipairs(lists.pluck(map.outputs, "trial")) do
        table.insert(self.functions, flows.take(trial.flow, layout))
    end
    self.by_output = output_loops.suit(map)
    if self.has_catches and not self.by_output then
        outputs.catches(self)
    end

    for _, step in ipairs(map.steps) do
        if not self.fans_out then
            self:staged_step(step)
        end
    end
    if self.by_output then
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
    local drivers = define_drivers(self)
    return table.concat(lists.extend(lists.extend({ self:state_struct(named) }, self.functions), drivers), "\n\n")
end
