-- A step may have rows of its own, which go on after the last main row. They run through a map of their own, its
-- tail. That has the same later steps, so that sets and counts are shared, and outputs that feed the same flows.
local graph = require("graph")
local lists = require("lists")
local plan_fan_outs = require("plan.fan_outs")

---@param output Output
---@param tail Map
---@return Output
local function copy_output(output, tail)
    local copy = {}
    for key, value in pairs(output) do
        copy[key] = value
    end
    copy.map, copy.trial = tail, output.trial and copy_output(output.trial, tail)
    return graph.feed(copy, output.flow, output.columns)
end

---@param map Map  Its outputs have no clauses left to lower.
return function(map)
    local previous = map
    for number, step in ipairs(map.steps) do
        if step.tail then
            local gate, tail = step.tail.feeders[1].map, graph.map(step.tail, map.place)
            gate.follows, gate.part_of, tail.part_of, tail.resumes = previous, map, map, step
            tail.steps = table.move(map.steps, number + 1, #map.steps, 1, {})
            tail.outputs = lists.map(map.outputs, function(output)
                return copy_output(output, tail)
            end)
            tail.null_conditions = map.null_conditions
            plan_fan_outs(tail)
            previous = tail
        end
    end
end
