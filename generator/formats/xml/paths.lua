-- Merges an XML input's loop and its columns' paths into the tree of steps that tenon/xml/read.h describes.
local c = require("c")
local diagnostics = require("diagnostics")
local exact_names = require("formats.shared.exact_names")
local lists = require("lists")
local statics = require("c.statics")
local xml_names = require("formats.xml.names")

local xml_paths = {}

---@class XmlStep
---@field number integer
---@field parent? XmlStep
---@field name? XmlName  Absent for any.
---@field position? integer
---@field test? XmlName
---@field test_value? string

---@class XmlTarget
---@field step XmlStep
---@field attribute? XmlName

---@class XmlPaths
---@field steps XmlStep[]
---@field numbered table<string, XmlStep>  By their C initialisers.
---@field namespaces table<string, string>
---@field loop? XmlStep
---@field targets XmlTarget[]

---@param name? XmlName
---@return Members?  A `tn_xml_name`.
local function name_members(name)
    return name and { ["local"] = c.string(name.name), uri = c.string(name.uri), is_exact = name.is_exact }
end

---@param step XmlStep
---@return Members  A `tn_xml_step`.
local function step_members(step)
    return {
        name = name_members(step.name),
        parent = step.parent and step.parent.number,
        position = step.position,
        test = name_members(step.test),
        test_value = c.string(step.test_value),
    }
end

---Splits at the slashes that stand outside quotes.
---@param path string
---@return string[]
local function split(path)
    local parts, start, quote = {}, 1, nil
    for position, mark in path:gmatch("()([/'\"])") do
        if mark == "/" and not quote then
            table.insert(parts, path:sub(start, position - 1))
            start = position + 1
        elseif mark ~= "/" and (not quote or quote == mark) then
            quote = not quote and mark or nil
        end
    end
    table.insert(parts, path:sub(start))
    return parts
end

---@param paths XmlPaths
---@param step XmlStep
---@param tests string
---@return string? problem
local function parse_tests(paths, step, tests)
    local name, _, value, rest = tests:match("^%[%s*@([^%s=%]]+)%s*=%s*(['\"])(.-)%2%s*%](.*)$")
    if not name then
        name, rest = tests:match("^%[%s*@([^%s=%]]+)%s*%](.*)$")
    end
    local problem
    if name then
        step.test, problem = xml_names.resolve(name, paths.namespaces)
        step.test_value, tests = value, rest
    end
    local digits = tests:match("^%[%s*(%d%d?%d?%d?%d?%d?%d?%d?%d?)%s*%]$")
    step.position = digits and math.tointeger(tonumber(digits))
    if step.position == 0 then
        return "indexes count from 1"
    elseif tests ~= "" and not step.position then
        return "a step may be followed by [@name='value'], then by an index such as [2], and by nothing else"
    end
    return problem
end

---@param paths XmlPaths
---@param parent XmlStep
---@param part string
---@return XmlStep?
---@return string? problem
local function descend(paths, parent, part)
    local spelt, tests = part:match("^([^%[]*)(.*)$")
    local step, problem = { number = #paths.steps, parent = parent }, nil
    if spelt ~= "*" then
        step.name, problem = xml_names.resolve(spelt:gsub("^%*:", ""), paths.namespaces)
    end
    problem = problem or parse_tests(paths, step, tests)
    if problem then
        return nil, problem
    end
    local key = statics.initialiser(step_members(step))
    if not paths.numbered[key] then
        paths.numbered[key] = step
        table.insert(paths.steps, step)
    end
    return paths.numbered[key]
end

---@param paths XmlPaths
---@param path string
---@return XmlTarget?
---@return string? problem
local function follow(paths, path)
    local parts = split((path:gsub("(.)/$", "%1")))
    local is_absolute = parts[1] == "" and #parts > 1
    local step, problem = is_absolute and paths.steps[1] or paths.loop, nil
    for index = is_absolute and 2 or 1, #parts do
        local part, is_last = parts[index], index == #parts
        assert(step)
        if part == "" then
            return nil, "a step is missing; '//' is not supported, so spell out each element, or use * for any"
        elseif part:sub(1, 1) == "@" and is_last and step.parent then
            local attribute, why = xml_names.resolve(part:sub(2), paths.namespaces)
            return attribute and { step = step, attribute = attribute }, why
        elseif part == ".." then
            step, problem = step.parent, "'..' leads above the document"
        elseif part ~= "." and not (part == "text()" and is_last) then
            step, problem = descend(paths, step, part)
        end
        if not step then
            return nil, problem
        end
    end
    return assert(step).parent and { step = step } or nil, "it leads to the document, and not to an element"
end

---A column that has no `at` reads the child that Tenon would write it as, unless its name has a declared prefix.
---@param paths XmlPaths
---@param column Column
---@return string
local function path_of(paths, column)
    return column.at
        or xml_names.resolve(column.name, paths.namespaces) and column.name
        or xml_names.of_column(column.name)
end

---@param target XmlTarget
---@return XmlName[]  Those on the way to it, from the root on.
local function names_on(target)
    local names, step = { target.attribute }, target.step
    while step and step.parent do
        table.insert(names, 1, step.test or {})
        table.insert(names, 1, step.name or {})
        step = step.parent
    end
    return names
end

---@param source Endpoint
---@param report Report
---@return XmlPaths
function xml_paths.check(source, report)
    ---@type XmlPaths
    local paths = {
        steps = { { number = 0 } },
        numbered = {},
        targets = {},
        namespaces = xml_names.check_namespaces(source, report),
    }
    local loop = source.options.loop
    ---@type XmlTarget?, string?
    local target, problem = nil, "it must start from the root, as in /orders/order"
    if loop:sub(1, 1) == "/" then
        target, problem = follow(paths, loop)
    end
    if not target or target.attribute then
        report:error(diagnostics.within(source.place, loop), "bad 'loop': %s", problem or "it must lead to an element")
        return paths
    end
    paths.loop = target.step
    for index, column in ipairs(source.columns) do
        paths.targets[index], problem = follow(paths, path_of(paths, column))
        if not paths.targets[index] then
            report:error(diagnostics.within(column.place, column.at), "bad path for '%s': %s", column.name, problem)
        end
    end
    return paths
end

---Gives the members of a `tn_xml_input`, but for its file.
---@param paths XmlPaths
---@param source Endpoint
---@param unit Unit
---@return Members
function xml_paths.define(paths, source, unit)
    local names = lists.extend(lists.pluck(paths.steps, "name"), lists.pluck(paths.steps, "test"))
    lists.extend(names, lists.pluck(paths.targets, "attribute"))
    for _, name in ipairs(names) do
        name.is_exact = source.options.exact_names
    end
    exact_names.mark_lookalikes(source.columns, function(column)
        return path_of(paths, column)
    end, function(index)
        return names_on(paths.targets[index])
    end)
    local columns = lists.map(source.columns, function(column, index)
        local target, is_text = paths.targets[index], column.type.kind == "string"
        return {
            name = c.string(column.name),
            path = c.string(path_of(paths, column)),
            step = target.step.number,
            attribute = name_members(target.attribute),
            drops_layout = is_text and source.options.trim ~= false and not target.attribute,
            is_text = is_text,
        }
    end)
    return {
        loop_path = c.string(source.options.loop),
        loop = paths.loop.number,
        steps = statics.array(unit, "const tn_xml_step", source.flow .. "_steps", lists.map(paths.steps, step_members)),
        columns = statics.array(unit, "const tn_xml_column", source.flow .. "_paths", columns),
        step_count = #paths.steps,
        column_count = #columns,
        uses_namespaces = #lists.pluck(names, "uri") > 0,
    }
end

return xml_paths
