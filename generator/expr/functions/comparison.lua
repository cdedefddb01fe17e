-- Comparisons, `between` and `in`.
local coerce = require("expr.coerce")
local constants = require("expr.constants")
local nodes = require("expr.nodes")
local types = require("types")

---A longer list of constants is worth a hash table.
local LONGEST_SCANNED_LIST = 6

local C_OPERATORS = { ["="] = "==", ["<>"] = "!=" }

---@param operator string  As SQL spells it.
---@param values Value[]
---@return string
local function comparison(operator, values)
    local kind, c_operator = values[1].type.kind, C_OPERATORS[operator] or operator
    if values[1].value == values[2].value then -- Compilers warn of `x == x`.
        return ("((void)$1, %s)"):format(operator:find("=") ~= nil)
    elseif kind == "string" and C_OPERATORS[operator] then
        return operator == "=" and "tn_str_equal($1, $2)" or "!tn_str_equal($1, $2)"
    elseif kind == "string" then
        return "tn_str_compare($1, $2) " .. c_operator .. " 0"
    end
    return (kind == "bool" and "$1 - $2 %s 0" or "$1 %s $2"):format(c_operator)
end

---@param call Call
---@param args Expr[]
---@return Expr?
local function check_comparison(call, args)
    local left, right = coerce.comparable(args[1], args[2])
    if not left then
        return call:refuse_pair("compare", args[1], args[2])
    end
    local e = call:result(types.bool, { left, right })
    e.nullable = e.nullable and not call.row.nulls
    return e
end

---@param name string
---@param hint string
---@param doc string
---@param example string[]
---@return Function
local function operator(name, hint, doc, example)
    return {
        name = name,
        usage = ("a %s b"):format(name),
        form = ("$1 %s $2"):format(name),
        hint = hint,
        check = check_comparison,
        c = function(_, _, values)
            return comparison(name, values)
        end,
        cheap = true,
        doc = doc,
        example = example,
    }
end

---Constants of the value's own type form one set. Every other item is a comparison.
---@param call Call
---@param args Expr[]
---@return Expr?
local function check_in(call, args)
    local value, items = args[1], table.move(args, 2, #args, 1, {})
    local members, tests = { value }, {}
    for _, item in ipairs(items) do
        if not coerce.common_type(value.type, item.type) then
            return call:refuse_pair("compare", value, item)
        end
        local same_kind = item.type == value.type or (item.type.kind == "decimal" or item.type == types.int)
        local constant = nodes.constant(item)
            and same_kind
            and value.type ~= types.null
            and nodes.literal(value.type, item.text, item.place)
        if
            constant
            and (item.type ~= types.int or not coerce.is_binary(value.type) or coerce.holds_exactly(value.type, item))
        then
            table.insert(members, constant)
        else
            table.insert(tests, call:delegate("=", value, item))
        end
    end
    if #members > 1 then
        table.insert(tests, 1, call:result(types.bool, members))
    end
    return call:delegate_all("or", tests)
end

---@param e Expr
---@param out Emitter
---@param values Value[]
---@return string
local function spell_in(e, out, values)
    if #values - 1 <= LONGEST_SCANNED_LIST then
        local tests = {}
        for index = 2, #values do
            table.insert(tests, "(" .. comparison("=", { values[1], values[index] }):gsub("%$2", "$" .. index) .. ")")
        end
        return table.concat(tests, " || ")
    end
    return constants.position(out.unit, table.move(e.args, 2, #e.args, 1, {}), "$1") .. " != 0"
end

---@type Family
return {
    title = "Comparison",
    operator(
        "=",
        "equal",
        "Equal; also `==`. Numbers compare by value across types, and text by bytes.",
        { "2 = 2.0", "true" }
    ),
    operator("<>", "unequal", "Not equal; also `!=`.", { "'a' <> 'A'", "true" }),
    operator("<", "less", "Less.", { "'Z' < 'a'", "true" }),
    operator("<=", "at_most", "Less or equal.", { "date '2024-03-15' <= timestamp '2024-03-15 00:00:00'", "true" }),
    operator(">", "greater", "Greater.", { "true > false", "true" }),
    operator(">=", "at_least", "Greater or equal.", { "0.5 >= 1", "false" }),
    {
        name = "is not distinct from",
        usage = "a is [not] distinct from b",
        form = "$1 is not distinct from $2",
        hint = "equal",
        check = check_comparison,
        emit = function(e, out)
            local values = out:arguments(e)
            local a, b = values[1], values[2]
            local bare = { { type = a.type, value = a.value }, { type = b.type, value = b.value } }
            local equal = out:apply(e, bare, comparison("=", values)) -- Two nulls are equal, as both are zero.
            if a.null == b.null then
                out:ignore(a.null)
                return equal
            end
            local alike = (a.null and b.null) and ("!%s == !%s"):format(a.null, b.null) or "!" .. (a.null or b.null)
            return { type = types.bool, value = out:constant("bool", "same", ("%s && %s"):format(equal.value, alike)) }
        end,
        cheap = true,
        doc = "As `<>` and `=`, with null a value like any other. `a is [not] true` and `false` are short for it.",
        nulls = "Never null.",
        example = { "null is distinct from 1", "true" },
    },
    {
        name = "between",
        usage = "x [not] between low and high",
        form = "$1 between $2 and $3",
        check = function(call, args)
            local above = call:delegate(">=", args[1], args[2])
            return call:delegate("and", above, above and call:delegate("<=", args[1], args[3]))
        end,
        doc = "`x >= low and x <= high`.",
        nulls = "As `and`.",
        example = { "5 between 1 and 5", "true" },
    },
    {
        name = "in",
        usage = "x [not] in (a, b, ...)",
        form = "$1 in ($rest)",
        hint = "listed",
        check = check_in,
        c = spell_in,
        doc = "`x = a or x = b ...`. A long list of constants is a hash table.",
        nulls = "As `or`.",
        example = { "'NY' in ('CA', 'NY')", "true" },
    },
}
