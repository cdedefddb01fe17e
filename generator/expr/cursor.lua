-- A position among an expression's tokens. What it refuses is raised as `{ place, message }`.
local diagnostics = require("diagnostics")
local lexer = require("expr.lexer")

---For habits from other languages.
local HINTS = {
    ["&&"] = "; write 'and'",
    ["!"] = "; write 'not'",
    ["~="] = "; write <>",
    [".."] = "; || joins text",
    ["^"] = "; write pow(x, y)",
    ["?"] = "; write if(condition, a, b)",
    ["${"] = "; an expression takes a parameter as :name",
    ["`"] = '; write an odd name in "double quotes"',
    ["over"] = "; it goes straight after the call of an aggregate or a window",
}

---@class Cursor
---@field text string
---@field place Place
---@field token Token
---@field last integer  The end of the token before.
local Cursor = {}
Cursor.__index = Cursor

---@param from integer
---@param to? integer  By default, as far as has been read.
---@return Place
function Cursor:span(from, to)
    return diagnostics.within(self.place, self.text, from, math.max(from, to or self.last))
end

---@param place Place
---@param format string
---@param ... any
function Cursor.refuse(place, format, ...)
    error({ place = place, message = format:format(...) })
end

---@param wanted string
---@param hint? string
function Cursor:unexpected(wanted, hint)
    local token = self.token
    local place = self:span(token.from, token.to)
    if token.kind == "end" then
        Cursor.refuse(place, "expected %s, but the expression ends", wanted)
    elseif token.kind == "unclosed" then
        Cursor.refuse(self:span(token.from, token.from), "this %s is never closed", token.text)
    end
    Cursor.refuse(place, "expected %s, not '%s'%s", wanted, token.text:sub(1, 40), hint or HINTS[token.key] or "")
end

---@return Token
function Cursor:peek()
    return lexer.token_at(self.text, self.token.to + 1)
end

---@return Token
function Cursor:advance()
    local token = self.token
    self.token, self.last = self:peek(), token.to
    return token
end

---@param key string
---@return Token?
function Cursor:accept(key)
    return self.token.key == key and self:advance() or nil
end

---@param key string
function Cursor:expect(key)
    if not self:accept(key) then
        self:unexpected(("'%s'"):format(key))
    end
end

---@param wanted string
---@return string
function Cursor:identifier(wanted)
    if self.token.kind ~= "word" and self.token.kind ~= "quoted" then
        self:unexpected(wanted)
    elseif self.token.text == "" then
        Cursor.refuse(
            self:span(self.token.from, self.token.to),
            "a name cannot be empty; text is written in 'single quotes'"
        )
    end
    return self:advance().text
end

return Cursor
