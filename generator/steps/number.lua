-- Numbers the rows from 0. The plan makes it for the lookup of a join (tenon/numbered/numbered.h).
local rows = require("c.rows")

---@class Number: Step
local Number = { is_ordered = true, takes_turns = true }

---@param layout Layout
---@return string  The C variable that counts the rows.
function Number:count(layout)
    return layout.unit:once(self, function()
        return layout:ordered("int64_t", "rows_numbered")
    end)
end

function Number:emit_batch(batch)
    batch.code:line("%s = %s++;", rows.value(self.bindings[1], "row->").value, self:count(batch.layout))
    batch:end_loop("number")
end

return Number
