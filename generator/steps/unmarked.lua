-- Passes the lookup rows that a join has not marked as matched. Its key is the row's number.
local expr = require("expr")
local matching = require("steps.join.matching")

---@class Unmarked: Step
---@field join Join
local Unmarked = { leaves_as = "filtered" }

function Unmarked:emit(code, map)
    local number = expr.emit(self.key[1], code).value
    code:line(
        "const bool is_unmarked = !tn_is_marked(%s, (uint64_t)%s);",
        matching.marks(self.join, map.layout),
        number
    )
    code:line("if (is_unmarked)\n%s", map:count("only", self.join))
    return "is_unmarked"
end

return Unmarked
