-- Splits an expression into tokens. It never fails: what it cannot read becomes a token for the parser to refuse.
local lpeg = require("lpeg")

local lexer = {}

---@class Token
---@field kind "word"|"quoted"|"string"|"number"|"param"|"symbol"|"unclosed"|"end"
---@field text string   Without its quotes.
---@field key? string   A symbol, or a word in lower case.
---@field from integer
---@field to integer

local P, R, S, C, Cc, Cp, Cs = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc, lpeg.Cp, lpeg.Cs

---@param quote string
---@return any pattern
local function quoted(quote)
    return quote * Cs((P(quote .. quote) / quote + (1 - P(quote))) ^ 0) * quote
end

---@param from integer
---@param kind string
---@param text string
---@param after integer
---@return Token
local function new_token(from, kind, text, after)
    local key = (kind == "word" or kind == "symbol") and text:lower() or nil
    return { kind = kind, text = text, key = key, from = from, to = after - 1 }
end

local no_break_space = P("\194\160")
local digit = R("09")
local letter = R("az", "AZ", "\128\255") + "_" - no_break_space
local word = letter * (letter + digit) ^ 0
local comment = "--" * (1 - S("\r\n")) ^ 0 + "/*" * (1 - P("*/")) ^ 0 * "*/"
local gap = (S(" \t\r\n\f\v") + no_break_space + comment) ^ 0
local exponent = S("eE") * S("+-") ^ -1 * digit ^ 1

-- Letters that follow are part of the number, so that `0x1F` and `2nd` are refused whole.
local number = (digit ^ 1 * ("." * digit ^ 0) ^ -1 + "." * digit ^ 1) * exponent ^ -1 * (letter + digit) ^ 0

local token = Cc("number") * C(number)
    + Cc("word") * C(word)
    + Cc("string") * quoted("'")
    + Cc("quoted") * quoted('"')
    + Cc("param") * ":" * C(word)
    + Cc("unclosed") * C(S("'\"") + "/*") * P(1) ^ 0
    + Cc("symbol") * C(P("||") + "//" + "<=" + ">=" + "<>" + "!=" + "==" + "::" + "&&" + "${" + "~=" + ".." + 1)

local next_token = gap * (Cp() * (token + Cc("end", "")) * Cp() / new_token)

---@param text string
---@param from integer
---@return Token
function lexer.token_at(text, from)
    return next_token:match(text, from)
end

return lexer
