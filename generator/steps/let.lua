local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local options = require("options")
local rows = require("c.rows")
local steps = require("steps")

---@class Let: Step
local Let = { word = { doc = 'Names values, each as "expression as name".', options = {} } }

function Let:check(node, scope)
    local report = scope.context.report
    options.check(node, {}, report, true)
    for _, text in ipairs(steps.texts(node, report)) do
        local value, name, place = scope:named_value(text, node.place)
        if value and name then
            scope:add_value(graph.bind(self, name, value, place))
        else
            scope.incomplete = true
        end
    end
end

function Let:emit(code)
    for _, binding in ipairs(self.bindings) do
        local target, value = rows.value(binding, "row->"), expr.emit(binding.expr, code)
        rows.assign(target, value, code)
        if binding.expr.kind == "call" then -- Reading a whole text back from its two fresh halves would stall.
            code.at_hand[binding] = { type = target.type, value = value.value, null = target.null }
        end
    end
end

function Let:explain(show)
    return "let",
        lists.map(self.bindings, function(binding)
            return ("%s = %s"):format(binding.name, show(binding.expr))
        end)
end

return Let
