-- The methods of Java's values, and how a call picks its overload.
local lists = require("lists")
local obstacle = require("talend.obstacle")
local terms = require("talend.terms")
local values = require("talend.java.values")

local methods = {}

local STRING, INT, BOOL = terms.STRING, terms.INT, terms.BOOL

---@class Overload
---The kinds of its arguments, a method's receiver first. A kind is a class or one of GROUPS. It may end in `?` if
---Java takes a null there, or in `!` for a constant, which is passed as a Lua value.
---@field signature string
---@field build fun(translator: JavaTranslator, ...: any): Term

---By "method", or by "Class.method" for a static one. A constructor is "Class.new".
---@type table<string, Overload[]>
methods.named = {}

---@type table<string, fun(term: Term): boolean>
local GROUPS = {
    text = values.is_text,
    whole = values.is_whole,
    number = values.is_number,
    any = function()
        return true
    end,
}

---@param signature string
---@param args Term[]
---@param translator JavaTranslator
---@return any[]?  The arguments as the overload takes them.
function methods.match(signature, args, translator)
    local marks = {}
    for kind, mark in signature:gmatch("(%a+)([?!]?)") do
        local arg = args[#marks + 1]
        local fits = arg and (arg.java == kind or (GROUPS[kind] and GROUPS[kind](arg)))
        if not fits or (mark == "!" and arg.constant == nil) then
            return nil
        end
        table.insert(marks, mark)
    end
    if #marks < #args then
        return nil
    end
    local taken = {}
    for index, arg in ipairs(args) do
        if marks[index] == "!" then
            taken[index] = arg.constant
        else
            taken[index] = marks[index] == "?" and arg or translator:value(arg)
        end
    end
    return taken
end

---@param names string       With spaces between them.
---@param signatures string  With commas between them.
---@param build fun(translator: JavaTranslator, ...: any): Term
function methods.define(names, signatures, build)
    for name in names:gmatch("%S+") do
        for signature in (signatures .. ","):gmatch("(.-),") do
            methods.named[name] = lists.extend(methods.named[name] or {}, { { signature = signature, build = build } })
        end
    end
end

---Defines a method that needs nothing but its arguments.
---@param names string
---@param signatures string
---@param build fun(...: any): Term
function methods.forward(names, signatures, build)
    methods.define(names, signatures, function(_, ...)
        return build(...)
    end)
end

---@param names string
---@param signatures string
---@param result Typed
---@param name string  Tenon's function, which takes the same arguments.
function methods.rename(names, signatures, result, name)
    methods.define(names, signatures, function(_, ...)
        return terms.call(result, name, ...)
    end)
end

local define, forward, rename = methods.define, methods.forward, methods.rename

---@param name "trim"|"ltrim"|"rtrim"
---@param term Term
---@return Term  Without spaces, tabs and line breaks at those ends.
function methods.trim(name, term)
    return terms.call(STRING, name, term, " \t\r\n")
end

---@param pattern string
---@return string?  The only text that a regular expression matches, if it is that simple.
local function literal_of(pattern)
    local is_plain = pattern ~= "" and not pattern:gsub("\\%p", ""):find("[\\^$.|?*+()%[%]{}]")
    return is_plain and pattern:gsub("\\(%p)", "%1") or nil
end

---@param pattern string
---@return string  The same, as PCRE2 reads nearly all of Java's syntax alike.
local function regex(pattern)
    local differs = pattern:find("&&", 1, true) or pattern:find("\\u") or pattern:find("\\[pP]{%a%l")
    obstacle.unless(not differs and not pattern:find("%[[^%]\\]*%["), "a regular expression in Java's own syntax")
    return pattern
end

---@param text Term
---@param pattern string
---@param replacement string
---@param options? string
---@return Term
function methods.replace_matches(text, pattern, replacement, options)
    local literal = literal_of(pattern)
    if options and literal and not replacement:find("[$\\]") then
        return terms.call(STRING, "replace", text, literal, replacement)
    end
    replacement = replacement:gsub("([$\\])(.?)", function(mark, after)
        obstacle.unless(mark == "\\" or after:find("%d"), "a regular expression in Java's own syntax")
        return (mark == "$" or after == "\\") and "\\" .. after or after
    end)
    return terms.call(STRING, "regexp_replace", text, regex(pattern), replacement, options)
end

---@param a Term
---@param b Term
---@return Term  -1, 0 or 1.
function methods.compare(a, b)
    local greater = terms.choose(INT, terms.binary(BOOL, a, ">", b), terms.int(1), terms.int(0))
    return terms.choose(INT, terms.binary(BOOL, a, "<", b), terms.int(-1), greater)
end

local ROUNDINGS = { HALF_UP = "round", HALF_EVEN = "round_even", DOWN = "trunc" }

---@param term Term
---@param places integer
---@param mode string
---@return Term
local function round(term, places, mode)
    return values.rescale(term, places, obstacle.unless(ROUNDINGS[mode], "a rounding mode", "%s", mode))
end

---@param a Term
---@param b Term
---@return Term
local function quotient(a, b)
    return lists.with(terms.binary(a, a, "/", b), { scale = math.max(a.scale, b.scale, 12), padded = true })
end

rename("toUpperCase", "String", STRING, "upper")
rename("toLowerCase", "String", STRING, "lower")
rename("length", "String", INT, "length")
rename("contains", "String String", BOOL, "contains")
rename("startsWith", "String String", BOOL, "starts_with")
rename("endsWith", "String String", BOOL, "ends_with")
rename("replace", "String text text", STRING, "replace")
rename("repeat", "String whole", STRING, "repeat")
rename("getTime", "Date", terms.LONG, "epoch_ms")
rename("signum", "BigDecimal", INT, "sign")

define("substring", "String whole, String whole whole", function(translator, text, from, to)
    translator:may_throw("a position past the end of a text")
    if to and from.constant == 0 then
        return terms.call(STRING, "left", text, to)
    end
    local count = to and (from.constant and terms.plus(to, -from.constant) or terms.binary(INT, to, "-", from))
    return terms.call(STRING, "substring", text, terms.plus(from, 1), count)
end)

for name, operator in pairs({ before = "<", after = ">" }) do
    define(name, "Date Date", function(_, a, b)
        return terms.binary(BOOL, a, operator, b)
    end)
end

for name, operator in pairs({ add = "+", subtract = "-", multiply = "*" }) do
    define(name, "BigDecimal BigDecimal", function(_, a, b)
        local scale = operator == "*" and a.scale + b.scale or math.max(a.scale, b.scale)
        return lists.with(terms.binary(a, a, operator, b), { scale = scale, padded = a.padded or b.padded })
    end)
end

define("equals", "any any?", function(translator, a, b)
    if a.java ~= b.java then
        values.mismatch("a %s never equals a %s", a.java, b.java)
    elseif a.java == "BigDecimal" then
        translator.notes:differs("Decimals compare by value. To Java, 1.0 did not equal 1.00.")
    end
    return terms.equal(a, b)
end)

define("equalsIgnoreCase", "String String?", function(_, a, b)
    local function lower(term)
        local is_ascii = term.constant and not term.constant:find("[\128-\255]")
        return is_ascii and terms.string(term.constant:lower()) or terms.call(STRING, "lower", term)
    end
    return terms.equal(lower(a), lower(b))
end)

define("isEmpty", "String", function(_, text)
    return terms.equal(text, terms.string(""))
end)

define("isBlank", "String", function(_, text)
    return terms.equal(methods.trim("trim", text), terms.string(""))
end)

define("trim", "String", function(_, text)
    return methods.trim("trim", text)
end)

define("concat", "String String", function(_, a, b)
    return terms.binary(STRING, a, "||", b)
end)

define("indexOf", "String text", function(_, text, part)
    return terms.plus(terms.call(INT, "strpos", text, part), -1)
end)

define("charAt", "String whole", function(translator, text, at)
    translator:may_throw("a position past the end of a text")
    return terms.call(values.CLASSES.Character, "substring", text, terms.plus(at, 1), 1)
end)

define("matches", "String String!", function(_, text, pattern)
    return terms.call(BOOL, "regexp_full_match", text, regex(pattern))
end)

define("replaceAll", "String String! String!", function(_, text, pattern, replacement)
    return methods.replace_matches(text, pattern, replacement, "g")
end)

forward("replaceFirst", "String String! String!", methods.replace_matches)

define("toString toPlainString", "any", function(translator, term)
    return terms.cast(values.shown(term, translator.notes), STRING)
end)

for name, class in pairs({ int = "Integer", long = "Long", short = "Short", float = "Float", double = "Double" }) do
    define(name .. "Value", "number, BigDecimal", function(_, term)
        return values.convert(term, values.CLASSES[class])
    end)
end

define("booleanValue", "Boolean", function(_, term)
    return lists.with(term, { primitive = true })
end)

for _, class in ipairs({ "BigDecimal", "Date", "Integer", "Long", "Double", "Float" }) do
    forward("compareTo", class .. " " .. class, methods.compare)
end

forward("negate", "BigDecimal", terms.minus)
forward("setScale", "BigDecimal whole! RoundingMode!", round)
forward("divide", "BigDecimal BigDecimal", quotient)

define("abs", "BigDecimal", function(_, term)
    return terms.call(term, "abs", term)
end)

define("divide", "BigDecimal BigDecimal whole! RoundingMode!", function(_, a, b, places, mode)
    obstacle.unless(places < 12, "a BigDecimal's scale", "a quotient of %d places", places)
    return round(quotient(a, b), places, mode)
end)

-- `text.split(separator)[index]`
define("split[]", "String String! whole", function(translator, text, pattern, index)
    translator:may_throw("an index past the end of an array")
    local separator = obstacle.unless(literal_of(pattern), "the call String.split", "on a pattern")
    return terms.call(STRING, "split_part", text, separator, terms.plus(index, 1))
end)

return methods
