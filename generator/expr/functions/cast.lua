-- Conversions between types: those that users write, and those of expr/coerce.lua.
local Call = require("expr.call")
local c = require("c")
local coerce = require("expr.coerce")
local exact = require("expr.exact")
local nodes = require("expr.nodes")
local parse = require("value.parse")
local text = require("value.text")
local types = require("types")

---@class CastFamily: Family
local cast = { title = "Casts", header = "tenon/functions/number.h" }

---@param from Type
---@param to Type
---@return boolean
local function can_cast(from, to)
    local function is_numeric(type)
        return types.is_number(type) or type == types.bool
    end
    return from == types.string
        or to == types.string
        or coerce.common_type(from, to) ~= nil
        or (is_numeric(from) and is_numeric(to))
end

---@param call Call
---@param value Expr
---@param type Type
---@return Expr?
function cast.check(call, value, type)
    if not can_cast(value.type, type) then
        local hint = coerce.is_time(type) and "; see make_date and strptime"
            or coerce.is_time(value.type) and "; see epoch and strftime"
        return call:refuse(call, "cannot cast %s to %s%s", Call.describe(value), type.name, hint or "")
    elseif value.type == type or value.type == types.null then
        return coerce.convert(value, type)
    elseif value.type == types.string and nodes.constant(value) then
        local folded, reason = nodes.literal(type, value.text, call.place)
        if not folded and call.row.name == "cast" then
            return call:refuse(value, "%s", reason)
        end
        return folded or nodes.null(type, call.place)
    end
    local widened = coerce.convert(value, type)
    if widened.kind == "literal" and types.is_number(value.type) and type ~= types.bool then
        return widened
    end
    return call:result(type, { value }, value.nullable or call.row.name == "try_cast")
end

---Reads text as a column's is read.
---@param e Expr
---@param out Emitter
---@param source string  A C tn_str.
---@param formats? string[]
---@return string
function cast.read(e, out, source, formats)
    local request = { type = e.type, text = source, formats = formats, value = "*$out" }
    local read = parse.emit(out.unit, request):gsub("&%*%$out", "$out")
    if e.name:find("^try_") then
        return read
    end
    out.unit:include("tenon/functions/error.h")
    local mend = ("try_%s gives null instead"):format(e.name)
    if source ~= "$1" then
        mend = "round it first, or use a wider type"
    elseif coerce.is_time(e.type) and not formats then
        mend = "strptime reads other formats, and " .. mend
    end
    local why = parse.why(out.unit, request)
    return ("(%s || tn_fn_unreadable(ev, %s, %s, %s))"):format(read, source, why, c.string(mend))
end

---@param from Type
---@param to Type
---@return string
local function exact_to_exact(from, to)
    if exact.always_fits(from, to) then
        return exact.widen("$1", from, to)
    end
    local _, scale = coerce.digits(from)
    if to == types.int then
        return ("tn_fn_decimal_to_int(ev, $1, %d, $out)"):format(scale)
    end
    return exact.wide_call("tn_fn_rescale", ("$1, %d, %d, %d"):format(scale, to.precision, to.scale), to)
end

---@param from Type
---@param to Type
---@return string
local function to_binary(from, to)
    if from.kind == "decimal" then
        return ("tn_fn_decimal_to_%s($1, %d)"):format(to.kind, from.scale)
    elseif from == types.int then
        return ("tn_fn_int_to_%s(ev, $1, $out)"):format(to.kind)
    end
    return to == types.float and "tn_fn_double_to_float(ev, $1, $out)" or "(double)$1"
end

---@param from Type
---@param to Type
---@return string?  Nil if the value goes by way of its text.
local function direct_cast(from, to)
    if from == types.string or to == types.string then
        return nil
    elseif coerce.is_time(to) then
        return to == types.date and "tn_date_from_timestamp($1)" or "tn_timestamp_from_date($1)"
    elseif to == types.bool then
        return "$1 != 0"
    elseif from == types.bool then
        return to.kind == "decimal" and exact_to_exact(types.decimal(1, 0), to) or ("(%s)$1"):format(to.c)
    elseif coerce.is_binary(to) then
        return to_binary(from, to)
    elseif not coerce.is_binary(from) then
        return exact_to_exact(from, to)
    end
    return to == types.int and "tn_fn_double_to_int(ev, $1, $out)" or nil
end

---@param e Expr
---@return boolean
local function cast_can_fail(e)
    local from, to = e.args[1].type, e.type
    return from ~= types.null and to ~= types.string and (direct_cast(from, to) or "$out"):find("$out", 1, true) ~= nil
end

---@param e Expr
---@param out Emitter
---@param values Value[]
---@return string
local function spell_cast(e, out, values)
    local from, to = values[1].type, e.type
    local direct = direct_cast(from, to)
    if coerce.is_time(to) then
        out.unit:include("tenon/calendar.h")
    end
    if direct then
        return direct
    elseif from == types.string then
        return cast.read(e, out, "$1")
    elseif to == types.string then
        return text.of({ type = from, value = "$1", text = values[1].text }, out.code)
    end
    -- A double stands for the shortest digits that read back as it.
    local digits = text.of({ type = from, value = values[1].value }, out.code)
    return cast.read(e, out, out:constant("tn_str", "digits", digits))
end

---@param e Expr
---@param out Emitter
---@param values Value[]
---@return string
local function spell_key(e, out, values)
    local from, to = values[1].type, e.type
    if from == to then
        return "$1 + 0" -- Takes the sign from a zero.
    elseif to.kind == "decimal" and coerce.is_binary(from) then
        return "tn_fn_double_key($1)"
    elseif to.kind == "decimal" and not exact.always_fits(from, to) then
        return ("tn_fn_decimal_key($1, %d)"):format(to.scale - select(2, coerce.digits(from)))
    end
    return spell_cast(e, out, values)
end

---@param spelling Spelling
---@return fun(e: Expr, out: Emitter): Value
local function conversion(spelling)
    return function(e, out)
        local values = out:arguments(e)
        if values[1].type == types.null then
            out:ignore(values[1].value)
            out:ignore(values[1].null)
            return { type = e.type, value = e.type.zero, null = "true" }
        elseif e.type == types.string and values[1].text then
            out:ignore(values[1].value)
            return { type = e.type, value = values[1].text, null = values[1].null }
        end
        return out:apply(e, values, spelling, e.name == "try_cast")
    end
end

cast[1] = {
    name = "cast",
    usage = "cast(x as type), x::type",
    form = "cast($1 as $type)",
    emit = conversion(spell_cast),
    can_fail = cast_can_fail,
    doc = "Converts a value. Text is read as a column's is. Losing a digit is a row error, so `round` first;"
        .. " a decimal or a double goes to the nearest double or float, and a timestamp to its day.",
    example = { "cast('012.50' as decimal(4,1))", "12.5" },
}
cast[2] = {
    name = "try_cast",
    usage = "try_cast(x as type)",
    form = "try_cast($1 as $type)",
    emit = conversion(spell_cast),
    doc = "As `cast`, but gives null in place of a row error.",
    example = { "try_cast('12.5' as int)" },
}
cast[3] = { name = "key", emit = conversion(spell_key), cheap = true }
cast[4] = {
    name = "nearest",
    c = function(e)
        return ("(%s)$1"):format(e.type.c)
    end,
    cheap = true,
}

return cast
