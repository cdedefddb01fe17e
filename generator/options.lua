-- Checks the named options of a constructor against what it takes.
local diagnostics = require("diagnostics")
local lists = require("lists")

local options = {}

---@alias OptionKind "string"|"boolean"|"count"|"number"|"strings"|"table"|"node"

---@class Option
---@field is OptionKind|OptionKind[]  "strings" takes one string or a list, and gives a list.
---@field doc string                  One line, for editors.
---@field required? boolean
---@field default? any
---@field choices? any[]

---What `getmetatable` gives for a Node, which tells one from a plain table.
options.NODE = "constructor"

---@param value any
---@return boolean
function options.is_node(value)
    return getmetatable(value) == options.NODE
end

local DEEPEST_LIST = 50

---A table's positional entries. A spec may leave holes, write `wanted and step`, and put a `todo` anywhere.
---@param list table
---@return any[]
function options.items(list)
    local indexes = {}
    for key in next, list do
        indexes[#indexes + 1] = type(key) == "number" and key or nil
    end
    table.sort(indexes)
    return lists.map(indexes, function(index)
        local item = list[index]
        return not (options.is_node(item) and item.word == "todo") and item or nil
    end)
end

---A table's items, with the lists among them spliced in. One with named entries is no list, as those would be lost.
---@param list table
---@return any[]
function options.flatten(list)
    local flat, open = {}, {}
    local function add(items, depth)
        open[items] = true
        for _, item in ipairs(options.items(items)) do
            if type(item) == "table" and #lists.keys(item) == 0 and not open[item] and depth < DEEPEST_LIST then
                add(item, depth + 1)
            else
                table.insert(flat, item)
            end
        end
        open[items] = nil
    end
    add(list, 1)
    return flat
end

---@param value any
---@return string
function options.describe(value)
    if options.is_node(value) then
        return value.word .. " { ... }"
    elseif type(value) == "string" then
        return ("'%s'"):format(value)
    elseif type(value) == "table" and #lists.keys(value) > 0 then
        return ("a table with '%s ='"):format(lists.keys(value)[1])
    end
    return (type(value) == "table" or type(value) == "function") and "a " .. type(value) or tostring(value)
end

---Lua's own spelling keeps only 14 digits of a float.
---@param value string|number|boolean
---@return string
function options.text_of(value)
    if math.type(value) == "float" then
        for digits = 15, 17 do
            local text = ("%." .. digits .. "g"):format(value)
            if tonumber(text) == value then
                return text
            end
        end
    end
    return tostring(value)
end

---How a message names each kind.
local KINDS = {
    string = "text",
    boolean = "true or false",
    number = "a number",
    table = "a table",
    count = "a whole number, 0 or more",
    node = "a constructor such as csv { ... }",
    strings = "text or a list of texts",
}

---@param kind OptionKind
---@param given any
---@return any  Nil if it is not of that kind.
local function as_kind(kind, given)
    if kind == "count" then
        return math.type(given) and given >= 0 and math.tointeger(given) or nil
    elseif kind == "strings" then
        local flat = options.flatten({ given })
        local stray = lists.find(flat, function(item)
            return type(item) ~= "string"
        end)
        return given and not stray and flat or nil
    elseif type(given) == kind or (kind == "node" and options.is_node(given)) then
        return given
    end
    return nil
end

---@param name string
---@param given any
---@param option Option
---@param place Place
---@param report Report
---@return any
local function check_value(name, given, option, place, report)
    local kinds, value = options.flatten({ option.is }), nil
    for _, kind in ipairs(kinds) do
        if value == nil then
            value = as_kind(kind, given)
        end
    end
    if value == nil then
        local wanted = lists.map(kinds, function(kind)
            return KINDS[kind]
        end)
        local at = diagnostics.within(place, name)
        report:error(at, "'%s' takes %s, not %s", name, table.concat(wanted, ", or "), options.describe(given))
        return nil
    end
    for _, item in ipairs(option.choices and (type(value) == "table" and value or { value }) or {}) do
        if not lists.index_of(option.choices, item) then
            local at = diagnostics.within(place, type(item) == "string" and item or name)
            local spelt = lists.map(option.choices, tostring)
            local hint = lists.index_of(spelt, item) and "; write it without quotes"
                or diagnostics.suggest(tostring(item), spelt)
            report:error(at, "'%s' cannot be %s%s", name, options.describe(item), hint)
            return nil
        end
    end
    return value
end

---@param node Node
---@param takes table<string, Option>
---@param report Report
---@param takes_items? boolean  Whether it may have positional entries too.
---@return table values   Those that are sound, and the defaults of the others.
---@return boolean sound  False when a required option is missing or wrong.
function options.check(node, takes, report, takes_items)
    local values, sound, names = {}, true, lists.keys(takes)
    for _, name in ipairs(lists.keys(node.body)) do
        if takes[name] then
            values[name] = check_value(name, node.body[name], takes[name], node.place, report)
        else
            local at = diagnostics.within(node.place, name)
            report:error(at, "%s has no option '%s'%s", node.word, name, diagnostics.suggest(name, names))
        end
    end
    for _, name in ipairs(names) do
        if values[name] == nil then
            values[name] = takes[name].default
            sound = sound and not takes[name].required
            if takes[name].required and node.body[name] == nil then
                report:error(node.place, "%s needs '%s'", node.word, name)
            end
        end
    end
    local stray = not takes_items and options.items(node.body)[1]
    if stray then
        report:error(node.place, "%s takes only named options, but was given %s", node.word, options.describe(stray))
    end
    return values, sound
end

return options
