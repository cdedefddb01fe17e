-- Which names in a document's paths match only as they are spelt.
local lists = require("lists")
local names = require("host.names")

local exact_names = {}

---@type Option
exact_names.option = { is = "boolean", default = false, doc = "Matches names only as the spec spells them." }

---Columns `e` and `E`, or two with such an `at`, say that the file has two names even where it shows only one.
---@param columns Column[]
---@param path_of fun(column: Column): string
---@return integer[][]  The indexes of each set of such columns.
local function lookalikes_among(columns, path_of)
    local sets, lookalikes = {}, {}
    for index, column in ipairs(columns) do
        local key = (column.at and "at " or "name ") .. names.key(path_of(column))
        sets[key] = sets[key] or {}
        table.insert(sets[key], index)
        lookalikes[#lookalikes + 1] = #sets[key] == 2 and sets[key] or nil
    end
    return lookalikes
end

---Makes exact the names in which the paths of such columns differ.
---@param columns Column[]
---@param path_of fun(column: Column): string
---@param names_on fun(index: integer): { name?: string, is_exact?: boolean }[]  The names in a column's path, in order.
function exact_names.mark_lookalikes(columns, path_of, names_on)
    for _, lookalikes in ipairs(lookalikes_among(columns, path_of)) do
        local paths = lists.map(lookalikes, names_on)
        for depth, first in ipairs(paths[1]) do
            local row = lists.map(paths, function(path)
                return path[depth]
            end)
            local differs = lists.find(row, function(name)
                return name.name ~= first.name
            end)
            for _, name in ipairs(differs and row or {}) do
                name.is_exact = true
            end
        end
    end
end

return exact_names
