-- printf(): its constant format is taken apart at build time, and each field checked against its argument.
local Call = require("expr.call")
local c = require("c")
local coerce = require("expr.coerce")
local lists = require("lists")
local types = require("types")

local printf = {}

local WIDEST_FIELD = 9999

---@class PrintfField
---@field flags string
---@field width integer
---@field precision integer  -1 when there is none.
---@field letter string

---@param format string
---@return (string|PrintfField)[]? pieces
---@return string? problem
local function split(format)
    local pieces, at = {}, 1
    while at <= #format do
        local plain = format:match("^[^%%]+", at) or format:match("^%%(%%)", at)
        if plain then
            table.insert(pieces, plain)
            at = at + (plain == "%" and 2 or #plain)
        else
            local flags, width, point, digits, letter, after = format:match("^%%([-+ 0,]*)(%d*)(%.?)(%d*)(.?)()", at)
            if not letter:find("[sdixXofeEgG]") then
                return nil,
                    ("'%s' is not a field; write %%s, %%d, %%x, %%o, %%f, %%e, %%g or %%%%"):format(
                        format:sub(at, after - 1)
                    )
            elseif math.max(tonumber(width) or 0, tonumber(digits) or 0) > WIDEST_FIELD then
                return nil, ("a field's width and precision may be up to %d"):format(WIDEST_FIELD)
            end
            local precision = point == "" and -1 or tonumber(digits) or 0
            local field = { flags = flags, width = tonumber(width) or 0, precision = precision, letter = letter }
            table.insert(pieces, field)
            at = after
        end
    end
    return pieces
end

---@param call Call
---@param field PrintfField
---@param arg Expr
---@return Expr?
local function check_field(call, field, arg)
    if field.letter == "s" then
        return coerce.convert(arg, types.string)
    elseif field.letter == "f" and (arg.type == types.int or arg.type.kind == "decimal") then
        return arg
    elseif field.letter:find("[dixXo]") and arg.type ~= types.int and types.is_number(arg.type) then
        return call:refuse(arg, "%%%s takes an int, not %s; write %%.0f", field.letter, Call.describe(arg))
    end
    return call:demand(arg, field.letter:find("[dixXo]") and types.int or types.double)
end

---@param call Call
---@param args Expr[]
---@return Expr?
function printf.check(call, args)
    local format = call:demand(args[1], types.string) and call:constant(args[1], "the format")
    if not format then
        return nil
    end
    local pieces, problem = split(format)
    if not pieces then
        return call:refuse(args[1], "%s", problem)
    end
    local fields = lists.map(pieces, function(piece)
        return type(piece) == "table" and piece or nil
    end)
    if #fields ~= #args - 1 then
        return call:refuse(call, "the format has %d field(s), but %d value(s) follow it", #fields, #args - 1)
    end
    local values = lists.map(fields, function(field, index)
        return check_field(call, field --[[@as PrintfField]], args[index + 1])
    end)
    return #values == #fields and call:result(types.string, lists.extend({ args[1] }, values)) or nil
end

---Formats the fields.
---@param e Expr
---@param out Emitter
---@param values Value[]
---@return Value[] texts  To be joined.
function printf.pieces(e, out, values)
    local index = 1
    return lists.map(assert(split(e.args[1].text)), function(piece)
        if type(piece) == "string" then
            return { type = types.string, value = c.str(piece) }
        end
        index = index + 1
        local value = values[index]
        local kind = value.type == types.string and "text" or value.type == types.double and "double" or "exact"
        local scale = kind == "exact" and ", " .. (value.type.scale or 0) or ""
        local flags = lists.map({ "-", "+", " ", "0", "," }, function(flag)
            return tostring(piece.flags:find(flag, 1, true) ~= nil)
        end)
        local fields = ("'%s', %d, %d, "):format(piece.letter, piece.width, piece.precision)
            .. table.concat(flags, ", ")
        local field = out.unit:share("static const tn_fn_field ", "printf_field", (" = {%s};"):format(fields))
        local call = ("tn_fn_format_%s(ev, &%s, %s%s)"):format(kind, field, value.value, scale)
        return { type = types.string, value = out:constant("tn_str", "field", call) }
    end)
end

return printf
