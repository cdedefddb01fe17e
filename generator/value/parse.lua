-- Text to value: in generated C through tenon/value/read.h, and at build time through the same parsers.
local c = require("c")
local date_formats = require("value.formats")
local host = require("host.value")
local lists = require("lists")

local parse = {}

---@class ParseRule
---@field type Type
---@field formats? string[]      Date formats, which have passed their check.
---@field also_default? boolean  Takes the default spellings besides the formats.
---@field must_agree? boolean    Refuses a text that two formats read as different dates.
---@field is_implied? boolean    Takes digits alone.

---@class ParseRequest: ParseRule
---@field text string            A C tn_str.
---@field value? string          The C lvalue for the value.

local PLAIN = "&tn_plain_numbers"

---An initialiser for a `tn_type`.
---@param type Type
---@return string
function parse.c_type(type)
    return (type.scale and "{TN_%s, %d, %d}" or "{.kind = TN_%s}"):format(type.kind:upper(), type.precision, type.scale)
end

---An initialiser for a `tn_value_rule`.
---@param rule ParseRule
---@return string
function parse.rule(rule)
    local fields = { ".type = " .. parse.c_type(rule.type) }
    if rule.formats then
        local spelled = table.concat(lists.map(rule.formats, c.string), ", ")
        table.insert(fields, (".formats = (const char *const[]){%s, NULL}"):format(spelled))
    end
    fields[#fields + 1] = rule.also_default and ".also_default = true" or nil
    fields[#fields + 1] = rule.must_agree and ".must_agree = true" or nil
    fields[#fields + 1] = rule.is_implied and ".is_implied = true" or nil
    return "{" .. table.concat(fields, ", ") .. "}"
end

---A pointer to the request's `tn_value_rule`.
---@param unit Unit
---@param request ParseRequest
---@return string
local function rule_of(unit, request)
    local initialiser = (" = %s;"):format(parse.rule(request))
    return "&" .. unit:share("static const tn_value_rule ", request.type.kind .. "_rule", initialiser)
end

---Whether another of the rule's formats takes texts of the first format's shape. Ones are valid in any part of a
---date but its weekday, so a single sample shows it.
---@param rule ParseRule
---@param pattern string  The shape, with a zero for each digit.
---@return boolean
local function has_rival(rule, pattern)
    local sample = pattern:gsub("0", "1")
    for index, format in ipairs(rule.formats) do
        if index > 1 and (format:find("%%[wu]") or host.parse("timestamp", 0, 0, sample, format)) then
            return true
        end
    end
    return false
end

---A pointer to the `tn_date_shape` by which texts in the rule's first format can be read without trying the others.
---@param unit Unit
---@param rule ParseRule
---@return string?
function parse.shape(unit, rule)
    local pattern = rule.formats and date_formats.pattern(rule.formats[1], rule.type)
    return pattern and not (rule.must_agree and has_rival(rule, pattern)) and date_formats.shape(unit, rule.formats[1])
        or nil
end

---@param unit Unit
---@param request ParseRequest
---@return string reader
---@return string[] arguments  Those before the text.
local function choose_reader(unit, request)
    local type, style = request.type, PLAIN
    local format = request.formats and request.formats[1]
    if type.kind == "int" then
        return "tn_read_int", { style }
    end
    local rule = rule_of(unit, request)
    local shape = parse.shape(unit, request)
    if format and not shape then
        return "tn_read_value", { rule, style }
    elseif type.kind == "date" then
        return "tn_read_date", { rule, shape or "NULL" }
    elseif shape then
        return "tn_read_shaped_timestamp", { rule, shape }
    elseif type.kind == "bool" or type.kind == "timestamp" then
        return "tn_read_" .. type.kind, { rule }
    end
    return "tn_read_" .. type.kind .. (type.c == "tn_int128" and "128" or ""), { rule, style }
end

---A C condition that holds when the text is sound, and has then set `value`. Not for strings.
---@param unit Unit
---@param request ParseRequest
---@return string
function parse.emit(unit, request)
    assert(request.type.kind ~= "string", "a string needs no parsing")
    unit:include("tenon/value/read.h")
    local reader, arguments = choose_reader(unit, request)
    lists.extend(arguments, { request.text, "&" .. request.value, "NULL", "&ev->arena" })
    return ("%s(%s)"):format(reader, table.concat(arguments, ", "))
end

---A C `const char *` that says why the text was refused.
---@param unit Unit
---@param request ParseRequest
---@return string
function parse.why(unit, request)
    unit:include("tenon/value/value.h")
    return ("tn_value_why(%s, %s, %s, &ev->arena)"):format(rule_of(unit, request), PLAIN, request.text)
end

---@param type Type
---@param bytes string  The value as C holds it.
---@return string
local function spell(type, bytes)
    if type.kind == "bool" then
        return tostring(bytes ~= "\0")
    elseif type.kind == "double" or type.kind == "float" then
        local is_float = type.kind == "float"
        return ("%a%s"):format(string.unpack(is_float and "f" or "d", bytes), is_float and "f" or "")
    elseif type.c == "tn_int128" then
        local low, high = string.unpack("<i8i8", bytes)
        if high == (low < 0 and -1 or 0) then
            return ("(tn_int128)%s"):format(c.int(low))
        end
        return ("(tn_int128)((tn_uint128)UINT64_C(0x%x) << 64 | UINT64_C(0x%x))"):format(high, low)
    end
    return c.int((string.unpack("i" .. #bytes, bytes)))
end

---Reads a value at build time.
---@param type Type
---@param text string
---@param formats? string[]
---@return string? expression  A C constant; nil if the text is refused.
---@return string text_or_reason  The default text, or why not.
function parse.literal(type, text, formats)
    local bytes, rendered =
        host.parse(type.kind, type.precision or 0, type.scale or 0, text, table.unpack(formats or {}))
    if not bytes then
        return nil, rendered
    elseif type.kind == "string" then
        return c.str(text), text
    end
    local spelled = spell(type, bytes)
    return spelled:find("^-") and "(" .. spelled .. ")" or spelled, rendered
end

return parse
