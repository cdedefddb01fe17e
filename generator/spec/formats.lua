-- Finds the formats: each file in `formats/` is one, and is loaded when a spec first names it.
local kinds = require("kinds")
local lists = require("lists")

local formats = {}

---@return string[]
function formats.names()
    return kinds.names("formats")
end

---@param name string
---@return Format?
function formats.find(name)
    return lists.index_of(formats.names(), name) and require("formats." .. name)
end

---The constructors that formats add for their own options.
---@return string[]
function formats.words()
    local words = {}
    for _, name in ipairs(formats.names()) do
        lists.extend(words, require("formats." .. name).words or {})
    end
    return words
end

return formats
