local expr = require("expr")

---@class Where: Step
local Where = {
    word = { doc = "A row for which the condition is not true leaves as filtered.", text = true, options = {} },
    leaves_as = "filtered",
}

function Where:check(node, scope)
    self.condition = scope:condition(node.name, node.place)
end

function Where:emit(code)
    return expr.emit_condition(self.condition, code)
end

return Where
