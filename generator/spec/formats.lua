-- Finds the formats: each file in `formats/` is one, and is loaded when a spec first names it.
local resources = require("host.resources")

local formats = {}

---@return string[]
function formats.names()
    local names = {}
    for _, path in ipairs(resources.list("generator/formats/")) do
        names[#names + 1] = path:match("^generator/formats/([%w_]+)%.lua$")
    end
    table.sort(names)
    return names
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
