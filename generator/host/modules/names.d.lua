---@meta host.names
-- The runtime's rule for which names are alike.

local names = {}

---What is the same in all names that match in a header.
---@param name string
---@return string
function names.key(name) end

return names
