-- The static methods and constructors of Java's library and of Talend's system routines.
local dates = require("talend.java.dates")
local lists = require("lists")
local methods = require("talend.java.methods")
local obstacle = require("talend.obstacle")
local terms = require("talend.terms")
local values = require("talend.java.values")

local STRING, INT, LONG, DOUBLE, BOOL = terms.STRING, terms.INT, terms.LONG, terms.DOUBLE, terms.BOOL
local call, define, forward, rename = terms.call, methods.define, methods.forward, methods.rename

---@param text string  Digits, with or without a point.
---@return Term
local function decimal_literal(text)
    local class = { java = "BigDecimal", type = "decimal", scale = #(text:match("%.(%d+)") or "") }
    local literal = terms.new(class, text, terms.int(text:find("^%-") and -1 or 1).power)
    return class.scale > 0 and literal or terms.cast(lists.with(literal, { type = "int" }), class)
end

---@type table<string, Term>
local constants = {
    ["BigDecimal.ZERO"] = decimal_literal("0"),
    ["BigDecimal.ONE"] = decimal_literal("1"),
    ["BigDecimal.TEN"] = decimal_literal("10"),
    ["Boolean.TRUE"] = terms.bool(true),
    ["Boolean.FALSE"] = terms.bool(false),
    ["Integer.MAX_VALUE"] = terms.int(0x7fffffff),
    ["Integer.MIN_VALUE"] = terms.int(-0x80000000),
    ["Math.PI"] = call(DOUBLE, "pi"),
}
for mode in ("UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN"):gmatch("%S+") do
    local term = lists.with(terms.string(mode), { java = "RoundingMode" })
    constants["RoundingMode." .. mode], constants["BigDecimal.ROUND_" .. mode] = term, term
end

-- Numbers

for _, name in ipairs({ "Short", "Integer", "Long", "Float", "Double" }) do
    local class, boxed = values.CLASSES[name], lists.with(values.CLASSES[name], { primitive = false })
    define(("%s.parse%s"):format(name, name == "Integer" and "Int" or name), "String", function(_, text)
        return terms.cast(text, class)
    end)
    define(("%s.new %s.valueOf"):format(name, name), "String", function(_, text)
        return terms.cast(text, boxed)
    end)
    define(("%s.new %s.valueOf"):format(name, name), "number", function(_, number)
        return values.convert(number, boxed)
    end)
    define(name .. ".toString", "number", function(_, number)
        return terms.cast(terms.cast(number, class), STRING)
    end)
end
methods.named["Mathematical.INT"] = methods.named["Integer.parseInt"]
methods.named["Mathematical.REAL"] = methods.named["Double.parseDouble"]

define("Boolean.parseBoolean Boolean.valueOf Boolean.new", "String?", function(_, text)
    return terms.equal(call(STRING, "lower", text), terms.string("true"))
end)

define("BigDecimal.new", "String", function(_, text)
    local is_plain = text.constant and (text.constant:find("^%-?%d+$") or text.constant:find("^%-?%d+%.%d+$"))
    return is_plain and decimal_literal(text.constant) or terms.cast(text, values.CLASSES.BigDecimal)
end)

define("BigDecimal.new BigDecimal.valueOf", "whole", function(_, number)
    return values.rescale(number, 0)
end)

define("BigDecimal.valueOf", "number", function(_, number)
    local is_plain = number.constant and number.type == "decimal"
    return is_plain and decimal_literal(number.text)
        or terms.cast(terms.cast(number, DOUBLE), values.CLASSES.BigDecimal)
end)

for names, name in pairs({
    ["Math.sqrt Mathematical.SQRT"] = "sqrt",
    ["Math.exp Mathematical.EXP"] = "exp",
    ["Math.sin Mathematical.SIN"] = "sin",
    ["Math.cos Mathematical.COS"] = "cos",
    ["Math.tan Mathematical.TAN"] = "tan",
    ["Math.log"] = "ln",
    ["Math.log10"] = "log10",
    ["Math.floor"] = "floor",
    ["Math.ceil"] = "ceil",
    ["Math.rint"] = "round_even",
    ["Mathematical.ABS"] = "abs",
}) do
    define(names, "number", function(_, number)
        return call(DOUBLE, name, terms.cast(number, DOUBLE))
    end)
end
rename("Math.pow Mathematical.PWR", "number number", DOUBLE, "pow")
rename("Math.random", "", DOUBLE, "random")

define("Math.abs", "number", function(_, number)
    return call(lists.with(number, { primitive = true }), "abs", number)
end)

for name, picker in pairs({ max = "greatest", min = "least" }) do
    define("Math." .. name, "number number", function(_, a, b)
        local class, left, right = values.promote(a, b)
        return call(class, picker, left, right)
    end)
end

-- Java's halves go up, also below zero.
define("Math.round DataOperation.FIX", "number", function(_, number)
    local raised = terms.binary(DOUBLE, terms.cast(number, DOUBLE), "+", terms.new(DOUBLE, "0.5"))
    return terms.cast(call(DOUBLE, "floor", raised), number.java == "Double" and LONG or INT)
end)

define("Mathematical.MOD", "number number", function(_, a, b)
    return terms.binary(DOUBLE, terms.cast(a, DOUBLE), "%", b)
end)

define("Mathematical.NUM", "String", function(_, text)
    return terms.choose(INT, call(BOOL, "regexp_full_match", text, "[0-9]+"), terms.int(1), terms.int(0))
end)

define("Mathematical.RND", "number", function(_, bound)
    return terms.binary(DOUBLE, call(DOUBLE, "random"), "*", bound)
end)

define("Numeric.random", "whole whole", function(_, low, high)
    local span = low.constant and terms.plus(high, 1 - low.constant) or terms.plus(terms.binary(INT, high, "-", low), 1)
    return terms.binary(INT, low, "+", values.convert(terms.binary(DOUBLE, call(DOUBLE, "random"), "*", span), INT))
end)

define("Numeric.sequence", "String! whole whole!", function(translator, name, start, step)
    local row_number = translator.branches == 0 and translator.scope.row_number
    local count = obstacle.unless(row_number, "a sequence that not every row advances")(name)
    obstacle.unless(start.constant or start.text:find("^:[%w_]+$"), "a sequence whose start is computed")
    count = step == 1 and count or terms.binary(INT, count, "*", terms.int(step))
    return start.constant and terms.plus(count, start.constant - step)
        or terms.plus(terms.binary(INT, start, "+", count), -step)
end)

-- Text

define("String.new", "String", function(_, text)
    return text
end)

define("String.valueOf", "any?", function(translator, term)
    return terms.cast(values.shown(term, translator.notes), STRING)
end)

for count = 1, 8 do
    define("String.format", "String!" .. (" any?"):rep(count), function(translator, format, ...)
        local args, index, width = { ... }, 0, format:match("^%%0?(%d?%d?)d$")
        for flags, letter in format:gsub("%%%%", ""):gmatch("%%([-+0,%d.]*)(.?)") do
            index = index + 1
            local arg = obstacle.unless(args[index], "the call String.format", "with too few values")
            -- Not %f of a double: Java rounds its decimal digits, and C its binary ones.
            local is_number = letter == "d" and values.is_whole(arg) or letter == "f" and arg.scale
            obstacle.unless(letter == "s" or is_number, "the call String.format", "with %%%s%s", flags, letter)
            obstacle.unless(
                letter == "s" or width or not arg.nullable,
                "the call String.format",
                "of a nullable number"
            )
            args[index] = letter == "s" and values.shown(arg, translator.notes) or arg
        end
        local null_text = (" "):rep((tonumber(width or "") or 0) - #"null") .. "null"
        return terms.coalesce(call(STRING, "printf", format, table.unpack(args, 1, index)), terms.string(null_text))
    end)
end

rename("StringHandling.UPCASE", "String?", STRING, "upper")
rename("StringHandling.DOWNCASE", "String?", STRING, "lower")
rename("StringHandling.LEFT", "String? whole", STRING, "left")
rename("StringHandling.RIGHT", "String? whole", STRING, "right")
rename("StringHandling.STR", "Character whole", STRING, "repeat")

for name, trimmer in pairs({ TRIM = "trim", FTRIM = "ltrim", BTRIM = "rtrim" }) do
    define("StringHandling." .. name, "String?", function(_, text)
        return methods.trim(trimmer, text)
    end)
end

-- These, the pads and SUBSTR give null for empty text.
for name, trimmer in pairs({ LTRIM = "ltrim", RTRIM = "rtrim" }) do
    define("StringHandling." .. name, "String?", function(_, text)
        return methods.trim(trimmer, terms.unless_empty(text))
    end)
    define("StringHandling." .. name, "String? String", function(_, text, set)
        return call(STRING, trimmer, terms.unless_empty(text), set)
    end)
end

for name, padder in pairs({ LPAD = "lpad", RPAD = "rpad" }) do
    define("StringHandling." .. name, "String? whole!, String? whole! String!", function(_, text, length, fill)
        obstacle.unless(length > 0, "the call StringHandling." .. name, "with a length of %d", length)
        local longest = call(INT, "greatest", call(INT, "length", text), length)
        return call(STRING, padder, terms.unless_empty(text), longest, fill or " ")
    end)
end

define("StringHandling.SUBSTR", "String? whole! whole!", function(_, text, start, count)
    obstacle.unless(start >= 0, "the call StringHandling.SUBSTR", "from the end")
    return call(STRING, "substring", terms.unless_empty(text), math.max(start, 1), math.max(count, 0))
end)

define("StringHandling.LEN", "String?", function(_, text)
    return terms.coalesce(call(INT, "length", text), terms.int(-1))
end)

define("StringHandling.INDEX", "String? String?", function(_, text, part)
    return terms.plus(terms.coalesce(call(INT, "strpos", text, part), terms.int(0)), -1)
end)

define("StringHandling.CHANGE StringHandling.EREPLACE", "String? String! String!", function(_, text, pattern, other)
    return methods.replace_matches(text, pattern, other, "g")
end)

define("StringHandling.SPACE", "whole", function(_, count)
    return call(STRING, "repeat", " ", count)
end)

define("StringHandling.IS_ALPHA", "String?", function(_, text)
    return terms.coalesce(call(BOOL, "regexp_full_match", text, "\\p{L}*"), terms.bool(false))
end)

for name, mark in pairs({ DQUOTE = '"', SQUOTE = "'" }) do
    define("StringHandling." .. name, "String?", function(_, text)
        return terms.binary(STRING, terms.binary(STRING, terms.string(mark), "||", text), "||", terms.string(mark))
    end)
end

define("TalendString.removeAccents", "String", function(translator, text)
    translator.notes:differs(
        "strip_accents takes the marks from every letter. removeAccents knew only Latin-1's, and changed Æ, Ð, Ø, Þ, ß, × and ÷ too."
    )
    return call(STRING, "strip_accents", text)
end)

define("TalendString.talendTrim", "String? Character whole!", function(_, text, padding, side)
    return call(STRING, side > 0 and "ltrim" or side < 0 and "rtrim" or "trim", text, padding)
end)

forward("Relational.ISNULL Objects.isNull", "any?", terms.is_null)
forward("Relational.NOT", "Boolean", terms.negate)

define("Relational.isNull", "any?", function(_, term)
    return terms.choose(INT, terms.is_null(term), terms.int(1), terms.int(0))
end)

-- Dates

local UNITS =
    { yyyy = "year", MM = "month", dd = "day", HH = "hour", mm = "minute", ss = "second", SSS = "millisecond" }
local MILLISECONDS = { day = 86400000, hour = 3600000, minute = 60000, second = 1000, millisecond = 1 }

---@param translator JavaTranslator
---@return Term
local function now(translator)
    translator.notes:differs("now() is in UTC, and one instant for the whole run. Talend read the machine's clock.")
    return call(terms.TIMESTAMP, "now")
end

---@param unit string
---@return string
local function unit_named(unit)
    return obstacle.unless(UNITS[unit], "a unit of time", "%s", unit)
end

define("TalendDate.getCurrentDate Date.new", "", now)
rename("Date.new", "whole", terms.TIMESTAMP, "epoch_ms")

define("TalendDate.getDate", "String!", function(translator, pattern)
    return dates.print(now(translator), dates.modernize(pattern), translator.notes)
end)

define("TalendDate.formatDate", "String! Date", function(translator, pattern, date)
    return dates.print(date, pattern, translator.notes)
end)

define("TalendDate.parseDate", "String! String, String! String Boolean!", function(translator, pattern, text)
    return dates.read(text, pattern, translator.notes)
end)

define("TalendDate.isDate", "String? String!", function(translator, text, pattern)
    local read = call(terms.TIMESTAMP, "try_strptime", text, (dates.format(pattern, true, translator.notes)))
    local printed = dates.print(read, pattern, translator.notes)
    local same = terms.binary(BOOL, call(STRING, "lower", printed), "=", call(STRING, "lower", text))
    return terms.coalesce(lists.with(same, { nullable = true }), terms.bool(false))
end)

define("TalendDate.addDate", "Date? whole String!", function(_, date, amount, unit)
    local name = unit_named(unit)
    local is_within_day = MILLISECONDS[name] and name ~= "day"
    return terms.shift(is_within_day and terms.cast(date, terms.TIMESTAMP) or date, amount, name)
end)

local TWO_DATES = "Date? Date?, Date? Date? String!"

define("TalendDate.diffDate TalendDate.diffDateIgnoreDST", TWO_DATES, function(_, later, earlier, unit)
    local name, epoch = unit_named(unit or "dd"), terms.new(terms.TIMESTAMP, "date '1970-01-01'")
    later, earlier = terms.coalesce(later, epoch), terms.coalesce(earlier, epoch)
    local are_days = name == "day" and later.type == "date" and earlier.type == "date"
    if are_days or not MILLISECONDS[name] then
        return call(LONG, "date_diff", name, earlier, later)
    end
    local elapsed = call(LONG, "date_diff", "millisecond", earlier, later)
    return name == "millisecond" and elapsed or terms.binary(LONG, elapsed, "//", terms.int(MILLISECONDS[name]))
end)

define("TalendDate.compareDate", TWO_DATES, function(translator, a, b, pattern)
    local function comparable(date)
        if pattern then
            return terms.coalesce(dates.print(date, pattern, translator.notes), terms.string(""))
        end
        return terms.coalesce(date, terms.new(terms.TIMESTAMP, "date '0001-01-01'"))
    end
    return methods.compare(comparable(a), comparable(b))
end)

---Tenon's function for each part, and what Java's calendar adds to it.
local PARTS = {
    YEAR = { "year", 0 },
    MONTH = { "month", -1 },
    DAY_OF_MONTH = { "day", 0 },
    DAY_OF_WEEK = { "dayofweek", 1 },
    DAY_OF_YEAR = { "dayofyear", 0 },
    HOUR = { "hour", 0 },
    MINUTE = { "minute", 0 },
    SECOND = { "second", 0 },
}

define("TalendDate.getPartOfDate", "String! Date?", function(_, name, date)
    local part = obstacle.unless(PARTS[name], "the call TalendDate.getPartOfDate", "for %s", name)
    local number = terms.plus(call(INT, part[1], date), part[2])
    return terms.coalesce(name == "HOUR" and terms.binary(INT, number, "%", terms.int(12)) or number, terms.int(0))
end)

-- These two keep the time of day.
define("TalendDate.getFirstDayOfMonth", "Date?", function(_, date)
    return terms.shift(date, terms.binary(INT, terms.int(1), "-", call(INT, "day", date)), "day")
end)

define("TalendDate.getLastDayOfMonth", "Date?", function(_, date)
    local last = call(date, "last_day", date)
    local days_left = terms.binary(INT, call(INT, "day", last), "-", call(INT, "day", date))
    return date.type == "date" and last or terms.shift(date, days_left, "day")
end)

local classes = lists.set(lists.map(lists.keys(methods.named), function(name)
    return name:match("^(.*)%.")
end))

return { classes = classes, constants = constants }
