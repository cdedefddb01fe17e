-- Types a Java expression and translates it. Calls are in methods.lua and routines.lua.
--
-- Where Java would throw on a null, the job died and gave no rows, so no guard is written and the result is null.
local lists = require("lists")
local methods = require("talend.java.methods")
local obstacle = require("talend.obstacle")
local parser = require("talend.java.parser")
local routines = require("talend.java.routines")
local terms = require("talend.terms")
local values = require("talend.java.values")

local expressions = {}

---What an expression can see.
---@class JavaScope
---@field notes ImportNotes
---@field contexts Contexts
---@field column? fun(flow: string, name: string): Term?
---@field row_number? fun(sequence: string): Term  Counts the times that the whole expression is evaluated.
---@field catches_errors? boolean                  Rows on which Java throws have somewhere to go.

---@class JavaTranslator
---@field scope JavaScope
---@field notes ImportNotes
---@field present table<string, integer>  The texts of terms that a test around this place has shown not to be null.
---@field branches integer                How many conditions decide whether this place is evaluated.
local Translator = {}
Translator.__index = Translator

local CAST_CLASSES =
    { int = "Integer", long = "Long", short = "Short", byte = "Byte", float = "Float", double = "Double" }
local LIBRARY_PACKAGES = { [""] = true, routines = true, ["java.lang"] = true, ["java.math"] = true }
local OPPOSITES = { ["<"] = ">=", [">"] = "<=", ["<="] = ">", [">="] = "<" }

---Says that Java throws here for some rows, where Tenon gives a value.
---@param cause string
function Translator:may_throw(cause)
    obstacle.unless(
        not self.scope.catches_errors,
        "an exception that the tMap catches",
        "%s is no error in Tenon",
        cause
    )
    self.notes:differs(("Talend's job died on %s. Tenon's goes on, as SQL does."):format(cause))
end

---A term that Java needs a value of.
---@param term Term
---@return Term
function Translator:value(term)
    if term.java == "null" then
        values.mismatch("null stands where a value is needed")
    elseif term.nullable then
        self:may_throw("a method or an operator applied to null")
    end
    return lists.with(term, { nullable = false })
end

---@param node JavaNode
---@return Term
function Translator:condition(node)
    local term = self:value(self:term(node))
    if term.java ~= "Boolean" then
        values.mismatch("%s stands where a boolean is needed", term.java)
    end
    return term
end

---Translates what is evaluated only after a test.
---@param known? string[]
---@param translate fun(self: JavaTranslator, node: JavaNode): Term
---@param node JavaNode
---@return Term
function Translator:branch(known, translate, node)
    local function count(step)
        self.branches = self.branches + step
        for _, text in ipairs(known or {}) do
            self.present[text] = (self.present[text] or 0) + step
        end
    end
    count(1)
    local term = translate(self, node)
    count(-1)
    return term
end

---@param operator string
---@param a Term
---@param b Term
---@return Term
function Translator:arithmetic(operator, a, b)
    if not (values.is_number(a) and values.is_number(b)) then
        values.mismatch("'%s' cannot take %s and %s", operator, a.java, b.java)
    end
    local class, left, right = values.promote(self:value(a), self:value(b))
    if OPPOSITES[operator] then
        local negated = terms.binary(terms.BOOL, left, OPPOSITES[operator], right)
        return lists.with(terms.binary(terms.BOOL, left, operator, right), { negated = negated })
    elseif class.type == "int" and operator ~= "/" and operator ~= "%" then
        self.notes:differs("Whole numbers have 64 bits, and overflow is an error. Java's wrapped round.")
    elseif class.type ~= "int" and operator == "/" then
        self.notes:differs("Division by zero is an error. Java gave Infinity or NaN.")
    end
    return terms.binary(class, left, operator == "/" and class.type == "int" and "//" or operator, right)
end

---@param a Term
---@param b Term
---@return Term
function Translator:same(a, b)
    if a.java == "null" or b.java == "null" then
        return terms.is_null(a.java == "null" and b or a)
    elseif not (a.primitive or b.primitive) then
        local mend = "Java compares the objects there, not their values; write = if their values were meant"
        obstacle.raise("== between objects", mend)
    elseif values.is_number(a) and values.is_number(b) then
        local _, left, right = values.promote(self:value(a), self:value(b))
        return terms.equal(left, right)
    elseif a.java ~= b.java then
        values.mismatch("== cannot take %s and %s", a.java, b.java)
    end
    a, b = self:value(a), self:value(b)
    if type(b.constant) == "boolean" then
        return b.constant and a or terms.negate(a)
    end
    return terms.equal(a, b)
end

---@param a Term
---@param b Term
---@return Term
function Translator:join_texts(a, b)
    a, b = values.shown(a, self.notes), values.shown(b, self.notes)
    if type(a.constant) == "string" and type(b.constant) == "string" then
        return terms.string(a.constant .. b.constant)
    elseif a.constant == "" or b.constant == "" then
        return terms.cast(a.constant == "" and b or a, terms.STRING)
    end
    return terms.binary(terms.STRING, a, "||", b)
end

---`a.compareTo(b) < 0` is `a < b`.
---@param operator string
---@param node JavaNode
---@return Term?
function Translator:ordering(operator, node)
    local call, zero = node.args[1], node.args[2]
    local is_comparison = call.kind == "call" and call.text == "compareTo" and #call.args == 1
    if not (is_comparison and zero.kind == "number" and zero.text == "0") then
        return nil
    end
    local a, b = self:value(self:term(call.target)), self:value(self:term(call.args[1]))
    if a.java ~= b.java then
        values.mismatch("compareTo cannot take %s and %s", a.java, b.java)
    elseif OPPOSITES[operator] then
        return terms.binary(terms.BOOL, a, operator, b)
    end
    return operator == "==" and terms.equal(a, b) or terms.negate(terms.equal(a, b))
end

---@type table<string, fun(translator: JavaTranslator, node: JavaNode): Term>
local KINDS = {}

function KINDS.string(_, node)
    obstacle.unless(utf8.len(node.text) and not node.text:find("%z"), "text that is not valid Unicode, or holds a zero")
    return terms.string(node.text)
end

function KINDS.character(translator, node)
    return lists.with(KINDS.string(translator, node), terms.typed(values.CLASSES.Character))
end

function KINDS.number(_, node)
    local digits, suffix = node.text:gsub("_", ""):lower():match("^(.-)([lfd]?)$")
    if digits:find("^%d+$") and (suffix == "" or suffix == "l") then
        local number = math.tointeger(tonumber(digits, digits:find("^0") and 8 or nil))
        local term = terms.int(obstacle.unless(number, "a number", node.text))
        return lists.with(term, { java = suffix == "l" and "Long" or nil })
    end
    local number = obstacle.unless(not digits:find("x") and suffix ~= "l" and tonumber(digits), "a number", node.text)
    local class = suffix == "f" and terms.FLOAT or terms.DOUBLE
    -- To Tenon, a number with no exponent is a decimal until it meets a double or a float.
    local type = digits:find("e") and "double" or digits:find("%.") and "decimal" or "int"
    local text = digits:gsub("^%.", "0."):gsub("%.$", ".0")
    local term = lists.with(terms.new(class, text), { type = type, constant = number })
    return suffix == "f" and terms.cast(term, class) or term
end

function KINDS.name(_, node)
    if node.text == "true" or node.text == "false" then
        return terms.bool(node.text == "true")
    end
    return obstacle.unless(node.text == "null" and terms.NULL, "a Java variable", "%s", node.text)
end

function KINDS.field(translator, node)
    local owner = obstacle.unless(parser.dotted(node.target), "a Java field", "%s", node.text)
    local variable = owner == "context" and translator.scope.contexts:use(node.text)
    local term = variable and terms.new(variable.typed, ":" .. variable.name)
        or translator.scope.column and translator.scope.column(owner, node.text)
        or routines.constants[owner:match("[^.]*$") .. "." .. node.text]
    obstacle.unless(term, "an unknown column", "%s.%s", owner, node.text)
    return (translator.present[term.text] or 0) > 0 and lists.with(term, { nullable = false }) or term
end

---@param name string  For a message.
---@param key string   In `methods.named`.
---@param nodes JavaNode[]
---@param receiver? Term
---@return Term
function Translator:apply(name, key, nodes, receiver)
    local overloads, args = obstacle.unless(methods.named[key], "the call " .. name), { receiver }
    for _, node in ipairs(nodes) do
        table.insert(args, self:term(node))
    end
    for _, overload in ipairs(overloads) do
        local taken = methods.match(overload.signature, args, self)
        if taken then
            return overload.build(self, table.unpack(taken))
        end
    end
    return obstacle.unless(nil, "the call " .. name, "with %s", table.concat(lists.pluck(args, "java"), ", "))
end

function KINDS.call(translator, node)
    local owner = parser.dotted(node.target) or ""
    local package, class = owner:match("^(.-)%.?([^.]*)$")
    obstacle.unless(owner ~= "globalMap", "globalMap")
    obstacle.unless(node.target, "a user routine", "%s", node.text)
    if owner ~= "" and LIBRARY_PACKAGES[package] then
        obstacle.unless(routines.classes[class], "a user routine", "%s.%s", class, node.text)
        local name = class .. "." .. node.text
        return translator:apply(name, name, node.args)
    end
    local receiver = translator:value(translator:term(node.target))
    return translator:apply(receiver.java .. "." .. node.text, node.text, node.args, receiver)
end

function KINDS.new(translator, node)
    return translator:apply("new " .. node.text, node.text .. ".new", node.args)
end

function KINDS.index(translator, node)
    local call = node.target --[[@as JavaNode]]
    obstacle.unless(call.kind == "call" and call.text == "split" and call.target and #call.args == 1, "an array")
    return translator:apply("String.split", "split[]", { call.target, call.args[1], node.args[1] })
end

function KINDS.cast(translator, node)
    local term, number_class = translator:term(node.args[1]), values.CLASSES[CAST_CLASSES[node.text]]
    if number_class and values.is_number(term) then
        return values.convert(translator:value(term), number_class)
    end
    obstacle.unless(term.java == node.text or term.java == "null", "a cast", "from %s to %s", term.java, node.text)
    return lists.with(term, { primitive = false })
end

function KINDS.unary(translator, node)
    if node.text == "!" then
        return terms.negate(translator:condition(node.args[1]))
    end
    local term = translator:value(translator:term(node.args[1]))
    obstacle.unless(node.text ~= "~" and values.is_number(term), "the operator " .. node.text, "on %s", term.java)
    return node.text == "-" and terms.minus(term) or term
end

function KINDS.binary(translator, node)
    local operator = node.text
    if operator == "&&" or operator == "||" then
        local left = translator:condition(node.args[1])
        local right =
            translator:branch(left[operator == "&&" and "if_true" or "if_false"], translator.condition, node.args[2])
        return terms.logic(left, operator == "&&" and "and" or "or", right)
    end
    local is_equality = operator == "==" or operator == "!="
    local ordering = (is_equality or OPPOSITES[operator]) and translator:ordering(operator, node)
    if ordering then
        return ordering
    end
    local a, b = translator:term(node.args[1]), translator:term(node.args[2])
    if is_equality then
        return operator == "==" and translator:same(a, b) or terms.negate(translator:same(a, b))
    elseif operator == "+" and (a.java == "String" or b.java == "String") then
        return translator:join_texts(a, b)
    elseif OPPOSITES[operator] or operator:find("^[-+*/%%]$") then
        return translator:arithmetic(operator, a, b)
    elseif (operator == "&" or operator == "|") and a.java == "Boolean" and b.java == "Boolean" then
        return terms.logic(translator:value(a), operator == "&" and "and" or "or", translator:value(b))
    end
    local shifts = operator == "<<" and values.is_whole(a) and values.is_whole(b) and b.constant and b.constant >= 0
    obstacle.unless(shifts and b.constant < 31, "the operator " .. operator)
    local factor = terms.int(1 << b.constant)
    return a.constant == 1 and factor or translator:arithmetic("*", a, factor)
end

function KINDS.choice(translator, node)
    local condition = translator:condition(node.args[1])
    local yes = translator:branch(condition.if_true, translator.term, node.args[2])
    local no = translator:branch(condition.if_false, translator.term, node.args[3])
    local class = terms.typed(yes.java == "null" and no or yes)
    if values.is_number(yes) and values.is_number(no) and (yes.java ~= no.java or yes.type ~= no.type) then
        class, yes, no = values.promote(yes, no)
    elseif yes.java ~= no.java and yes.java ~= "null" and no.java ~= "null" then
        values.mismatch("one branch is %s and the other %s", yes.java, no.java)
    end
    local has_null = yes.java == "null" or no.java == "null"
    local typed = lists.with(terms.typed(class), {
        type = (yes.type == "timestamp" or no.type == "timestamp") and "timestamp" or nil,
        scale = (yes.scale or no.scale) and math.max(yes.scale or 0, no.scale or 0),
        padded = yes.padded or no.padded or (not has_null and yes.scale ~= no.scale),
        primitive = not has_null and (yes.primitive or no.primitive) or false,
        nullable = yes.nullable or no.nullable,
    })
    return terms.choose(typed, condition, yes, no)
end

---@param node JavaNode
---@return Term
function Translator:term(node)
    return KINDS[node.kind](self, node)
end

---@param scope JavaScope
---@return JavaTranslator
local function new_translator(scope)
    return setmetatable({ scope = scope, notes = scope.notes, present = {}, branches = 0 }, Translator)
end

---@param text string
---@param scope JavaScope
---@return Term
function expressions.value(text, scope)
    return new_translator(scope):term(parser.parse(text))
end

---@param java string|JavaNode
---@param column Typed
---@param scope JavaScope
---@return Term  As it is once assigned to the column.
function expressions.assigned(java, column, scope)
    local state = new_translator(scope)
    local term = state:term(type(java) == "string" and parser.parse(java) or java --[[@as JavaNode]])
    return values.assign(column.primitive and state:value(term) or term, column)
end

---@param text string
---@param scope JavaScope
---@return Term  Null may stand for false.
function expressions.filter(text, scope)
    return terms.loose(new_translator(scope):condition(parser.parse(text)))
end

return expressions
