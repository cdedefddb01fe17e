-- Finds the likeliest key that joins a lookup to the files before it, by names and by shared values.
local lists = require("lists")

local keys = {}

---@class InitJoin
---@field lookup InitTable
---@field key InitColumn
---@field source InitTable
---@field probe InitColumn
---@field is_unique boolean  No two rows of the lookup share a key.

---Names that every table has of its own, so that two of them seldom mean the same thing.
local OWN_NAMES = { id = true, name = true, code = true, key = true }

local JOINABLE = { int = true, string = true, date = true }

---@param text string
---@return string
local function squeezed(text)
    return (text:gsub("_", ""))
end

---@param join InitJoin
---@return number
local function likeness_of_names(join)
    ---@param column InitColumn
    ---@param owner InitTable
    ---@param referrer InitColumn
    ---@return boolean
    local function refers(column, owner, referrer)
        local plural, name = squeezed(owner.name), squeezed(referrer.name)
        local stems = { plural, plural:gsub("s$", ""), plural:gsub("es$", ""), (plural:gsub("ies$", "y")) }
        return lists.find(stems, function(stem)
            return name == stem .. squeezed(column.name) or (name == stem and OWN_NAMES[column.name])
        end) ~= nil
    end
    if refers(join.key, join.lookup, join.probe) or refers(join.probe, join.source, join.key) then
        return 4
    elseif squeezed(join.key.name) == squeezed(join.probe.name) and not join.key.name:find("^column_%d") then
        return OWN_NAMES[join.key.name] and 1 or 3
    end
    local key, probe = join.key.name, join.probe.name
    return (probe:sub(-#key) == key or key:sub(-#probe) == probe) and 1.5 or 0
end

---@class Distinct
---@field values string[]
---@field has table<string, boolean>

---@type table<InitColumn, Distinct>
local known = setmetatable({}, { __mode = "k" })

---@param column InitColumn
---@return Distinct
local function distinct(column)
    if not known[column] then
        local values, has = {}, {}
        for _, text in ipairs(column.sample) do
            values[#values + 1], has[text] = not has[text] and text or nil, true
        end
        known[column] = { values = values, has = has }
    end
    return known[column]
end

local VALUES_COMPARED = 50

---@param join InitJoin
---@return number  0 if it is no key at all.
local function score(join)
    local values, keys_seen, shared = distinct(join.probe).values, distinct(join.key), 0
    local compared = math.min(#values, VALUES_COMPARED)
    for index = 1, compared do
        shared = shared + (keys_seen.has[values[index]] and 1 or 0)
    end
    local overlap, names = shared / math.max(compared, 1), likeness_of_names(join)
    local seems_unique = #keys_seen.values == #join.key.sample
    join.is_unique = seems_unique and join.lookup.is_all_sampled
    local has_no_values = join.lookup.format == "parquet" or join.source.format == "parquet"
    if overlap == 0 and (join.lookup.is_all_sampled or has_no_values) then
        return names >= 3 and 1 or 0
    elseif names == 0 and (overlap < 0.5 or not seems_unique) then
        return 0
    end
    -- Small numbers are shared by chance far more often than texts are.
    return names + overlap * (join.key.type.kind == "int" and 2 or 3) + (seems_unique and 2 or 0)
end

---@param lookup InitTable
---@param sources InitTable[]
---@return InitJoin?
function keys.find(lookup, sources)
    local best, best_score = nil, 0
    for _, source in ipairs(sources) do
        for _, probe in ipairs(source.columns) do
            for _, key in ipairs(lookup.columns) do
                local join = { lookup = lookup, key = key, source = source, probe = probe }
                local is_alike = key.type.kind == probe.type.kind
                    or (key.type.kind ~= "date" and probe.type.kind ~= "date")
                local points = JOINABLE[key.type.kind] and JOINABLE[probe.type.kind] and is_alike and score(join) or 0
                if points > best_score then
                    best, best_score = join, points
                end
            end
        end
    end
    return best
end

---Makes both sides of a key text if one is, as codes with leading zeros are.
---@param joins InitJoin[]
function keys.align_types(joins)
    for _ = 1, #joins do
        for _, join in ipairs(joins) do
            if join.key.type.kind ~= join.probe.type.kind then
                join.key.type.kind, join.probe.type.kind = "string", "string"
            end
        end
    end
end

return keys
