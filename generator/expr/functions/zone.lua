-- Time zones, whose rules are compiled into the job.
local c = require("c")
local lists = require("lists")
local template = require("template")
local zones = require("expr.zones")

local PERIODS_PER_LINE = 5

---@class Expr
---@field zone? Zone

---@param zone Zone
---@param unit Unit
---@return string name
local function define(zone, unit)
    local periods = lists.map(zone.periods, function(period)
        return ("{%s, %d},"):format(period.start == math.mininteger and "INT64_MIN" or period.start, period.offset)
    end)
    local holes = { name = unit:name("zone_" .. zone.name), title = c.string(zone.name), periods = {} }
    for index = 1, #periods, PERIODS_PER_LINE do
        table.insert(holes.periods, table.concat(periods, " ", index, math.min(index + PERIODS_PER_LINE - 1, #periods)))
    end
    holes.array, holes.cycle_start = unit:name(holes.name .. "_periods"), zone.cycle_start or "TN_ZONE_NO_CYCLE"
    unit:define(template.render("zone.definition", holes))
    return holes.name
end

---@param name string
---@param doc string
---@param result string
---@return Function
local function conversion(name, doc, result)
    return {
        name = name,
        usage = name .. "(time, zone)",
        signatures = { { "timestamp, string -> timestamp" } },
        refine = function(call, e)
            local zone = call:constant(e.args[2], "the zone")
            e.zone = zone and zones.find(zone, e.args[2].place, call.job, call.report)
            return e.zone and e
        end,
        c = function(e, out)
            local zone = out.unit:once(e.zone, function()
                return define(e.zone, out.unit)
            end)
            return ("tn_zone_%s(ev, &%s, $1, $out)"):format(name, zone)
        end,
        can_fail = true,
        doc = doc,
        example = { name .. "(timestamp '2024-07-01 10:00:00', 'Europe/Paris')", result },
    }
end

---@type Family
return {
    title = "Time zones",
    note = "`zone` is a constant name from tzdata. See [time zones](expressions.md#time-zones).",
    header = "tenon/zones/zones.h",
    conversion(
        "to_utc",
        "The zone's local time in UTC. A time that the clocks skipped is a row error, and a repeated one is the earlier.",
        "2024-07-01 08:00:00"
    ),
    conversion("from_utc", "A time in UTC as the zone's clocks showed it.", "2024-07-01 12:00:00"),
}
