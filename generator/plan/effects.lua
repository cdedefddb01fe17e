-- What evaluating an expression or writing a row may do besides giving a value.
local Code = require("emit.code")
local Unit = require("emit.unit")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")

local effects = {}

---Only the emitter knows which checks the types make needless, so this asks it.
---@param exprs Expr[]
---@param job Job
---@return boolean
function effects.can_fail(exprs, job)
    local code = Code.new(Unit.new(job, {}), "", function(ref)
        return { type = ref.type, value = "value", null = ref.nullable and "null" or nil }
    end)
    for _, e in ipairs(exprs) do
        expr.emit(e, code)
    end
    return code.can_fail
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
    return lists.filter(lists.pluck(flow.sinks, "endpoint"), function(endpoint)
        local can_refuse = endpoint.format.destination.can_refuse
        return can_refuse and can_refuse(endpoint)
    end)
end

return effects
