-- Expressions, from text to C.
--
--     text --parse--> Ast --check--> Expr --emit--> Value
--
-- What each operator and function means is in expr/functions.lua, and nowhere else.
local checker = require("expr.checker")
local coerce = require("expr.coerce")
local emitter = require("expr.emitter")
local nodes = require("expr.nodes")
local parser = require("expr.parser")
local show = require("expr.show")

return {
    parse = parser.parse,
    parse_item = parser.parse_item,
    parse_order = parser.parse_order,
    check = checker.check,
    check_condition = checker.check_condition,
    call = checker.call,
    comparable = coerce.keys,
    common_type = coerce.common_type,
    convert = coerce.convert,
    same = nodes.same,
    show = show.text,
    emit = emitter.emit,
    emit_condition = emitter.emit_condition,
}
