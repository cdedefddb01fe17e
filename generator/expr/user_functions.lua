-- `c_function "name" { ... }`: a function in the user's own C, pasted into the job so that it can be inlined.
local c = require("c")
local diagnostics = require("diagnostics")
local functions = require("expr.functions")
local lists = require("lists")
local options = require("options")
local parser = require("expr.parser")
local template = require("template")
local types = require("types")

local user_functions = {}

---@type table<string, Option>
user_functions.options = {
    args = { is = "strings", default = {}, doc = 'Its arguments: "name type", or a type alone for arg1, arg2...' },
    returns = { is = "string", required = true, doc = "The type of its result." },
    code = { is = "string", doc = "The body of the function, in C." },
    file = { is = "string", doc = "A file beside the spec that holds the body." },
    head = { is = "string", doc = "C that stands above the function: includes, tables and helpers." },
    nulls = { is = "boolean", default = false, doc = "Is called for null arguments too, and may return null." },
}

local RESERVED_IN_C = " auto break case char const continue default do double else enum extern float for goto if inline"
    .. " int long register restrict return short signed sizeof static struct switch typedef union unsigned void"
    .. " volatile while bool true false asm typeof errno linux unix "

---@class UserFunction
---@field name string
---@field params { name: string, type: Type }[]
---@field returns Type
---@field nulls boolean
---@field head? string  With its #line, as is `body`.
---@field body string

---@param text string
---@param place Place
---@param report Report
---@return Type?
function user_functions.parse_type(text, place, report)
    local type, problem = types.parse(text)
    if not type then
        report:error(
            place,
            "%s",
            problem or ("there is no type '%s'%s"):format(text, diagnostics.suggest(text, types.names))
        )
    end
    return type
end

---@param texts string[]
---@param place Place
---@param report Report
---@return { name: string, type: Type }[]
local function parse_params(texts, place, report)
    local taken = {}
    return lists.map(texts, function(text, index)
        local name, type_text = text:match("^%s*([%a_][%w_]*)%s+(%a.*)$")
        local at = diagnostics.within(place, text)
        name = name or ("arg" .. index)
        if taken[name] or RESERVED_IN_C:find(" " .. name .. " ", 1, true) or name:lower():find("^tn_") then
            report:error(at, "'%s' is taken, here or in C; give the argument another name", name)
        end
        taken[name] = true
        local type = user_functions.parse_type(type_text or text, at, report)
        return type and { name = name, type = type }
    end)
end

---Marks C with its origin, so that a compiler's message points at the user's text. The job's C is indented afresh,
---which would drop blank lines and change continued ones, so both go now, and the line is named again after them.
---@param code string
---@param file string
---@param first_line integer
---@return string
local function located(code, file, first_line)
    local lines, expected, number, start, pending = {}, nil, first_line, first_line, ""
    for line in (code:gsub("\r\n?", "\n") .. "\n\n"):gmatch("([^\n]*)\n") do
        number = number + 1
        if line:sub(-1) == "\\" then
            pending = pending .. line:sub(1, -2)
        else
            if (pending .. line):find("%S") then
                lines[#lines + 1] = start ~= expected and ("#line %d %s"):format(start, c.string(file:match("[^/]*$")))
                    or nil
                lines[#lines + 1], expected = pending .. line, start + 1
            end
            start, pending = number, ""
        end
    end
    table.insert(lines, c.BACK_TO_GENERATED)
    return table.concat(lines, "\n")
end

---@param code string
---@param place Place
---@param job Job
---@return string
local function located_in_spec(code, place, job)
    local source = job.sources[place.file] or ""
    local at = source:find(code, 1, true)
    return located(
        code,
        place.file,
        at and select(2, source:sub(1, at - 1):gsub("\n", "")) + 1 or math.max(place.line, 1)
    )
end

---@param declared UserFunction
---@param unit Unit
---@return string name
local function define(declared, unit)
    local name, params, names = unit:name("user_" .. declared.name), {}, {}
    for _, param in ipairs(declared.params) do
        table.insert(params, (", %s %s"):format(param.type.c, param.name))
        table.insert(names, param.name)
        if declared.nulls then
            table.insert(params, (", bool %s_is_null"):format(param.name))
            table.insert(names, param.name .. "_is_null")
        end
    end
    unit:include("tenon/functions/user.h")
    if declared.head then
        unit:once("head " .. declared.head:gsub("#line [^\n]*", ""), function()
            unit:define(declared.head)
            return true
        end)
    end
    unit:define(template.render("user_function.definition", {
        name = name,
        title = declared.name,
        type = declared.returns.c,
        zero = declared.returns.zero,
        params = table.concat(params),
        unused = lists.map(names, function(param)
            return ("(void)%s;"):format(param)
        end),
        body = declared.body,
    }))
    return name
end

---A C condition that holds when a result is one that its type can hold.
---@param type Type
---@return string
local function result_check(type)
    if type.kind == "decimal" then
        return ("tn_fn_user_decimal(ev, *$out, %d)"):format(type.precision)
    end
    return (type == types.int or type == types.bool) and "true" or ("tn_fn_user_%s(ev, $out)"):format(type.kind)
end

---@param declared UserFunction
---@param e Expr
---@param out Emitter
---@return Value
local function emit_call(declared, e, out)
    local name = out.unit:once(declared, function()
        return define(declared, out.unit)
    end)
    local values, call, arguments = out:arguments(e), out.code:temp("call"), {}
    for index, value in ipairs(values) do
        arguments[index] = ", $" .. index .. (declared.nulls and ", " .. (value.null or "false") or "")
        value.null = not declared.nulls and value.null or nil
    end
    out:line("tn_fn_call %s = {ev, %s, false, false};", call, declared.nulls)
    local spelling = "(*$out = %s(&%s%s), !%s.failed && (%s.is_null || %s))"
    local result =
        out:apply(e, values, spelling:format(name, call, table.concat(arguments), call, call, result_check(e.type)))
    result.null = declared.nulls and call .. ".is_null" or result.null
    return result
end

---@param declared UserFunction
---@return Function
local function row_of(declared)
    local usage = ("%s(%s)"):format(declared.name, table.concat(lists.pluck(declared.params, "name"), ", "))
    return {
        name = declared.name,
        usage = usage,
        is_own = true,
        expands = true,
        can_fail = true,
        arity = { #declared.params, #declared.params },
        check = function(call, args)
            local converted = call:demand_all(args, function(index)
                return declared.params[index].type
            end)
            return converted and call:result(declared.returns, converted, declared.nulls or nil)
        end,
        emit = function(e, out)
            return emit_call(declared, e, out)
        end,
    }
end

---@param node Node
---@param job Job
---@return string? problem
local function name_problem(node, job)
    if type(node.name) ~= "string" or not node.name:find("^[%a_][%w_]*$") then
        return ('a function needs a name of letters, digits and _, as in %s "check_digit" { ... }'):format(node.word)
    end
    local name = node.name:lower()
    local hidden = functions.named[name] -- So that a new built-in function never breaks a spec that has its own.
    if (hidden and (hidden.form or not hidden.usage)) or parser.RESERVED[name] or parser.SPECIAL_CALLS[name] then
        return ("'%s' is part of the language; give the function another name"):format(node.name)
    end
    return job.functions[name] and ("there is a function '%s' already"):format(node.name) or nil
end

---@param node Node  A c_function or a define.
---@param context CheckContext
---@return boolean sound
function user_functions.check_name(node, context)
    local problem = name_problem(node, context.job)
    if problem then
        context.report:error(node.place, "%s", problem)
    end
    return not problem
end

---Checks a declaration, and adds it to `job.functions`.
---@param node Node
---@param context CheckContext
function user_functions.declare(node, context)
    local job, report, place = context.job, context.report, node.place
    if not user_functions.check_name(node, context) then
        return
    end
    local errors_before = report.error_count
    local given = options.check(node, user_functions.options, report)
    if (node.body.code == nil) == (node.body.file == nil) then
        report:error(place, "c_function needs its body as either 'code' or 'file'")
    end
    local from_file = given.file and job.read_file(given.file, diagnostics.within(place, given.file))
    local declared = {
        name = node.name:lower(),
        params = parse_params(given.args, place, report),
        returns = given.returns
            and user_functions.parse_type(given.returns, diagnostics.within(place, given.returns), report),
        nulls = given.nulls,
        head = given.head and located_in_spec(given.head, place, job),
        body = from_file and located(from_file, given.file, 1)
            or given.code and located_in_spec(given.code, place, job),
    }
    job.own_c = (job.own_c or "") .. (given.head or "")
    job.functions[declared.name] = row_of(declared)
    job.functions[declared.name].unsound = report.error_count > errors_before
end

return user_functions
