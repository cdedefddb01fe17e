-- The methods of Java's values, and how a call picks its overload.
local lists = require("lists")
local obstacle = require("talend.obstacle")
local terms = require("talend.terms")
local values = require("talend.java.values")

local methods = {}

local STRING, INT, BOOL = terms.STRING, terms.INT, terms.BOOL

---The kinds of its arguments, a method's receiver first, and what makes its term. A kind is a class or one of
---GROUPS. It may end in `?` if Java takes a null there, or in `!` for a constant, which is passed as a Lua value.
---@alias Overload { [1]: string, [2]: fun(translator: JavaTranslator, ...: any): Term }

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

---An overload that is one of Tenon's functions, with the same arguments.
---@param signature string
---@param result Typed
---@param name string
---@return Overload
function methods.plain(signature, result, name)
    return {
        signature,
        function(_, ...)
            return terms.call(result, name, ...)
        end,
    }
end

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

---@param translator JavaTranslator
---@param text Term
---@param from Term
---@param to? Term
---@return Term
local function substring(translator, text, from, to)
    translator:may_throw("a position past the end of a text")
    if to and from.constant == 0 then
        return terms.call(STRING, "left", text, to)
    end
    local count = to and (from.constant and terms.plus(to, -from.constant) or terms.binary(INT, to, "-", from))
    return terms.call(STRING, "substring", text, terms.plus(from, 1), count)
end

local ROUNDINGS = { HALF_UP = "round", HALF_EVEN = "round_even", DOWN = "trunc" }

---@param term Term
---@param places integer
---@param mode string
---@return Term
local function round(term, places, mode)
    return values.rescale(term, places, obstacle.unless(ROUNDINGS[mode], "a rounding mode", "%s", mode))
end

---@param operator string
---@param scale_of fun(a: integer, b: integer): integer
---@return Overload
local function decimal_operator(operator, scale_of)
    return {
        "BigDecimal BigDecimal",
        function(_, a, b)
            local result = terms.binary(a, a, operator, b)
            return terms.with(result, { scale = scale_of(a.scale, b.scale), padded = a.padded or b.padded })
        end,
    }
end

---@param a Term
---@param b Term
---@return Term
local function quotient(a, b)
    return terms.with(terms.binary(a, a, "/", b), { scale = math.max(a.scale, b.scale, 12), padded = true })
end

---@param signature string
---@param operator string
---@return Overload[]
local function comparison(signature, operator)
    return {
        {
            signature,
            function(_, a, b)
                return terms.binary(BOOL, a, operator, b)
            end,
        },
    }
end

---@type table<string, Overload[]>
local named = {
    toUpperCase = { methods.plain("String", STRING, "upper") },
    toLowerCase = { methods.plain("String", STRING, "lower") },
    length = { methods.plain("String", INT, "length") },
    contains = { methods.plain("String String", BOOL, "contains") },
    startsWith = { methods.plain("String String", BOOL, "starts_with") },
    endsWith = { methods.plain("String String", BOOL, "ends_with") },
    replace = { methods.plain("String text text", STRING, "replace") },
    ["repeat"] = { methods.plain("String whole", STRING, "repeat") },
    substring = { { "String whole", substring }, { "String whole whole", substring } },
    before = comparison("Date Date", "<"),
    after = comparison("Date Date", ">"),
    getTime = { methods.plain("Date", terms.LONG, "epoch_ms") },
    signum = { methods.plain("BigDecimal", INT, "sign") },
    add = { decimal_operator("+", math.max) },
    subtract = { decimal_operator("-", math.max) },
    multiply = {
        decimal_operator("*", function(a, b)
            return a + b
        end),
    },
}
methods.named = named

---@param name string
---@param signature string
---@param build fun(translator: JavaTranslator, ...: any): Term
local function define(name, signature, build)
    named[name] = lists.extend(named[name] or {}, { { signature, build } })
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

define("replaceFirst", "String String! String!", function(_, text, pattern, replacement)
    return methods.replace_matches(text, pattern, replacement)
end)

define("toString", "any", function(translator, term)
    return terms.cast(values.shown(term, translator.notes), STRING)
end)
named.toPlainString = named.toString

for name, class in pairs({ int = "Integer", long = "Long", short = "Short", float = "Float", double = "Double" }) do
    for _, signature in ipairs({ "number", "BigDecimal" }) do
        define(name .. "Value", signature, function(_, term)
            return values.convert(term, values.CLASSES[class])
        end)
    end
end

define("booleanValue", "Boolean", function(_, term)
    return terms.with(term, { primitive = true })
end)

for _, class in ipairs({ "BigDecimal", "Date", "Integer", "Long", "Double", "Float" }) do
    define("compareTo", class .. " " .. class, function(_, a, b)
        return methods.compare(a, b)
    end)
end

define("negate", "BigDecimal", function(_, term)
    return terms.minus(term)
end)

define("abs", "BigDecimal", function(_, term)
    return terms.call(term, "abs", term)
end)

define("divide", "BigDecimal BigDecimal", function(_, a, b)
    return quotient(a, b)
end)

define("divide", "BigDecimal BigDecimal whole! RoundingMode!", function(_, a, b, places, mode)
    obstacle.unless(places < 12, "a BigDecimal's scale", "a quotient of %d places", places)
    return round(quotient(a, b), places, mode)
end)

define("setScale", "BigDecimal whole! RoundingMode!", function(_, term, places, mode)
    return round(term, places, mode)
end)

---`text.split(separator)[index]`
---@type Overload[]
methods.split_part = {
    {
        "String String! whole",
        function(translator, text, pattern, index)
            translator:may_throw("an index past the end of an array")
            local separator = obstacle.unless(literal_of(pattern), "the call String.split", "on a pattern")
            return terms.call(STRING, "split_part", text, separator, terms.plus(index, 1))
        end,
    },
}

return methods
