-- Emits the code that prints one row of a text file: fixed text and values in turn, into room that is reserved once.
local c = require("c")
local lists = require("lists")
local text = require("value.text")

-- Past this many columns, numbers are printed by calls, which keeps the compiler quick.
local MOST_INLINED = 24

---@class RowPrinter
---@field at string  The C variable that points past what is printed so far.
---@field code Code
---@field outline boolean  Numbers are printed by calls.
---@field private first_line integer  Where in `code` the room is reserved, once its size is known.
---@field private pending string      Fixed text that has no code yet, since more may follow.
---@field private counts table<string, integer>    How many times the room holds each constant size.
---@field private lengths table<string, string[]>  The lengths of the texts that grow by each factor.
local RowPrinter = {}
RowPrinter.__index = RowPrinter

---@param expression string
---@return string  In parentheses, unless it is a variable or a member.
local function operand(expression)
    return expression:gsub("%->", "."):find("^[%w_.]+$") and expression or "(" .. expression .. ")"
end

---@param left string
---@param right string
---@return string  Their product in C.
local function times(left, right)
    return left == "1" and right or right == "1" and left or operand(left) .. " * " .. operand(right)
end

---@param code Code
---@param column_count integer
---@return RowPrinter
function RowPrinter.new(code, column_count)
    local row = { code = code, at = code:temp("at"), outline = column_count > MOST_INLINED }
    row.first_line, row.pending, row.counts, row.lengths = #code.lines + 1, "", {}, {}
    return setmetatable(row, RowPrinter)
end

---Reserves room for `count` more bytes, or for so many times `size`.
---@param count integer
---@param size? string  A C constant.
function RowPrinter:reserve(count, size)
    self.counts[size or "1"] = (self.counts[size or "1"] or 0) + count
end

---Reserves room for a text that escaping may lengthen.
---@param content string  A C tn_str.
---@param growth string   The most bytes that one byte becomes, as a C constant.
function RowPrinter:reserve_text(content, growth)
    self.lengths[growth] = lists.extend(self.lengths[growth] or {}, { operand(content) .. ".len" })
end

---@param fixed string
function RowPrinter:literal(fixed)
    self.pending = self.pending .. fixed
    self:reserve(#fixed)
end

---@private
function RowPrinter:flush()
    if #self.pending == 1 then
        self.code:line("*%s++ = %s;", self.at, c.char(self.pending))
    elseif self.pending ~= "" then
        self.code:line("%s = TN_PUT_LITERAL(%s, %s);", self.at, self.at, c.string(self.pending))
    end
    self.pending = ""
end

---Adds a line of C. The caller reserves room for what it prints.
---@param format string
---@param ... any
function RowPrinter:line(format, ...)
    self:flush()
    self.code:line(format, ...)
end

---Prints with a function that takes `at` first and returns the end.
---@param name string
---@param ... string|integer  Its further arguments.
function RowPrinter:put(name, ...)
    self:line("%s = %s(%s);", self.at, name, table.concat({ self.at, ... }, ", "))
end

---Prints with a function that takes `ev` and `&at` first, and may give a row error.
---@param name string
---@param ... string|integer  Its further arguments.
function RowPrinter:try(name, ...)
    self:flush()
    self.code:require(("%s(ev, &%s)"):format(name, table.concat({ self.at, ... }, ", ")))
end

---Prints the default text of a value that is neither null nor a string.
---@param value Value
function RowPrinter:plain(value)
    local most, put = text.print(value, self.code, self.outline)
    self:reserve(most --[[@as integer]])
    self:line("%s = %s;", self.at, put(self.at))
end

---@param value Value
---@param present fun()
---@param absent? string|fun()  What null prints: fixed text, or whatever a function adds.
function RowPrinter:unless_null(value, present, absent)
    if not value.null then
        return present()
    end
    self:line("if (%s) {", c.negation(value.null))
    present()
    if absent and absent ~= "" then
        self:line("} else {")
        if type(absent) == "string" then
            self:literal(absent)
        else
            absent()
        end
    end
    self:line("}")
end

---@private
---@param reservation string  The C that reserves the room, with `%s` for its size.
function RowPrinter:declare(reservation)
    local terms = lists.map(lists.keys(self.counts), function(size)
        return times(tostring(self.counts[size]), size)
    end)
    for _, growth in ipairs(lists.keys(self.lengths)) do
        table.insert(terms, times(growth, table.concat(self.lengths[growth], " + ")))
    end
    local room = reservation:format(table.concat(terms, " + "))
    table.insert(self.code.lines, self.first_line, ("char *%s = %s;"):format(self.at, room))
end

---Ends the row. Only now is any of it in `out`, so a row error leaves nothing behind.
function RowPrinter:finish()
    self:line("out->at = %s;", self.at)
    self:declare("tn_buffer_reserve(out, %s)")
end

---Ends a row that is printed into `ev->arena` instead.
---@return string  A C tn_str.
function RowPrinter:finish_as_text()
    local name = self.code:temp("printed")
    self:line("const tn_str %s = tn_arena_keep(&ev->arena, %s);", name, self.at)
    self:declare("tn_arena_reserve(&ev->arena, %s)")
    return name
end

return RowPrinter
