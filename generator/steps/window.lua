-- Computes the windows of an output (expr/functions/window.lua) as its rows go by in order.
local expr = require("expr")
local functions = require("expr.functions")
local lists = require("lists")
local rows = require("c.rows")
local template = require("template")
local types = require("types")

---@class WindowStep: Step
local WindowStep = { is_ordered = true, takes_turns = true, needs_all_rows = "it uses row_number or lag in '%s'" }

function WindowStep:emit_batch(batch)
    local code, after = batch.code, {}
    local function carry(type, hint)
        local variable = batch.layout:ordered(type.c, hint)
        if type == types.string then -- Text must outlive its row only between one loop and the next.
            local holes = { variable = variable, kept = batch.layout:ordered("tn_buffer", hint .. "_text") }
            batch:add(template.render("steps.recall_text", holes))
            table.insert(after, template.render("steps.keep_text", holes))
        end
        return variable
    end
    for _, binding in ipairs(self.bindings) do
        local args = lists.map(binding.expr.args, function(arg)
            return expr.emit(arg, code)
        end)
        local value = functions.of(binding.expr).slide(binding.expr, { code = code, args = args, carry = carry })
        rows.assign(rows.value(binding, "row->"), value, code)
    end
    batch:end_loop("window")
    batch:add(table.concat(after, "\n"))
end

return WindowStep
