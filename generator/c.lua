-- Spells C: literals, names and comments. Users' text reaches C through here alone.
local c = {}

---Ends C that the user wrote.
c.BACK_TO_GENERATED = '#line 1 "the generated code after a c_function"'

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["?"] = "\\?" }

---@param byte string
---@return string
local function escape(byte)
    return ESCAPES[byte] or ("\\%03o"):format(byte:byte())
end

---A string literal, or NULL for nil.
---@param text? string
---@return string
function c.string(text)
    return text and '"' .. text:gsub('[%c"\\?\128-\255]', escape) .. '"' or "NULL"
end

---A padded `tn_str`.
---@param text string
---@return string
function c.str(text)
    return ("TN_STR(%s)"):format(c.string(text))
end

---@param byte string
---@return string
function c.char(byte)
    return byte == "'" and "'\\''" or "'" .. byte:gsub("[%c\\\128-\255]", escape) .. "'"
end

---@param number integer
---@return string
function c.int(number)
    if number == math.mininteger then
        return "INT64_MIN"
    end
    return (number >= 0 and number < 1 << 31 and "%d" or "INT64_C(%d)"):format(number)
end

---Text that is safe inside a comment.
---@param text string
---@return string
function c.comment(text)
    local safe = text:gsub("%s+", " "):gsub("[%c\128-\255]", "_")
    return (safe:gsub("/%f[*]", "/ "):gsub("%*%f[/]", "* "):gsub("%?%?", "? ? "))
end

---The letters and digits of a name. It may be a keyword, so callers add a prefix or a suffix.
---@param text string
---@return string
function c.identifier(text)
    local name = text:gsub("[^%w]+", "_"):gsub("^_", ""):sub(1, 40):gsub("_$", "")
    return (name:match("^%a") and not name:lower():match("^tn%f[%W]")) and name or "x" .. name
end

---@param condition string
---@return string
function c.negation(condition)
    return condition:gsub("%b()", ""):find(" ") and ("!(%s)"):format(condition) or "!" .. condition
end

---Code without its literals and comments.
---@param source string
---@return string
function c.without_text(source)
    return (source:gsub("\\.", ""):gsub("'\"'", ""):gsub('"[^"\n]*"', ""):gsub("'.'", ""):gsub("/%*.-%*/", ""))
end

---The words of some code that are not members of a struct.
---@param source string
---@return table<string, boolean>
function c.variables(source)
    local used = {}
    for word in c.without_text(source):gsub("%->[%w_]+", ""):gsub("%.[%w_]+", ""):gmatch("[%w_]+") do
        used[word] = true
    end
    return used
end

return c
