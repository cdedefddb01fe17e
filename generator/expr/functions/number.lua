-- Functions of numbers.
local coerce = require("expr.coerce")
local exact = require("expr.exact")
local nodes = require("expr.nodes")
local types = require("types")

---@param call Call
---@param args Expr[]
---@return Expr?
local function check_rounding(call, args)
    local number, places = call:number(args[1]), args[2] and call:demand(args[2], types.int)
    if not number or (args[2] and not places) then
        return nil
    end
    local type = number.type
    if type.kind ~= "decimal" then
        return (type == types.int and not places) and number or call:result(type, { number, places })
    elseif places and not call:constant(places, "for a decimal, the number of places") then
        return nil
    end
    local kept = nodes.constant_int(places) or 0
    if kept >= type.scale then
        return number
    end
    local carry = call.row.name == "trunc" and 0 or 1
    return call:result(coerce.decimal(coerce.digits(type) + carry, math.max(kept, 0)), { number, places })
end

---@param mode string
---@return Spelling
local function spell_rounding(mode)
    return function(e)
        local from, to = e.args[1].type, e.type
        if coerce.is_binary(to) then
            local rounded = e.args[2] and ("tn_fn_round_double($1, $2, %s)"):format(mode)
                or (e.name == "round_even" and "nearbyint" or e.name) .. "($1)"
            return to == types.float and e.args[2] and ("tn_fn_double_to_float(ev, %s, $out)"):format(rounded)
                or ("(%s)%s"):format(to.c, rounded)
        elseif to == types.int then
            return ("tn_fn_round_int(ev, $1, $2, %s, $out)"):format(mode)
        end
        local kept = nodes.constant_int(e.args[2]) or 0
        if kept < 0 then
            return exact.wide_call("tn_fn_round_whole", ("$1, %d, $2, %s"):format(from.scale, mode), to)
        end
        return ("(%s)tn_fn_drop_digits($1, %d, %s)"):format(to.c, from.scale - kept, mode)
    end
end

---@param row Function
---@param mode string
---@return Function
local function rounding(row, mode)
    row.arity = { 1, row.usage:find("places") and 2 or 1 }
    row.check, row.c, row.can_fail, row.hint = check_rounding, spell_rounding(mode), "by its spelling", "rounded"
    return row
end

---A function of libm, whose result must be finite.
---@param name string
---@param c_name string
---@param doc string
---@param example string[]
---@return Function
local function real(name, c_name, doc, example)
    local spelling = ('tn_fn_finite_call(ev, "%s", $1, %s($1), $out)'):format(name, c_name)
    return {
        usage = name .. "(x)",
        signatures = { { "double -> double", spelling } },
        doc = doc,
        example = example,
    }
end

---@type Family
return {
    title = "Numbers",
    header = "tenon/functions/number.h",
    {
        usage = "abs(x)",
        arity = { 1, 1 },
        check = function(call, args)
            local number = call:number(args[1])
            return number and call:result(number.type, { number })
        end,
        c = function(e)
            if coerce.is_binary(e.type) then
                return e.type == types.float and "fabsf($1)" or "fabs($1)"
            end
            return e.type == types.int and "tn_fn_int_abs(ev, $1, $out)" or "($1 < 0 ? -$1 : $1)"
        end,
        can_fail = "by its spelling",
        doc = "The value without its sign.",
        example = { "abs(-2.50)", "2.50" },
    },
    {
        usage = "sign(x)",
        arity = { 1, 1 },
        check = function(call, args)
            local number = call:number(args[1])
            return number and call:result(types.int, { number })
        end,
        c = "($1 > 0) - ($1 < 0)",
        doc = "The int -1, 0 or 1.",
        example = { "sign(-2.5)", "-1" },
    },
    rounding({
        usage = "round(x[, places])",
        doc = "Rounds, with halves away from zero. Negative `places` round to tens, hundreds and so on."
            .. " For a decimal, `places` is a constant.",
        example = { "round(-2.345, 2)", "-2.35" },
    }, "TN_FN_HALF_AWAY"),
    rounding({
        usage = "round_even(x[, places])",
        doc = "As `round`, with halves going to the even neighbour.",
        example = { "round_even(2.345, 2)", "2.34" },
    }, "TN_FN_HALF_EVEN"),
    rounding({
        usage = "trunc(x[, places])",
        doc = "Rounds toward zero.",
        example = { "trunc(-2.59, 1)", "-2.5" },
    }, "TN_FN_TOWARD_ZERO"),
    rounding({ usage = "floor(x)", doc = "Rounds down.", example = { "floor(-2.1)", "-3" } }, "TN_FN_DOWN"),
    rounding({
        aliases = { "ceiling" },
        usage = "ceil(x)",
        doc = "Rounds up.",
        example = { "ceil(2.1)", "3" },
    }, "TN_FN_UP"),
    {
        usage = "mod(a, b)",
        arity = { 2, 2 },
        check = function(call, args)
            return call:delegate_all("%", args)
        end,
        doc = "`a % b`.",
        example = { "mod(7.5, 2)", "1.5" },
    },
    {
        aliases = { "power" },
        usage = "pow(x, y)",
        signatures = { { "double, double -> double", "tn_fn_finite_double(ev, $1, '^', $2, pow($1, $2), $out)" } },
        doc = "`x` to the power `y`.",
        example = { "pow(2, 10)", "1024.0" },
    },
    real("sqrt", "sqrt", "The square root.", { "sqrt(6.25)", "2.5" }),
    real("exp", "exp", "e to the power `x`.", { "exp(0)", "1.0" }),
    real("ln", "log", "The natural logarithm.", { "ln(1)", "0.0" }),
    real("log10", "log10", "The logarithm to base 10.", { "log10(1000)", "3.0" }),
    real("log2", "log2", "The logarithm to base 2.", { "log2(8)", "3.0" }),
    real("sin", "sin", "The sine of an angle in radians.", { "sin(0)", "0.0" }),
    real("cos", "cos", "The cosine.", { "cos(0)", "1.0" }),
    real("tan", "tan", "The tangent.", { "tan(0)", "0.0" }),
    real("asin", "asin", "The inverse of `sin`.", { "asin(0)", "0.0" }),
    real("acos", "acos", "The inverse of `cos`.", { "acos(1)", "0.0" }),
    real("atan", "atan", "The inverse of `tan`.", { "atan(0)", "0.0" }),
    {
        usage = "atan2(y, x)",
        signatures = { { "double, double -> double", "atan2($1, $2)" } },
        doc = "The angle of the point (x, y).",
        example = { "atan2(0, 1)", "0.0" },
    },
    {
        usage = "pi()",
        signatures = { { "-> double", "3.141592653589793" } },
        doc = "Half a turn, in radians.",
        example = { "pi()", "3.141592653589793" },
    },
    {
        usage = "random()",
        signatures = { { "-> double" } },
        c = function(_, out)
            return ("tn_fn_random(chunk, %s)"):format(out:draw_count())
        end,
        header = "tenon/functions/random.h",
        volatile = true,
        doc = "A number from 0 up to 1, different in every call and every run.",
        example = { "random() < 1", "true" },
    },
}
