-- Merges a JSON input's paths into the tree of steps that tenon/json_read.h describes.
local c = require("c")
local diagnostics = require("diagnostics")
local lists = require("lists")
local statics = require("formats.shared.statics")

local json_paths = {}

---@alias JsonPath (string|integer)[]  Keys, and indexes from 0.

---@class JsonStep
---@field number integer
---@field parent integer
---@field selector? string|integer
---@field children table<string|integer, JsonStep>
---@field field? integer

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

---@param steps JsonStep[]
---@param path JsonPath
---@return JsonStep
local function step_at(steps, path)
    local step = steps[1]
    for _, selector in ipairs(path) do
        if not step.children[selector] then
            step.children[selector] = { number = #steps, parent = step.number, selector = selector, children = {} }
            table.insert(steps, step.children[selector])
        end
        step = step.children[selector]
    end
    return step
end

---@param parent integer
---@param selector? string|integer
---@param field? integer
---@return string
local function spell_step(parent, selector, field)
    local key, index = type(selector) == "string" and selector or nil, math.type(selector) and selector or 0
    return ("%d, %s, %d, %s"):format(parent, c.string(key), index, field and field - 1 or "TN_JSON_NO_FIELD")
end

---Columns with one path share a field.
---@param source Endpoint
---@return JsonStep[] steps
---@return { column: Column, is_text: boolean }[] fields
---@return integer[] field_of
local function merge(source)
    local steps, fields = { { number = 0, parent = 0, children = {} } }, {}
    local field_of = lists.map(source.columns, function(column)
        local step = step_at(steps, column.at and assert(parse(column.at, false)) or { column.name })
        step.field = step.field or #fields + 1
        fields[step.field] = fields[step.field] or { column = column, is_text = false }
        fields[step.field].is_text = fields[step.field].is_text or column.type.kind == "string"
        return step.field - 1
    end)
    -- Tools that flatten objects write "address.city" as one key.
    for number, field in ipairs(fields) do
        local at = field.column.at
        if at and at:match("^[^$./%[]+[./][^%[]+$") and not steps[1].children[at] then
            step_at(steps, { at }).field = number
        end
    end
    return steps, fields, field_of
end

---Gives the fields of a `tn_json_input`, but for its file and layout.
---@param source Endpoint
---@param unit Unit
---@return table
function json_paths.define(source, unit)
    local steps, fields, field_of = merge(source)
    local loop = lists.map(assert(parse(source.options.loop or "", true)), function(selector)
        return spell_step(0, selector)
    end)
    local spelt_steps = lists.map(steps, function(step)
        return spell_step(step.parent, step.selector, step.field)
    end)
    local spelt_fields = lists.map(fields, function(field)
        local column = field.column
        return ("%s, %s, %s"):format(c.string(column.name), c.string(column.at or column.name), field.is_text)
    end)
    return {
        loop_path = c.string(source.options.loop),
        loop = statics.array(unit, "tn_json_step", source.flow .. "_loop", loop),
        steps = statics.array(unit, "tn_json_step", source.flow .. "_steps", spelt_steps),
        fields = statics.array(unit, "tn_json_field", source.flow .. "_fields", spelt_fields),
        field_of = ("(const uint32_t[]){%s}"):format(table.concat(field_of, ", ")),
        loop_count = #loop,
        step_count = #steps,
        field_count = #fields,
    }
end

return json_paths
