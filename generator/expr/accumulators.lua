-- The C of aggregates: what each keeps for a group, how a row changes that, and the value that it ends as.
local c = require("c")
local keys = require("c.keys")
local lists = require("lists")
local rows = require("c.rows")
local types = require("types")

---A sum of values with up to this many digits cannot overflow 128 bits in any number of rows that a job can have.
local SAFE_SUM_DIGITS = 24
local WIDE_INT = types.decimal(types.MAX_PRECISION, 0)

---@alias State table<string, string>  A C lvalue for each member of an aggregate's state.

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

---Applies a built-in function to values. The table of functions holds these accumulators, so it is loaded late.
---@param name string
---@param values Value[]
---@param place Place
---@param code Code
---@return Value
local function code_of_call(name, values, place, code)
    local args = lists.map(values, function(value)
        return { kind = "ref", ref = value, name = name, type = value.type, nullable = value.null ~= nil, args = {} }
    end)
    code.read = function(ref)
        return ref.ref
    end
    return require("expr.emitter").emit(require("expr.checker").call(name, args, place), code)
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
    local total, count =
        sum_members(call.args[1].type).total, { type = types.int, value = state.count, null = is_empty }
    return code_of_call("/", { { type = total, value = state.total }, count }, call.place, code)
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
return {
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
            local separator = call.args[2].c
            code:line("if (%s)\ntn_state_text_append(heap, &%s, %s);", state.present, state.joined, separator)
            code:line("tn_state_text_append(heap, &%s, %s);\n%s = true;", state.joined, arg.value, state.present)
        end,
        result = function(state, call)
            return { type = call.type, value = state.joined, null = "!" .. state.present }
        end,
    },
}
