-- Decides which flows carry their rows' origins: those for which some message may have to name a file and a line.
local effects = require("effects")
local graph = require("graph")
local lists = require("lists")

---@param flow Flow
---@return boolean
local function needs_origin(flow)
    if flow.needs_origin ~= nil then
        return flow.needs_origin
    end
    flow.can_refuse = #effects.refusing_destinations(flow) > 0
    local needs = flow.can_refuse or (flow.store or {}).can_fail == true
    for _, sink in ipairs(flow.sinks) do
        needs = (sink.result and needs_origin(sink.result) and sink.keeps_origins) or sink.needs_origin or needs
    end
    for _, map in ipairs(flow.maps) do
        local fed = lists.extend(graph.fed_flows(map), lists.pluck(lists.pluck(map.outputs, "trial"), "flow"))
        needs = #lists.filter(fed, needs_origin) > 0
            or needs
            or graph.catches(map, "errors")
            or effects.map_can_fail(map)
    end
    flow.needs_origin = needs
    return needs
end

---@param job Job
return function(job)
    for _, pipeline in ipairs(job.pipelines) do
        lists.map({ pipeline.flow, pipeline.flow.bad_rows }, needs_origin)
    end
end
