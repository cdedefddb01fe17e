-- The checked expression: a plain tree that other passes may walk, copy and substitute in.
local lists = require("lists")
local parse = require("value.parse")
local types = require("types")

local nodes = {}

---@class Expr
---@field kind "ref"|"literal"|"param"|"call"|"aggregate"|"window"
---@field type Type
---@field nullable boolean
---@field place Place
---@field name string
---@field args Expr[]           All of its sub-expressions.
---@field ref? any              What a ref names. Only its maker looks inside.
---@field text? string          A literal's default text; absent for null.
---@field c? string             A literal's or a parameter's value in C.
---@field definition? Function  Of a call.
---@field is_argument? boolean  It stands for a define's argument, while the define is checked by itself.
---@field signature? Signature  The one that a call matched.
---@field variant? string       Tells apart calls that differ only in their modifiers.

---@param type Type
---@param text string
---@param place Place
---@return Expr? literal
---@return string? reason  Why the text is not of that type.
function nodes.literal(type, text, place)
    local c, rendered = parse.literal(type, text)
    if not c then
        return nil, rendered:match("^.*' %l[^;]*") or rendered -- The mend that follows is for a column.
    end
    return {
        kind = "literal",
        name = "",
        type = type,
        nullable = false,
        place = place,
        args = {},
        text = rendered,
        c = c,
    }
end

---@param number integer
---@param place Place
---@return Expr
function nodes.int(number, place)
    return (assert(nodes.literal(types.int, tostring(number), place)))
end

---@param text string
---@param place Place
---@return Expr
function nodes.string(text, place)
    return (assert(nodes.literal(types.string, text, place)))
end

---@param type Type
---@param place Place
---@return Expr
function nodes.null(type, place)
    return { kind = "literal", name = "", type = type, nullable = true, place = place, args = {}, c = type.zero }
end

---The text of a literal that is not null.
---@param e? Expr
---@return string?
function nodes.constant(e)
    return e and e.kind == "literal" and e.text or nil
end

---@param e? Expr
---@return integer?
function nodes.constant_int(e)
    local text = e and e.type == types.int and nodes.constant(e)
    return text and (text == tostring(math.mininteger) and math.mininteger or math.tointeger(tonumber(text))) or nil
end

---@param args Expr[]
---@return boolean
function nodes.any_nullable(args)
    return #lists.pluck(args, "nullable") > 0
end

---A call that is null when an argument is, unless `nullable` says otherwise.
---@param name string
---@param type Type
---@param args Expr[]
---@param place Place
---@param nullable? boolean
---@return Expr
function nodes.call(name, type, args, place, nullable)
    if nullable == nil then
        nullable = nodes.any_nullable(args)
    end
    return { kind = "call", name = name, type = type, nullable = nullable, place = place, args = args }
end

---The first node of an expression that passes the test.
---@param e Expr
---@param test fun(e: Expr): any
---@return Expr?
function nodes.find(e, test)
    if test(e) then
        return e
    end
    for _, arg in ipairs(e.args or {}) do
        local found = nodes.find(arg, test)
        if found then
            return found
        end
    end
    return nil
end

---Counts a shared node each time.
---@param e Expr
---@param sizes table<Expr, integer>  Those known so far.
---@return integer
function nodes.size(e, sizes)
    if not sizes[e] then
        local size = 1
        for _, arg in ipairs(e.kind ~= "ref" and e.args or {}) do
            size = size + nodes.size(arg, sizes)
        end
        sizes[e] = size
    end
    return sizes[e]
end

---What tells nodes apart, besides their arguments. A call that gives a new value each time equals only itself.
---@param e Expr
---@return any
function nodes.identity(e)
    if e.kind == "ref" then
        return e.ref
    elseif e.definition and e.definition.volatile then
        return e.place
    end
    return table.concat({
        e.definition and e.definition.is_own and "own" or e.kind,
        e.name,
        e.type.name,
        e.variant or "",
        e.text and "=" .. e.text or "",
    }, " ")
end

---@param a Expr
---@param b Expr
---@return boolean
function nodes.same(a, b)
    if a == b then
        return true
    elseif nodes.identity(a) ~= nodes.identity(b) then
        return false
    elseif a.kind == "ref" then
        return true
    end
    for index, arg in ipairs(a.args) do
        if not (b.args[index] and nodes.same(arg, b.args[index])) then
            return false
        end
    end
    return #a.args == #b.args
end

return nodes
