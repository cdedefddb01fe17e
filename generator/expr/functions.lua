-- The one table of operators and functions. The checker, the emitter and docs/functions.md all read it.
local types = require("types")

local functions = {}

---Gives the C for a call whose arguments are not null. `$1`, `$2`... stand for their values. C that mentions `$out`
---is a condition: it stores the result through that pointer, or is false after tn_eval_fail().
---@alias Spelling string|fun(e: Expr, out: Emitter, values: Value[]): string

---@class Signature
---@field [1] string  "string, int -> string"
---@field [2]? Spelling
---@field takes? Type[]  Read from the text as the table loads, as is `gives`.
---@field gives? Type

---A call is null when any argument is, unless its row has `emit`, and says how in `nulls`.
---@class Function
---@field name? string  By default, the word that its usage starts with.
---@field aliases? string[]
---@field kind? "aggregate"|"window"  The plan takes these out of expressions.
---@field accumulator? Accumulator  Of an aggregate.
---@field slide? fun(e: Expr, window: Window): Value  Of a window that needs no `over`: its value for each row in turn.
---@field evaluator? Evaluator  Of an aggregate or a window, for `over`.
---@field distinct? true|"changes nothing"  It takes `distinct`.
---@field may_ignore_nulls? boolean
---@field constant_argument? integer  Of an aggregate or a window: one that is the same in every row.
---@field usage? string        How it is written. Absent from the steps that only the checker makes.
---@field doc? string
---@field nulls? string
---@field example? string[]    An expression, and the default text of its result.
---@field signatures? Signature[]
---@field arity? integer[]     The fewest and the most arguments, where there are no signatures.
---@field check? fun(call: Call, args: Expr[]): Expr?  Types a call, where there are no signatures.
---@field refine? fun(call: Call, e: Expr): Expr?      Checks constants, once a signature has matched.
---@field expand? fun(call: Call, args: Expr[], asts: Ast[], checking: Checking): Expr?  What a define stands for.
---@field c? Spelling          For signatures that have none of their own.
---@field emit? fun(e: Expr, out: Emitter): Value      Evaluates the arguments itself.
---@field truth? fun(e: Expr, out: Emitter): string    A quicker `emit` for when null may count as false.
---@field can_fail? boolean|"by its spelling"|fun(e: Expr): boolean  A spelling that is a string tells by itself, by
---                          its `$out`. "by its spelling" is for a function `c` that needs nothing but the call.
---@field header? string
---@field hint? string         A name for the result in C.
---@field form? string         How an operator is shown: "$1 + $2".
---@field cheap? boolean       Takes an instruction or two and cannot fail, so it is not worth a branch.
---@field is_own? boolean     A c_function, which may have the name of a built-in one.
---@field unsound? boolean    Its declaration has been refused, so its calls are passed over.
---@field volatile? boolean    Gives a new value each time.
---@field takes_text? boolean  Its `emit` may be given a column's default text in place of its value.
---@field expands? boolean     The text that it makes can be any number of times longer than its arguments.

---@class Family
---@field title string
---@field note? string
---@field header? string  For the rows that name none.
---@field [integer] Function

---@type Family[]
functions.families = {
    require("expr.functions.logic"),
    require("expr.functions.comparison"),
    require("expr.functions.cast"),
    require("expr.functions.arithmetic"),
    require("expr.functions.number"),
    require("expr.functions.text"),
    require("expr.functions.pattern"),
    require("expr.functions.time"),
    require("expr.functions.zone"),
    require("expr.functions.json"),
    require("expr.functions.aggregate"),
    require("expr.functions.window"),
}

---@type table<string, Function>
functions.named = {}

for _, family in ipairs(functions.families) do
    for _, row in ipairs(family) do
        row.name, row.header = row.name or row.usage:match("^[%w_]+"), row.header or family.header
        functions.named[row.name] = row
        for _, alias in ipairs(row.aliases or {}) do
            functions.named[alias] = row
        end
        for _, signature in ipairs(row.signatures or {}) do
            local takes, gives = signature[1]:match("^(.-)%s*%-> (%a+)$")
            signature.takes, signature.gives = {}, types[gives]
            for name in takes:gmatch("%a+") do
                table.insert(signature.takes, types[name])
            end
        end
    end
end

---@param e Expr  A call.
---@return Function
function functions.of(e)
    return e.definition or functions.named[e.name]
end

---Whether the call itself may be a row error, whatever its arguments do. The emitter holds each row to this.
---@param e Expr  A call.
---@return boolean
function functions.can_fail(e)
    local row = functions.of(e)
    local can_fail, spelling = row.can_fail, e.signature and e.signature[2] or row.c
    if can_fail == "by its spelling" then
        spelling = (row.c --[[@as fun(e: Expr): string]])(e)
    elseif type(can_fail) == "function" then
        return can_fail(e)
    end
    return can_fail == true or type(spelling) == "string" and spelling:find("$out", 1, true) ~= nil
end

return functions
