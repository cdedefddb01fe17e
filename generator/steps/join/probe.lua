-- The C of a join in its map (tenon/join/join.h). The key and the match's values lie in one member of the map's row.
local c = require("c")
local expr = require("expr")
local keys = require("c.keys")
local lists = require("lists")
local lookup = require("sinks.lookup")
local rows = require("c.rows")
local template = require("template")
local value_text = require("value.text")

local probe = {}

---@class Probe
---@field join Join
---@field map MapCode
---@field own string  Stands before the name of each of its members: "row->stores_match."
---@field key string
---@field is_null? string
---@field bounds string[]
---@field is_testing? boolean  The join's own condition is being emitted, so there is a match.
local Probe = {}
Probe.__index = Probe

---@param join Join
---@param binding Binding
---@param map MapCode
---@return Value
function probe.value(join, binding, map)
    local self = map.state_of[join] --[[@as Probe]]
    local value = rows.value(binding.column, self.own)
    if join.keeps_unmatched and not self.is_testing then
        value.null = value.null and ("(%smissed || %s)"):format(self.own, value.null) or self.own .. "missed"
    end
    return value
end

---@param join Join
---@param layout Layout
---@return Spillable
function probe.spillable(join, layout)
    local sink = layout:sink(join.sink)
    return { handle = ("tn_lookup_spillable(%s)"):format(sink), close = ("tn_lookup_free(%s);"):format(sink) }
end

---Computes the key and the bounds into the row.
---@param join Join
---@param code Code
---@param map MapCode
---@return Probe
---@return boolean  Whether the key can be hashed at once. Reading bytes that were written in pieces would stall.
local function store_key(join, code, map)
    local member = map:member_name(join.name .. "_match")
    local self = setmetatable({ join = join, map = map, own = ("row->%s."):format(member), bounds = {} }, Probe)
    local key, bounds, is_null = lookup.split(
        join,
        lists.map(join:key_exprs(), function(e)
            return expr.emit(e, code)
        end)
    )
    keys.store(key, self.own .. "key", code)
    self.key, self.is_null = keys.stored(key, self.own .. "key"), is_null and self.own .. "has_null_key"
    local members = lists.map(bounds, function(bound, index)
        self.bounds[index] = ("%sbound_%d"):format(self.own, index)
        code:line("%s = %s;", self.bounds[index], lookup.bound_text(bound, code).value)
        return ("tn_str bound_%d;"):format(index)
    end)
    code:line(is_null and ("%s = %s;"):format(self.is_null, is_null))

    table.insert(members, keys.room(key, "key"))
    lists.extend(members, rows.members(lookup.columns(join)))
    members[#members + 1] = join.keeps_unmatched and "bool missed;" or nil
    members[#members + 1] = is_null and "bool has_null_key;"
    map:add_member(("struct {\n%s\n} %s;"):format(table.concat(members, "\n"), member))
    map.state_of[join] = self

    local is_computed_text = keys.form(key) == "text" and join.keys[1].probe.kind == "call"
    return self, not lookup.has_compound_key(join) and not is_computed_text
end

---Defines the function that words the error of match = "one".
---@param first string  The two payloads.
---@param second string
---@return string call
function Probe:conflict(first, second)
    local code, join = self.map:new_code("return;"), self.join
    local parts = join:key_exprs()
    if join.low and join.high and expr.same(join.low.probe, join.high.probe) then
        table.remove(parts)
    end
    code:line('tn_str key = TN_STR("");')
    for _, part in ipairs(parts) do
        local value = expr.emit(part, code)
        local name = c.string(expr.show(part, function(ref)
            return ref.name
        end))
        local text = value_text.of(value, code)
        code:line("key = tn_key_describe(ev, key, %s, %s, %s);", name, text, value.null or "false")
    end
    code:line("tn_match_conflict(ev, %s, key, first, second);", c.string(join.name))
    local parameters = { "const char *first", "const char *second" }
    return self.map
        :define_as("TN_COLD static void", code, "conflict_in_" .. join.name, parameters)
        :call({ first = first, second = second })
end

---@return Value[]  Where a match's values go.
function Probe:targets()
    return rows.values(lookup.columns(self.join), self.own)
end

---Reads a payload into the row.
---@param payload string
---@param code Code
---@return string finish
function Probe:unpack(payload, code)
    local start = self.join.match.must_agree and payload .. " + sizeof(tn_origin)" or payload
    for _ = 1, #self.bounds do
        start = ("tn_unpack_text(%s, &(tn_str){0})"):format(start)
    end
    return rows.unpack(self:targets(), start, code)
end

---Opens a loop over the matches that pass the whole condition. Inside it, the row has the match's values.
---@param code Code
---@return string finish  Where the match's payload ends.
function Probe:open_loop(code)
    local join = self.join
    code:line(join.match.must_agree and "tn_str chosen = {NULL, 0};" or "bool found = false;")
    code:line("for (size_t m = 0; m < matches.count; m++) {")
    if join.match.must_agree or #self:targets() > 0 then
        local index = join.match.is_backward and "matches.count - 1 - m" or "m"
        code:line("const char *const payload = tn_match(matches, %s);", index)
    end
    if join.fans_out then
        self.map:note_step(join.number, code)
    end
    local finish = self:unpack("payload", code)
    if join.condition then
        self.is_testing = true
        code:line(join.makes_text and "const tn_arena untested = ev->arena;")
        local passes = expr.emit_condition(join.condition, code)
        code:line(template.render(join.makes_text and "join.test_and_rewind" or "join.test", { passes = passes }))
        self.is_testing = nil
    end
    return finish
end

---@param code Code
function Probe:set_found(code)
    code:line(self.join.keeps_unmatched and self.own .. "missed = false;")
end

---Counts a row that has no match, and gives it nulls or sends it away.
---@param code Code
function Probe:miss(code)
    local join = self.join
    code:line(self.map:count("unmatched", join))
    if not join.keeps_unmatched then
        return self.map:leave(code, "unmatched")
    end
    code:line("%smissed = true;", self.own)
    for _, target in ipairs(self:targets()) do
        rows.assign(target, rows.null(target.type), code)
    end
end

---With no other condition, the index has kept one row for each key, or two that conflict.
---@param code Code
function Probe:match_by_key(code)
    if self.join.match.must_agree then
        local conflict = self:conflict("tn_match(matches, 0)", "tn_match(matches, 1)")
        code:line(template.render("join.refuse_two", { conflict = conflict, fail = code:fail() }))
    end
    local has_work = #self:targets() > 0 or self.join.keeps_unmatched
    code:line(has_work and "if (TN_LIKELY(matches.count)) {" or "if (TN_UNLIKELY(!matches.count)) {")
    self:unpack("tn_match(matches, 0)", code)
    self:set_found(code)
    code:line(has_work and "} else {")
    self:miss(code)
    code:line("}")
end

---Tests the key's rows to find the one match.
---@param code Code
function Probe:match_by_test(code)
    local finish, must_agree = self:open_loop(code), self.join.match.must_agree
    if must_agree then
        local holes = { finish = finish, conflict = self:conflict("chosen.ptr", "payload"), fail = code:fail() }
        code:line(template.render("join.choose_one", holes))
    else
        code:line("found = true;\nbreak;")
    end
    code:line("}")
    if must_agree and #self:targets() > 0 then
        code:line("if (chosen.ptr && matches.count > 1) {")
        self:unpack("chosen.ptr", code)
        code:line("}")
    end
    self:set_found(code)
    code:line("if (!%s) {", must_agree and "chosen.ptr" or "found")
    self:miss(code)
    code:line("}")
end

---Takes the row through the rest of the map once for each match.
---@param code Code
function Probe:match_all(code)
    local loop = self.map:fan_out(self.join, code)
    self:set_found(code)
    code:line(loop.before)
    self:open_loop(code)
    code:line("found = true;")
    code:line(self.map:note_matches(self.join, "1"))
    code:line("%s\n}", loop.each)
    code:line(loop.after)
    code:line("if (!found) {")
    self:miss(code)
    code:line(self.join.keeps_unmatched and ("return %s;"):format(loop.once))
    code:line("}")
end

---Adds the search, given `index` and `probe`.
---@param code Code
function Probe:match(code)
    local holes = { key = self.key, is_null = self.is_null, low = self.bounds[1], high = self.bounds[#self.bounds] }
    code.gives_fate = true
    code:line(template.render(self.is_null and "join.find_unless_null" or "join.find", holes))
    code:line(holes.low and template.render("join.narrow", holes))
    if self.join.fans_out then
        self:match_all(code)
    elseif self.join.condition then
        self:match_by_test(code)
    else
        self:match_by_key(code)
    end
end

---@param join Join
---@param code Code
---@param map MapCode
function probe.emit(join, code, map)
    local self = store_key(join, code, map)
    code:line("{\n%s", template.render("join.alone", { use = map.layout:use(join), key = self.key }))
    self:match(code)
    code:line("}")
    code:line(not join.fans_out and map:note_matches(join, "1"))
end

---A search is a chain of loads, so it is cut into loops in which a CPU works on many rows at once.
---@param join Join
---@param batch Batch
function probe.emit_batch(join, batch)
    local self, is_ready = store_key(join, batch.code, batch)
    local function of_row(c_text)
        return (c_text:gsub("row%->", "rows[r]."))
    end
    local store = is_ready and not batch.code.can_fail and batch:take_call("key_for_" .. join.name) .. ";\n"
    batch:end_loop("key_for_" .. join.name)

    local holes = batch:live()
    holes.index, holes.use, holes.key = batch.layout:fresh_name(join, "index"), batch.layout:use(join), of_row(self.key)
    batch:add(template.render("join.index", holes))
    batch:each_row((store or "") .. template.render("join.hash", holes))
    batch:add(template.render("join.prefetch", holes))
    if self.bounds[1] then
        holes.bound = of_row(self.bounds[1])
        batch:add(template.render("join.prefetch_ranges", holes))
    end

    batch:announce(join, batch.code)
    batch.parameters = { "tn_index *index", "tn_probe probe" }
    batch.arguments = { index = holes.index, probe = ("tn_probes_take(%s, &prefetched)"):format(holes.index) }
    self:match(batch.code)
    if not join.fans_out then
        batch:end_loop("probe_" .. join.name)
        batch:add(batch:note_matches(join, "alive"))
    end
end

return probe
