-- Writes Lua: literals, comments, and trees of constructors. Users' text reaches a spec through here alone.
local lua = {}

local WIDTH = 110
local INDENT = "  "
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ['"'] = '\\"' }

---A string, a number, a boolean, a LuaNode, a list of values, or a function that gives one when it is printed.
---@alias LuaValue any

---@class LuaEntry
---@field key? string
---@field value LuaValue
---@field comment? string  Stands on the lines above it.
---@field remark? string   Stands at the end of its last line.

---@class LuaNode
---@field head? string  What stands before the brace; or all of it, if there are no entries.
---@field entries? LuaEntry[]
---@field is_tall? boolean  Takes a line for each entry, even if one would hold them all.
local Node = {}
Node.__index = Node

---@param text string
---@return string  A Lua literal.
function lua.quote(text)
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
---@return string  What follows a table to give its field.
function lua.field(name)
    local quoted = lua.quote(name)
    local is_plain = name:find("^[%a_][%w_]*$") and load("local " .. name) -- No keyword.
    return is_plain and "." .. name or (quoted:find("^%[") and "[ %s ]" or "[%s]"):format(quoted)
end

---@param text string
---@return string  On one line, and harmless in a terminal.
function lua.one_line(text)
    text = utf8.len(text) and text or text:gsub("[\128-\255]", "?")
    return (text:gsub("\194[\128-\159]", " "):gsub("[%s%c]+", " "):gsub("^ ", ""):gsub(" $", ""))
end

---@param text string
---@param indent? string
---@return string  Whole lines.
function lua.comment(text, indent)
    local start = (indent or "") .. "--"
    local lines = { start }
    for word in lua.one_line(text):gmatch("[^ ]+") do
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
---@return LuaNode
function lua.table(word, name)
    return setmetatable({ head = name and word .. " " .. lua.quote(name) or word, entries = {} }, Node)
end

---@param code string  Lua that Tenon itself has written.
---@return LuaNode
function lua.code(code)
    return setmetatable({ head = code }, Node)
end

---`word "text"`
---@param word string
---@param text string
---@return LuaNode
function lua.word(word, text)
    return lua.code(word .. " " .. lua.quote(text))
end

---Adds `key = value`, unless the value is nil.
---@param key? string
---@param value LuaValue
---@param comment? string
---@return LuaNode self
function Node:set(key, value, comment)
    if value ~= nil then
        table.insert(self.entries, { key = key, value = value, comment = comment })
    end
    return self
end

---@param value LuaValue
---@param comment? string
---@return LuaNode self
function Node:add(value, comment)
    return self:set(nil, value, comment)
end

---Puts a comment after the entry that was added last.
---@param text? string
---@return LuaNode self
function Node:remark(text)
    self.entries[#self.entries].remark = text
    return self
end

---@return LuaNode self
function Node:tall()
    self.is_tall = true
    return self
end

---@param value LuaValue
---@param indent? string
---@param taken? integer  How much of the line stands before it.
---@return string
function lua.print(value, indent, taken)
    indent = indent or ""
    if type(value) ~= "table" then
        return type(value) == "string" and lua.quote(value) or tostring(value)
    elseif getmetatable(value) ~= Node then
        local list = lua.table()
        for _, each in ipairs(value) do
            list:add(each)
        end
        return lua.print(list, indent, taken)
    elseif not value.entries then
        return value.head
    end
    local inner, is_tall, parts, lines = indent .. INDENT, value.is_tall, {}, {}
    for _, entry in ipairs(value.entries) do
        local shown = entry.value
        if type(shown) == "function" then
            shown = shown()
        end
        if shown ~= nil then
            local before = entry.key and lua.field(entry.key):gsub("^%.", "") .. " = " or ""
            local part = before .. lua.print(shown, inner, #inner + #before)
            local above = entry.comment and lua.comment(entry.comment, inner) or ""
            local after = entry.remark and " -- " .. lua.one_line(entry.remark) or ""
            table.insert(parts, part)
            table.insert(lines, ("%s%s%s,%s\n"):format(above, inner, part, after))
            is_tall = is_tall or entry.comment or entry.remark or part:find("\n")
        end
    end
    local head = value.head and value.head .. " " or ""
    local line = #parts == 0 and head .. "{}" or ("%s{ %s }"):format(head, table.concat(parts, ", "))
    if not is_tall and (taken or 0) + #line < WIDTH then
        return line
    end
    return ("%s{\n%s%s}"):format(head, table.concat(lines), indent)
end

return lua
