-- The body of a C function under construction, in which `tn_eval *ev` is in scope.
local c = require("c")
local lists = require("lists")

---@class Code
---@field unit Unit
---@field lines string[]
---@field can_fail boolean  Whether anything has called `fail`.
---@field read fun(ref: Expr): Value  Gives the value that a `ref` expression names.
---@field at_hand table<Binding, Value>  Those that are in its own variables.
---@field draws string[]  The counts of its calls that give random values.
---@field is_wide? boolean  It may make or copy wide text (plan/widths.lua).
---@field gives_fate? boolean  It returns a tn_fate for some reason other than an error.
---@field private on_error string
---@field private locals integer
local Code = {}
Code.__index = Code

---@param unit Unit
---@param on_error string  The statement that abandons the row.
---@param read? fun(ref: Expr): Value
---@return Code
function Code.new(unit, on_error, read)
    local code = { unit = unit, lines = {}, at_hand = {}, draws = {}, can_fail = false, locals = 0 }
    code.on_error, code.read = on_error, read
    return setmetatable(code, Code)
end

---Adds a line, or several, or nothing for nil or "". Indentation comes later.
---@param format? string|false  Taken as it is when nothing follows.
---@param ... any
function Code:line(format, ...)
    if format and format ~= "" then
        table.insert(self.lines, select("#", ...) > 0 and format:format(...) or format)
    end
end

---A fresh name for a local variable or a label. No name at file scope ends in `_` and a number.
---@param hint string
---@return string
function Code:temp(hint)
    self.locals = self.locals + 1
    return ("%s_%d"):format(c.identifier(hint), self.locals)
end

---The statement that abandons the row, once `ev->error` says why.
---@return string
function Code:fail()
    self.can_fail = true
    return self.on_error
end

---Adds code whose errors do not abandon the row.
---@param on_error string  The statement for them.
---@param emit fun()
---@return boolean  Whether it can have any.
function Code:catching(on_error, emit)
    local outer, could_fail = self.on_error, self.can_fail
    self.on_error, self.can_fail = on_error, false
    emit()
    local can_fail = self.can_fail
    self.on_error, self.can_fail = outer, could_fail
    return can_fail
end

---Abandons the row unless `call`, which reports through tn_eval_fail(), returns true.
---@param call string
function Code:require(call)
    self:line("if (TN_UNLIKELY(!%s))\n%s", call, self:fail())
end

---@class CFunction
---@field name string
---@field text string
---@field private takes string[]  The names of its parameters.
local CFunction = {}
CFunction.__index = CFunction

---@param arguments? table<string, string>  For the parameters that do not take a variable of their own name.
---@return string
function CFunction:call(arguments)
    local given = lists.map(self.takes, function(name)
        return arguments and arguments[name] or name
    end)
    return ("%s(%s)"):format(self.name, table.concat(given, ", "))
end

---The lines as a function that has only the parameters that they use.
---@param head string  All that stands before the name.
---@param name string
---@param parameters string[]  Among them `tn_chunk *chunk`, if the body may need `ev`.
---@param is_callback? boolean  The runtime calls it, so it keeps every parameter.
---@return CFunction
function Code:as_function(head, name, parameters, is_callback)
    local body = table.concat(self.lines, "\n")
    local used = c.variables(body)
    local lines, declared, takes = { used.ev and "tn_eval *const ev = &chunk->eval;" or nil }, {}, {}
    used.chunk = used.chunk or used.ev
    for _, parameter in ipairs(parameters) do
        local variable = parameter:match("[%w_]+$")
        if used[variable] or is_callback then
            declared[#declared + 1], takes[#takes + 1] = parameter, variable
            lines[#lines + 1] = not used[variable] and ("(void)%s;"):format(variable) or nil
        end
    end
    table.insert(lines, body)
    local list = #declared > 0 and table.concat(declared, ", ") or "void"
    local text = ("%s %s(%s)\n{\n%s\n}"):format(head, name, list, table.concat(lines, "\n"))
    return setmetatable({ name = name, text = text, takes = takes }, CFunction)
end

return Code
