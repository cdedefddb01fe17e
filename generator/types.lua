-- The types of columns and expressions, and how C holds each of them.
local lists = require("lists")

local types = {}

---@alias TypeKind "string"|"int"|"decimal"|"double"|"float"|"bool"|"date"|"timestamp"|"null"

---Types are interned, so `==` compares them.
---@class Type
---@field kind TypeKind
---@field name string        As a spec spells it.
---@field c string           The C type. A decimal is its digits, a date is days and a timestamp microseconds since 1970.
---@field zero string        The C value that stands in for null.
---@field precision? integer
---@field scale? integer

types.MAX_PRECISION = 38
local MAX_NARROW_PRECISION = 18

---@param kind TypeKind
---@param c string
---@param zero? string
---@return Type
local function simple(kind, c, zero)
    return { kind = kind, name = kind, c = c, zero = zero or "0" }
end

types.string = simple("string", "tn_str", 'TN_STR("")')
types.int = simple("int", "int64_t")
types.double = simple("double", "double", "0.0")
types.float = simple("float", "float", "0.0F")
types.bool = simple("bool", "bool", "false")
types.date = simple("date", "int32_t")
types.timestamp = simple("timestamp", "int64_t")

---The type of a bare `null`, until its context gives it another.
types.null = simple("null", "bool", "false")

types.names = { "string", "int", "decimal", "double", "float", "bool", "date", "timestamp" }

---@type table<string, Type>
local decimals = {}

---@param precision integer
---@param scale integer
---@return Type
function types.decimal(precision, scale)
    local name = ("decimal(%d,%d)"):format(precision, scale)
    decimals[name] = decimals[name]
        or {
            kind = "decimal",
            name = name,
            c = precision <= MAX_NARROW_PRECISION and "int64_t" or "tn_int128",
            zero = "0",
            precision = precision,
            scale = scale,
        }
    return decimals[name]
end

---@param text string
---@return Type? type
---@return string? problem  Absent when the name is simply unknown.
function types.parse(text)
    local name = text:lower():gsub("%s", "")
    if name:match("^decimal%f[%W]") then
        local precision, scale = name:match("^decimal%((%d%d?),(%d%d?)%)$")
        if not precision then
            precision, scale = name:match("^decimal%((%d%d?)%)$"), "0"
        end
        local digits, places = math.tointeger(tonumber(precision or "0")) or 0, math.tointeger(tonumber(scale)) or 0
        if digits < 1 or digits > types.MAX_PRECISION or places > digits then
            return nil, "write decimal(p,s), with p digits in all, from 1 to 38, and s of them after the point"
        end
        return types.decimal(digits, places)
    end
    return lists.index_of(types.names, name) and types[name]
end

---@param type Type
---@return boolean
function types.is_number(type)
    return type.kind == "int" or type.kind == "decimal" or type.kind == "double" or type.kind == "float"
end

return types
