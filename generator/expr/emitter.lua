-- Emits a checked expression as straight-line C, with a named constant for each step.
-- A null's value is its type's zero, so what cannot fail is computed without a branch.
local c = require("c")
local functions = require("expr.functions")
local lists = require("lists")
local nodes = require("expr.nodes")

local emitter = {}

local LONGEST_QUOTED_EXPRESSION = 80
local MOST_CHEAP_CALLS = 16

---@class Emitter
---@field code Code
---@field unit Unit
---@field private numbers table<any, integer>  One number for all the nodes that are the same.
---@field private count integer
---@field private known table<integer, Value>  What has been computed on every path to here.
---@field private learnt integer[]             The keys of `known`, oldest first.
local Emitter = {}
Emitter.__index = Emitter

---@param key any
---@return integer
function Emitter:intern(key)
    if not self.numbers[key] then
        self.count = self.count + 1
        self.numbers[key] = self.count
    end
    return self.numbers[key]
end

---Numbers a tree. Its refs are read here, before any branch, so that what `read` declares stays in scope.
---@param e Expr
---@return integer
function Emitter:number(e)
    if not self.numbers[e] then
        local parts = { self:intern(nodes.identity(e)) }
        for index, arg in ipairs(e.kind ~= "ref" and e.args or {}) do
            parts[index + 1] = self:number(arg)
        end
        local number = self:intern(table.concat(parts, ","))
        self.numbers[e] = number
        if e.kind == "ref" and not self.known[number] then
            self.known[number] = self.code.read(e)
        end
    end
    return self.numbers[e]
end

---@param format string
---@param ... any
function Emitter:line(format, ...)
    self.code:line(format, ...)
end

---Names a C expression.
---@param c_type string
---@param hint string
---@param expression string
---@return string
function Emitter:constant(c_type, hint, expression)
    local name = self.code:temp(hint)
    self:line(c_type:find("%*$") and "%sconst %s = %s;" or "const %s %s = %s;", c_type, name, expression)
    return name
end

---Declares a count of the random values that one call has given in a chunk (tenon/functions/random.h).
---@return string
function Emitter:draw_count()
    local name = self.unit:name("draws")
    table.insert(self.unit:list("counts"), name .. ",")
    table.insert(self.code.draws, name)
    return name
end

---Keeps the compiler from warning of a value that is computed only for its errors or its null flag.
---@param expression? string
function Emitter:ignore(expression)
    if expression and expression:find("_%d+%f[%W]") then
        self:line("(void)(%s);", expression)
    end
end

---Abandons the row unless the C condition holds, and adds the user's words for `e` to the error.
---@param condition string
---@param e Expr
function Emitter:require(condition, e)
    assert(functions.can_fail(e), e.name .. " can fail, and its row must say so")
    local place = e.place or {}
    local words = (place.text and place.text:sub(place.from or 1, place.to) or e.name):gsub("%s+", " ")
    local cut = utf8.len(words) and utf8.offset(words, LONGEST_QUOTED_EXPRESSION)
    words = cut and cut < #words and words:sub(1, cut - 1) .. "..." or words
    local blame = self.unit.job.computes_on_secret and "tn_fn_blame_discreetly" or "tn_fn_blame"
    self.unit:include("tenon/functions/error.h")
    self:line("if (TN_UNLIKELY(!%s)) {\n%s(ev, %s);\n%s\n}", condition, blame, c.string(words), self.code:fail())
end

---Emits code that may be skipped, so that nothing after it relies on what it computed.
---@param emit fun()
function Emitter:conditionally(emit)
    local mark = #self.learnt
    emit()
    while #self.learnt > mark do
        self.known[table.remove(self.learnt)] = nil
    end
end

---@class Choice
---@field take fun(condition: string?, value: string, null: string?)  Ends with this result, if the condition holds.
---@field otherwise fun(value: string, null: string?)

---Emits steps that may end early with a result.
---@param type Type
---@param hint string
---@param steps fun(choice: Choice)  Must end with `otherwise`.
---@return Value
function Emitter:choose(type, hint, steps)
    local result = self.code:temp(hint)
    local null, done, jumps, nullable = result .. "_null", result .. "_done", false, false
    self:line("%s %s;", type.c, result)
    local declaration = #self.code.lines
    local function assign(value, is_null)
        self:line("%s = %s;", result, value)
        if is_null then
            nullable = true
            self:line("%s = %s;", null, is_null)
        end
    end
    local function take(condition, value, is_null)
        if condition then
            self:line("if (%s) {", condition)
        end
        assign(value, is_null)
        self:line("goto %s;%s", done, condition and "\n}" or "")
        jumps = true
    end
    self:conditionally(function()
        steps({ take = take, otherwise = assign })
    end)
    if jumps then
        self:line("%s:;", done)
    end
    if nullable then
        self.code.lines[declaration] = ("%s %s;\nbool %s = false;"):format(type.c, result, null)
    end
    return { type = type, value = result, null = nullable and null or nil }
end

---A C condition for any of the values being null, or nil if none can be.
---@param values Value[]
---@param hint string
---@return string?
function Emitter:any_null(values, hint)
    local flags, seen = {}, {}
    for _, value in ipairs(values) do
        if value.null and not seen[value.null] then
            seen[value.null] = true
            table.insert(flags, value.null)
        end
    end
    return #flags > 1 and self:constant("bool", hint .. "_null", table.concat(flags, " || ")) or flags[1]
end

---@param e Expr
---@return Value[]
function Emitter:arguments(e)
    return lists.map(e.args, function(arg)
        return self:value(arg)
    end)
end

---@param spelling Spelling
---@param ... any  What it takes, if it is a function.
---@return string
local function spelled(spelling, ...)
    return type(spelling) == "function" and spelling(...) or spelling --[[@as string]]
end

---Applies C to values, unless one of them is null.
---@param e Expr
---@param values Value[]
---@param spelling Spelling
---@param null_on_failure? boolean
---@return Value
function Emitter:apply(e, values, spelling, null_on_failure)
    local code, row, type = self.code, functions.of(e), e.type
    local hint = row.hint or e.name
    local null = self:any_null(values, hint)
    local start = #code.lines
    local template = spelled(spelling, e, self, values)
    if template == "$1" and values[1].type.c == type.c and #code.lines == start then
        return { type = type, value = values[1].value, null = null }
    end
    local name, fails = code:temp(hint), false
    -- One pass, so that a `$` in the user's text is never taken for a hole.
    local text = template:gsub("%$(%w+)", function(hole)
        fails = fails or hole == "out"
        return hole == "out" and "&" .. name or values[tonumber(hole)].value
    end)
    if not fails and #code.lines == start then
        local and_known = Emitter.all_cheap({ e }) and "(!%s) & (bool)(%s)" or "!%s && (%s)" -- The first has no branch.
        local unless_null = type.kind == "bool" and and_known or "%s ? " .. type.zero .. " : %s"
        self:line("const %s %s = %s;", type.c, name, null and unless_null:format(null, text) or text)
        return { type = type, value = name, null = null }
    end
    local head = ("%s %s = %s;"):format(type.c, name, type.zero)
    local failed = fails and null_on_failure and name .. "_null"
    head = failed and ("%s\nbool %s = true;"):format(head, failed) or head
    table.insert(code.lines, start + 1, null and ("%s\nif (!%s) {"):format(head, null) or head)
    if failed then
        self:line("%s = !%s;\nif (%s)\n%s = %s;", failed, text, failed, name, type.zero)
    elseif fails then
        self:require(text, e)
    else
        self:line("%s = %s;", name, text)
    end
    if null then
        self:line("}")
    end
    return { type = type, value = name, null = failed or null }
end

---Makes a C expression safe to use as an operand.
---@param expression? string
---@return string?
local function operand(expression)
    local bare = (expression or ""):gsub("%b()", ""):gsub("%b[]", ""):gsub("%->", ".")
    return expression and (bare:find("^[%w_.]*$") and expression or "(" .. expression .. ")")
end

---@param e Expr
---@return Value
function Emitter:compute(e)
    if e.kind == "literal" or e.kind == "param" then
        return { type = e.type, value = e.c, null = e.kind == "literal" and not e.text and "true" or nil }
    end
    assert(e.kind == "call", "aggregates and windows are replaced before they are emitted")
    local row = functions.of(e)
    if row.header then
        self.unit:include(row.header)
    end
    if row.emit then
        return row.emit(e, self)
    end
    return self:apply(e, self:arguments(e), assert(e.signature and e.signature[2] or row.c))
end

---@param e Expr
---@return Value
function Emitter:value(e)
    local number = self:number(e)
    if not self.known[number] then
        self.known[number] = self:compute(e)
        table.insert(self.learnt, number)
    end
    local value = self.known[number]
    return { type = e.type, value = operand(value.value), null = operand(value.null), text = value.text }
end

---A C condition that holds when `e` is true: neither false nor null.
---@param e Expr
---@return string
function Emitter:truth(e)
    local row = e.kind == "call" and not self.known[self:number(e)] and functions.of(e)
    if row and row.truth then
        return row.truth(e, self)
    end
    local value = self:value(e)
    if row and row.emit then
        self:ignore(value.null)
    end
    return value.value
end

---Whether evaluating these when they are not needed costs less than a branch.
---@param list Expr[]
---@return boolean
function Emitter.all_cheap(list)
    local pending, calls = lists.extend({}, list), 0
    while #pending > 0 do
        local e = table.remove(pending)
        if e.kind == "call" then
            calls = calls + 1
            local compares_text = e.args[2] and e.args[2].type.kind == "string"
            if calls > MOST_CHEAP_CALLS or not functions.of(e).cheap or compares_text then
                return false
            end
            lists.extend(pending, e.args)
        end
    end
    return #list <= MOST_CHEAP_CALLS
end

---@param e Expr
---@param code Code
---@return Emitter
local function start(e, code)
    local self =
        setmetatable({ code = code, unit = code.unit, numbers = {}, count = 0, known = {}, learnt = {} }, Emitter)
    self:number(e)
    return self
end

---@param e Expr
---@param code Code
---@return Value
function emitter.emit(e, code)
    return e.kind == "ref" and code.read(e) or start(e, code):value(e)
end

---@param e Expr
---@param code Code
---@return string
function emitter.emit_condition(e, code)
    return start(e, code):truth(e)
end

return emitter
