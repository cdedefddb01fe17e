-- Fills the C templates. `templates/FILE.c.in` holds sections that each open with a line `@@ NAME`.
local resources = require("host.resources")

local template = {}

---@type table<string, table<string, string>>
local files = {}

---@param file string
---@return table<string, string>
local function sections_of(file)
    if not files[file] then
        local text = assert(resources.read("templates/" .. file .. ".c.in"), file)
        files[file] = {}
        for name, body in ("\n" .. text:gsub("\n@@ ", "\n\0@@ ") .. "\0"):gmatch("@@ ([%w_]+)\n(.-)%s*%f[%z]") do
            files[file][name] = body
        end
    end
    return files[file]
end

---Every `${hole}` needs a value. A list gives a line for each item, and a hole that
---stands alone on its line takes the line with it when it is empty.
---@param name string  "FILE.SECTION"
---@param holes? table<string, string|integer|string[]>
---@return string
function template.render(name, holes)
    local file, section = name:match("^(.*)%.([%w_]+)$")
    local body = assert(sections_of(file)[section], name)
    local function fill(hole)
        local value = assert(holes and holes[hole], name .. " needs " .. hole)
        return type(value) == "table" and table.concat(value, "\n") or tostring(value)
    end
    local kept = body:gsub("\n[ \t]*%${([%w_]+)}%f[\n%z]", function(hole)
        return fill(hole) == "" and "" or nil
    end)
    return (kept:gsub("%${([%w_]+)}", fill))
end

return template
