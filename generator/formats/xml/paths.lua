-- Merges an XML input's loop and its columns' paths into the tree of steps that tenon/xml/read.h describes.
local c = require("c")
local diagnostics = require("diagnostics")
local exact_names = require("formats.shared.exact_names")
local lists = require("lists")
local sources = require("formats.shared.sources")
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
---@field content? string  Its test of what it holds, as the spec spells it.
---@field decides? XmlStep  The step whose content test it passes,
---@field text? string      if it has this text.

---@class XmlTarget
---@field step XmlStep
---@field attribute? XmlName

---@class XmlPaths
---@field steps XmlStep[]
---@field numbered table<string, XmlStep>  By their C initialisers.
---@field namespaces table<string, string>
---@field loop? XmlStep
---@field columns PathColumn[]
---@field targets XmlTarget[]  For each of those.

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
        has_content_test = step.content ~= nil,
        decides = step.decides and step.decides.number,
        text = c.string(step.text),
    }
end

---Splits at each such mark that stands outside quotes and brackets, or closes the outermost bracket.
---@param text string
---@param wanted "/"|"]"
---@return string[]
local function split(text, wanted)
    local parts, start, quote, depth = {}, 1, nil, 0
    for position, mark in text:gmatch("()([][/'\"])") do
        if quote or mark == "'" or mark == '"' then
            quote = quote ~= mark and (quote or mark) or nil
        else
            depth = depth + (mark == "[" and 1 or mark == "]" and -1 or 0)
            if mark == wanted and depth == 0 then
                table.insert(parts, text:sub(start, position - 1))
                start = position + 1
            end
        end
    end
    table.insert(parts, text:sub(start))
    return parts
end

local BAD_TESTS = "a step may be followed by [@name='value'] and [child='value'], then by an index such as [2], "
    .. "and by nothing else"

---@param test string  Such as "a/b = 'x'".
---@return string path
---@return string? value
local function split_comparison(test)
    local path, value = test:match("^(.-)%s*=%s*'([^']*)'$")
    if not path then
        path, value = test:match('^(.-)%s*=%s*"([^"]*)"$')
    end
    return path or test, value
end

---@param paths XmlPaths
---@param step XmlStep
---@param test string  What stands between the brackets.
---@return string? problem
local function parse_test(paths, step, test)
    local path, value = split_comparison(test)
    local problem
    if step.position or test == "" then
        return BAD_TESTS
    elseif test:match("^%d%d?%d?%d?%d?%d?%d?%d?%d?$") then
        step.position = math.tointeger(tonumber(test))
        return step.position == 0 and "indexes count from 1" or nil
    elseif path:sub(1, 1) == "@" and not step.test then
        step.test, problem = xml_names.resolve(path:sub(2), paths.namespaces)
        step.test_value = value
        return problem
    elseif path:sub(1, 1) == "@" or step.content then
        return BAD_TESTS
    end
    step.content = test
    return nil
end

---A step that is not yet among those of `paths`.
---@param paths XmlPaths
---@param parent XmlStep
---@param part string
---@return XmlStep
---@return string? problem
local function parse_step(paths, parent, part)
    local spelt, rest = part:match("^([^%[]*)(.*)$")
    local step, problem = { number = #paths.steps, parent = parent }, nil
    if spelt ~= "*" then
        step.name, problem = xml_names.resolve(spelt:gsub("^%*:", ""), paths.namespaces)
    end
    local tests = split(rest, "]")
    problem = problem or (table.remove(tests) ~= "" and BAD_TESTS or nil)
    for _, test in ipairs(tests) do
        problem = problem or parse_test(paths, step, test:match("^%[%s*(.-)%s*$") or "")
    end
    return step, problem
end

---Adds the steps of a content test, the last of which decides it.
---@param paths XmlPaths
---@param tested XmlStep
---@return string? problem
local function add_content_test(paths, tested)
    local path, value = split_comparison(assert(tested.content))
    local parts, step, problem = split(path, "/"), tested, nil
    for index, part in ipairs(parts) do
        if index == #parts and part:sub(1, 1) == "@" and step ~= tested and not (step.test or step.position) then
            step.test, problem = xml_names.resolve(part:sub(2), paths.namespaces)
            step.test_value, value = value, nil
        elseif part ~= "." and not (part == "text()" and index == #parts) then
            step, problem = parse_step(paths, step, part)
            table.insert(paths.steps, step)
        end
        if problem or (step ~= tested and step.content) then
            return BAD_TESTS
        end
    end
    step.decides, step.text = tested, value
    return step == tested and not value and ("[%s] needs a value to compare with"):format(tested.content) or nil
end

---@param paths XmlPaths
---@param parent XmlStep
---@param part string
---@return XmlStep?
---@return string? problem
local function descend(paths, parent, part)
    local step, problem = parse_step(paths, parent, part)
    local key = statics.initialiser(step_members(step)) .. (step.content or "")
    if not problem and not paths.numbered[key] then
        table.insert(paths.steps, step)
        problem = step.content and add_content_test(paths, step)
        paths.numbered[key] = not problem and step or nil
    end
    return not problem and paths.numbered[key] or nil, problem
end

---@param paths XmlPaths
---@param path string
---@return XmlTarget?
---@return string? problem
local function follow(paths, path)
    local parts = split(path:gsub("(.)/$", "%1"), "/")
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
        columns = sources.columns_by_path(source),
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
    for index, column in ipairs(paths.columns) do
        paths.targets[index], problem = follow(paths, path_of(paths, column))
        if not column.at and column.name:find("[@/]") and column.name:find("^[%a_@./][%w_.:@/-]*$") then
            local message = '\'%s\' could be a path or a name; say which, with at = "%s" or at = "%s"'
            report:error(column.place, message, column.name, column.name, xml_names.of_column(column.name))
        elseif not paths.targets[index] then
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
    exact_names.mark_lookalikes(paths.columns, function(column)
        return path_of(paths, column)
    end, function(index)
        return names_on(paths.targets[index])
    end)
    local columns = lists.map(paths.columns, function(column, index)
        local target, is_text = paths.targets[index], column.type.kind == "string"
        return {
            name = c.string(column.name),
            path = c.string(path_of(paths, column)),
            step = target.step.number,
            attribute = name_members(target.attribute),
            drops_layout = is_text and source.options.trim ~= false and not target.attribute,
            is_text = is_text,
            is_optional = column.optional,
            is_fallback = column.is_fallback,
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
