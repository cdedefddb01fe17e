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
    return select(
        2,
        lists.find(list, function(item)
            return item == wanted
        end)
    )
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
