-- Dates and timestamps.
local Call = require("expr.call")
local c = require("c")
local cast = require("expr.functions.cast")
local coerce = require("expr.coerce")
local diagnostics = require("diagnostics")
local formats = require("value.formats")
local lists = require("lists")
local nodes = require("expr.nodes")
local types = require("types")

---A unit is a count of one of the last three.
---@class TimeUnit
---@field name string
---@field months? integer
---@field days? integer
---@field micros? integer

---@type TimeUnit[]
local UNITS = {
    { name = "year", months = 12 },
    { name = "quarter", months = 3 },
    { name = "month", months = 1 },
    { name = "week", days = 7 },
    { name = "day", days = 1 },
    { name = "hour", micros = 3600000000 },
    { name = "minute", micros = 60000000 },
    { name = "second", micros = 1000000 },
    { name = "millisecond", micros = 1000 },
    { name = "microsecond", micros = 1 },
}

---@param name string  Singular or plural.
---@return TimeUnit?
local function unit_named(name)
    return lists.where(UNITS, "name", (name:lower():gsub("s$", "")))[1]
end

---@param name string
---@param place Place
---@param report Report
---@return TimeUnit?
local function find_unit(name, place, report)
    local unit = unit_named(name)
    if not unit then
        report:error(place, "'%s' is not a unit of time%s", name, diagnostics.suggest(name, lists.pluck(UNITS, "name")))
    end
    return unit
end

---@param call Call
---@param e Expr  A call whose first argument names a unit.
---@return Expr?
local function check_unit(call, e)
    local name = call:constant(e.args[1], "the unit")
    return name and find_unit(name, e.args[1].place, call.report) and e
end

---@param e Expr
---@param index integer
---@return string  That argument's day.
local function day_of(e, index)
    return (e.args[index].type == types.date and "$%d" or "tn_date_from_timestamp($%d)"):format(index)
end

---@param e Expr
---@param index integer
---@return string  That argument as a timestamp.
local function instant_of(e, index)
    return (e.args[index].type == types.date and "tn_timestamp_from_date($%d)" or "$%d"):format(index)
end

---The functions that `date_part` can name.
---@type string[]
local PARTS = {}

---@param name string
---@param spelling string  In terms of `$day` or `$instant`.
---@param doc string
---@param result string    For Friday 2024-03-15 10:30:45.25.
---@param gives? string
---@return Function
local function part(name, spelling, doc, result, gives)
    PARTS[#PARTS + 1] = gives ~= "date" and name or nil
    return {
        usage = name .. "(time)",
        signatures = { { "date -> " .. (gives or "int") }, { "timestamp -> " .. (gives or "int") } },
        c = function(e)
            return (spelling:gsub("%$(%a+)", { day = day_of(e, 1), instant = instant_of(e, 1) }))
        end,
        doc = doc,
        example = { name .. "(timestamp '2024-03-15 10:30:45.25')", result },
    }
end

---@param name string
---@param format string
---@param doc string
---@param result string
---@return Function
local function name_of(name, format, doc, result)
    return {
        usage = name .. "(time)",
        signatures = { { "timestamp -> string" } },
        refine = function(call, e)
            return call:delegate("strftime", e.args[1], nodes.string(format, call.place))
        end,
        doc = doc,
        example = { name .. "(date '2024-03-15')", result },
    }
end

---@param name string
---@param doc string
---@param example string[]
---@return Function
local function reader(name, doc, example)
    return {
        usage = name .. "(text, format, ...)",
        hint = "parsed",
        arity = { 2 },
        check = function(call, args)
            local texts = call:demand_all(args, function()
                return types.string
            end)
            local sound = texts ~= nil
            for index = 2, texts and #texts or 0 do
                local format = call:constant(args[index], "the format")
                sound = format ~= nil
                    and formats.check(format, types.timestamp, args[index].place, call.report, true)
                    and sound
            end
            return sound and texts and call:result(types.timestamp, texts, texts[1].nullable or name == "try_strptime")
                or nil
        end,
        emit = function(e, out)
            local spellings =
                table.move(lists.pluck(e.args, "text"), nodes.constant(e.args[1]) and 2 or 1, #e.args, 1, {})
            return out:apply(e, { out:value(e.args[1]) }, cast.read(e, out, "$1", spellings), name == "try_strptime")
        end,
        can_fail = name == "strptime",
        doc = doc,
        example = example,
    }
end

---@class TimeFamily: Family
local time = {
    title = "Dates and times",
    header = "tenon/functions/time.h",
    part("year", "tn_civil_from_days($day).year", "The year.", "2024"),
    part("quarter", "(tn_civil_from_days($day).month + 2) / 3", "From 1 to 4.", "1"),
    part("month", "tn_civil_from_days($day).month", "From 1 to 12.", "3"),
    part("week", "tn_iso_week($day)", "The ISO week, from 1 to 53.", "11"),
    part("isoyear", "tn_iso_year($day)", "The year that the ISO week belongs to.", "2024"),
    part("day", "tn_civil_from_days($day).day", "The day of the month.", "15"),
    part("dayofweek", "tn_weekday($day)", "From 0 for Sunday to 6.", "5"),
    part("isodow", "tn_iso_weekday($day)", "From 1 for Monday to 7.", "5"),
    part("dayofyear", "tn_day_of_year($day)", "From 1 to 366.", "75"),
    part("hour", "tn_time_from_timestamp($instant).hour", "From 0 to 23.", "10"),
    part("minute", "tn_time_from_timestamp($instant).minute", "From 0 to 59.", "30"),
    part("second", "tn_time_from_timestamp($instant).second", "Whole seconds, from 0 to 59.", "45"),
    part("millisecond", "tn_micros_of_day($instant) % TN_MICROS_PER_MINUTE / 1000", "Since the minute began.", "45250"),
    part("microsecond", "tn_micros_of_day($instant) % TN_MICROS_PER_MINUTE", "Since the minute began.", "45250000"),
    part("epoch", "(double)$instant / 1e6", "Seconds since 1970.", "1710498645.25", "double"),
    {
        usage = "epoch_ms(time), epoch_ms(milliseconds)",
        signatures = {
            { "timestamp -> int", "$1 / 1000" },
            { "int -> timestamp", "tn_fn_timestamp_add(ev, 0, $1, 1000, $out)" },
        },
        doc = "Milliseconds since 1970, or the timestamp that they stand for.",
        example = { "epoch_ms(86400500)", "1970-01-02 00:00:00.5" },
    },
    part("last_day", "tn_fn_last_day($day)", "The last day of the month.", "2024-03-31", "date"),
    name_of("dayname", "%A", "The weekday, in English.", "Friday"),
    name_of("monthname", "%B", "The month, in English.", "March"),
    {
        usage = "date_part(part, time), extract(part from time)",
        arity = { 2, 2 },
        check = function(call, args)
            local name = call:demand(args[1], types.string) and call:constant(args[1], "the part")
            if name and not lists.index_of(PARTS, name:lower()) then
                return call:refuse(args[1], "'%s' is not a part of a time%s", name, diagnostics.suggest(name, PARTS))
            end
            return name and call:delegate(name:lower(), args[2])
        end,
        doc = "The function of that name, from `year` to `epoch`.",
        example = { "extract(month from date '2024-03-15')", "3" },
    },
    {
        aliases = { "datetrunc" },
        usage = "date_trunc(unit, time)",
        signatures = { { "string, date -> date" }, { "string, timestamp -> timestamp" } },
        refine = check_unit,
        c = function(e)
            local unit = assert(unit_named(e.args[1].text))
            if unit.micros then
                return e.type == types.date and "$2" or ("$2 - tn_micros_of_day($2) %% %s"):format(c.int(unit.micros))
            end
            local day = day_of(e, 2)
            local first = unit.months and ("tn_fn_first_day(%s, %d)"):format(day, unit.months)
                or unit.days == 7 and ("tn_fn_monday(%s)"):format(day)
                or day
            return e.type == types.date and first or ("tn_timestamp_from_date(%s)"):format(first)
        end,
        doc = "The start of the `'year'`, `'quarter'`, `'month'`, `'week'` (a Monday), `'day'`, `'hour'`, `'minute'`,"
            .. " `'second'` or `'millisecond'`.",
        example = { "date_trunc('quarter', date '2024-05-17')", "2024-04-01" },
    },
    {
        aliases = { "datediff" },
        usage = "date_diff(unit, start, end)",
        signatures = { { "string, date, date -> int" }, { "string, timestamp, timestamp -> int" } },
        refine = check_unit,
        c = function(e)
            local unit = assert(unit_named(e.args[1].text))
            if unit.days then
                return ("((int64_t)%s - %s) / %d"):format(day_of(e, 3), day_of(e, 2), unit.days)
            end
            local ordinal = unit.months and "tn_fn_months(%s) / " .. unit.months
                or "(%s - TN_TIMESTAMP_MIN) / " .. c.int(unit.micros)
            local of = unit.months and day_of or instant_of
            return ordinal:format(of(e, 3)) .. " - " .. ordinal:format(of(e, 2))
        end,
        doc = "How many starts of a unit lie after `start`, up to `end`. Weeks are whole runs of seven days.",
        example = { "date_diff('month', date '2024-01-31', date '2024-02-01')", "1" },
    },
    {
        usage = "make_date(year, month, day)",
        signatures = { { "int, int, int -> date", "tn_fn_make_date(ev, $1, $2, $3, $out)" } },
        doc = "That date. One that does not exist is a row error.",
        example = { "make_date(2024, 2, 29)", "2024-02-29" },
    },
    {
        usage = "make_timestamp(year, month, day, hour, minute, seconds)",
        signatures = {
            {
                "int, int, int, int, int, double -> timestamp",
                "tn_fn_make_timestamp(ev, $1, $2, $3, $4, $5, $6, $out)",
            },
        },
        doc = "That moment.",
        example = { "make_timestamp(2024, 2, 29, 8, 5, 1.5)", "2024-02-29 08:05:01.5" },
    },
    {
        usage = "strftime(time, format)",
        hint = "formatted",
        signatures = { { "date, string -> string" }, { "timestamp, string -> string" } },
        refine = function(call, e)
            local format = call:constant(e.args[2], "the format")
            return format and formats.check(format, e.args[1].type, e.args[2].place, call.report) and e or nil
        end,
        c = function(e, out, values)
            local bound, put = formats.print(out.unit, e.args[2].text, values[1].type, values[1].value)
            local printed = put(("tn_arena_reserve(&ev->arena, %d)"):format(bound))
            return ("tn_arena_keep(&ev->arena, %s)"):format(out:constant("char *", "end", printed))
        end,
        doc = "The time as text, in a constant format.",
        example = { "strftime(date '2024-03-05', '%d/%m/%Y')", "05/03/2024" },
    },
    reader("strptime", "Reads a timestamp in the first of the constant formats that fits. None is a row error.", {
        "strptime('05/03/2024 14:30', '%d/%m/%Y %H:%M')",
        "2024-03-05 14:30:00",
    }),
    reader("try_strptime", "As `strptime`, but gives null in place of a row error.", {
        "try_strptime('31/02/2024', '%d/%m/%Y')",
    }),
    {
        usage = "now(), current_timestamp",
        signatures = { { "-> timestamp", "tn_now" } },
        header = "tenon/job/job.h",
        doc = "When the run started, in UTC; or what `--now` says.",
        example = { "now() > date '2024-01-01'", "true" },
    },
    {
        name = "current_date",
        aliases = { "today" },
        usage = "current_date",
        arity = { 0, 0 },
        check = function(call)
            return nodes.call("cast", types.date, { call:delegate("now") }, call.place)
        end,
        doc = "The day of `now()`.",
        example = { "current_date <= now()", "true" },
    },
    {
        name = "days between",
        form = "$1 - $2",
        hint = "days",
        signatures = { { "date, date -> int", "(int64_t)$1 - $2" } },
    },
}

for _, unit in ipairs(UNITS) do
    local step = "tn_fn_%s_add%s(ev, $1, $2, %s, $out)"
    local suffix = unit.months and "_months" or ""
    local signatures = {
        {
            "timestamp, int -> timestamp",
            step:format("timestamp", suffix, unit.months or c.int(unit.micros or unit.days * 86400000000)),
        },
        not unit.micros and { "date, int -> date", step:format("date", suffix, unit.months or unit.days) } or nil,
    }
    local form = "$1 + interval $2 " .. unit.name
    table.insert(time, { name = "+ " .. unit.name, form = form, hint = "shifted", signatures = signatures })
end

time.unit = find_unit

---Adds or subtracts an interval, as the call's operator says.
---@param call Call
---@param moved Expr
---@param amount Expr
---@param unit TimeUnit
---@return Expr?
function time.shift(call, moved, amount, unit)
    if not coerce.is_time(moved.type) and moved.type ~= types.null then
        local format = "an interval is added to a date or a timestamp, not to %s%s"
        return call:refuse(moved, format, Call.describe(moved), Call.cast_hint(moved, types.date))
    elseif amount.type ~= types.int and amount.type ~= types.null then
        return call:refuse(amount, "a number of %ss must be an int, not %s", unit.name, Call.describe(amount))
    end
    return call:delegate("+ " .. unit.name, moved, call.row.name == "-" and call:delegate("negate", amount) or amount)
end

---`+` or `-` with a date or a timestamp on either side, and no interval.
---@param call Call
---@param a Expr
---@param b Expr
---@return Expr?
function time.add_or_subtract(call, a, b)
    local subtracts = call.row.name == "-"
    if not subtracts and not coerce.is_time(a.type) then
        a, b = b, a
    end
    if subtracts and b.type == types.date and (a.type == types.date or a.type == types.null) then
        return call:delegate("days between", a, b)
    elseif a.type == types.date and (b.type == types.int or b.type == types.null) then
        return time.shift(call, a, b, assert(unit_named("day")))
    end
    local hint = subtracts and coerce.is_time(b.type) and "write date_diff('second', start, end)"
        or "write an interval, such as interval 3 day"
    return call:refuse(call, "'%s' cannot take %s and %s; %s", call.row.name, Call.describe(a), Call.describe(b), hint)
end

return time
