-- The windows. The plan takes them out of expressions, and gives them to a `window` step.
local types = require("types")

---What a window's C is written with.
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

---@type Family
return {
    title = "Windows",
    note = "The examples show the last of three rows, in which `n` is 4, 1 and 4.",
    {
        name = "row_number",
        kind = "window",
        usage = "row_number()",
        signatures = { { "-> int" } },
        slide = function(_, window)
            return { type = types.int, value = "++" .. window.carry(types.int, "row_number") }
        end,
        doc = "The row's position in its output, from 1, after sorting.",
        example = { "row_number()", "3" },
    },
    {
        name = "lag",
        kind = "window",
        usage = "lag(x)",
        arity = { 1, 1 },
        check = function(call, args)
            return call:result(args[1].type, args, true)
        end,
        slide = slide_lag,
        doc = "`x` in the output's row before this one.",
        nulls = "Null in the first row.",
        example = { "lag(n)", "1" },
    },
}
