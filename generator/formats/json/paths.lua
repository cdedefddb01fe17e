-- Merges a JSON input's paths into the tree of steps that tenon/json/read.h describes.
local c = require("c")
local diagnostics = require("diagnostics")
local exact_names = require("formats.shared.exact_names")
local lists = require("lists")
local statics = require("c.statics")
local types = require("types")

local json_paths = {}

---@alias JsonPath (string|integer)[]  Keys, and indexes from 0.

---@class JsonStep
---@field number integer
---@field parent integer
---@field name? string  Its key, or else it has an index.
---@field index? integer
---@field children table<string|integer, JsonStep>
---@field field? integer
---@field is_exact? boolean

---@class JsonField
---@field column Column
---@field path? string  Absent where it takes the value of the field before it, for the numbers among its columns.
---@field is_text boolean
---@field is_number boolean

---@param rest string
---@param is_loop boolean
---@return string|integer|false|nil selector  False for one that a loop implies.
---@return string? rest
local function next_selector(rest, is_loop)
    local key, after = rest:match("^[./]([^./%[%]]+)(.*)$")
    if key then
        return key, after
    end
    rest = rest:gsub("^[./]%[", "[")
    local digits, past = rest:match("^%[(%d%d?%d?%d?%d?%d?%d?%d?%d?)%](.*)$")
    if digits then
        return math.tointeger(tonumber(digits)), past
    elseif is_loop and rest:match("^%[%*?%]") then
        return false, rest:match("%](.*)$")
    end
    return select(2, rest:match("^%[(['\"])(.-)%1%](.*)$"))
end

---@param text string  "a.b[0]['odd.key']", which may start with "$" and may have slashes for dots.
---@param is_loop boolean
---@return JsonPath?
local function parse(text, is_loop)
    local path = {}
    ---@type string?
    local rest = text:gsub("^%$%f[./[%z]", ""):gsub("^[./]$", ""):gsub("^[^./%[]", ".%0")
    while rest and rest ~= "" do
        local selector
        selector, rest = next_selector(rest, is_loop)
        path[#path + 1] = selector or nil
    end
    return rest and not text:find("\0", 1, true) and path or nil
end

---@param text string
---@return string[]?  Absent unless it is a path of keys alone.
function json_paths.keys_of(text)
    local path = parse(text, true)
    return path and not lists.find(path, math.type) and path or nil
end

---@param source Endpoint
---@param report Report
function json_paths.check(source, report)
    local loop = source.options.loop
    if loop and not parse(loop, true) then
        report:error(diagnostics.within(source.place, loop), "'loop' takes a path such as data.orders")
    end
    for _, column in ipairs(source.columns) do
        if column.at and not parse(column.at, false) then
            local example = "address.city, phones[0] or ['odd.key']"
            report:error(diagnostics.within(column.place, column.at), "'at' takes a path such as %s", example)
        end
    end
end

---@param parent integer
---@param selector string|integer
---@param number integer
---@return JsonStep
local function new_step(parent, selector, number)
    local name, index = type(selector) == "string" and selector or nil, math.type(selector) and selector or nil
    return { number = number, parent = parent, name = name, index = math.tointeger(index), children = {} }
end

---@param steps JsonStep[]
---@param path JsonPath
---@return JsonStep[]  Those on the path, from the row on.
local function steps_on(steps, path)
    local trail = { steps[1] }
    for depth, selector in ipairs(path) do
        local step = trail[depth]
        if not step.children[selector] then
            step.children[selector] = new_step(step.number, selector, #steps)
            table.insert(steps, step.children[selector])
        end
        trail[depth + 1] = step.children[selector]
    end
    return trail
end

---@param column Column
---@return string
local function path_of(column)
    return column.at or column.name
end

---Adds the fields of the columns that have one path.
---@param fields JsonField[]
---@param columns Column[]
---@param field_of table<Column, integer>
local function add_fields(fields, columns, field_of)
    local path = path_of(columns[1]) ---@type string?
    for _, is_number in ipairs({ false, true }) do
        local alike = lists.filter(columns, function(column)
            return types.is_number(column.type) == is_number
        end)
        for _, column in ipairs(alike) do
            field_of[column] = #fields
        end
        if #alike > 0 then
            local is_text = lists.index_of(lists.pluck(alike, "type"), types.string) ~= nil
            table.insert(fields, { column = alike[1], path = path, is_text = is_text, is_number = is_number })
            path = nil
        end
    end
end

---@param source Endpoint
---@return JsonStep[] steps
---@return JsonField[] fields
---@return integer[] field_of
local function merge(source)
    local steps, fields = { { number = 0, parent = 0, children = {} } }, {}
    local trails, leaves, columns_of, field_of = {}, {}, {}, {}
    for index, column in ipairs(source.columns) do
        trails[index] = steps_on(steps, column.at and assert(parse(column.at, false)) or { column.name })
        local step = trails[index][#trails[index]]
        leaves[#leaves + 1] = not columns_of[step] and step or nil
        columns_of[step] = lists.extend(columns_of[step] or {}, { column })
    end
    exact_names.mark_lookalikes(source.columns, path_of, function(index)
        return trails[index]
    end)
    for _, step in ipairs(leaves) do
        step.field = #fields + 1
        add_fields(fields, columns_of[step], field_of)
        -- Tools that flatten objects write "address.city" as one key.
        local at = columns_of[step][1].at
        if at and at:match("^[^$./%[]+[./][^%[]+$") and not steps[1].children[at] then
            local flat = steps_on(steps, { at })[2]
            flat.field, flat.is_exact = step.field, step.is_exact
        end
    end
    return steps, fields, lists.map(source.columns, function(column)
        return field_of[column]
    end)
end

---Gives the members of a `tn_json_input`, but for its file and layout.
---@param source Endpoint
---@param unit Unit
---@return Members
function json_paths.define(source, unit)
    local steps, fields, field_of = merge(source)
    local is_exact = source.options.exact_names
    local loop = lists.map(assert(parse(source.options.loop or "", true)), function(selector)
        local step = new_step(0, selector, 0)
        return { key = c.string(step.name), index = step.index, is_exact = is_exact }
    end)
    local step_members = lists.map(steps, function(step)
        local members = { key = c.string(step.name), parent = step.parent, index = step.index }
        members.field, members.is_exact = step.field and step.field - 1 or "TN_JSON_NO_FIELD", is_exact or step.is_exact
        return members
    end)
    local field_members = lists.map(fields, function(field)
        local name, path = c.string(field.column.name), c.string(field.path)
        return { column = name, path = path, is_text = field.is_text, is_number = field.is_number }
    end)
    return {
        loop_path = c.string(source.options.loop),
        loop = statics.array(unit, "const tn_json_step", source.flow .. "_loop", loop),
        steps = statics.array(unit, "const tn_json_step", source.flow .. "_steps", step_members),
        fields = statics.array(unit, "const tn_json_field", source.flow .. "_fields", field_members),
        field_of = statics.list(unit, "const uint32_t", source.flow .. "_field_of", lists.map(field_of, c.int)),
        loop_count = #loop,
        step_count = #steps,
        field_count = #fields,
    }
end

return json_paths
