-- Reads a time zone from tzdata's TZif files (RFC 9636), as the table that tenon/zones/zones.h describes.
local diagnostics = require("diagnostics")
local lists = require("lists")
local lpeg = require("lpeg")
local system = require("host.system")

local zones = {}

local DAY, HOUR = 86400, 3600
local YEARS_IN_CYCLE = 400
local WIDEST_OFFSET = 26 * HOUR

---@class Zone
---@field name string
---@field periods { start: integer, offset: integer }[]  In seconds. The first starts before all time.
---@field cycle_start? integer  From here on, the periods repeat every 400 years.

---@return string
function zones.folder()
    return (os.getenv("TZDIR") or ""):match("^/.*") or "/usr/share/zoneinfo"
end

---@param year integer
---@param month integer  From 1 to 13.
---@return integer  Days since 1970.
local function first_day(year, month)
    year, month = year + (month - 3) // 12, (month - 3) % 12
    return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - 719468
end

-- The footer is POSIX's TZ, such as CET-1CEST,M3.5.0,M10.5.0/3. Its offsets count westward.
local P, R, S, C, Cc, Cg, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Ct
local number = R("09") * R("09") ^ -2 / tonumber
local sixtieths = ":" * number + Cc(0)
local duration = C(S("+-") ^ -1)
    * number
    * sixtieths
    * sixtieths
    / function(sign, hours, minutes, seconds)
        return (sign == "-" and -1 or 1) * (hours * HOUR + minutes * 60 + seconds)
    end
local abbreviation = "<" * (1 - P(">")) ^ 1 * ">" + R("AZ", "az") ^ 1
local date = "M" * Cg(number, "month") * "." * Cg(number, "week") * "." * Cg(number, "weekday")
    + "J" * Cg(number, "common_day")
    + Cg(number, "day")
local change = "," * Ct(date * Cg("/" * duration + Cc(2 * HOUR), "time"))
local summer = abbreviation * Cg(duration, "summer") ^ -1 * Cg(change, "starts") * Cg(change, "ends")
local FOOTER = Ct((abbreviation * Cg(duration, "standard") * summer ^ -1) ^ -1) * -1

---@param rule table  A `change`.
---@param year integer
---@return integer  Its local time in that year, in seconds.
local function time_of(rule, year)
    local day
    if rule.month then
        local first = first_day(year, rule.month)
        day = first + (rule.weekday - (first + 4)) % 7 + 7 * (rule.week - 1) -- 1970 began on a Thursday.
        day = day < first_day(year, rule.month + 1) and day or day - 7
    elseif rule.common_day and rule.common_day >= 60 then -- It never counts 29 February.
        day = first_day(year, 3) + rule.common_day - 60
    else
        day = first_day(year, 1) + (rule.day or rule.common_day - 1)
    end
    return day * DAY + rule.time
end

---@param zone Zone
---@param start integer  Not before that of the last period.
---@param offset integer
local function add_period(zone, start, offset)
    local periods = zone.periods
    assert(math.abs(offset) < WIDEST_OFFSET and (#periods == 0 or start >= periods[#periods].start))
    if #periods > 0 and periods[#periods].start == start then
        table.remove(periods)
    end
    if #periods == 0 or periods[#periods].offset ~= offset then
        table.insert(periods, { start = start, offset = offset })
    end
end

---Writes the footer's rule out for one whole cycle of the calendar, with years to spare at both ends.
---@param zone Zone
---@param footer table
---@param after integer  The last change that the file lists.
local function add_cycle(zone, footer, after)
    local standard = -footer.standard
    local daylight = footer.summer and -footer.summer or standard + HOUR
    local first_year = math.max(1970 + after // (146097 * DAY // YEARS_IN_CYCLE), 0) - 1
    for year = first_year, first_year + YEARS_IN_CYCLE + 5 do
        local starts = { time_of(footer.starts, year) - standard, daylight }
        local ends = { time_of(footer.ends, year) - daylight, standard }
        for _, each in ipairs(starts[1] < ends[1] and { starts, ends } or { ends, starts }) do
            if each[1] > after then
                add_period(zone, each[1], each[2])
            end
        end
    end
    zone.cycle_start = first_day(first_year + 4, 1) * DAY
end

---@param name string
---@param data string
---@return Zone  Raises an error if the data is unsound.
local function parse(name, data)
    local HEADER = ">c4 c1 c15 I4 I4 I4 I4 I4 I4"
    local _, _, _, ut, std, leaps, times, kinds, letters, at = HEADER:unpack(data)
    local magic -- The first block has 32-bit times, and the second the same in 64.
    magic, _, _, ut, std, leaps, times, kinds, letters, at =
        HEADER:unpack(data, at + 5 * times + 6 * kinds + letters + 8 * leaps + std + ut)
    assert(magic == "TZif" and leaps == 0)
    local function offset_of(kind)
        assert(kind < kinds)
        return (string.unpack(">i4", data, at + 9 * times + 6 * kind))
    end

    local zone, last = { name = name, periods = {} }, math.mininteger
    add_period(zone, last, offset_of(0))
    for index = 0, times - 1 do
        last = string.unpack(">i8", data, at + 8 * index)
        add_period(zone, last, offset_of(data:byte(at + 8 * times + index)))
    end
    local footer = assert(FOOTER:match(data:match("^\n([^\n]*)\n", at + 9 * times + 6 * kinds + letters + std + ut)))
    if footer.starts then
        add_cycle(zone, footer, last)
    end
    return zone
end

---Each part starts with a capital and has no dot. That keeps a name within the folder, and away from `localtime`,
---which is the machine's own, and from `right/`, which counts leap seconds.
---@param name string
---@return boolean
local function is_well_formed(name)
    return (name .. "/"):gsub("%u[%w_+-]*/", "") == ""
end

---@param prefix string
---@param names string[]
---@return string[] names
local function list_zones(prefix, names)
    for _, entry in ipairs(system.list(zones.folder() .. "/" .. prefix) or {}) do
        local status = is_well_formed(entry) and system.stat(zones.folder() .. "/" .. prefix .. entry, true)
        if status and status.kind == "folder" then
            list_zones(prefix .. entry .. "/", names)
        elseif status then
            table.insert(names, prefix .. entry)
        end
    end
    return names
end

---@param name string
---@return string
local function hint_for(name)
    local names, city = list_zones("", {}), name:lower():gsub(" ", "_"):match("[^/]*$")
    if #names == 0 then
        return (": %s holds no zones; install tzdata, or set TZDIR"):format(zones.folder())
    end
    local alike = lists.filter(names, function(known)
        return known:lower():match("[^/]*$") == city
    end)
    local hint = #alike == 1 and ("; did you mean '%s'?"):format(alike[1]) or diagnostics.suggest(name, names)
    return hint:find("^; did") and hint or "; write a name from tzdata, such as 'Europe/Paris' or 'UTC'"
end

---@type table<string, Zone>
local parsed = {}

---Gives the zone, or nil after a report. Its file becomes one of those that the spec read.
---@param name string
---@param place Place
---@param job Job
---@param report Report
---@return Zone?
function zones.find(name, place, job, report)
    local path = zones.folder() .. "/" .. name
    local status = is_well_formed(name) and system.stat(path)
    if not (status and status.kind == "file") then
        report:error(place, "there is no time zone '%s'%s", name, hint_for(name))
        return nil
    end
    local data = job.read_file(path, place)
    if data and not parsed[path] then
        local is_sound, zone = pcall(parse, name, data)
        if not is_sound then
            report:error(place, "%s is not a sound TZif file of version 2 or later, without leap seconds", path)
            return nil
        end
        parsed[path] = zone
    end
    return parsed[path]
end

return zones
