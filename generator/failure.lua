-- Ends a command with a message for the user. Any other error is a fault in Tenon.
local failure = {}

---Exit statuses, which mean what they do for a job.
failure.USAGE = 2
failure.SYSTEM = 3

---@class Failure
---@field status integer
---@field message? string
local Failure = {}

---@param status integer
---@param format? string  Nothing, when the cause has been shown already.
---@param ... any
function failure.raise(status, format, ...)
    error(setmetatable({ status = status, message = format and format:format(...) }, Failure))
end

---@param raised any
---@return boolean
function failure.is(raised)
    return getmetatable(raised) == Failure
end

return failure
