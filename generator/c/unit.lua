-- The C file under construction.
local c = require("c")

---The first words of names that C's headers, the libraries' and the templates' own variables may have.
local RESERVED = {}
for word in
    ([[aio assert at atomic bad clock cpu crypto deflate dl eventfd fd fts gz has inflate is job lz4 ma mariadb memory my
    mysql ossl pcre2 pg posix pthread sa sched sem si sig snappy sqlite3 st static thread timer tm unz utf8proc va z zlib
    zstd]]):gmatch("%S+")
do
    RESERVED[word] = true
end

---How the job will be built, which decides what it must carry.
---@class Target
---@field static? boolean
---@field standalone? boolean
---@field carried? string  The text of the runtime's sources that may be put in the same file.
---@field linked? boolean  Tenon links it itself, under `build` and `run`.

---@class Unit
---@field job Job
---@field target Target
---@field includes string[]
---@field definitions string[]
---@field neighbours string  Other C that will share its file: the user's own, and any runtime that it carries.
---@field private taken table<string, boolean>
---@field private known table<string, any>
---@field private lists table<string, string[]>
local Unit = {}
Unit.__index = Unit

---@param job Job
---@param target Target
---@return Unit
function Unit.new(job, target)
    local unit = {
        job = job,
        target = target,
        includes = {},
        definitions = {},
        taken = { job_counts = true, run_job = true, new_pipeline = true, ordered_state = true },
        known = {},
        lists = {},
    }
    unit.neighbours = (job.own_c or "") .. (target.carried or "")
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

---A name at file scope that nothing else has.
---@param hint string
---@return string
function Unit:name(hint)
    local stem = c.identifier(hint):lower():gsub("_(%d+)$", "%1")
    local first_word = stem:match("^(%w+)_")
    stem = (not first_word or RESERVED[first_word] or first_word:find("^param%d")) and "job_" .. stem or stem
    local name, number = stem, 1
    while self.taken[name] or self.neighbours:find(name, 1, true) do
        number = number + 1
        name = stem .. number
    end
    self.taken[name] = true
    return name
end

---Adds text at file scope, above whatever function is being written now.
---@param text string
function Unit:define(text)
    table.insert(self.definitions, text)
end

---Defines something at file scope, unless the same is there already.
---@param before string  The C that stands before its name.
---@param hint string
---@param after string
---@return string name
function Unit:share(before, hint, after)
    return self:once(before .. hint .. after, function()
        local name = self:name(hint)
        self:define(before .. name .. after)
        return name
    end)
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
