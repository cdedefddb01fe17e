-- Emits the code that prints one row of a document: fixed markup and values in turn, into room reserved once.
local c = require("c")
local text = require("value.text")

-- Past this many columns, numbers are printed by calls, which keeps the compiler quick.
local MOST_INLINED = 24

---@class PrintedRow
---@field at string  The C variable that points past what is printed so far.
---@field private code Code
---@field private outline boolean
---@field private lines string[]
---@field private pending string
---@field private fixed integer
---@field private variable string[]
local PrintedRow = {}
PrintedRow.__index = PrintedRow

---@param code Code
---@param column_count integer
---@return PrintedRow
function PrintedRow.new(code, column_count)
    local row = { code = code, at = code:temp("at"), outline = column_count > MOST_INLINED }
    row.lines, row.pending, row.fixed, row.variable = {}, "", 0, {}
    return setmetatable(row, PrintedRow)
end

---@param markup string
function PrintedRow:literal(markup)
    self.pending = self.pending .. markup
    self.fixed = self.fixed + #markup
end

---@private
function PrintedRow:flush()
    if #self.pending == 1 then
        table.insert(self.lines, ("*%s++ = %s;"):format(self.at, c.char(self.pending)))
    elseif self.pending ~= "" then
        table.insert(self.lines, ("%s = tn_put(%s, %s);"):format(self.at, self.at, c.str(self.pending)))
    end
    self.pending = ""
end

---@param line string
---@param most? string|integer  The most bytes that it prints.
function PrintedRow:statement(line, most)
    self:flush()
    table.insert(self.lines, line)
    if type(most) == "string" then
        table.insert(self.variable, most)
    else
        self.fixed = self.fixed + (most or 0)
    end
end

---Prints with a function that takes `at` first and returns the end.
---@param name string
---@param arguments string
---@param most string|integer
function PrintedRow:put(name, arguments, most)
    self:statement(("%s = %s(%s, %s);"):format(self.at, name, self.at, arguments), most)
end

---Prints with a function that takes `ev` and `&at` first, and may give a row error.
---@param name string
---@param arguments string
---@param most string|integer
function PrintedRow:try(name, arguments, most)
    self:statement(("if (TN_UNLIKELY(!%s(ev, &%s, %s)))\n%s"):format(name, self.at, arguments, self.code:fail()), most)
end

---Prints the default text of a value that is not null, with no escaping.
---@param value Value
function PrintedRow:plain(value)
    local most, put = text.print(value, self.code, self.outline)
    self:statement(("%s = %s;"):format(self.at, put(self.at)), most)
end

---@param value Value
---@param present fun()
---@param absent? fun()
function PrintedRow:unless_null(value, present, absent)
    if not value.null then
        return present()
    end
    self:statement(("if (!(%s)) {"):format(value.null))
    present()
    if absent then
        self:statement("} else {")
        absent()
    end
    self:statement("}")
end

---Adds the code, after which the row is in `out`.
function PrintedRow:finish()
    self:flush()
    table.insert(self.variable, 1, tostring(self.fixed))
    self.code:line("{\nchar *%s = tn_buffer_reserve(out, %s);", self.at, table.concat(self.variable, " + "))
    self.code:line(table.concat(self.lines, "\n"))
    self.code:line("out->at = %s;\n}", self.at)
end

return PrintedRow
