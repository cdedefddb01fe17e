-- `define "name" { ... }`: a named expression. Each call is checked as its text, with the call's arguments in it, so
-- that joins, aggregates and functions that need a constant see through the name.
local checker = require("expr.checker")
local diagnostics = require("diagnostics")
local lists = require("lists")
local nodes = require("expr.nodes")
local options = require("options")
local parser = require("expr.parser")
local user_functions = require("expr.user_functions")

local defines = {}

---@type table<string, Option>
defines.options = {
    args = { is = "strings", default = {}, doc = 'Its arguments, each "name type".' },
    as = { is = "string", required = true, doc = "The expression, over its arguments and the job's parameters." },
}

-- A define that uses another twice, or an argument twice, doubles at each level.
local MOST_PARTS = 10000
local DEEPEST_NESTING = 100

---@class Define: Function
---@field params { name: string, type: Type }[]
---@field text string
---@field place Place
---@field is_checked? boolean
---@field has_faults? boolean  They have been reported. The defines that use it have them too.

---A define whose text is being checked.
---@class Expansion
---@field define Define
---@field outer? Expansion
---@field depth integer
---@field budget { parts: integer, place: Place, name: string, is_refused?: boolean }  Of the outermost call.

---@class Checking
---@field expansion? Expansion

---@param text string
---@param define Define
---@param report Report
---@return { name: string, type: Type }?
local function parse_param(text, define, report)
    local place = diagnostics.within(define.place, text)
    local name, type_text = text:match("^%s*([%a_\128-\255][%w_\128-\255]*)%s+(%a.-)%s*$")
    if not name then
        report:error(place, 'write an argument as "name type"')
    elseif lists.index_of(lists.pluck(define.params, "name"), name:lower()) then
        report:error(place, "there is an argument '%s' already", name)
    end
    local type = name and user_functions.parse_type(type_text, place, report)
    return type and { name = name:lower(), type = type }
end

---Checks a define's text. It is parsed afresh, since a random() is told from another by its place.
---@param define Define
---@param checking Checking  Of the call.
---@param budget table
---@param argument fun(index: integer, place: Place, inner: Checking): Expr?
---@return Expr?
local function check_text(define, checking, budget, argument)
    local report, outer = checking.report, checking.expansion
    local inner = {} ---@type table
    for field, value in pairs(checking) do
        inner[field] = value
    end
    inner.known = {}
    inner.expansion = { define = define, outer = outer, depth = (outer and outer.depth or 0) + 1, budget = budget }
    inner.scope = setmetatable({}, { __index = checking.scope })
    local function refuse(name, place, hint)
        report:error(place, "'%s' is not an argument of '%s'%s", name, define.name, hint)
    end
    function inner.scope.column(qualifier, name, place)
        local names = lists.pluck(define.params, "name")
        local index = not qualifier and lists.index_of(names, name:lower())
        if index then
            return argument(index, place, inner)
        end
        local hint = not qualifier and diagnostics.suggest(name, names) or ""
        refuse(qualifier and qualifier .. "." .. name or name, place, hint ~= "" and hint or "; pass a column as one")
        return nil
    end
    function inner.scope.star(star)
        refuse(star.flow .. ".*", star.place, "")
    end
    local ast = parser.parse(define.text, define.place, report)
    local e = ast and checker.check_within(ast, inner)
    for _ in pairs(inner.known) do
        budget.parts = budget.parts + 1
    end
    return e
end

---Checks a define by itself, once, so that a fault in it is not reported for each call.
---@param define Define
---@param job Job
---@param report Report
---@param expansion? Expansion  The one that needs it.
local function check_alone(define, job, report, expansion)
    if define.is_checked or define.has_faults then
        return
    end
    local errors_before, scope = report.error_count, { job = job, aggregates = true, windows = true }
    local alone = { scope = scope, report = report, sizes = {}, expansion = expansion }
    local budget = { parts = 0, place = define.place, name = define.name }
    check_text(define, alone --[[@as Checking]], budget, function(index, place)
        local param = define.params[index]
        local stand_in = { kind = "ref", ref = param, name = param.name, type = param.type, place = place, args = {} }
        stand_in.nullable, stand_in.is_argument = true, true
        return stand_in
    end)
    define.is_checked, define.has_faults = true, budget.is_refused or report.error_count > errors_before
end

---@param define Define
---@param expansion? Expansion
---@return string?  Why the define cannot be used within the expansion.
local function nesting_problem(define, expansion)
    if expansion and expansion.depth >= DEEPEST_NESTING then
        return ("defines use one another more than %d deep"):format(DEEPEST_NESTING)
    end
    local cycle = { define.name }
    while expansion do
        if expansion.define == define then
            local message = "a define cannot use itself: '%s' uses '%s'"
            return message:format(define.name, table.concat(cycle, "', which uses '"))
        end
        table.insert(cycle, 1, expansion.define.name)
        expansion = expansion.outer
    end
    return nil
end

---@param e Expr
---@return boolean
local function is_over_rows(e)
    return e.kind == "aggregate" or e.kind == "window"
end

---@param e Expr
---@return boolean
local function is_random(e)
    return e.definition ~= nil and e.definition.volatile == true
end

---@type table<Expr, boolean>
local known_to_draw = setmetatable({}, { __mode = "k" })

---Remembers its answers, as nested calls ask again about the same large arguments.
---@param e Expr
---@return boolean
local function draws(e)
    if known_to_draw[e] == nil then
        known_to_draw[e] = is_random(e) or lists.find(e.args, draws) ~= nil
    end
    return known_to_draw[e]
end

---Has messages about the result point at the call. A random value keeps the place that tells it from others.
---@param body Expr
---@param place Place
---@return Expr
local function placed(body, place)
    local copy = {}
    for field, value in pairs(body) do
        copy[field] = value
    end
    copy.place = is_random(body) and body.place or place
    return copy
end

---Draws first the arguments' random values that the body repeats, since what a branch computes is not kept after it.
---@param call Call
---@param body Expr
---@param args Expr[]
---@return Expr?
local function draw_once(call, body, args)
    if not lists.find(args, draws) then
        return body
    end
    local uses, drawn = {}, {}
    for _, arg in ipairs(args) do
        nodes.find(arg, function(node)
            if is_random(node) then
                uses[nodes.identity(node)] = 0
            end
        end)
    end
    nodes.find(body, function(node)
        local identity = is_random(node) and nodes.identity(node)
        if uses[identity] then
            uses[identity] = uses[identity] + 1
            drawn[#drawn + 1] = uses[identity] == 2 and node or nil
        end
    end)
    if #drawn > 0 and nodes.find(body, is_over_rows) then
        local message = "'%s' would draw this again for an aggregate or a window; name it with let"
        return call:refuse(drawn[1], message, call.row.name)
    end
    return #drawn > 0 and call:delegate_all("drawn once", lists.extend({ body }, drawn)) or body
end

---@param call Call
---@param args Expr[]
---@param budget table
---@param asts Ast[]  Of the arguments.
---@param checking Checking
---@return Expr?
local function substitute(call, args, budget, asts, checking)
    local define = call.row --[[@as Define]]
    local first_entry = #call.report.entries + 1
    local body = check_text(define, checking, budget, function(index, _, inner)
        if inner.inside ~= checking.inside and nodes.find(args[index], is_over_rows) then
            local inside, known = checking.inside, checking.known -- It is checked again where it now stands.
            checking.inside, checking.known = inner.inside, {}
            local may_stand = checker.check_within(asts[index], checking)
            checking.inside, checking.known = inside, known
            return may_stand and args[index]
        end
        return args[index]
    end)
    if not (checking.expansion or budget.is_refused) then
        for index = first_entry, #call.report.entries do
            call.report.entries[index]:note(call.place, "in this call of '%s'", define.name)
        end
    end
    return body
end

---@param call Call
---@param given Expr[]
---@param asts Ast[]
---@param checking Checking
---@return Expr?
local function expand(call, given, asts, checking)
    local define = call.row --[[@as Define]]
    local outer = checking.expansion
    local problem = nesting_problem(define, outer)
    if problem then
        return call:refuse(call, "%s", problem)
    end
    check_alone(define, call.job, call.report, outer)
    local budget = outer and outer.budget or { parts = 0, place = call.place, name = define.name }
    budget.is_refused = budget.is_refused or define.has_faults
    if budget.is_refused then
        return nil
    elseif #given ~= #define.params then
        return call:refuse_count(given)
    end
    local args = call:demand_all(given, function(index)
        return define.params[index].type
    end)
    if not args then
        return nil
    end
    local body = substitute(call, args, budget, asts, checking)
    if
        not budget.is_refused
        and math.max(budget.parts, body and nodes.size(body, checking.sizes) or 0) > MOST_PARTS
    then
        budget.is_refused = true
        local message = "written out, '%s' has more than %d parts; name some of its values with let"
        return call:refuse(budget, message, budget.name, MOST_PARTS)
    end
    return body and draw_once(call, placed(body, call.place), args)
end

---Checks a declaration, and adds it to `job.functions`.
---@param node Node
---@param context CheckContext
function defines.declare(node, context)
    local report, errors_before = context.report, context.report.error_count
    if not user_functions.check_name(node, context) then
        return
    end
    local given = options.check(node, defines.options, report)
    local define = { name = node.name:lower(), params = {}, text = given.as, place = node.place, expand = expand }
    for _, text in ipairs(given.args) do
        define.params[#define.params + 1] = parse_param(text, define, report)
    end
    define.usage = ("%s(%s)"):format(define.name, table.concat(lists.pluck(define.params, "name"), ", "))
    define.has_faults = report.error_count > errors_before
    context.job.functions[define.name] = define
end

---Checks the texts, once every parameter and function is declared.
---@param context CheckContext
function defines.check_all(context)
    for _, name in ipairs(lists.keys(context.job.functions)) do
        local row = context.job.functions[name]
        if row.expand then
            check_alone(row --[[@as Define]], context.job, context.report)
        end
    end
end

return defines
