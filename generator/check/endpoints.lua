-- Checks sources and destinations against their formats.
local c = require("c")
local diagnostics = require("diagnostics")
local formats = require("spec.formats")
local lists = require("lists")
local options = require("options")
local sinks = require("sinks")
local sources = require("formats.shared.sources")

local endpoints = {}

---@param node any
---@param role "source"|"destination"
---@param place Place
---@param report Report
---@return Format?
function endpoints.format_of(node, role, place, report)
    local format = options.is_node(node) and formats.find(node.word) or nil
    if format and format[role] then
        return format
    end
    local choices = lists.map(formats.names(), function(name)
        return assert(formats.find(name))[role] and name or nil
    end)
    local at = options.is_node(node) and node.place or place
    report:error(at, "%s is not a %s; the choices are %s", options.describe(node), role, table.concat(choices, ", "))
    return nil
end

---@param node Node
---@param format Format
---@param flow Flow
---@param after string[]
---@param role "source"|"destination"
---@param context CheckContext
---@return Endpoint?
function endpoints.check(node, format, flow, after, role, context)
    local descriptor = format[role]
    local values, sound = options.check(node, descriptor.options, context.report, descriptor.takes_items)
    if not sound then
        return nil
    end
    ---@type Endpoint
    local endpoint = {
        format = format,
        options = values,
        items = options.items(node.body),
        place = node.place,
        flow = flow.name,
        columns = lists.filter(flow.columns, function(column)
            return not column.from
        end),
        id = ("%s_%s%d"):format(c.identifier(flow.name), format.name, #context.job.endpoints + 1),
        after = after,
        is_output = role == "destination",
    }
    table.insert(context.job.endpoints, endpoint)
    if role == "source" then
        sources.check(endpoint, context)
        sources.check_origins(endpoint, flow.columns, context.report)
    end
    if descriptor.check then
        descriptor.check(endpoint, context)
    end
    return endpoint
end

---Gives a flow a sink for each destination that an option lists.
---@param flow Flow
---@param option string
---@param given? table
---@param after string[]
---@param context CheckContext
function endpoints.add_destinations(flow, option, given, after, context)
    local place = diagnostics.within(flow.place, option)
    if given and not options.is_node(given) and #lists.keys(given) > 0 then
        context.report:error(place, "'%s' takes a destination such as csv { ... }, not a plain table", option)
        return
    end
    for _, node in ipairs(options.flatten({ given })) do
        local format = endpoints.format_of(node, "destination", place, context.report)
        local endpoint = format and endpoints.check(node, format, flow, after, "destination", context)
        if endpoint then
            sinks.add(endpoint.split and "split" or "destination", flow, { endpoint = endpoint })
        end
    end
end

---Where a flow's columns are unsound, its endpoints can still be checked this far.
---@param given? table
---@param role "source"|"destination"
---@param report Report
function endpoints.check_options_alone(given, role, report)
    for _, node in ipairs(options.flatten({ given })) do
        local descriptor = options.is_node(node) and (formats.find(node.word) or {})[role]
        if descriptor then
            options.check(node, descriptor.options, report, descriptor.takes_items)
        end
    end
end

return endpoints
