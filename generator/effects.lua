-- What evaluating an expression, writing a row or running a map may do besides giving values.
local functions = require("expr.functions")
local graph = require("graph")
local lists = require("lists")

local effects = {}

---@param e Expr
---@return boolean
function effects.can_fail(e)
    if e.kind == "call" and (e.name == "unless failing" or functions.can_fail(e)) then
        return e.name ~= "unless failing"
    end
    return lists.find(e.args or {}, effects.can_fail) ~= nil
end

---@param e Expr
---@return boolean
function effects.is_volatile(e)
    return graph.find(e, function(node)
        return node.definition and node.definition.volatile
    end) ~= nil
end

---The destinations of a flow that cannot hold every value.
---@param flow Flow
---@return Endpoint[]
function effects.refusing_destinations(flow)
    return lists.filter(lists.pluck(flow.trials or flow.sinks, "endpoint"), function(endpoint)
        local can_refuse = endpoint.format.destination.can_refuse
        return can_refuse and can_refuse(endpoint)
    end)
end

---@param map Map
---@return boolean  Whether a row can have an error in it.
function effects.map_can_fail(map)
    return lists.find(graph.exprs(map), effects.can_fail) ~= nil
        or #lists.pluck(map.steps, "can_fail") > 0
        or lists.find(map.outputs, function(output)
                return output.trial or #effects.refusing_destinations(output.flow) > 0
            end)
            ~= nil
end

return effects
