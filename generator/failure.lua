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

---Gives the value, or raises if it is nil or false.
---@generic T
---@param value T|false|nil
---@param status integer
---@param format? string
---@param ... any
---@return T
function failure.unless(value, status, format, ...)
    return value or failure.raise(status, format, ...) --[[@as any]]
end

---@param raised any
---@return boolean
function failure.is(raised)
    return getmetatable(raised) == Failure
end

return failure
