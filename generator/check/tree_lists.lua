-- Checks the `on` of each loop that takes its rows from another flow, and splits it into keys and other terms.
local Scope = require("check.scope")
local diagnostics = require("diagnostics")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")

---@param e Expr
---@param name string
---@return Expr?  A column of that flow.
local function reads(e, name)
    return graph.find(e, function(node)
        return node.kind == "ref" and node.ref.qualifier == name
    end)
end

---@param list TreeList
---@param term Expr
---@param parent string
---@param report Report
local function add_term(list, term, parent, report)
    local own, other = term.args[1], term.args[2]
    if term.kind == "call" and term.name == "and" then
        for _, arg in ipairs(term.args) do
            add_term(list, arg, parent, report)
        end
    elseif not (reads(term, list.name) and reads(term, parent)) then
        table.insert(assert(reads(term, parent) and list.parent_terms or list.own_terms), term)
    else
        if other and reads(own, parent) then
            own, other = other, own
        end
        local is_equality = term.name == "=" or term.name == "is not distinct from"
        if not is_equality or reads(own, parent) or reads(other, list.name) then
            local message =
                "a loop's rows meet their parent by equalities; for other tests, join '%s' to '%s' in a map first"
            return report:error(term.place, message, list.flow.name, parent)
        end
        local stored, probe = expr.comparable(own, other)
        table.insert(list.keys, { stored = stored, probe = probe, nulls_match = term.name ~= "=" })
    end
end

---The rows of one group share its lists, so only what they have in common may choose those.
---@param list TreeList
---@param condition Expr
---@param parent Flow
---@param report Report
local function check_shared(list, condition, parent, report)
    local stray = graph.find(condition, function(node)
        local column = node.kind == "ref" and node.ref.qualifier ~= list.name and node.ref.column
        local index = column and lists.index_of(parent.columns, column)
        return index and not lists.find(list.shared, function(leaves)
            return leaves[index]
        end)
    end)
    if stray then
        report:error(
            stray.place,
            "'%s' can differ within the group that holds this loop; make it a leaf there",
            stray.name
        )
    end
end

---@param list TreeList
---@param parent Flow
---@param parent_name string
---@param context JobContext
local function check_list(list, parent, parent_name, context)
    local scope, report = Scope.new(context), context.report
    list.keys, list.own_terms, list.parent_terms = {}, {}, {}
    if list.name:lower() == parent_name:lower() then
        local message = "'%s' is this loop's parent too; give this use another name with 'as'"
        return report:error(diagnostics.within(list.place, list.name), message, list.name)
    elseif not list.on and not (list.shared and #list.shared == 1) then
        report:error(list.place, "this loop needs 'on', to say which rows of '%s' a parent takes", list.flow.name)
    end
    scope:add(graph.bindings(parent, parent_name))
    scope:add(graph.bindings(list.flow, list.name))
    scope.unknown_flow = ("is neither this loop's flow, '%s', nor its parent's, '%s'"):format(list.name, parent_name)
    local condition = list.on and scope:condition(list.on, list.place)
    if condition then
        add_term(list, condition, parent_name, report)
    end
    if condition and list.shared then
        check_shared(list, condition, parent, report)
    end
    for _, inner in ipairs(list.lists) do
        check_list(inner, list.flow, list.name, context)
    end
end

---@param context JobContext
return function(context)
    for _, endpoint in ipairs(context.job.endpoints) do
        local flow = lists.find(context.job.flows, function(each)
            return each.name == endpoint.flow
        end)
        for _, list in ipairs(endpoint.lists or {}) do
            if flow then
                check_list(list, flow, flow.name, context)
            else
                context.report:error(list.place, "a tree of bad rows cannot take rows from another flow")
            end
        end
    end
end
