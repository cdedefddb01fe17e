-- Date formats such as "%d/%m/%Y". The runtime interprets any of them; those made of fixed-width numbers are specialised.
local c = require("c")
local diagnostics = require("diagnostics")
local host = require("host.value")
local lists = require("lists")

local formats = {}

---@class FixedField
---@field name string
---@field width integer
---@field of "date"|"time"

---@type table<string, FixedField>
local FIXED_FIELDS = {
    ["%Y"] = { name = "year", width = 4, of = "date" },
    ["%m"] = { name = "month", width = 2, of = "date" },
    ["%d"] = { name = "day", width = 2, of = "date" },
    ["%H"] = { name = "hour", width = 2, of = "time" },
    ["%M"] = { name = "minute", width = 2, of = "time" },
    ["%S"] = { name = "second", width = 2, of = "time" },
}

local LONGEST_SPECIALISED = 31

---@param format string
---@return (FixedField|string)[]? pieces  Fields and single bytes; nil if the format needs the interpreter.
local function fixed_pieces(format)
    local pieces, width = {}, 0
    for token in format:gmatch("%%?.") do
        local field = FIXED_FIELDS[token]
        width = width + (field and field.width or 1)
        if width > LONGEST_SPECIALISED or (not field and token:find("%%")) then
            return nil
        end
        table.insert(pieces, field or token)
    end
    return pieces
end

---Reports what is wrong with a format.
---@param format string
---@param type Type
---@param place Place
---@param report Report
---@param for_parsing? boolean
---@return boolean sound
function formats.check(format, type, place, report, for_parsing)
    local problem
    if type.kind ~= "date" and type.kind ~= "timestamp" then
        problem = ("a format is for a date or a timestamp, but this is %s"):format(type.name)
    elseif format:find("\0", 1, true) then
        problem = "a format cannot hold a zero byte"
    else
        problem = host.format_problem(format, for_parsing or false)
    end
    if problem then
        report:error(place.text and place or diagnostics.within(place, format), "%s", problem)
    end
    return not problem
end

---For a format of fixed-width numbers that give a whole date: its text with a zero for each digit.
---@param format string
---@param type? Type  A date has no such pattern for a format with a time of day.
---@return string? pattern
---@return table<string, integer> starts  Where each number starts, from 0.
function formats.pattern(format, type)
    local pattern, starts = "", {}
    for _, piece in ipairs(not format:find("%d") and fixed_pieces(format) or {}) do
        if piece.name then
            starts[piece.name] = #pattern
        end
        pattern = pattern .. (piece.name and ("0"):rep(piece.width) or piece)
    end
    local has_time = starts.hour or starts.minute or starts.second
    local fits = starts.year and starts.month and starts.day and not (has_time and type and type.kind == "date")
    return fits and pattern or nil, starts
end

---A pointer to the `tn_date_shape` of a format that has a pattern.
---@param unit Unit
---@param format string
---@return string
function formats.shape(unit, format)
    local pattern, starts = formats.pattern(format)
    local places = lists.map({ "year", "month", "day", "hour", "minute", "second" }, function(field)
        return starts[field] or -1
    end)
    local initialiser = (" = {TN_STR_INIT(%s), %s};"):format(c.string(pattern), table.concat(places, ", "))
    return "&" .. unit:share("static const tn_date_shape ", "date_shape", initialiser)
end

---@param unit Unit
---@param pieces (FixedField|string)[]
---@param type Type
---@return string name
local function define_printer(unit, pieces, type)
    local is_date, uses, statements = type.kind == "date", {}, {}
    for index, piece in ipairs(pieces) do
        if piece.name then
            uses[piece.of] = true
            local member = piece.of .. "." .. piece.name
            statements[index] = ("at = tn_print_digits(at, (uint32_t)%s, %d);"):format(member, piece.width)
        else
            statements[index] = ("*at++ = %s;"):format(c.char(piece --[[@as string]]))
        end
    end
    if uses.time then
        local micros = is_date and "tn_timestamp_from_date(value)" or "value"
        table.insert(statements, 1, ("tn_time_of_day time = tn_time_from_timestamp(%s);"):format(micros))
    end
    if uses.date then
        local days = is_date and "value" or "tn_date_from_timestamp(value)"
        table.insert(statements, 1, ("tn_civil date = tn_civil_from_days(%s);"):format(days))
    end
    local rest = ("(char *at, %s value)\n{\n%s\nreturn at;\n}"):format(type.c, table.concat(statements, "\n"))
    return unit:share("static inline char *", "print_" .. type.kind, rest)
end

---Prints a date or a timestamp in a format that `check` has passed.
---@param unit Unit
---@param format string
---@param type Type
---@param value string
---@return integer bound  The most bytes.
---@return fun(at: string): string put  Gives the C expression for the new `at`.
function formats.print(unit, format, type, value)
    unit:include("tenon/value/value.h")
    local pieces = format:find("%%") and fixed_pieces(format)
    return host.format_bound(format),
        function(at)
            if not pieces then
                local micros = type.kind == "date" and ("tn_timestamp_from_date(%s)"):format(value) or value
                return ("tn_strftime(%s, %s, %s)"):format(at, c.string(format), micros)
            end
            return ("%s(%s, %s)"):format(define_printer(unit, pieces, type), at, value)
        end
end

return formats
