-- Checks the steps of a map. Each adds what it names to the scope of those after it.
local Scope = require("check.scope")
local diagnostics = require("diagnostics")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local options = require("options")
local words = require("spec.words")

---@alias StepChecker fun(node: Node, scope: MapScope, context: JobContext): Step

---@type StepChecker
local function check_join(node, scope, context)
    local given = options.check(node, words[node.word].options, context.report)
    local name, lookup = given.as or node.name, context.flow(node.name, node.place)
    ---@type Step
    local step = {
        kind = "join",
        word = node.word,
        place = node.place,
        name = name,
        lookup = lookup,
        match = given.match or "all",
        bindings = {},
    }
    if lists.index_of(scope.qualifiers, name) then
        context.report:error(node.place, "'%s' is already in this map; give this use another name with 'as'", name)
        lookup = nil
    end
    scope.incomplete = scope.incomplete or not lookup
    if lookup then
        step.bindings = graph.bindings(lookup, name, step)
        scope:add(step.bindings)
    end
    step.on = given.on and scope:condition(given.on, node.place)
    return step
end

---@param node Node
---@param report Report
---@return string[]
local function texts_of(node, report)
    options.check(node, {}, report, true)
    local items = options.flatten(node.body)
    local texts = lists.filter(items, function(item)
        return type(item) == "string"
    end)
    if #texts < #items or #texts == 0 then
        report:error(node.place, "%s takes a list of expressions, each in quotes", node.word)
    end
    return texts
end

---@type StepChecker
local function check_let(node, scope, context)
    local step, report = { kind = "let", place = node.place, bindings = {} }, context.report
    for _, text in ipairs(texts_of(node, report)) do
        local item = expr.parse_item(text, node.place, report)
        local place = diagnostics.within(node.place, text)
        if item and not item.alias then
            report:error(place, 'write a value as "expression as name"')
        end
        local value = item and item.alias and Scope.typed(expr.check(item.ast, scope:for_checker(), report))
        local earlier = item and value and scope:candidates(nil, item.alias)[1]
        if item and earlier and earlier.expr and earlier.name == item.alias then
            report
                :error(place, "'%s' is already a value of this map", item.alias)
                :note(earlier.place, "it is named here")
        elseif item and value then
            local binding = {
                name = item.alias,
                type = value.type,
                nullable = value.nullable,
                step = step,
                expr = value,
                place = place,
            }
            table.insert(step.bindings, binding)
            scope:add({ binding })
        else
            scope.incomplete = true
        end
    end
    return step
end

---@type StepChecker
local function check_where(node, scope)
    return { kind = "where", place = node.place, bindings = {}, condition = scope:condition(node.name, node.place) }
end

---@type StepChecker
local function check_unique(node, scope, context)
    local key = lists.map(texts_of(node, context.report), function(text)
        local ast = expr.parse(text, node.place, context.report)
        return ast and Scope.typed(expr.check(ast, scope:for_checker(), context.report))
    end)
    return { kind = "unique", place = node.place, bindings = {}, key = key }
end

---@type table<string, StepChecker>
return {
    inner_join = check_join,
    left_join = check_join,
    cross_join = check_join,
    let = check_let,
    where = check_where,
    unique = check_unique,
}
