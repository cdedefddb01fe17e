-- The Lua of a spec as a tree, and its layout. All text reaches the file through `quote` or `comment`.
local lists = require("lists")

local form = {}

local WIDTH = 110
local INDENT = "  "
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ['"'] = '\\"' }

---A string, a number, a boolean, a Form, a list of values, or a function that gives one when it is printed.
---@alias FormValue any

---@class FormEntry
---@field key? string
---@field value FormValue
---@field comment? string

---@class Form
---@field head? string  What stands before the brace; or all of it, if there are no entries.
---@field entries? FormEntry[]
---@field is_tall? boolean  Takes a line for each entry, even if one would hold them all.
local Form = {}
Form.__index = Form

---@param text string
---@return string  A Lua literal.
function form.quote(text)
    local is_plain = utf8.len(text) and not text:find("[^\n\t%C]") and not text:find("\194[\128-\159]")
    local needs_brackets = text:find('["\\]') and not text:find("[\n\t]") or text:find("%S.*\n.*%S")
    if is_plain and not text:find("['\\\n\t]") and text:find('"') then
        return "'" .. text .. "'"
    elseif is_plain and needs_brackets and #text > 2 then
        local level = ""
        while (text .. "]"):find("]" .. level .. "]", 1, true) do
            level = level .. "="
        end
        return ("[%s[%s%s]%s]"):format(level, text:find("\n") and "\n" or "", text, level)
    end
    local escaped = text:gsub(is_plain and '[%c"\\]' or '[%c"\\\128-\255]', function(byte)
        return ESCAPES[byte] or ("\\%03d"):format(byte:byte())
    end)
    return '"' .. escaped .. '"'
end

---@param name string
---@return boolean
local function is_plain_key(name)
    return name:find("^[%a_][%w_]*$") ~= nil and load("local " .. name) ~= nil -- No keyword.
end

---@param name string
---@return string  What follows a table to give its field.
function form.field(name)
    local quoted = form.quote(name)
    return is_plain_key(name) and "." .. name or (quoted:find("^%[") and "[ %s ]" or "[%s]"):format(quoted)
end

---@param text string
---@return string  On one line, and harmless in a terminal.
function form.one_line(text)
    text = utf8.len(text) and text or text:gsub("[\128-\255]", "?")
    return (text:gsub("\194[\128-\159]", " "):gsub("[%s%c]+", " "):gsub("^ ", ""):gsub(" $", ""))
end

---@param text string
---@param indent? string
---@return string  Whole lines.
function form.comment(text, indent)
    local start = (indent or "") .. "--"
    local lines = { start }
    for word in form.one_line(text):gmatch("[^ ]+") do
        if #lines[#lines] + #word >= WIDTH and lines[#lines] ~= start then
            table.insert(lines, start)
        end
        lines[#lines] = lines[#lines] .. " " .. word
    end
    return table.concat(lines, "\n") .. "\n"
end

---`word "name" { ... }`; either may be left out.
---@param word? string
---@param name? string
---@return Form
function form.new(word, name)
    return setmetatable({ head = name and word .. " " .. form.quote(name) or word, entries = {} }, Form)
end

---@param code string  Lua that the importer itself has made.
---@return Form
function form.code(code)
    return setmetatable({ head = code }, Form)
end

---`word "text"`
---@param word string
---@param text string
---@return Form
function form.word(word, text)
    return form.code(word .. " " .. form.quote(text))
end

---Adds `key = value`, unless the value is nil.
---@param key? string
---@param value FormValue
---@param comment? string
---@return Form self
function Form:set(key, value, comment)
    if value ~= nil then
        table.insert(self.entries, { key = key, value = value, comment = comment })
    end
    return self
end

---@param value FormValue
---@param comment? string
---@return Form self
function Form:add(value, comment)
    return self:set(nil, value, comment)
end

---@return Form self
function Form:tall()
    self.is_tall = true
    return self
end

---@param value FormValue
---@param indent? string
---@param taken? integer  How much of the line stands before it.
---@return string
function form.print(value, indent, taken)
    indent = indent or ""
    if type(value) ~= "table" then
        return type(value) == "string" and form.quote(value) or tostring(value)
    elseif getmetatable(value) ~= Form then
        local list = form.new()
        for _, each in ipairs(value) do
            list:add(each)
        end
        return form.print(list, indent, taken)
    elseif not value.entries then
        return value.head
    end
    local inner, is_tall, comments = indent .. INDENT, value.is_tall, {}
    local parts = {}
    for _, entry in ipairs(value.entries) do
        local shown = entry.value
        if type(shown) == "function" then
            shown = shown()
        end
        if shown ~= nil then
            local before = entry.key and form.field(entry.key):gsub("^%.", "") .. " = " or ""
            table.insert(parts, before .. form.print(shown, inner, #inner + #before))
            comments[#parts] = entry.comment and form.comment(entry.comment, inner)
            is_tall = is_tall or entry.comment ~= nil or parts[#parts]:find("\n") ~= nil
        end
    end
    local head = value.head and value.head .. " " or ""
    local line = #parts == 0 and head .. "{}" or ("%s{ %s }"):format(head, table.concat(parts, ", "))
    if not is_tall and (taken or 0) + #line < WIDTH then
        return line
    end
    local lines = lists.map(parts, function(part, index)
        return ("%s%s%s,\n"):format(comments[index] or "", inner, part)
    end)
    return ("%s{\n%s%s}"):format(head, table.concat(lines), indent)
end

return form
