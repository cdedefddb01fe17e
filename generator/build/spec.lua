-- What every command that takes a spec does first.
local failure = require("failure")
local system = require("host.system")

local spec = {}

---Prints the spec's errors and warnings, and ends the command if there is an error.
---@param path string
---@return Job job
---@return string warnings
function spec.analyse(path)
    local job, report = require("compiler").analyse(path)
    local messages = report:render()
    io.stderr:write(messages)
    return failure.unless(job, failure.USAGE), messages
end

---@param job Job
---@param output string
function spec.refuse_to_overwrite(job, output)
    local target = system.realpath(output)
    for _, path in ipairs(target and job.files_read or {}) do
        if system.realpath(path) == target then
            failure.raise(failure.USAGE, "%s is a source of this job, and would be overwritten", output)
        end
    end
end

---@param path string
---@return string  "nightly" for "jobs/nightly.lua".
function spec.stem(path)
    return (path:match("[^/]*$"):gsub("%.lua$", ""))
end

return spec
