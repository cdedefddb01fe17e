-- Parses expressions by precedence climbing. Operators become calls, so the later passes know few kinds of node.
local Cursor = require("expr.cursor")
local lexer = require("expr.lexer")
local over_parser = require("expr.over_parser")

local parser = {}

---@class Ast
---@field kind "name"|"param"|"number"|"string"|"keyword"|"typed"|"interval"|"cast"|"call"|"star"|"rows"
---@field place Place
---@field height integer
---@field name? string       A column, parameter, function, keyword, type or unit of time.
---@field qualifier? string  A column's flow.
---@field text? string       A literal.
---@field args? Ast[]
---@field name_place? Place
---@field is_try? boolean
---@field distinct? boolean
---@field star? boolean      `count(*)`
---@field columns? Star      Of a `flow.*`. Two of those are compared as "rows".

---@class Star
---@field star true
---@field flow? string
---@field exclude { name: string, place: Place }[]
---@field replace { name: string, place: Place, ast: Ast }[]
---@field place Place

local DEEPEST_NESTING = 200
local LONGEST_CHAIN = 2000

---@param words string
---@return table<string, boolean>
local function set_of(words)
    local set = {}
    for word in words:gmatch("%S+") do
        set[word] = true
    end
    return set
end

parser.RESERVED = set_of("and as between case else false ilike is like not null or then true when")

---Calls that the parser rewrites, and that no function stands behind.
parser.SPECIAL_CALLS = set_of("date_add extract interval position")

---Words that may follow a value, and may name a column too.
local FOLLOWERS = set_of("asc desc end escape for from in nulls")

---How tightly each operator binds.
local POWER = { ["or"] = 1, ["and"] = 2, ["is"] = 4, ["||"] = 7, ["+"] = 8, ["-"] = 8, ["::"] = 11 }
for words, power in pairs({ ["= == <> != < <= > >="] = 5, ["between in like ilike not"] = 6, ["* / // %"] = 9 }) do
    for word in pairs(set_of(words)) do
        POWER[word] = power
    end
end
local NOT_POWER, SIGN_POWER = 3, 10

local SPELLINGS = { ["=="] = "=", ["!="] = "<>" }

---@class Parser: Cursor
---@field depth integer
local Parser = setmetatable({}, Cursor)
Parser.__index = Parser

local refuse = Cursor.refuse

---Completes a node that runs from `from` to the last token read.
---@param from integer
---@param node table
---@return Ast
function Parser:node(from, node)
    node.place, node.height = self:span(from), 1
    for _, arg in ipairs(node.args or {}) do
        node.height = math.max(node.height, arg.height + 1)
    end
    if node.height > LONGEST_CHAIN then
        refuse(node.place, "more than %d operations are applied one to another; split them with let", LONGEST_CHAIN)
    end
    return node
end

---@param from integer
---@param name string
---@param args Ast[]
---@return Ast
function Parser:call(from, name, args)
    return self:node(from, { kind = "call", name = name, args = args })
end

---Adds the values up to and including `)`.
---@param list Ast[]
---@return Ast[] list
function Parser:values(list)
    repeat
        table.insert(list, self:expression())
    until not self:accept(",")
    if not self:accept(")") then
        self:unexpected("',' or ')'")
    end
    return list
end

---@param from integer
---@param value Ast
---@return Ast
function Parser:cast_to(from, value)
    local start = self.token.from
    local name = self:identifier("a type")
    if self:accept("(") then
        local sizes = {}
        repeat
            if self.token.kind ~= "number" then
                self:unexpected("a number of digits")
            end
            table.insert(sizes, self:advance().text)
        until not self:accept(",")
        self:expect(")")
        name = ("%s(%s)"):format(name, table.concat(sizes, ","))
    end
    return self:node(from, { kind = "cast", name = name, name_place = self:span(start), args = { value } })
end

---`case x when a` is read as `case when x = a`.
---@param from integer
---@return Ast
function Parser:case(from)
    local subject, args = self.token.key ~= "when" and self:expression(), {}
    self:expect("when")
    repeat
        local start = self.token.from
        local test = self:expression()
        table.insert(args, subject and self:call(start, "=", { subject, test }) or test)
        self:expect("then")
        table.insert(args, self:expression())
    until not self:accept("when")
    if self:accept("else") then
        table.insert(args, self:expression())
    end
    self:expect("end")
    return self:call(from, "case", args)
end

---`interval 3 month`, `interval (n) month`, `interval n month`, `interval '3' month` or `interval '3 months'`.
---@param from integer
---@return Ast
function Parser:interval(from)
    local start = self.token.from
    local amount, unit
    if self.token.kind == "string" then
        local text = self:advance().text
        local digits, rest = text:match("^%s*([+-]?%d+)%s*()")
        unit = digits and text:match("^(%a*)%s*$", rest)
        if not unit then
            refuse(self:span(start), "an interval is a whole number and one unit, such as interval 3 month")
        end
        amount = self:node(start, { kind = "number", text = digits })
    else
        amount = self:expression(SIGN_POWER)
    end
    if not unit or unit == "" then
        start = self.token.from
        unit = self:identifier("a unit such as day or month")
    end
    return self:node(from, { kind = "interval", name = unit, name_place = self:span(start), args = { amount } })
end

---@param token Token
---@return boolean
local function is_free_word(token)
    return token.kind == "word" and not (parser.RESERVED[token.key] or FOLLOWERS[token.key])
end

---Tells `interval 3 day` from a column called interval.
---@return boolean
function Parser:at_interval_amount()
    local token = self.token
    if token.key == "-" then
        return is_free_word(lexer.token_at(self.text, self:peek().to + 1))
    end
    return token.key == "(" or is_free_word(token) or not (token.key or token.kind == "end")
end

---After the opening parenthesis.
---@param word Token
---@return Ast
function Parser:function_call(word)
    local node = { kind = "call", name = word.text, name_place = self:span(word.from, word.to), args = {} }
    if word.key == "cast" or word.key == "try_cast" then
        local value = self:expression()
        self:expect("as")
        node = self:cast_to(word.from, value)
        node.is_try = word.key == "try_cast"
        self:expect(")")
    elseif word.key == "extract" then
        local from = self.token.from
        local part = self:node(from, { kind = "string", text = self:identifier("a part such as year") })
        self:expect("from")
        node.name, node.args = "date_part", { part, self:expression() }
        self:expect(")")
    elseif word.key == "position" then
        local part = self:expression(POWER["in"])
        self:expect("in")
        node.name, node.args = "strpos", { self:expression(), part }
        self:expect(")")
    elseif word.key == "substring" and self.token.key ~= ")" then
        repeat
            table.insert(node.args, self:expression())
        until not (self:accept(",") or self:accept(#node.args == 1 and "from" or "for"))
        self:expect(")")
    elseif self:accept("*") then
        node.star = true
        self:expect(")")
    elseif not self:accept(")") then
        node.distinct = self:accept("distinct") and true
        repeat
            table.insert(node.args, self:expression())
            over_parser.null_treatment(self, node)
        until not self:accept(",")
        if not self:accept(")") then
            self:unexpected("',' or ')'")
        end
    end
    if word.key == "date_add" and #node.args == 2 then
        return self:call(word.from, "+", node.args)
    elseif node.kind == "call" then
        over_parser.after_call(self, node)
    end
    return self:node(word.from, node)
end

---What starts with a word or a quoted name.
---@return Ast
function Parser:named()
    local token = self.token
    local from, key = token.from, token.key
    if parser.RESERVED[key] and self:peek().key ~= "." then
        self:unexpected("a value", ('; a column of that name is written "%s"'):format(token.text))
    end
    local star = key ~= "*" and self:star()
    if star then
        return self:node(from, { kind = "star", columns = star })
    end
    local name = self:identifier("a value")
    if self:accept(".") then
        return self:node(from, { kind = "name", qualifier = name, name = self:identifier("a column's name") })
    elseif key == "interval" and self:at_interval_amount() then
        return self:interval(from)
    elseif key and self:accept("(") then
        return self:function_call(token)
    elseif (key == "date" or key == "timestamp") and self.token.kind == "string" then
        return self:node(from, { kind = "typed", name = key, text = self:advance().text })
    elseif key == "current_date" or key == "current_timestamp" then
        return self:call(from, key == "current_date" and key or "now", {})
    end
    return self:node(from, { kind = "name", name = name })
end

---@return Ast
function Parser:operand()
    local token = self.token
    local from, key = token.from, token.key
    if token.kind == "number" or token.kind == "string" then
        return self:node(from, { kind = token.kind, text = self:advance().text })
    elseif token.kind == "param" then
        return self:node(from, { kind = "param", name = self:advance().text })
    elseif key == "null" or key == "true" or key == "false" then
        return self:node(from, { kind = "keyword", name = self:advance().key })
    elseif self:accept("(") then
        local inner = self:expression()
        self:expect(")")
        return inner
    elseif self:accept("not") then
        return self:call(from, "not", { self:expression(NOT_POWER) })
    elseif key == "-" and self:peek().kind == "number" then -- One literal, or the least int could not be written.
        self:advance()
        return self:node(from, { kind = "number", text = "-" .. self:advance().text })
    elseif self:accept("-") or self:accept("+") then
        return self:call(from, key == "-" and "negate" or "positive", { self:expression(SIGN_POWER) })
    elseif self:accept("case") then
        return self:case(from)
    end
    return self:named()
end

---After `is`.
---@param from integer
---@param left Ast
---@return Ast
function Parser:is_test(from, left)
    local negated = self:accept("not") ~= nil
    local test
    if self:accept("null") then
        test = self:call(from, "is null", { left })
    elseif self.token.key == "true" or self.token.key == "false" then
        test = self:call(from, "is not distinct from", { left, self:operand() })
    elseif self:accept("distinct") then
        self:expect("from")
        test, negated = self:call(from, "is not distinct from", { left, self:expression(POWER.is) }), not negated
        test.kind = left.kind == "star" and test.args[2].kind == "star" and "rows" or "call"
    else
        self:unexpected("'null', 'true', 'false' or 'distinct from'")
    end
    return negated and self:call(from, "not", { test }) or test
end

---The rest of an operation whose left side is known.
---@param from integer
---@param left Ast
---@return Ast
function Parser:operation(from, left)
    local key = self:advance().key --[[@as string]]
    local power, args = POWER[key], { left }
    if key == "is" then
        return self:is_test(from, left)
    elseif key == "::" then
        return self:cast_to(from, left)
    elseif key == "not" then
        if POWER[self.token.key] ~= power or self.token.key == "not" then
            self:unexpected("'in', 'between', 'like' or 'ilike'")
        end
        return self:call(from, "not", { self:operation(from, left) })
    elseif key == "in" then
        self:expect("(")
        return self:call(from, key, self:values(args))
    end
    repeat
        table.insert(args, self:expression(power))
    until not ((key == "and" or key == "or" or key == "||") and self:accept(key))
    if key == "between" then
        self:expect("and")
        table.insert(args, self:expression(power))
    elseif (key == "like" or key == "ilike") and self:accept("escape") then
        table.insert(args, self:expression(power))
    end
    return self:call(from, SPELLINGS[key] or key, args)
end

---@param floor? integer  Takes only the operators that bind more tightly than this.
---@return Ast
function Parser:expression(floor)
    local from = self.token.from
    self.depth = self.depth + 1
    if self.depth > DEEPEST_NESTING then
        refuse(self:span(from, from), "the expression is nested more than %d deep; split it with let", DEEPEST_NESTING)
    end
    local left, compared = self:operand(), false
    while (POWER[self.token.key] or 0) > (floor or 0) do
        local compares = POWER[self.token.key] == POWER["="]
        if compares and compared then
            refuse(self:span(self.token.from, self.token.to), "comparisons cannot be chained; join them with 'and'")
        end
        left, compared = self:operation(from, left), compares
    end
    self.depth = self.depth - 1
    return left
end

---The names after `exclude`, or the `value as name` after `replace`. One needs no parentheses.
---@param word "exclude"|"replace"
---@return table[]
function Parser:star_list(word)
    local list = {}
    if not self:accept(word) then
        return list
    end
    local is_enclosed = self:accept("(")
    repeat
        local ast = word == "replace" and self:expression() or nil
        if ast then
            self:expect("as")
        end
        local start = self.token.from
        local name = self:identifier("a column's name")
        table.insert(list, { name = name, place = self:span(start), ast = ast })
    until not (is_enclosed and self:accept(","))
    if is_enclosed then
        self:expect(")")
    end
    return list
end

---@return Star?
function Parser:star()
    local from, flow = self.token.from, nil
    local second = self:peek()
    if second.key == "." and lexer.token_at(self.text, second.to + 1).key == "*" then
        flow = self:identifier("a flow's name")
        self:advance()
    end
    if not self:accept("*") then
        return nil
    end
    local place, exclude = self:span(from), self:star_list("exclude")
    return { star = true, flow = flow, exclude = exclude, replace = self:star_list("replace"), place = place }
end

---@return table
function Parser:item()
    if self.token.key == "*" then
        return assert(self:star())
    end
    local from = self.token.from
    local item = { ast = self:expression() }
    if item.ast.kind == "star" then
        return item.ast.columns
    elseif self:accept("as") then
        local start = self.token.from
        item.alias = self:identifier("a name")
        item.alias_place = self:span(start)
    elseif self.token.kind == "word" then
        self:unexpected("an operator or 'as'")
    end
    item.place = self:span(from)
    return item
end

---@return table
function Parser:order()
    local key = { ast = self:expression(), nulls_first = false }
    key.descending = not self:accept("asc") and self:accept("desc") ~= nil
    if self:accept("nulls") then
        key.nulls_first = self:accept("first") ~= nil
        if not key.nulls_first and not self:accept("last") then
            self:unexpected("'first' or 'last'")
        end
    end
    return key
end

---Makes a function that reads a whole text by one rule, or reports its first fault and gives nil.
---@param rule fun(parser: Parser): table
---@return fun(text: string, place: Place, report: Report): table?
local function whole(rule)
    return function(text, place, report)
        local self =
            setmetatable({ text = text, place = place, token = lexer.token_at(text, 1), last = 0, depth = 0 }, Parser)
        local parsed, result = pcall(function()
            if not utf8.len(text) then
                refuse(self:span(1, #text), "this expression is not valid UTF-8; save the spec as UTF-8")
            end
            local result = rule(self)
            if self.token.key == "," then
                refuse(
                    self:span(self.token.from, self.token.to),
                    "one string holds one expression; put each in its own"
                )
            elseif self.token.kind ~= "end" then
                self:unexpected("an operator")
            end
            return result
        end)
        if parsed then
            return result
        elseif type(result) ~= "table" then
            error(result, 0)
        end
        report:error(result.place, "%s", result.message)
        return nil
    end
end

---Gives an Ast.
parser.parse = whole(Parser.expression)

---An output's column: `{ ast, alias?, alias_place?, place }`, or a Star.
parser.parse_item = whole(Parser.item)

---A sort key: `{ ast, descending, nulls_first }`.
parser.parse_order = whole(Parser.order)

return parser
