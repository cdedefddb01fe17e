-- Groups (tenon/grouping/group.h): each aggregate's state, how a row changes it, and the value that it ends as.
local Code = require("emit.code")
local c = require("c")
local expr = require("expr")
local graph = require("graph")
local keys = require("emit.keys")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")
local types = require("types")

local groups = {}

---A sum of values with up to this many digits cannot overflow 128 bits in any number of rows that a job can have.
local SAFE_SUM_DIGITS = 24
local WIDE_INT = types.decimal(types.MAX_PRECISION, 0)
local KEPT_AS = { tn_str = "tn_state_text", tn_int128 = "tn_kept_int128" }

---@alias State table<string, string>  A C lvalue for each member.

---@class Accumulator
---@field members fun(arg: Type?): table<string, Type>
---@field update fun(state: State, arg: Value, call: Expr, code: Code)  For a row whose argument counts.
---@field result fun(state: State, call: Expr, code: Code): Value
---@field takes_nulls? boolean
---@field merge? fun(state: State, other: State, call: Expr): string?  Nil where the order of rows could matter.

---@param target string
---@param value Value
---@param code Code
local function keep(target, value, code)
    code:line(value.type == types.string and "tn_state_text_set(heap, &%s, %s);" or "%s = %s;", target, value.value)
end

---@param arg Type
---@return table<string, Type>
local function sum_members(arg)
    local exact = arg == types.int and WIDE_INT or arg.scale and types.decimal(types.MAX_PRECISION, arg.scale)
    local wraps = (arg.precision or 0) > SAFE_SUM_DIGITS and types.int or nil
    return { total = exact or types.double, count = types.int, wraps = wraps }
end

---@param state State
---@param arg Value
---@param code Code
local function add(state, arg, _, code)
    if state.wraps then
        code:line("%s += tn_sum_add(&%s, %s);", state.wraps, state.total, arg.value)
    else
        code:line("%s += %s;", state.total, arg.value)
    end
    code:line("%s++;", state.count)
end

---@param state State
---@param call Expr
---@param code Code
local function check_sum(state, call, code)
    local words, arg = c.string(call.place.text:sub(call.place.from, call.place.to)), call.args[1].type
    if arg.scale then
        code:require(("tn_sum_fits_decimal(ev, %s, %s, %s)"):format(state.total, state.wraps or "0", words))
    elseif arg ~= types.int or call.name == "sum" then
        code:require(("tn_sum_fits_%s(ev, %s, %s)"):format(arg == types.int and "int" or "double", state.total, words))
    end
end

---@param state State
---@param call Expr
---@param code Code
---@return Value
local function average(state, call, code)
    check_sum(state, call, code)
    local is_empty = ("(%s == 0)"):format(state.count)
    if call.type == types.double then
        return rows.unless(
            is_empty,
            { type = call.type, value = ("(double)%s / (double)%s"):format(state.total, state.count) }
        )
    end
    local total = { name = "sum", type = sum_members(call.args[1].type).total, nullable = false, place = call.place }
    local count = { name = "count", type = types.int, nullable = true, place = call.place }
    code.read = function(ref)
        return {
            type = ref.type,
            value = ref.ref == total and state.total or state.count,
            null = ref.nullable and is_empty or nil,
        }
    end
    return expr.emit(expr.call("/", { graph.ref(total), graph.ref(count) }, call.place), code)
end

---Keeps one row's value.
---@param replaces fun(kept: string, arg: Value): string  When a later row's takes its place.
---@param takes_nulls? boolean
---@return Accumulator
local function picker(replaces, takes_nulls)
    return {
        takes_nulls = takes_nulls,
        members = function(arg)
            return { kept = arg, present = types.bool, seen = takes_nulls and types.bool or nil }
        end,
        update = function(state, arg, _, code)
            local kept = arg.type == types.string and ("tn_state_text_get(&%s)"):format(state.kept) or state.kept
            code:line("if (!%s || %s) {", state.seen or state.present, replaces(kept, arg))
            keep(state.kept, arg, code)
            code:line("%s = %s;", state.present, takes_nulls and arg.null and "!" .. arg.null or "true")
            code:line(state.seen and ("%s = true;\n}"):format(state.seen) or "}")
        end,
        result = function(state, call)
            return { type = call.type, value = state.kept, null = "!" .. state.present }
        end,
    }
end

---@param type Type
---@return boolean
local function is_exact(type)
    return type ~= types.double and type ~= types.float and type ~= types.string
end

---@param state State
---@param other State
---@param call Expr
---@return string?
local function merge_sums(state, other, call)
    local totals = state.wraps
            and ("%s += %s + tn_sum_add(&%s, %s);"):format(state.wraps, other.wraps, state.total, other.total)
        or ("%s += %s;"):format(state.total, other.total)
    return is_exact(call.args[1].type) and ("%s\n%s += %s;"):format(totals, state.count, other.count) or nil
end

---@param operator string
---@return Accumulator
local function extreme(operator)
    local accumulator = picker(function(kept, arg)
        return (
            arg.type == types.string and "tn_str_compare(%s, %s) " .. operator .. " 0" or "%s " .. operator .. " %s"
        ):format(arg.value, kept)
    end)
    function accumulator.merge(state, other, call)
        local is_better = ("%s && (!%s || %s %s %s)"):format(
            other.present,
            state.present,
            other.kept,
            operator,
            state.kept
        )
        local taken = ("%s = %s;\n%s = true;"):format(state.kept, other.kept, state.present)
        return is_exact(call.type) and ("if (%s) {\n%s\n}"):format(is_better, taken) or nil
    end
    return accumulator
end

---@type table<string, Accumulator>
local ACCUMULATORS = {
    count = {
        members = function()
            return { count = types.int }
        end,
        update = function(state, arg, call, code)
            if not call.distinct then
                return code:line("%s++;", state.count)
            end
            local key = keys.build({ { type = arg.type, value = arg.value } }, code)
            code:line("tn_group_count_distinct(heap, &%s, %s);", state.count, key)
        end,
        result = function(state, call)
            return { type = call.type, value = state.count }
        end,
        merge = function(state, other, call)
            return not call.distinct and ("%s += %s;"):format(state.count, other.count) or nil
        end,
    },
    sum = {
        members = sum_members,
        update = add,
        merge = merge_sums,
        result = function(state, call, code)
            check_sum(state, call, code)
            return {
                type = call.type,
                value = ("(%s)%s"):format(call.type.c, state.total),
                null = state.count .. " == 0",
            }
        end,
    },
    avg = { members = sum_members, update = add, merge = merge_sums, result = average },
    min = extreme("<"),
    max = extreme(">"),
    first = picker(function()
        return "false"
    end, true),
    last = picker(function()
        return "true"
    end, true),
    string_agg = {
        members = function()
            return { joined = types.string, present = types.bool }
        end,
        update = function(state, arg, call, code)
            local separator = expr.emit(call.args[2], code).value
            code:line("if (%s)\ntn_state_text_append(heap, &%s, %s);", state.present, state.joined, separator)
            code:line("tn_state_text_append(heap, &%s, %s);\n%s = true;", state.joined, arg.value, state.present)
        end,
        result = function(state, call)
            return { type = call.type, value = state.joined, null = "!" .. state.present }
        end,
    },
}

---@param sink Sink
---@param owner string
---@return State[] states  One for each aggregate.
---@return Value[] members  All of theirs, in order.
local function states_of(sink, owner)
    local members = {}
    local states = lists.map(sink.aggregates, function(aggregate, index)
        local state, own = {}, ACCUMULATORS[aggregate.call.name].members(aggregate.arg and aggregate.arg.type)
        for _, name in ipairs(lists.keys(own)) do
            state[name] = ("%s%s%d_%s"):format(owner, aggregate.call.name, index, name)
            table.insert(members, { type = own[name], value = state[name] })
        end
        return state
    end)
    return states, members
end

---@param sink Sink
---@param flow Flow  Its own, or its result.
---@return Stored[] key
---@return Stored[] rest
local function split(sink, flow)
    local columns = flow.columns
    return table.move(columns, 1, sink.key_count, 1, {}), table.move(columns, sink.key_count + 1, #columns, 1, {})
end

---@param sink Sink
---@param layout Layout
---@return string[]  The statements that add `row` to `state`.
local function additions(sink, layout)
    local code, states = Code.new(layout.unit, ""), states_of(sink, "state->")
    for index, aggregate in ipairs(sink.aggregates) do
        local accumulator = ACCUMULATORS[aggregate.call.name]
        local arg = aggregate.arg and rows.value(aggregate.arg, "row->") or {}
        local skips = arg.null and not accumulator.takes_nulls
        code:line(skips and ("if (!%s) {"):format(arg.null) or "{")
        accumulator.update(states[index], arg, aggregate.call, code)
        code:line("}")
    end
    return code.lines
end

---@param sink Sink
---@return string[]?  Nil unless every aggregate can be merged.
local function merges(sink)
    local states, others = states_of(sink, "state->"), states_of(sink, "other.")
    local merged = lists.map(sink.aggregates, function(aggregate, index)
        local merge = ACCUMULATORS[aggregate.call.name].merge
        return merge and merge(states[index], others[index], aggregate.call)
    end)
    return #merged == #sink.aggregates and merged or nil
end

---The function that takes some of a batch of rows by a shortcut, if the group has one.
---@param sink Sink
---@param layout Layout
---@return string?
function groups.folder(sink, layout)
    return merges(sink) and layout:name(sink, "fold")
end

---The functions that the runtime calls.
---@param sink Sink
---@param layout Layout
---@return string
function groups.functions(sink, layout)
    local _, members = states_of(sink, "")
    local declarations = lists.map(members, function(member)
        return ("%s %s;"):format(KEPT_AS[member.type.c] or member.type.c, member.value)
    end)
    local packed = lists.map(members, function(member)
        local value = (member.type == types.string and "tn_state_text_get(&state->%s)" or "state->%s"):format(
            member.value
        )
        return { type = member.type, value = value }
    end)
    local code = Code.new(layout.unit, "")
    code:line(#members == 0 and "(void)state;" or "")
    rows.pack(packed, ("tn_record_append(out, key, %s)"):format(rows.packed_size(packed)), code)

    local unpacking, args = Code.new(layout.unit, ""), select(2, split(sink, sink.flow))
    if #args > 0 then
        rows.unpack(rows.values(args, "row."), "rows[i].arguments", unpacking)
    end

    local merged, row, add_row = merges(sink), layout:row(sink.flow), layout:name(sink, "add")
    local fold = { name = groups.folder(sink, layout), row = row, add = add_row, sink = layout:sink(sink) }
    layout.unit:include("tenon/grouping/group.h")
    return template.render("group.functions", {
        state = layout:name(sink, "state"),
        members = #declarations > 0 and declarations or "bool unused;",
        update = layout:name(sink, "update"),
        row = row,
        add = add_row,
        additions = additions(sink, layout),
        unpack = unpacking.lines,
        fold = merged and template.render("group.fold", fold) or "",
        finish = layout:name(sink, "finish"),
        pack = code.lines,
        merge = merged and template.render(
            "group.merge",
            { name = layout:name(sink, "merge"), state = layout:name(sink, "state"), merges = merged }
        ) or "",
    })
end

---@param sink Sink
---@param layout Layout
---@return string
function groups.open(sink, layout)
    local state, update, finish = layout:name(sink, "state"), layout:name(sink, "update"), layout:name(sink, "finish")
    local merge = merges(sink) and layout:name(sink, "merge") or "NULL"
    local spec = ("{sizeof(struct %s), %s, %s, %s, %s}"):format(state, update, finish, sink.key_count == 0, merge)
    return ("tn_group_open(&(tn_group_spec)%s)"):format(spec)
end

---@param sink Sink
---@param owner string
---@return Value[]
function groups.key(sink, owner)
    return rows.values(split(sink, sink.flow), owner)
end

---@param sink Sink
---@param layout Layout
---@param code Code
---@param key? string
function groups.append(sink, layout, code, key)
    local values = rows.values(select(2, split(sink, sink.flow)), "row->")
    local start = "tn_group_append(chunk, &chunk->buffers[%s], %s, %s)"
    rows.pack(values, start:format(layout:buffer(sink), key, rows.packed_size(values)), code)
end

---Fills `row` from a finished group's `record`.
---@param sink Sink
---@param layout Layout
---@param code Code
function groups.decode(sink, layout, code)
    local stored, results = split(sink, sink.flow), split(sink, sink.result)
    if #rows.carried(results) > 0 then
        code:line("struct %s key;", layout:row(sink.flow))
        keys.read(rows.values(stored, "key."), "record.key", code)
    end
    for index, column in ipairs(results) do
        if column.needs_value then
            rows.assign(rows.value(column, "row->"), rows.value(stored[index], "key."), code)
        end
    end

    local states, members = states_of(sink, "")
    for _, member in ipairs(members) do
        code:line("%s %s;", member.type.c, member.value)
    end
    if #members > 0 then
        rows.unpack(members, "record.payload.ptr", code)
    end
    for index, aggregate in ipairs(sink.aggregates) do
        local value = ACCUMULATORS[aggregate.call.name].result(states[index], aggregate.call, code)
        rows.assign(rows.value(aggregate.result, "row->"), value, code)
    end
end

return groups
