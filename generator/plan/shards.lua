-- Finds the inputs that --shard splits, and whether the shards' rows would add up to the whole job's.
local graph = require("graph")
local lists = require("lists")

local NEEDS_ALL_ROWS = {
    group = "it groups '%s'",
    sort = "it sorts '%s'",
    unique = "it removes duplicates from '%s'",
    window = "it uses row_number or lag in '%s'",
    limit = "it limits '%s'",
}

---@class Reach
---@field writes? boolean     Rows go on to a destination.
---@field looked_up? boolean  Rows go on to a lookup.
---@field obstacle? string

---@param flow Flow
---@param reach Reach
---@return Reach
local function follow(flow, reach)
    local function meet(format)
        reach.obstacle = reach.obstacle or (format and format:format(flow.name))
    end
    meet(flow.members and "the union '%s' would change its order")
    meet((flow.min_rows or flow.max_rows) and "min_rows and max_rows count all of '%s'")
    meet(flow.source and #flow.after > 0 and "'%s' reads what the job writes" or nil)
    for _, sink in ipairs(flow.sinks) do
        reach.writes = reach.writes or sink.kind == "destination"
        reach.looked_up = reach.looked_up or sink.kind == "lookup"
        meet(NEEDS_ALL_ROWS[sink.kind])
        if sink.result then
            follow(sink.result, reach)
        end
    end
    for _, map in ipairs(flow.maps) do
        for _, kind in ipairs(lists.pluck(map.steps, "kind")) do
            meet(NEEDS_ALL_ROWS[kind])
        end
        for _, fed in ipairs(graph.fed_flows(map)) do
            follow(fed, reach)
        end
    end
    return reach
end

---@param job Job
return function(job)
    for _, flow in ipairs(job.flows) do
        local reach = flow.source and follow(flow, {})
        if reach and reach.writes then
            flow.source.is_main = true
            job.unshardable = job.unshardable
                or reach.obstacle
                or (reach.looked_up and ("'%s' is both a main flow and a lookup"):format(flow.name) or nil)
        end
    end
end
