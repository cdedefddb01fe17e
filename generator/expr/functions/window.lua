-- The windows. The plan takes them out of expressions. It gives those that have `over` to a sink, and the bare ones to
-- a `window` step.
local evaluators = require("expr.evaluators")
local nodes = require("expr.nodes")
local types = require("types")

---What a bare window's C is written with.
---@class Window
---@field code Code
---@field args Value[]
---@field carry fun(type: Type, hint: string): string  Declares a variable that lasts from row to row, at first zero.

---@param _ Expr
---@param window Window
---@return Value
local function slide_lag(_, window)
    local value, code = window.args[1], window.code
    local previous, present = window.carry(value.type, "lag"), window.carry(types.bool, "lag_present")
    local result = { type = value.type, value = code:temp("lag"), null = code:temp("lag_null") }
    code:line("const %s %s = %s;\nconst bool %s = !%s;", value.type.c, result.value, previous, result.null, present)
    code:line("%s = %s;\n%s = %s;", previous, value.value, present, value.null and "!" .. value.null or "true")
    return result
end

---@param call Call
---@param args Expr[]
---@return Expr?
local function check_shift(call, args)
    if args[2] and not nodes.constant_int(args[2]) then
        return call:refuse(args[2], "the offset of '%s' must be a constant whole number", call.row.name)
    end
    local values = call:unify({ args[1], args[3] })
    return values and call:result(values[1].type, { values[1], args[2], values[2] }, true)
end

---@param row Function
---@return Function
local function shift(row)
    row.usage, row.arity = row.name .. "(x[, n[, default]] [ignore nulls])", { 1, 3 }
    row.kind, row.evaluator, row.check = "window", evaluators[row.name], check_shift
    row.may_ignore_nulls, row.constant_argument = true, 2
    row.nulls = "`default`, or null, if the partition has no such row."
    return row
end

---@param row Function
---@return Function
local function numbering(row)
    row.kind, row.evaluator = "window", evaluators[row.name]
    row.usage, row.signatures = row.name .. "()", { { "-> int" } }
    return row
end

---@param which "first"|"last"
---@param result string
---@return Function
local function of_frame(which, result)
    return {
        name = which .. "_value",
        kind = "window",
        usage = which .. "_value(x [ignore nulls])",
        evaluator = evaluators[which],
        may_ignore_nulls = true,
        arity = { 1, 1 },
        check = function(call, args)
            return call:result(args[1].type, args, true)
        end,
        doc = ("`x` in the %s row of the frame."):format(which),
        nulls = "Null if the frame is empty.",
        example = { which .. "_value(n) over (order by n)", result },
    }
end

---@type Family
return {
    title = "Windows",
    note = "These take [`over (...)`](windows.md#windows), which only `row_number()` and `lag(x)` can do without. "
        .. "The examples show the last of three rows, in which `n` is 4, 1 and 4.",
    numbering({
        name = "row_number",
        slide = function(_, window)
            return { type = types.int, value = "++" .. window.carry(types.int, "row_number") }
        end,
        doc = "The row's position in its partition, from 1. With no `over`, that in its output, after sorting.",
        example = { "row_number()", "3" },
    }),
    numbering({
        name = "rank",
        doc = "The `row_number` of the row's first peer.",
        example = { "rank() over (order by n desc)", "1" },
    }),
    numbering({
        name = "dense_rank",
        doc = "As `rank`, with no gaps after peers.",
        example = { "dense_rank() over (order by n)", "2" },
    }),
    shift({
        name = "lag",
        slide = slide_lag,
        doc = "`x` in the row `n` before this one: a constant, by default 1. With no `over`, in the output's row before.",
        example = { "lag(n)", "1" },
    }),
    shift({
        name = "lead",
        doc = "`x` in the row `n` after this one.",
        example = { "lead(n, 1, 0) over (order by n)", "0" },
    }),
    of_frame("first", "1"),
    of_frame("last", "4"),
    {
        name = "row position",
        signatures = { { "-> int", "tn_row_position(chunk)" } },
        header = "tenon/window/window.h",
    },
}
