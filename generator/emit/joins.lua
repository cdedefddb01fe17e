-- Both sides of a join (tenon/join/join.h): the records of its lookup, and the probe in its map.
local c = require("c")
local expr = require("expr")
local graph = require("graph")
local keys = require("emit.keys")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")
local types = require("types")
local value_text = require("value.text")

local joins = {}

---@param step Step
---@return Stored[]  The lookup's columns that the map uses.
local function kept_columns(step)
    return rows.carried(lists.pluck(step.bindings, "column"))
end

---Splits the values of a join's keys and bounds, on either side of it.
---@param step Step
---@param values Value[]
---@return Value[] key
---@return Value[] bounds
---@return string? is_null  A C condition under which the row can match nothing.
local function split(step, values)
    local key, bounds, flags = {}, {}, {}
    for index, part in ipairs(graph.indexed(step)) do
        local value = values[index]
        local null = part.nulls_match and (value.null or "false") or nil
        table.insert(index <= #step.keys and key or bounds, { type = value.type, value = value.value, null = null })
        flags[#flags + 1] = not part.nulls_match and value.null or nil
    end
    return key, bounds, #flags > 0 and table.concat(flags, " || ") or nil
end

---@param bound Value
---@param code Code
---@return Value
local function ordered_text(bound, code)
    return {
        type = types.string,
        value = bound.type == types.string and bound.value or keys.ordered({ bound }, {}, code),
    }
end

---@param sink Sink
---@param owner string
---@return Value[]
function joins.key(sink, owner)
    return (split(assert(sink.join), rows.values(sink.flow.columns, owner)))
end

---@param sink Sink
---@param layout Layout
---@return string
function joins.open(sink, layout)
    local step = assert(sink.join)
    local parts = keys.described(joins.key(sink, ""))
    local fields = { ".name = " .. (step.is_check and "NULL" or c.string(step.name)) }
    if parts then
        local name = layout:name(sink, "key_parts", function(name)
            layout.unit:define(("static const int %s[] = {%s};"):format(name, parts))
        end)
        table.insert(fields, ".key_parts = " .. name)
    end
    fields[#fields + 1] = step.match == "one" and ".origin_size = sizeof(tn_origin)" or nil
    if step.match ~= "all" and not step.condition then
        table.insert(fields, ".match = TN_MATCH_" .. step.match:upper())
    end
    if step.low or step.high then
        local bounds = step.low and step.high and "both" or step.low and "low" or "high"
        table.insert(fields, ".secondary_index = &tn_ranges_by_" .. bounds)
        layout.unit:include("tenon/ranges/ranges.h")
    end
    layout.unit:include("tenon/join/join.h")
    layout.unit:include("tenon/spill/probe.h")
    return ("tn_lookup_open(&(tn_lookup_spec){%s})"):format(table.concat(fields, ", "))
end

---@param sink Sink
---@param layout Layout
---@param code Code
---@param key? string
function joins.append(sink, layout, code, key)
    local step = assert(sink.join)
    local _, bounds, is_null = split(step, rows.values(sink.flow.columns, "row->"))
    code:line(is_null and ("if (!(%s)) {"):format(is_null) or "{")
    local payload = { step.match == "one" and rows.origin("row->") or nil }
    layout.uses_origin[sink.flow] = #payload > 0
    for _, bound in ipairs(bounds) do
        table.insert(payload, ordered_text(bound, code))
    end
    lists.extend(payload, rows.values(kept_columns(step), "row->"))
    local start = "tn_keyed_append(&chunk->buffers[%s], %s, %s)"
    rows.pack(payload, start:format(layout:buffer(sink), key, rows.packed_size(payload)), code)
    code:line("}")
end

---A join within the C of its map. Its values lie in a member of the map's row.
---@class Probe
---@field step Step
---@field map MapCode
---@field member string
---@field members string[]
---@field key string
---@field is_null? string
---@field bounds string[]
local Probe = {}
Probe.__index = Probe

---@param step Step
---@param map MapCode
---@return Probe
function joins.probe(step, map)
    map.layout:row(step.sink.flow)
    map.layout.unit:include("tenon/join/join.h")
    local members = rows.members(kept_columns(step))
    members[#members + 1] = step.word == "left_join" and "bool missed;" or nil
    local member = ("%s_%d"):format(c.identifier(step.name), lists.index_of(map.map.steps, step))
    return setmetatable({ step = step, map = map, member = member, members = members, bounds = {} }, Probe)
end

---@param binding Binding
---@param is_matching boolean  Whether the join's own condition is asking.
---@return Value
function Probe:value(binding, is_matching)
    local value = rows.value(binding.column, ("row->%s."):format(self.member))
    if self.step.word == "left_join" and not is_matching then
        local missed = ("row->%s.missed"):format(self.member)
        value.null = value.null and ("(%s || %s)"):format(missed, value.null) or missed
    end
    return value
end

---Computes the key and the bounds into the row.
---@param code Code
---@return boolean  Whether the key can be hashed at once. Reading bytes that were written in pieces would stall.
function Probe:store_key(code)
    local own = ("row->%s."):format(self.member)
    local key, bounds, is_null = split(
        self.step,
        lists.map(graph.indexed(self.step), function(part)
            return expr.emit(part.probe, code)
        end)
    )
    table.insert(self.members, 1, keys.room(key, "key"))
    keys.store(key, own .. "key", code)
    self.key = keys.stored(key, own .. "key")
    for index, bound in ipairs(bounds) do
        table.insert(self.members, 1, ("tn_str bound_%d;"):format(index))
        self.bounds[index] = ("%sbound_%d"):format(own, index)
        code:line("%s = %s;", self.bounds[index], ordered_text(bound, code).value)
    end
    if is_null then
        table.insert(self.members, "bool has_null_key;")
        self.is_null = own .. "has_null_key"
        code:line("%s = %s;", self.is_null, is_null)
    end
    local is_computed_text = keys.form(key) == "text" and self.step.keys[1].probe.kind == "call"
    return #rows.parts(key) <= 1 and keys.form(key) ~= "packed" and not is_computed_text
end

---@return string
function Probe:index()
    return ("tn_chunk_index(chunk, %s)"):format(self.map.use(self.step))
end

---Defines the function that words the error of match = "one".
---@return string
function Probe:conflict()
    local code = self.map:new_code("return;")
    code:line('tn_str key = TN_STR("");')
    local parts, low, high = graph.indexed(self.step), self.step.low, self.step.high
    if low and high and expr.same(low.probe, high.probe) then
        table.remove(parts)
    end
    for _, part in ipairs(parts) do
        local value = expr.emit(part.probe, code)
        local name = c.string(expr.show(part.probe, function(ref)
            return ref.name
        end))
        code:line(
            "key = tn_key_describe(ev, key, %s, %s, %s);",
            name,
            value_text.of(value, code),
            value.null or "false"
        )
    end
    code:line("tn_match_conflict(ev, %s, key, first, second);", c.string(self.step.name))
    return self.map:define(
        code,
        "TN_COLD static void",
        self.step,
        "conflict",
        { "const char *first", "const char *second" }
    )
end

---Reads a payload into the row.
---@param payload string
---@param code Code
---@return string finish
function Probe:unpack(payload, code)
    local start = self.step.match == "one" and payload .. " + sizeof(tn_origin)" or payload
    for _ = 1, #self.bounds do
        start = ("tn_unpack_text(%s, &(tn_str){0})"):format(start)
    end
    local finish = rows.unpack(rows.values(kept_columns(self.step), ("row->%s."):format(self.member)), start, code)
    code:line(#kept_columns(self.step) == 0 and ("(void)%s;"):format(finish) or "")
    return finish
end

---Declares `matches`: the rows of the key that may be within the bounds.
---@param code Code
function Probe:find(code)
    local find, miss =
        ("tn_index_find(index, %s, probe)"):format(self.key), ("tn_index_miss(index, %s)"):format(self.key)
    if self.is_null then
        find, miss = ("%s ? (tn_matches){0} : %s"):format(self.is_null, find), ("!%s && %s"):format(self.is_null, miss)
    end
    code:line(template.render("join.find", { find = find, miss = miss }))
    if #self.bounds > 0 then
        code:line("matches = tn_ranges_narrow(index, matches, %s, %s);", self.bounds[1], self.bounds[#self.bounds])
    end
end

---Opens a loop over the matches that pass the whole condition. Inside it, the row has the match's values.
---@param code Code
---@return string finish  Where the match's payload ends.
function Probe:open_loop(code)
    local step = self.step
    code:line(step.match == "one" and "tn_str chosen = {NULL, 0};" or "bool found = false;")
    code:line("for (size_t m = 0; m < matches.count; m++) {")
    code:line(
        "const char *const payload = tn_match(matches, %s);",
        step.match == "last" and "matches.count - 1 - m" or "m"
    )
    if step.match == "all" then
        self.map:note_step(step, code)
    end
    local finish = self:unpack("payload", code)
    if step.condition then
        self.map.matching = step
        code:line(step.tests_text and "const tn_arena untested = ev->arena;" or "")
        local passes = expr.emit_condition(step.condition, code)
        code:line(template.render(step.tests_text and "join.test_and_rewind" or "join.test", { passes = passes }))
        self.map.matching = nil
    end
    return finish
end

---@param missed boolean
---@param code Code
function Probe:set_missed(missed, code)
    if self.step.word == "left_join" then
        code:line("row->%s.missed = %s;", self.member, missed)
    end
    for _, target in ipairs(missed and rows.values(kept_columns(self.step), ("row->%s."):format(self.member)) or {}) do
        rows.assign(target, rows.null(target.type), code)
    end
end

---Ends the block of a row that has no match.
---@param code Code
---@param leave string
function Probe:close_miss(code, leave)
    if self.step.word == "left_join" then
        self:set_missed(true, code)
    end
    code:line(leave .. "\n}")
end

---With no other condition, the index has kept one row for each key, or two that conflict.
---@param code Code
---@param leave string
function Probe:match_by_key(code, leave)
    if self.step.match == "one" then
        code:line(template.render("join.refuse_two", { conflict = self:conflict(), fail = code:fail() }))
    end
    code:line("if (TN_LIKELY(matches.count)) {")
    self:unpack("tn_match(matches, 0)", code)
    self:set_missed(false, code)
    code:line("} else {")
    self:close_miss(code, leave)
end

---Finds the row's one match.
---@param code Code
---@param leave string  The statements for a row that has none.
function Probe:match_single(code, leave)
    local step = self.step
    if not step.condition then
        self:match_by_key(code, leave)
        return
    end
    local finish = self:open_loop(code)
    if step.match == "one" then
        code:line("const char *const end = %s;", finish)
        code:line(template.render("join.choose_one", { conflict = self:conflict(), fail = code:fail() }))
    else
        code:line("found = true;\nbreak;")
    end
    code:line("}")
    if step.match == "one" then
        code:line("if (chosen.ptr && matches.count > 1) {")
        self:unpack("chosen.ptr", code)
        code:line("}")
    end
    self:set_missed(false, code)
    code:line("if (!%s) {", step.match == "one" and "chosen.ptr" or "found")
    self:close_miss(code, leave)
end

---Takes the row through the rest of the map once for each match, and ends the function.
---@param code Code
---@param rest string  The call that does so, and gives a tn_fate.
---@param leave string
---@param loop MatchLoop
function Probe:match_all(code, rest, leave, loop)
    self:set_missed(false, code)
    code:line(loop.before)
    self:open_loop(code)
    code:line("found = true;\n%s", self.map:note_matches(self.step, "1"))
    code:line("%s\n}\n%s", loop.each, loop.after)
    code:line("if (found)\nreturn TN_GOES_ON;")
    code:line(leave)
    if self.step.word == "left_join" then
        self:set_missed(true, code)
        code:line("return %s;", rest)
    end
end

return joins
