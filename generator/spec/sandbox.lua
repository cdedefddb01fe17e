-- The part of Lua that a spec may use: nothing that reaches the machine, or differs from run to run.
local lists = require("lists")

local sandbox = {}

local FUNCTIONS = "assert error ipairs pcall rawequal rawget rawlen rawset select tonumber tostring type xpcall"
local LIBRARIES = "math string table utf8"
local RANK = { number = 1, string = 2, boolean = 3 }

---@param a any
---@param b any
---@return boolean
local function key_before(a, b)
    local rank_a, rank_b = RANK[type(a)] or 4, RANK[type(b)] or 4
    if rank_a ~= rank_b then
        return rank_a < rank_b
    end
    return rank_a <= RANK.string and a < b or (b == true and a == false)
end

---@param map table
---@return any[]
local function sorted_keys(map)
    local keys = {}
    for key in next, map do
        table.insert(keys, key)
    end
    table.sort(keys, key_before)
    return keys
end

---Lua's own order changes with every run, and the generated C would too.
---@param map table
---@return fun(): any, any
local function ordered_pairs(map)
    if type(map) ~= "table" then
        error(("pairs takes a table, not a %s"):format(type(map)), 2)
    end
    local keys, index = sorted_keys(map), 0
    return function()
        repeat
            index = index + 1
        until keys[index] == nil or map[keys[index]] ~= nil
        return keys[index], map[keys[index]]
    end
end

---@param map table
---@param previous any
---@return any key
---@return any value
local function ordered_next(map, previous)
    local least
    for key in next, map do
        if (previous == nil or key_before(previous, key)) and (least == nil or key_before(key, least)) then
            least = key
        end
    end
    return least, map[least]
end

---@return table
function sandbox.new()
    local globals = {}
    for name in LIBRARIES:gmatch("%S+") do
        globals[name] = lists.with(_G[name])
    end
    for name in FUNCTIONS:gmatch("%S+") do
        globals[name] = _G[name]
    end
    globals._G, globals._VERSION, globals.pairs, globals.next = globals, _VERSION, ordered_pairs, ordered_next
    globals.string.dump, globals.math.randomseed = nil, function(seed)
        math.randomseed(seed or 0)
    end
    math.randomseed(0)

    -- Strings share their metatable with the generator, and a finalizer would run outside the limits.
    function globals.getmetatable(value)
        return type(value) == "table" and getmetatable(value) or nil
    end
    function globals.setmetatable(value, metatable)
        if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
            error("a spec cannot use __gc", 2)
        end
        return setmetatable(value, metatable)
    end

    -- Stdout is for the job's data.
    function globals.print(...)
        local values = table.pack(...)
        for index = 1, values.n do
            io.stderr:write(index > 1 and "\t" or "", tostring(values[index]))
        end
        io.stderr:write("\n")
    end
    return globals
end

return sandbox
