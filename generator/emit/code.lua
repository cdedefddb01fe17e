-- The body of a C function under construction, in which `tn_eval *ev` is in scope.
local c = require("c")

---@class Code
---@field unit Unit
---@field lines string[]
---@field can_fail boolean  Whether anything has called `fail`.
---@field read fun(ref: Expr): Value  Gives the value that a `ref` expression names.
---@field at_hand table<Binding, Value>  Those that are in its own variables.
---@field draws string[]  The counts of its calls that give random values.
---@field is_wide? boolean  It may make or copy wide text (plan/widths.lua).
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

---Adds a line, or several. Indentation comes later.
---@param format string  Taken as it is when nothing follows.
---@param ... any
function Code:line(format, ...)
    table.insert(self.lines, select("#", ...) > 0 and format:format(...) or format)
end

---A fresh name for a local variable or a label.
---@param hint string
---@return string
function Code:temp(hint)
    self.locals = self.locals + 1
    return ("%s_v%d"):format(c.identifier(hint), self.locals)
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

---The lines as a function. It declares `ev` and marks unused parameters as the body requires.
---@param head string  All that stands before the parameters.
---@param parameters string[]  Among them `tn_chunk *chunk`, if the body needs `ev`.
---@return string
function Code:as_function(head, parameters)
    local body = table.concat(self.lines, "\n")
    local used = {}
    for word in body:gsub("\\.", ""):gsub("'.'", ""):gsub('"[^"]*"', ""):gsub("/%*.-%*/", ""):gmatch("[%w_]+") do
        used[word] = true
    end
    local lines = { ("%s(%s)\n{"):format(head, table.concat(parameters, ", ")) }
    lines[#lines + 1] = used.ev and "tn_eval *const ev = &chunk->eval;" or nil
    used.chunk = used.chunk or used.ev
    for _, parameter in ipairs(parameters) do
        local name = parameter:match("[%w_]+$")
        lines[#lines + 1] = not used[name] and ("(void)%s;"):format(name) or nil
    end
    return ("%s\n%s\n}"):format(table.concat(lines, "\n"), body)
end

return Code
