-- Checks a union: a map from each of its members, one after another.
local columns = require("check.columns")
local diagnostics = require("diagnostics")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local nodes = require("expr.nodes")
local options = require("options")

local unions = {}

---@class Member
---@field flow Flow
---@field place Place

---@param node Node
---@param context JobContext
---@return Member[]?  Nil if any is unsound.
function unions.members(node, context)
    options.check(node, {}, context.report, true)
    local names = options.flatten(node.body)
    if #names == 0 then
        context.report:error(node.place, 'a union needs flows, as in union { "a", "b" }')
    end
    local members = lists.map(names, function(name)
        local place = diagnostics.within(node.place, tostring(name))
        local flow = context.flow(type(name) == "string" and name or options.describe(name), place)
        return flow and { flow = flow, place = place }
    end)
    return #names > 0 and #members == #names and members or nil
end

---The columns of a union that declares none: all that its members have, each of a type that holds all of theirs.
---@param members Member[]
---@param place Place
---@param report Report
---@return FlowColumn[]?
function unions.infer_columns(members, place, report)
    local list, named = {}, {}
    for _, member in ipairs(members) do
        for _, own in ipairs(member.flow.columns) do
            if not named[own.name] then
                named[own.name] = { name = own.name, type = own.type, nullable = false, place = place, fed_by = {} }
                table.insert(list, named[own.name])
            end
            local column = named[own.name]
            local type = expr.common_type(column.type, own.type)
            if not type then
                local message = "'%s.%s' is %s, but the flows before it have %s; cast one in a map"
                report:error(member.place, message, member.flow.name, own.name, own.type.name, column.type.name)
                return nil
            end
            column.type, column.nullable = type, column.nullable or own.nullable
        end
    end
    columns.check_names(list, place, "", report)
    return list
end

---What one member puts in one of the union's columns.
---@param column Column
---@param member Member
---@param refs table<string, Expr>  The member's, by name.
---@param report Report
---@return Expr?
local function column_from(column, member, refs, report)
    local names, flow = lists.extend({ column.at or column.name }, column.also_at or {}), member.flow.name
    local ref = lists.map(names, function(name)
        return refs[name]
    end)[1]
    local default = column.default and nodes.literal(column.type, column.default, column.place)
    if not ref and column.optional then
        return default or nodes.null(column.type, column.place)
    elseif not ref then
        local mend = "; declare the union's columns, with optional = true for those that a flow may lack"
        local hint = column.options and diagnostics.suggest(names[1], lists.keys(refs)) or mend
        report:error(member.place, "'%s' has no column '%s'%s", flow, table.concat(names, "' or '"), hint)
    elseif expr.common_type(ref.type, column.type) ~= column.type then
        local message = "'%s.%s' is %s, which the union's %s cannot hold"
        report:error(member.place, message, flow, ref.name, ref.type.name, column.type.name)
    elseif ref.nullable and default then
        return expr.call("coalesce", { expr.convert(ref, column.type), default }, column.place)
    elseif ref.nullable and not column.nullable then
        report:error(member.place, "'%s.%s' may be null, but the union declares it not null", flow, ref.name)
    else
        return expr.convert(ref, column.type)
    end
    return nil
end

---@param union Flow
---@param members Member[]
---@param report Report
function unions.connect(union, members, report)
    for _, column in ipairs(union.columns) do
        for _, option in ipairs({ "format", "from", "implied", "nulls" }) do
            if (column.options or {})[option] then
                report:error(column.place, "a union's columns take no '%s': give it to those of its inputs", option)
            end
        end
    end
    union.members = {}
    local previous
    for _, member in ipairs(members) do
        local refs = {}
        for _, ref in ipairs(graph.refs(member.flow)) do
            refs[ref.name] = ref
        end
        local fed = lists.map(union.columns, function(column)
            return column_from(column, member, refs, report)
        end)
        if #fed == #union.columns then
            local map = graph.map(member.flow, member.place)
            graph.output(map, union, fed)
            map.follows, previous = previous, map
            table.insert(union.members, member.flow)
        end
    end
end

return unions
