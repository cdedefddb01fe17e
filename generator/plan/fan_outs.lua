-- Decides how a map that catches errors goes through a row's matches, all of which one error cancels.
local effects = require("effects")
local graph = require("graph")
local lists = require("lists")

---@class FanOut
---@field rehearses boolean  A row whose output is too large to hold is run twice: for its errors, and then in earnest.
---@field outlasts_errors boolean  The matches after one that fails still take their steps.

---@param map Map
return function(map)
    local first = graph.first_fan_out(map)
    if not first or not graph.catches(map, "errors") then
        return
    end
    local remembers = lists.find(map.steps, function(step)
        return step.remembers and lists.index_of(map.steps, step) > first
    end) ~= nil
    -- A spill's passes number the keys of `unique` and the random values, and the early ones see no later error.
    local is_numbered = remembers or lists.find(graph.conditions_and_keys(map), effects.is_volatile) ~= nil
    -- An error must not leave a row's later matches to come out in a tail, as if they had not matched.
    local has_tail = #lists.pluck(table.move(map.steps, first, #map.steps, 1, {}), "tail") > 0
    map.fan_out = { rehearses = not remembers, outlasts_errors = is_numbered or has_tail }
end
