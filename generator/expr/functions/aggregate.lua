-- The types of aggregates and windows. The plan takes them out of expressions, and emits them with their output.
local coerce = require("expr.coerce")
local nodes = require("expr.nodes")
local types = require("types")

local OVER_NULLS = "Passes over nulls; null when there is no value."

---@param site Site
---@param args Expr[]
---@return Expr
local function check_same_type(site, args)
    return site:result(args[1].type, args, true)
end

---@param type_for fun(type: Type): Type
---@return fun(site: Site, args: Expr[]): Expr?
local function of_numbers(type_for)
    return function(site, args)
        local number = site:number(args[1])
        return number and site:result(type_for(number.type), { number }, true)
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
    title = "Aggregates and windows",
    note = "The examples run over three rows, in which `n` is 4, 1 and 4. Those of windows show the last row.",
    {
        name = "count",
        kind = "aggregate",
        usage = "count(*), count(x), count(distinct x)",
        arity = { 0, 1 },
        check = function(site, args)
            return site:result(types.int, args, false)
        end,
        doc = "The number of rows, of values, or of different values.",
        nulls = "Passes over nulls; never null.",
        example = { "count(distinct n)", "2" },
    },
    {
        name = "sum",
        kind = "aggregate",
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
        usage = "string_agg(x[, separator])",
        arity = { 1, 2 },
        check = function(site, args)
            local separator = site:demand(args[2] or nodes.string(",", site.place), types.string)
            if not separator or (separator.kind ~= "param" and not site:constant(separator, "the separator")) then
                return nil
            end
            return site:result(types.string, { coerce.convert(args[1], types.string), separator }, true)
        end,
        doc = "The values' texts in row order, with a constant between them: by default a comma.",
        nulls = OVER_NULLS,
        example = { "string_agg(n, '+')", "4+1+4" },
    },
    {
        name = "row_number",
        kind = "window",
        usage = "row_number()",
        signatures = { { "-> int" } },
        doc = "The row's position in its output, from 1, after sorting.",
        example = { "row_number()", "3" },
    },
    {
        name = "lag",
        kind = "window",
        usage = "lag(x)",
        arity = { 1, 1 },
        check = check_same_type,
        doc = "`x` in the output's row before this one.",
        nulls = "Null in the first row.",
        example = { "lag(n)", "1" },
    },
}
