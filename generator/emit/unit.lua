-- The C file under construction.
local c = require("c")

---How the job will be built, which decides what it must carry.
---@class Target
---@field static? boolean
---@field standalone? boolean
---@field linked? boolean  Tenon links it itself, under `build` and `run`.

---@class Unit
---@field job Job
---@field target Target
---@field includes string[]
---@field definitions string[]
---@field private taken table<string, boolean>
---@field private known table<string, any>
---@field private lists table<string, string[]>
local Unit = {}
Unit.__index = Unit

---@param job Job
---@param target Target
---@return Unit
function Unit.new(job, target)
    local unit = { job = job, target = target, includes = {}, definitions = {}, taken = {}, known = {}, lists = {} }
    return setmetatable(unit, Unit)
end

---Gives what `make` gave the first time that `key` was asked for.
---@generic T
---@param key any
---@param make fun(): T
---@return T
function Unit:once(key, make)
    if self.known[key] == nil then
        self.known[key] = make() or false
    end
    return self.known[key]
end

---The headers that a job includes decide what it links.
---@param header string  "tenon/csv/read.h"
function Unit:include(header)
    self:once("#include " .. header, function()
        table.insert(self.includes, header)
        return true
    end)
end

---A name at file scope that nothing else has. Numbering every one keeps it clear of C's, libc's and the runtime's.
---@param hint string
---@return string
function Unit:name(hint)
    local stem, number = c.identifier(hint), 1
    while self.taken[stem .. "_" .. number] do
        number = number + 1
    end
    self.taken[stem .. "_" .. number] = true
    return stem .. "_" .. number
end

---Adds text at file scope, above whatever function is being written now.
---@param text string
function Unit:define(text)
    table.insert(self.definitions, text)
end

---A list that many modules add to and one renders. "setup" holds statements that run
---once the parameters are known, before any source or sink is opened.
---@param name string
---@return string[]
function Unit:list(name)
    self.lists[name] = self.lists[name] or {}
    return self.lists[name]
end

return Unit
