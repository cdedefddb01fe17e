-- The aggregates. The plan takes them out of expressions, and gives them to a group sink.
local accumulators = require("expr.accumulators")
local coerce = require("expr.coerce")
local nodes = require("expr.nodes")
local types = require("types")

local OVER_NULLS = "Passes over nulls; null when there is no value."

---@param call Call
---@param args Expr[]
---@return Expr
local function check_same_type(call, args)
    return call:result(args[1].type, args, true)
end

---@param type_for fun(type: Type): Type
---@return fun(call: Call, args: Expr[]): Expr?
local function of_numbers(type_for)
    return function(call, args)
        local number = call:number(args[1])
        return number and call:result(type_for(number.type), { number }, true)
    end
end

---@param name string
---@param doc string
---@param nulls string
---@param result string
---@return Function
local function picker(name, doc, nulls, result)
    return {
        name = name,
        kind = "aggregate",
        accumulator = accumulators[name],
        usage = name .. "(x)",
        arity = { 1, 1 },
        check = check_same_type,
        doc = doc,
        nulls = nulls,
        example = { name .. "(n)", result },
    }
end

---@type Family
return {
    title = "Aggregates",
    note = "The examples run over three rows, in which `n` is 4, 1 and 4.",
    {
        name = "count",
        kind = "aggregate",
        accumulator = accumulators.count,
        usage = "count(*), count(x), count(distinct x)",
        arity = { 0, 1 },
        check = function(call, args)
            return call:result(types.int, args, false)
        end,
        doc = "The number of rows, of values, or of different values.",
        nulls = "Passes over nulls; never null.",
        example = { "count(distinct n)", "2" },
    },
    {
        name = "sum",
        kind = "aggregate",
        accumulator = accumulators.sum,
        usage = "sum(x)",
        arity = { 1, 1 },
        check = of_numbers(function(type)
            return type.scale and types.decimal(types.MAX_PRECISION, type.scale)
                or type == types.int and type
                or types.double
        end),
        doc = "The total: an int, a decimal of 38 digits, or a double.",
        nulls = OVER_NULLS,
        example = { "sum(n)", "9" },
    },
    {
        name = "avg",
        kind = "aggregate",
        accumulator = accumulators.avg,
        usage = "avg(x)",
        arity = { 1, 1 },
        check = of_numbers(function(type)
            return type.kind == "decimal" and coerce.quotient_type(type, types.int) or types.double
        end),
        doc = "The sum divided by the count, as by `/`.",
        nulls = OVER_NULLS,
        example = { "avg(n)", "3.0" },
    },
    picker("min", "The smallest value.", OVER_NULLS, "1"),
    picker("max", "The largest value.", OVER_NULLS, "4"),
    picker("first", "The value in the group's first row.", "That value may be null.", "4"),
    picker("last", "The value in the group's last row.", "That value may be null.", "4"),
    {
        name = "string_agg",
        kind = "aggregate",
        accumulator = accumulators.string_agg,
        usage = "string_agg(x[, separator])",
        arity = { 1, 2 },
        check = function(call, args)
            local separator = call:demand(args[2] or nodes.string(",", call.place), types.string)
            if not separator or (separator.kind ~= "param" and not call:constant(separator, "the separator")) then
                return nil
            end
            return call:result(types.string, { coerce.convert(args[1], types.string), separator }, true)
        end,
        doc = "The values' texts in row order, with a constant between them: by default a comma.",
        nulls = OVER_NULLS,
        example = { "string_agg(n, '+')", "4+1+4" },
    },
}
