-- Java's date patterns as Tenon's formats.
local diagnostics = require("diagnostics")
local formats = require("value.formats")
local obstacle = require("talend.obstacle")
local terms = require("talend.terms")
local types = require("types")

local dates = {}

---By letter, the specifier for each length of its run. The last serves longer runs.
local SPECIFIERS = {
    y = { "%Y", "%y", "%Y" },
    M = { "%-m", "%m", "%b", "%B" },
    d = { "%-d", "%d", false },
    D = { "%-j", false, "%j", false },
    E = { "%a", "%a", "%a", "%A" },
    u = { "%u", false },
    H = { "%-H", "%H", false },
    h = { "%-I", "%I", false },
    m = { "%-M", "%M", false },
    s = { "%-S", "%S", false },
    S = { false, false, "%g", false },
    a = { "%p" },
}
local ZONES = { Z = true, X = true }

---@param pattern string
---@param is_read boolean
---@return string
local function convert(pattern, is_read)
    local parts, at = {}, 1
    while at <= #pattern do
        local letter, quoted = pattern:match("^%a", at), pattern:match("^'[^']*'", at)
        local run = letter and pattern:match("^" .. letter .. "+", at) or quoted or pattern:sub(at, at)
        if letter then
            local choices = SPECIFIERS[letter] or { is_read and ZONES[letter] and "%z" }
            local specifier =
                obstacle.unless(choices[math.min(#run, #choices)], "a date pattern", "'%s' in %s", run, pattern)
            table.insert(parts, is_read and (specifier --[[@as string]]):gsub("-", "") or specifier)
        else
            local text = quoted and quoted ~= "''" and quoted:sub(2, -2) or run:sub(1, 1)
            local resumes = quoted and at > 1 and pattern:sub(at - 1, at - 1) == "'"
            table.insert(parts, (resumes and "'" or "") .. text:gsub("%%", "%%%%"))
        end
        at = at + #run
    end
    return table.concat(parts)
end

---@param pattern string
---@param is_read boolean
---@param notes ImportNotes
---@return string format
---@return boolean has_time
function dates.format(pattern, is_read, notes)
    local format = convert(pattern, is_read)
    local sound = formats.check(format, types.timestamp, { file = "", line = 0 }, diagnostics.new(), is_read)
    obstacle.unless(sound, "a date pattern", "%s would misread dates", pattern)
    if is_read then
        notes:differs("A date that does not exist, or has text after it, is refused. Talend rolled it over, or cut it.")
    end
    if is_read and format:find("%%y") then
        notes:differs("A two-digit year is read as 1969 to 2068. Java took 80 years back to 20 ahead.")
    end
    if format:find("%%[aAbBp]") then
        notes:differs("Names of months and days are English. Talend used the machine's language.")
    end
    return format, format:find("%%%-?[HIMSgpz]") ~= nil
end

---@param term Term
---@param pattern string
---@param notes ImportNotes
---@return Term
function dates.print(term, pattern, notes)
    local format, has_time = dates.format(pattern, false, notes)
    if format == (term.type == "date" and "%Y-%m-%d" or nil) then
        return terms.cast(term, terms.STRING)
    end
    return terms.call(terms.STRING, "strftime", has_time and terms.cast(term, terms.TIMESTAMP) or term, format)
end

---@param term Term
---@param pattern string
---@param notes ImportNotes
---@return Term
function dates.read(term, pattern, notes)
    return terms.call(terms.TIMESTAMP, "strptime", term, (dates.format(pattern, true, notes)))
end

---TalendDate.getDate() takes the spellings of an older tool too.
---@param pattern string
---@return string
function dates.modernize(pattern)
    return (pattern:gsub("CC", "yy"):gsub("YY", "yy"):gsub("DD", "dd"):gsub("hh", "HH"))
end

return dates
