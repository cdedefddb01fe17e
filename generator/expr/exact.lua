-- Spells ints and decimals in C, where a decimal is its digits as an integer.
local coerce = require("expr.coerce")

local exact = {}

local NARROW_DIGITS = 18

---10 to a power of up to 38, as a C constant.
---@param exponent integer
---@return string
function exact.power(exponent)
    if exponent > NARROW_DIGITS then
        return ("(tn_int128)tn_wide_power_of_ten(%d)"):format(exponent)
    end
    return (exponent < 10 and "1%s" or "INT64_C(1%s)"):format(("0"):rep(exponent))
end

---Adds zeros to a value, which `to` is known to hold.
---@param value string
---@param from Type
---@param to Type
---@return string
function exact.widen(value, from, to)
    local shift = select(2, coerce.digits(to)) - select(2, coerce.digits(from))
    local typed = ("(%s)%s"):format(to.c, value)
    return shift == 0 and typed or ("%s * %s"):format(typed, exact.power(shift))
end

---A call of a function that stores a 128-bit decimal, for a result of any width.
---@param name string
---@param arguments string  Those between `ev` and the result.
---@param type Type
---@return string
function exact.wide_call(name, arguments, type)
    return (type.c == "int64_t" and "TN_FN_NARROW(%s, $out, ev, %s)" or "%s(ev, %s, $out)"):format(name, arguments)
end

---Whether `to` holds every value of `from`.
---@param from Type
---@param to Type
---@return boolean
function exact.always_fits(from, to)
    local whole_from, scale_from = coerce.digits(from)
    local whole_to, scale_to = coerce.digits(to)
    return scale_to >= scale_from and whole_to - (to.kind == "int" and 1 or 0) >= whole_from
end

return exact
