-- What every command that takes a spec does first.
local failure = require("failure")

local spec = {}

---Prints the spec's errors and warnings, and ends the command if there is an error.
---@param path string
---@return Job job
---@return string warnings
function spec.analyse(path)
    local job, report = require("compiler").analyse(path)
    local messages = report:render()
    io.stderr:write(messages)
    if not job then
        failure.raise(failure.USAGE)
    end
    return job --[[@as Job]], messages
end

return spec
