---@meta host.resources
-- The files under generator/, templates/ and runtime/, as they were when Tenon was built.

local resources = {}

---A hash of them all, which tells one build of Tenon from another.
---@type string
resources.fingerprint = ""

---@param path string  From the top of the project: "templates/job.c.in".
---@return string?
function resources.read(path) end

---@param prefix string
---@return string[] paths  The whole paths that start with it, sorted.
function resources.list(prefix) end

return resources
