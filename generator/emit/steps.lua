-- The C of each kind of step, for one row. How rows get to it is the business of emit/maps.lua.
local expr = require("expr")
local keys = require("emit.keys")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")
local types = require("types")

local steps = {}

---@param binding Binding
---@return Value
local function target_of(binding)
    return rows.value(binding, "row->")
end

---@param step Step
---@param code Code
function steps.let(step, code)
    for _, binding in ipairs(step.bindings) do
        local target, value = target_of(binding), expr.emit(binding.expr, code)
        rows.assign(target, value, code)
        if binding.expr.kind == "call" then -- Reading a whole text back from its two fresh halves would stall.
            code.at_hand[binding] = { type = target.type, value = value.value, null = target.null }
        end
    end
end

---Computes the key of a `unique` step into the row.
---@param step Step
---@param member string
---@param code Code
---@return string declaration  That of the member.
---@return string key
function steps.unique_key(step, member, code)
    local values = lists.map(step.key, function(e)
        return expr.emit(e, code)
    end)
    code.unit:include("tenon/grouping/distinct.h")
    keys.store(values, "row->" .. member, code)
    if step.is_wide and keys.form(values) == "text" then
        code:line("tn_chunk_charge(chunk, row->%s.len);", member)
    end
    return keys.room(values, member), keys.stored(values, "row->" .. member)
end

---A member of the state that chunks hand on in order.
---@param c_type string
---@param hint string
---@param unit Unit
---@return string
local function ordered_member(c_type, hint, unit)
    local name = unit:name(hint)
    table.insert(
        unit:list(c_type == "tn_buffer" and "ordered_buffers" or "ordered_values"),
        ("%s %s;"):format(c_type, name)
    )
    return "ordered_state." .. name
end

---@param step Step
---@param code Code
---@return string  A C condition for the row being within the limit.
function steps.limit(step, code)
    return ("%s++ < INT64_C(%d)"):format(ordered_member("int64_t", "limit_rows", code.unit), step.limit)
end

---@param binding Binding
---@param code Code
---@param before string[]
---@param after string[]
local function lag(binding, code, before, after)
    local target, value = target_of(binding), expr.emit(binding.expr.args[1], code)
    local present = ordered_member("bool", "lag_present", code.unit)
    local previous = ordered_member(value.type.c, "lag", code.unit)
    code:line("%s = %s;\n%s = %s;", target.value, previous, previous, value.value)
    if value.type == types.string then -- It must outlive its row only between one loop and the next.
        local holes = { previous = previous, kept = ordered_member("tn_buffer", "lag_text", code.unit) }
        table.insert(before, template.render("map.recall_text", holes))
        table.insert(after, template.render("map.keep_text", holes))
    end
    code:line(
        "%s = !%s;\n%s = %s;",
        target.null,
        present,
        present,
        value.null and ("!(%s)"):format(value.null) or "true"
    )
end

---@param step Step
---@param code Code
---@return string[] before  The statements around its loop.
---@return string[] after
function steps.window(step, code)
    local before, after = {}, {}
    for _, binding in ipairs(step.bindings) do
        if binding.expr.name == "lag" then
            lag(binding, code, before, after)
        else
            local number = "++" .. ordered_member("int64_t", "row_number", code.unit)
            rows.assign(target_of(binding), { type = types.int, value = number }, code)
        end
    end
    return before, after
end

return steps
