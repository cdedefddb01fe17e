-- Merges a JSON input's paths into the tree of steps that tenon/json/read.h describes.
local c = require("c")
local diagnostics = require("diagnostics")
local exact_names = require("formats.shared.exact_names")
local lists = require("lists")
local names = require("host.names")
local sources = require("formats.shared.sources")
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
---@field column PathColumn
---@field path? string  Absent where it takes the value of the field before it, for the numbers among its columns.
---@field is_text boolean
---@field is_number boolean
---@field is_optional? boolean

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

---@param column Column
---@return JsonPath?  From the row, or from the object that it climbs to.
---@return integer climbs  How many times it starts with "../".
local function parse_column(column)
    local rest, climbs = column.at, 0
    while rest and rest:sub(1, 3) == "../" do
        rest, climbs = rest:sub(4), climbs + 1
    end
    if not rest then
        return { column.name }, 0
    end
    return parse(rest, false), climbs
end

---Each key of a loop is that of an object around the rows.
---@param loop JsonPath
---@return integer[]  Their places in the loop, the nearest to the rows first.
local function ancestors_in(loop)
    local places = {}
    for place = #loop, 1, -1 do
        places[#places + 1] = type(loop[place]) == "string" and place or nil
    end
    return places
end

---@param column Column
---@param loop JsonPath
---@return string?
local function problem_in(column, loop)
    local path, climbs = parse_column(column)
    local place = ancestors_in(loop)[climbs]
    if not path or (climbs > 0 and type(path[1]) ~= "string") then
        return "'at' takes a path such as address.city, phones[0], ../id or ['odd.key']"
    elseif climbs > 0 and not place then
        return "this leads above the top, since each ../ goes back over one key of 'loop'"
    elseif
        place and names.key(path[1] --[[@as string]]) == names.key(loop[place] --[[@as string]])
    then
        return ("'%s' holds the rows, so a path cannot lead back into it"):format(loop[place])
    end
    return nil
end

---Numbers at one path are read once.
---@param columns PathColumn[]
---@param report Report
local function check_shared_nulls(columns, report)
    local nulls_at = {}
    for _, column in ipairs(columns) do
        local path, climbs = parse_column(column)
        if path and types.is_number(column.type) then
            local key = climbs .. "\0" .. table.concat(path, "\0")
            local nulls = column.nulls and "\0" .. table.concat(column.nulls, "\0") or ""
            if (nulls_at[key] or nulls) ~= nulls then
                report:error(
                    column.place,
                    "'%s' reads the same number as an earlier column, so it needs the same 'nulls'",
                    column.name
                )
            end
            nulls_at[key] = nulls
        end
    end
end

---@param source Endpoint
---@param report Report
function json_paths.check(source, report)
    local loop, columns = parse(source.options.loop or "", true), sources.columns_by_path(source)
    if not loop then
        report:error(diagnostics.within(source.place, source.options.loop), "'loop' takes a path such as data.orders")
    end
    for _, column in ipairs(columns) do
        local problem = problem_in(column, loop or {})
        if problem then
            report:error(diagnostics.within(column.place, column.at), "%s", problem)
        end
    end
    check_shared_nulls(columns, report)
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
---@param root JsonStep
---@param path JsonPath
---@return JsonStep[]  Those on the path, from the root on.
local function steps_on(steps, root, path)
    local trail = { root }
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
---@param columns PathColumn[]
---@param field_of table<Column, integer>
local function add_fields(fields, columns, field_of)
    local path = path_of(columns[1]) ---@type string?
    local is_optional = not lists.find(columns, function(column)
        return not (column.optional or column.also_at)
    end)
    for _, is_number in ipairs({ false, true }) do
        local alike = lists.filter(columns, function(column)
            return types.is_number(column.type) == is_number
        end)
        for _, column in ipairs(alike) do
            field_of[column] = #fields
        end
        if #alike > 0 then
            local is_text = lists.index_of(lists.pluck(alike, "type"), types.string) ~= nil
            table.insert(
                fields,
                { column = alike[1], path = path, is_text = is_text, is_number = is_number, is_optional = is_optional }
            )
            path = nil
        end
    end
end

---@class JsonTree
---@field steps JsonStep[]
---@field fields JsonField[]
---@field roots table<integer, JsonStep>  By how many objects they stand above the row.
---@field field_of table<Column, integer>  From 0.
---@field steps_of table<integer, JsonStep[]>  For each field that a path fills.

---@param columns PathColumn[]
---@return JsonTree
local function merge(columns)
    local steps, fields, roots, field_of, steps_of = { { number = 0, parent = 0, children = {} } }, {}, {}, {}, {}
    local trails, leaves, columns_of = {}, {}, {}
    roots[0] = steps[1]
    for index, column in ipairs(columns) do
        local path, climbs = parse_column(column)
        if not roots[climbs] then
            roots[climbs] = { number = #steps, parent = #steps, children = {} }
            table.insert(steps, roots[climbs])
        end
        trails[index] = steps_on(steps, roots[climbs], assert(path))
        local step = trails[index][#trails[index]]
        leaves[#leaves + 1] = not columns_of[step] and step or nil
        columns_of[step] = lists.extend(columns_of[step] or {}, { column })
    end
    exact_names.mark_lookalikes(columns, path_of, function(index)
        return trails[index]
    end)
    for _, step in ipairs(leaves) do
        step.field = #fields + 1
        add_fields(fields, columns_of[step], field_of)
        -- Tools that flatten objects write "address.city" as one key.
        local at, flat = columns_of[step][1].at, nil
        if at and at:match("^[^$./%[]+[./][^%[]+$") and not steps[1].children[at] then
            flat = steps_on(steps, steps[1], { at })[2]
            flat.field, flat.is_exact = step.field, step.is_exact
        end
        for field = step.field, #fields do
            steps_of[field - 1] = { step, flat }
        end
    end
    return { steps = steps, fields = fields, roots = roots, field_of = field_of, steps_of = steps_of }
end

---Gives each declared column its field, which is a new one if it has several paths.
---@param tree JsonTree
---@param columns PathColumn[]
---@return Members[]  The `tn_json_choice`s, in which the later wins.
local function choose_fields(tree, columns)
    local choices = {}
    for _, column in ipairs(columns) do
        local from = tree.field_of[column]
        if not column.is_fallback then
            tree.field_of[column.owner] = column.also_at and #tree.fields or from
        end
        if column.also_at and not column.is_fallback then
            table.insert(tree.fields, { column = column, path = column.at, is_optional = column.optional })
        end
        for _, step in ipairs(column.also_at and tree.steps_of[from] or {}) do
            table.insert(choices, 1, { step = step.number, from = from, to = tree.field_of[column.owner] })
        end
    end
    return choices
end

---Gives the members of a `tn_json_input`, but for its file and layout.
---@param source Endpoint
---@param unit Unit
---@return Members
function json_paths.define(source, unit)
    local columns, loop_path = sources.columns_by_path(source), assert(parse(source.options.loop or "", true))
    local tree, is_exact = merge(columns), source.options.exact_names
    local steps, fields, choices = tree.steps, tree.fields, choose_fields(tree, columns)
    local field_of = lists.map(source.columns, function(column)
        return c.int(tree.field_of[column])
    end)
    local ancestors = lists.map(ancestors_in(loop_path), function(place, climbs)
        return tree.roots[climbs] and { loop_step = place - 1, root = tree.roots[climbs].number }
    end)
    local loop = lists.map(loop_path, function(selector)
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
        return {
            column = name,
            path = path,
            is_text = field.is_text,
            is_number = field.is_number,
            is_optional = field.is_optional,
            column_index = field.column.number - 1,
        }
    end)
    return {
        loop_path = c.string(source.options.loop),
        loop = statics.array(unit, "const tn_json_step", source.flow .. "_loop", loop),
        steps = statics.array(unit, "const tn_json_step", source.flow .. "_steps", step_members),
        fields = statics.array(unit, "const tn_json_field", source.flow .. "_fields", field_members),
        field_of = statics.list(unit, "const uint32_t", source.flow .. "_field_of", field_of),
        choices = statics.array(unit, "const tn_json_choice", source.flow .. "_choices", choices),
        ancestors = statics.array(unit, "const tn_json_ancestor", source.flow .. "_ancestors", ancestors),
        choice_count = #choices,
        ancestor_count = #ancestors,
        loop_count = #loop,
        step_count = #steps,
        field_count = #fields,
    }
end

return json_paths
