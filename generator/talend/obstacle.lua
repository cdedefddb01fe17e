-- Gives up on one piece of a job. The importer catches that, marks the place in the spec, and goes on.
local obstacle = {}

---@class Obstacle
---@field kind string     A few words, by which a project's obstacles are counted.
---@field detail? string
local Obstacle = {}

---@param kind string
---@param format? string
---@param ... any
function obstacle.raise(kind, format, ...)
    error(setmetatable({ kind = kind, detail = format and format:format(...) }, Obstacle))
end

---Gives the value, or raises if it is nil or false.
---@generic T
---@param value T|false|nil
---@param kind string
---@param format? string
---@param ... any
---@return T
function obstacle.unless(value, kind, format, ...)
    if not value then
        obstacle.raise(kind, format, ...)
    end
    return value --[[@as any]]
end

---@generic T
---@param work fun(): T
---@return T? result
---@return Obstacle? met
function obstacle.catch(work)
    local finished, result = xpcall(work, function(raised)
        return type(raised) == "string" and os.getenv("TENON_TRACEBACK") and debug.traceback(raised, 2) or raised
    end)
    if finished then
        return result
    elseif getmetatable(result) ~= Obstacle then
        error(result, 0)
    end
    return nil, result
end

return obstacle
