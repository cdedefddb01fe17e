-- Spells C: literals, names, comments and indentation. Users' text reaches C through here alone.
local c = {}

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

---Indents by braces, so that templates and passes need not.
---@param source string
---@return string
function c.indent(source)
    local lines, depth, hanging = {}, 0, false
    for line in source:gmatch("[ \t]*([^\n]*)\n?") do
        local bare = line:gsub("\\.", ""):gsub("'\"'", ""):gsub('"[^"]*"', ""):gsub("'.'", ""):gsub("/%*.-%*/", "")
        if bare:match("^/?%*%s") or bare:match("^/%*") then
            lines[#lines + 1] = ("    "):rep(depth) .. (line:match("^%*") and " " or "") .. line
        elseif line == "" then
            if #lines > 0 and lines[#lines] ~= "" and not lines[#lines]:match("{$") then
                lines[#lines + 1] = ""
            end
        else
            local outdent = bare:match("^}") or bare:match("^case .*:$") or bare:match("^[%w_]+:;?$")
            if bare:match("^}") and lines[#lines] == "" then
                lines[#lines] = nil
            end
            local level = bare:match("^#") and 0 or depth - (outdent and 1 or 0) + (hanging and 1 or 0)
            lines[#lines + 1] = ("    "):rep(level) .. line
            depth = depth + select(2, bare:gsub("{", "")) - select(2, bare:gsub("}", ""))
            local opener = bare:match("^}? ?else if %b()$") or bare:match("^(%l+) %b()$") or bare:match("^}? ?else$")
            hanging = opener ~= nil
        end
    end
    return table.concat(lines, "\n"):gsub("\n*$", "") .. "\n"
end

return c
