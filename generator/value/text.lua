-- A value's default text in generated C, through tenon/value/print.h.
local text = {}

local BOUNDS = { int = 20, double = 24, float = 19, bool = 5, date = 10, timestamp = 26, null = 5 }
local IS_SHORT = { int = true, decimal = true, bool = true, date = true }

---@param type Type
---@return integer
local function bound_of(type)
    return BOUNDS[type.kind] or type.precision + #"-0."
end

---@param type Type
---@param at string
---@param value string
---@return string
local function print_call(type, at, value)
    if type.kind == "decimal" then
        return ("tn_print_decimal%s(%s, %s, %d)"):format(type.c == "tn_int128" and "128" or "", at, value, type.scale)
    end
    return ("tn_print_%s(%s, %s)"):format(type.kind == "null" and "bool" or type.kind, at, value)
end

---Writes the default text. The caller deals with null, unless `value.text` is at hand.
---@param value Value
---@param code Code
---@param outline? boolean  Calls rather than inlines.
---@return string|integer bound  The most bytes.
---@return fun(at: string): string put  Gives the C expression for the new `at`.
function text.print(value, code, outline)
    local type = value.type
    local ready = value.text or (type.kind == "string" and value.value)
    local bound = type.kind == "string" and ("(%s).len"):format(ready) or bound_of(type)
    return bound,
        function(at)
            code.unit:include("tenon/value/value.h")
            if ready then
                return ("%s(%s, %s)"):format(IS_SHORT[type.kind] and "tn_put_short" or "tn_put", at, ready)
            elseif outline then
                local rest = ("(char *at, %s value)\n{\nreturn %s;\n}"):format(type.c, print_call(type, "at", "value"))
                local printer = code.unit:share("__attribute__((noinline)) static char *", "print_" .. type.name, rest)
                return ("%s(%s, %s)"):format(printer, at, value.value)
            end
            return print_call(type, at, value.value)
        end
end

---A C tn_str of the default text, which is empty for null. It may print into `ev->arena`, so evaluate it once.
---@param value Value
---@param code Code
---@return string
function text.of(value, code)
    local type, unit = value.type, code.unit
    local ready = value.text or (type.kind == "string" and value.value)
    if ready then
        return ready
    end
    unit:include("tenon/value/value.h")
    -- A function, so that two of these in one expression cannot reserve the same room.
    local printed = print_call(type, ("tn_arena_reserve(arena, %d)"):format(bound_of(type)), "value")
    local rest = ("(tn_arena *arena, %s value)\n{\nreturn tn_arena_keep(arena, %s);\n}"):format(type.c, printed)
    local maker = unit:share("static inline tn_str ", "text_of_" .. type.name, rest)
    local made = ("%s(&ev->arena, %s)"):format(maker, value.value)
    return value.null and ('((%s) ? TN_STR("") : %s)'):format(value.null, made) or made
end

return text
