-- Passes the first rows. The plan makes it for an output that has a `limit` and no sort.
local c = require("c")

---@class Limit: Step
---@field limit integer
local Limit = { leaves_as = "filtered", is_ordered = true, takes_turns = true, needs_all_rows = "it limits '%s'" }

function Limit:emit(_, map)
    return ("%s++ < %s"):format(map.layout:ordered("int64_t", "rows_seen"), c.int(self.limit))
end

return Limit
