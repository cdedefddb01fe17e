-- Has each step rewrite itself into what runs.
local lists = require("lists")

---@param map Map
return function(map)
    local planned = {}
    for _, step in ipairs(map.steps) do
        lists.extend(planned, step:plan())
    end
    map.steps = planned
end
