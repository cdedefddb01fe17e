-- Finds the formats: each file in `formats/` is one, and is loaded when a spec first names it.
local kinds = require("kinds")
local resources = require("host.resources")

local formats = {}

---@return string[]
function formats.names()
    return kinds.names("formats")
end

---@param name string
---@return Format?
function formats.find(name)
    return name:match("^[%w_]+$")
            and resources.read("generator/formats/" .. name .. ".lua")
            and require("formats." .. name)
        or nil
end

---The constructors that formats add for their own options.
---@return string[]
function formats.words()
    local words = {}
    for _, name in ipairs(formats.names()) do
        for _, word in ipairs(assert(formats.find(name)).words or {}) do
            table.insert(words, word)
        end
    end
    return words
end

return formats
