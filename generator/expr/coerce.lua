-- How values of different types meet. There are three conversions, each a call named for it:
--
--     cast      exact, or a row error
--     nearest   to a double or a float, for arithmetic
--     key       never fails, and keeps a value's order among those that the other side can hold
local nodes = require("expr.nodes")
local types = require("types")

local coerce = {}

local INT_DIGITS = 19
local QUOTIENT_SCALE = 12

---The ints up to which a type holds every one.
local EXACT_INTS = { double = 1 << 53, float = 1 << 24 }

---@param type Type
---@return boolean
function coerce.is_binary(type)
    return type == types.double or type == types.float
end

---@param type Type
---@return boolean
function coerce.is_time(type)
    return type == types.date or type == types.timestamp
end

---The digits before and after the point of an int or a decimal.
---@param type Type
---@return integer whole
---@return integer scale
function coerce.digits(type)
    if type.kind == "decimal" then
        return type.precision - type.scale, type.scale
    end
    return INT_DIGITS, 0
end

---@param whole integer
---@param scale integer
---@return Type type
---@return boolean clipped  Whether some values of that many digits do not fit.
function coerce.decimal(whole, scale)
    local precision = math.max(1, whole + scale)
    return types.decimal(math.min(precision, types.MAX_PRECISION), scale), precision > types.MAX_PRECISION
end

---The type of a division of ints and decimals, of which at least one is a decimal.
---@param a Type
---@param b Type
---@return Type
function coerce.quotient_type(a, b)
    return types.decimal(types.MAX_PRECISION, math.max(a.scale or 0, b.scale or 0, QUOTIENT_SCALE))
end

---Among decimals, an int literal needs only its own digits.
---@param e Expr
---@return Type
function coerce.tight_type(e)
    local text = e.type == types.int and nodes.constant(e)
    return text and types.decimal(#text:match("%d+"), 0) or e.type
end

---The type in which values of both can stand, if there is one.
---@param a Type
---@param b Type
---@return Type?
function coerce.common_type(a, b)
    if a == b or b == types.null then
        return a
    elseif a == types.null then
        return b
    elseif coerce.is_time(a) and coerce.is_time(b) then
        return types.timestamp
    elseif not (types.is_number(a) and types.is_number(b)) then
        return nil
    elseif coerce.is_binary(a) or coerce.is_binary(b) then
        return (a == types.double or b == types.double) and types.double or types.float
    end
    local whole_a, scale_a = coerce.digits(a)
    local whole_b, scale_b = coerce.digits(b)
    return (coerce.decimal(math.max(whole_a, whole_b), math.max(scale_a, scale_b)))
end

---@param list Expr[]
---@return Type? type
---@return Expr? misfit  The first that has none in common with those before it.
function coerce.common_type_of(list)
    local common, tight = types.null, types.null
    for _, e in ipairs(list) do
        local wider = coerce.common_type(common, e.type)
        if not wider then
            return nil, e
        end
        common, tight = wider, assert(coerce.common_type(tight, coerce.tight_type(e)))
    end
    return common.kind == "decimal" and tight or common
end

---@param name "cast"|"nearest"|"key"
---@param e Expr
---@param type Type
---@return Expr
local function conversion(name, e, type)
    if e.type == type then
        return e
    elseif e.kind == "literal" and not e.text then
        return nodes.null(type, e.place)
    end
    local would_round = name == "cast"
        and e.type == types.int
        and coerce.is_binary(type)
        and not coerce.holds_exactly(type, e)
    local folded = e.kind == "literal"
        and not coerce.is_binary(e.type)
        and not would_round
        and nodes.literal(type, e.text, e.place)
    return folded or nodes.call(name, type, { e }, e.place, e.nullable or e.type == types.null)
end

---Whether `e` is an int literal that a double or a float holds exactly.
---@param type Type
---@param e Expr
---@return boolean
function coerce.holds_exactly(type, e)
    local number = nodes.constant_int(e)
    return number ~= nil and number >= -EXACT_INTS[type.kind] and number <= EXACT_INTS[type.kind]
end

---Widens to a common type. A value that would change is a row error.
---@param e Expr
---@param type Type
---@return Expr
function coerce.convert(e, type)
    return conversion("cast", e, type)
end

---As `convert`, but an int may be rounded on its way to a double or a float.
---@param e Expr
---@param type Type
---@return Expr
function coerce.operand(e, type)
    return conversion(coerce.is_binary(type) and e.type == types.int and "nearest" or "cast", e, type)
end

---Gives two values one type, in which they compare as they do by value. Gives nil if they cannot be compared.
---@param a Expr
---@param b Expr
---@return Expr?
---@return Expr?
function coerce.comparable(a, b)
    local type = coerce.common_type_of({ a, b })
    if not type then
        return nil
    elseif type == types.null then
        type = types.bool
    end
    local int = a.type == types.int and a or b.type == types.int and b
    if int and coerce.is_binary(type) and not coerce.holds_exactly(type, int) then
        type = types.decimal(types.MAX_PRECISION, 1) -- Rounding the int would make different numbers equal.
    end
    return conversion("key", a, type), conversion("key", b, type)
end

---As `comparable`, and equal values have equal bits too.
---@param a Expr
---@param b Expr
---@return Expr?
---@return Expr?
function coerce.keys(a, b)
    local left, right = coerce.comparable(a, b)
    if left and right and coerce.is_binary(left.type) then
        return nodes.call("key", left.type, { left }, a.place), nodes.call("key", left.type, { right }, b.place)
    end
    return left, right
end

return coerce
