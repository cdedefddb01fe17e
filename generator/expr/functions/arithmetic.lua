-- The arithmetic operators. A decimal's type has room for every result, up to 38 digits; only past that is it checked.
local coerce = require("expr.coerce")
local exact = require("expr.exact")
local nodes = require("expr.nodes")
local time = require("expr.functions.time")
local types = require("types")

---For each operator, the digits before and after the point that its result may have.
---@type table<string, fun(whole_a: integer, scale_a: integer, whole_b: integer, scale_b: integer): integer, integer>
local DIGITS = {
    ["+"] = function(whole_a, scale_a, whole_b, scale_b)
        return math.max(whole_a, whole_b) + 1, math.max(scale_a, scale_b)
    end,
    ["*"] = function(whole_a, scale_a, whole_b, scale_b)
        return whole_a + whole_b, scale_a + scale_b
    end,
    ["%"] = function(whole_a, scale_a, whole_b, scale_b)
        return math.min(whole_a, whole_b), math.max(scale_a, scale_b)
    end,
}
DIGITS["-"] = DIGITS["+"]

---@param name string
---@param args Expr[]
---@return integer whole
---@return integer scale
local function result_digits(name, args)
    local whole_a, scale_a = coerce.digits(coerce.tight_type(args[1]))
    return DIGITS[name](whole_a, scale_a, coerce.digits(coerce.tight_type(args[2])))
end

---@param call Call
---@param args Expr[]
---@return Expr?
local function check_operator(call, args)
    local name = assert(call.row.name)
    if (name == "+" or name == "-") and (coerce.is_time(args[1].type) or coerce.is_time(args[2].type)) then
        return time.add_or_subtract(call, args[1], args[2])
    end
    local a = call:number(args[1])
    local b = a and call:number(args[2])
    if not (a and b) then
        return nil
    end
    local type = assert(coerce.common_type(a.type, b.type))
    if name == "//" and type ~= types.int then
        return call:refuse(call, "// divides ints; for other numbers write trunc(a / b)")
    elseif type.kind ~= "decimal" then
        type = (name == "/" and type == types.int) and types.double or type
        return call:result(type, { coerce.operand(a, type), coerce.operand(b, type) })
    elseif name == "/" then
        return call:result(coerce.quotient_type(a.type, b.type), { a, b })
    end
    local whole, scale = result_digits(name, { a, b })
    if scale > types.MAX_PRECISION then
        return call:refuse(call, "this product would have %d decimal places, and 38 is the most; round a factor", scale)
    end
    return call:result(coerce.decimal(whole, scale), { a, b })
end

---@param e Expr
---@return string
local function spell_decimal(e)
    local a, b, type = e.args[1].type, e.args[2].type, e.type
    local scaled = ("$1, %d, $2, %d"):format(a.scale or 0, b.scale or 0)
    if e.name == "/" then
        return ("tn_fn_decimal_quotient(ev, %s, %d, $out)"):format(scaled, type.scale)
    elseif e.name == "%" or select(2, coerce.decimal(result_digits(e.name, e.args))) then
        return exact.wide_call("tn_fn_decimal_" .. e.definition.hint, scaled, type)
    elseif e.name == "*" then
        return ("(%s)$1 * $2"):format(type.c)
    end
    return ("%s %s %s"):format(exact.widen("$1", a, type), e.name, exact.widen("$2", b, type))
end

---@param e Expr
---@param values? Value[]
---@return string
local function spell_operator(e, _, values)
    local divisor = nodes.constant_int(e.args[2])
    if e.type.kind == "decimal" then
        return spell_decimal(e)
    elseif e.type == types.int and (e.name == "//" or e.name == "%") and divisor and divisor ~= 0 and divisor ~= -1 then
        return ("$1 %s $2"):format(e.name:sub(1, 1))
    elseif e.type == types.int then
        return ("tn_fn_int_%s(ev, $1, $2, $out)"):format(e.definition.hint)
    elseif values and values[2].value == e.type.zero then -- A constant null, and compilers warn of dividing by it.
        return "((void)$1, 0)"
    end
    local result = e.name == "%" and (e.type == types.float and "fmodf" or "fmod") .. "($1, $2)"
        or ("$1 %s $2"):format(e.name)
    return ("tn_fn_finite_%s(ev, $1, '%s', $2, %s, $out)"):format(e.type.kind, e.name, result)
end

---@param name string
---@param hint string
---@param doc string
---@param example string[]
---@return Function
local function operator(name, hint, doc, example)
    return {
        name = name,
        usage = ("a %s b"):format(name),
        form = ("$1 %s $2"):format(name),
        hint = hint,
        check = check_operator,
        c = spell_operator,
        can_fail = "by its spelling",
        doc = doc,
        example = example,
    }
end

---@type Family
return {
    title = "Arithmetic",
    header = "tenon/functions/number.h",
    operator("+", "sum", "Adds numbers, or days to a date.", { "0.10 + 0.2", "0.30" }),
    operator("-", "difference", "Subtracts numbers, or days from a date. Two dates give the days between them.", {
        "date '2024-03-01' - date '2024-02-01'",
        "29",
    }),
    operator("*", "product", "Multiplies. Decimal places add up.", { "19.99 * 1.075", "21.48925" }),
    operator(
        "/",
        "quotient",
        "Divides. Ints give a double; a decimal gives 12 places or more.",
        { "2.00 / 3", "0.666666666667" }
    ),
    operator("//", "quotient", "Divides ints, and drops the fraction.", { "-7 // 2", "-3" }),
    operator("%", "remainder", "The remainder, with the sign of `a`.", { "-7 % 2", "-1" }),
    {
        name = "negate",
        usage = "-a",
        form = "-$1",
        hint = "negated",
        check = function(call, args)
            local number = call:number(args[1])
            return number and call:result(number.type, { number })
        end,
        c = function(e)
            return e.type == types.int and "tn_fn_int_difference(ev, 0, $1, $out)" or "-$1"
        end,
        can_fail = "by its spelling",
        doc = "Changes the sign.",
        example = { "-(1 + 2)", "-3" },
    },
    {
        name = "positive",
        check = function(call, args)
            return call:number(args[1])
        end,
    },
}
