-- Checks an input: its columns, its source and where its bad rows go.
local columns = require("check.columns")
local diagnostics = require("diagnostics")
local endpoints = require("check.endpoints")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local options = require("options")
local types = require("types")
local words = require("spec.words")

local inputs = {}

---@param flow Flow
---@return Flow
local function bad_rows_of(flow)
    local function column(name, type, nullable)
        return { name = name, type = type, nullable = nullable, place = flow.place }
    end
    return graph.flow(flow.name .. ".bad_rows", flow.place, {
        column("file", types.string, false),
        column("line", types.int, false),
        column("column", types.string, true),
        column("reason", types.string, false),
        column("text", types.string, false),
    })
end

---What one member of a union puts in each of its columns.
---@param union Flow
---@param member Flow
---@param place Place
---@param report Report
---@return Expr[]?
local function union_columns(union, member, place, report)
    local refs = graph.refs(member)
    local fed = lists.map(union.columns, function(column)
        local name = column.at or column.name
        local ref = lists.find(refs, function(ref)
            return ref.name == name
        end)
        if not ref then
            local hint = diagnostics.suggest(name, lists.pluck(refs, "name"))
            report:error(place, "'%s' has no column '%s'%s", member.name, name, hint)
        elseif expr.common_type(ref.type, column.type) ~= column.type then
            local message = "'%s.%s' is %s, which the union's %s cannot hold"
            report:error(place, message, member.name, name, ref.type.name, column.type.name)
        elseif column.default or column.formats then
            report:error(column.place, "a union's columns take no 'default' or 'format': its flows have read them")
        elseif ref.nullable and not column.nullable then
            report:error(place, "'%s.%s' may be null, but the union declares it not null", member.name, name)
        else
            return expr.convert(ref, column.type)
        end
        return nil
    end)
    return #fed == #union.columns and fed or nil
end

---A union is a map from each of its members, one after another.
---@param flow Flow
---@param node Node
---@param context JobContext
local function check_union(flow, node, context)
    options.check(node, {}, context.report, true)
    local names, previous = options.flatten(node.body), nil
    if #names == 0 then
        context.report:error(node.place, 'a union needs flows, as in union { "a", "b" }')
    end
    flow.members = {}
    for _, name in ipairs(names) do
        local place = diagnostics.within(node.place, tostring(name))
        local member = context.flow(type(name) == "string" and name or options.describe(name), place)
        local fed = member and union_columns(flow, member, place, context.report)
        if member and fed then
            local map = graph.map(member, place)
            graph.output(map, flow, fed)
            map.follows, previous = previous, map
            table.insert(flow.members, member)
        end
    end
end

---@param node Node
---@param context JobContext
---@return Flow?  Nil if its columns are unknown.
function inputs.check(node, context)
    local report = context.report
    local given = options.check(node, words.input.options, report)
    local format = given.from and endpoints.format_of(given.from, "source", node.place, report)
    local more_options = format and format.source.column_options
    local declared = given.columns and columns.check(given.columns, more_options, node.place, report)

    local flow = graph.flow(node.name, node.place, {})
    flow.columns, flow.max_bad_rows = declared or {}, given.max_bad_rows
    context.name_flow(flow, given)
    if format and format.name == "union" then
        if given.bad_rows or given.after then
            report:error(node.place, "a union takes no 'bad_rows' or 'after': give them to its inputs")
        end
        check_union(flow, given.from, context)
    elseif format and declared then
        flow.source = endpoints.check(given.from, format, flow, given.after or {}, "source", context)
    else
        endpoints.check_options_alone(given.from, "source", report)
    end

    if given.bad_rows and #options.flatten({ given.bad_rows }) == 0 then
        report:error(diagnostics.within(node.place, "bad_rows"), "'bad_rows' needs a destination, such as csv { ... }")
    elseif given.bad_rows then
        flow.bad_rows = bad_rows_of(flow)
        endpoints.add_destinations(flow.bad_rows, "bad_rows", given.bad_rows, {}, context)
    elseif given.max_bad_rows then
        report:error(diagnostics.within(node.place, "max_bad_rows"), "'max_bad_rows' needs 'bad_rows', to put them in")
    end
    return declared and flow
end

return inputs
