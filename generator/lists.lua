-- The few list operations that the passes share.
local lists = {}

---@generic T, R
---@param list T[]
---@param change fun(item: T, index: integer): R?  Items for which it gives nil or false are dropped.
---@return R[]
function lists.map(list, change)
    local changed = {}
    for index, item in ipairs(list) do
        changed[#changed + 1] = change(item, index) or nil
    end
    return changed
end

---@generic T
---@param list T[]
---@param test fun(item: T): any
---@return T[]
function lists.filter(list, test)
    return lists.map(list, function(item)
        return test(item) and item or nil
    end)
end

---@generic T
---@param list T[]
---@param test fun(item: T): any
---@return T?
---@return integer?
function lists.find(list, test)
    for index, item in ipairs(list) do
        if test(item) then
            return item, index
        end
    end
    return nil
end

---@generic T
---@param list T[]
---@param wanted T
---@return integer?
function lists.index_of(list, wanted)
    for index, item in ipairs(list) do
        if item == wanted then
            return index
        end
    end
    return nil
end

---The items whose field has this value.
---@generic T
---@param list T[]
---@param field string
---@param value any
---@return T[]
function lists.where(list, field, value)
    return lists.filter(list, function(item)
        return item[field] == value
    end)
end

---@param list table[]
---@param field string
---@return any[]
function lists.pluck(list, field)
    return lists.map(list, function(item)
        return item[field]
    end)
end

---@generic T
---@param list T[]
---@param more T[]
---@return T[] list
function lists.extend(list, more)
    return table.move(more, 1, #more, #list + 1, list)
end

---@param text string
---@param pattern string
---@return string[]
function lists.matches(text, pattern)
    local found = {}
    for match in text:gmatch(pattern) do
        table.insert(found, match)
    end
    return found
end

---@generic T
---@param list T[]
---@return table<T, boolean>
function lists.set(list)
    local has = {}
    for _, item in ipairs(list) do
        has[item] = true
    end
    return has
end

---Adds a name to a set, with a number after it if it is there already.
---@param taken table<string, boolean>
---@param stem string
---@param fold? fun(name: string): string  Gives what the set holds for a name.
---@return string name
function lists.claim(taken, stem, fold)
    local name, number, key_of = stem, 1, fold or tostring
    while taken[key_of(name)] do
        number = number + 1
        name = stem .. "_" .. number
    end
    taken[key_of(name)] = true
    return name
end

---A copy of a table, with changes.
---@generic T: table
---@param original T
---@param changes? table
---@return T
function lists.with(original, changes)
    local copy = {}
    for _, fields in ipairs({ original, changes }) do
        for key, value in pairs(fields) do
            copy[key] = value
        end
    end
    return copy
end

---A table's string keys in order, since `pairs` has none.
---@param map table
---@return string[]
function lists.keys(map)
    local keys = {}
    for key in pairs(map) do
        keys[#keys + 1] = type(key) == "string" and key or nil
    end
    table.sort(keys)
    return keys
end

return lists
