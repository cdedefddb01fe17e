-- Finds a string or a name in a spec's source, as Lua tells only the line of the constructor that holds it.
local lists = require("lists")

local source_text = {}

---@class Mention
---@field at integer  Where its text starts.
---@field is_name? boolean
---@field is_option? boolean  A name before `=`.
---@field is_escaped? boolean  The source spells the text otherwise.

---@param source string
---@param at integer  An opening quote or long bracket.
---@return integer? first  Nil if no string opens there.
---@return integer last
---@return integer after
local function string_at(source, at)
    local level, first = source:match("^%[(=*)%[\r?\n?()", at)
    if level then
        local close = source:find("]" .. level .. "]", first, true) or #source + 1
        return first, close - 1, close + #level + 2
    end
    local quote, close = source:match("^[\"']", at), at - 1
    if not quote then
        return nil, at, at + 1
    end
    repeat
        close = source:find("[\\" .. quote .. "]", close + 2) or #source + 1
    until source:sub(close, close) ~= "\\"
    return at + 1, close - 1, close + 1
end

---Lists where each string and name stands, outside comments.
---@param source string
---@return table<string, Mention[]>
function source_text.mentions(source)
    local mentions, at = {}, source:find("[%a_\"'[-]")
    local function add(text, mention)
        mentions[text] = mentions[text] or {}
        table.insert(mentions[text], mention)
    end
    while at do
        local name = source:match("^[%a_][%w_]*", at)
        local first, last, after = string_at(source, at)
        if name then
            after = at + #name
            add(name, { at = at, is_name = true, is_option = source:find("^%s*=[^=]", after) ~= nil })
        elseif source:find("^%-%-%[=*%[", at) then
            after = select(3, string_at(source, at + 2))
        elseif source:find("^%-%-", at) then
            after = source:find("\n", at, true) or #source + 1
        elseif first then
            local spelt = source:sub(first, last)
            local literal = spelt:find("[\\\r]") and load("return " .. source:sub(at, after - 1), "=", "t", {})
            local text = literal and literal() or spelt
            add(text, { at = first, is_escaped = text ~= spelt })
        end
        at = source:find("[%a_\"'[-]", after)
    end
    return mentions
end

---The first string or option from `start` on, or else above it. A bare name counts only on the line itself.
---@param mentions Mention[]
---@param start integer
---@param line_end integer
---@param is_repeat? boolean  Takes the second, if there is one.
---@return Mention?
function source_text.choose(mentions, start, line_end, is_repeat)
    local given = lists.filter(mentions, function(mention)
        return not mention.is_name or mention.is_option
    end)
    local later = lists.filter(given, function(mention)
        return mention.at >= start
    end)
    local on_line = lists.find(mentions, function(mention)
        return mention.at >= start and mention.at <= line_end
    end)
    local is_option = lists.where(later, "is_option", true)[1]
    if on_line and not is_option and not (later[1] and later[1].at <= line_end) then
        return on_line
    end
    local found = #later > 0 and later or given
    return is_repeat and found[2] or found[1]
end

return source_text
