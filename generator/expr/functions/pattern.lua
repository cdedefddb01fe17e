-- `like` and regular expressions. Constant patterns are checked and taken apart at build time.
local c = require("c")
local host = require("host.regex")
local lists = require("lists")
local nodes = require("expr.nodes")

local LAST_GROUP = 99
local TESTS = { { "string, string -> bool" }, { "string, string, string -> bool" } }

---@param pattern string
---@param escape? string
---@return string[]? parts  The plain texts around each `%`; nil when the pattern has a `_`.
---@return boolean dangles  It ends in the escape character.
local function split_like(pattern, escape)
    local parts, part, escaped, has_wildcard = {}, {}, false, false
    for byte in pattern:gmatch(".") do
        if not escaped and byte == "%" and byte ~= escape then
            table.insert(parts, table.concat(part))
            part = {}
        elseif escaped or byte ~= escape then
            has_wildcard = has_wildcard or (not escaped and byte == "_")
            table.insert(part, byte)
        end
        escaped = not escaped and byte == escape
    end
    table.insert(parts, table.concat(part))
    return not has_wildcard and parts or nil, escaped
end

---@param call Call
---@param e Expr
---@return Expr?
local function check_like(call, e)
    local escape = e.args[3] and nodes.constant(e.args[3])
    if e.args[3] and not (escape and escape:find("^%p$")) then
        return call:refuse(e.args[3], "the escape must be one constant mark, such as '!'")
    elseif select(2, split_like(nodes.constant(e.args[2]) or "", escape)) then
        return call:refuse(e.args[2], "the pattern ends in its escape character")
    end
    return e
end

---@param e Expr
---@param out Emitter
---@return string
local function spell_like(e, out)
    local pattern, escape = nodes.constant(e.args[2]), nodes.constant(e.args[3])
    local parts = pattern and split_like(pattern, escape)
    if not parts then
        return ("tn_fn_like($1, $2, %d)"):format(escape and escape:byte() or -1)
    end
    local texts = lists.map(parts, function(part)
        return (c.str(part):gsub("%$", "\\044"))
    end)
    if #parts == 1 then
        return ("tn_str_equal($1, %s)"):format(texts[1])
    elseif #parts == 3 and parts[1] == "" and parts[3] == "" then
        return ("tn_fn_find($1, %s) != TN_FN_ABSENT"):format(texts[2])
    end
    local head, tail = table.remove(texts, 1), table.remove(texts)
    local middle = lists.map(texts, function(text)
        return (text:gsub("^TN_STR", "TN_STR_INIT"))
    end)
    local items = ("[] = {%s};"):format(table.concat(middle, ", "))
    local list = texts[1] and out.unit:share("static const tn_str ", "like_parts", items)
    return ("tn_fn_like_parts($1, %s, %s, %d, %s)"):format(head, list or "NULL", #texts, tail)
end

---@param call Call
---@param e Expr
---@return Expr?
local function lower_both(call, e)
    local pattern = nodes.constant(e.args[2])
    local lowered = pattern and not pattern:find("[\128-\255]") and nodes.string(pattern:lower(), e.args[2].place)
        or call:delegate("lower", e.args[2])
    return check_like(call, e) and call:delegate_all("like", { call:delegate("lower", e.args[1]), lowered, e.args[3] })
end

---@param name string
---@param refine fun(call: Call, e: Expr): Expr?
---@param doc string
---@param example string
---@return Function
local function like(name, refine, doc, example)
    return {
        name = name,
        usage = ("text [not] %s pattern [escape '!']"):format(name),
        form = ("$1 %s $2$escape"):format(name),
        signatures = TESTS,
        refine = refine,
        c = spell_like,
        doc = doc,
        example = { example, "true" },
    }
end

---@class RegexUse
---@field options_at integer  The argument that holds the options.
---@field letters string      The options that it takes.
---@field implied? string     Options that it always has.
---@field call string         With `$regex` for the compiled pattern.
---@field check_groups? fun(call: Call, e: Expr, groups: integer): Expr?

---@param row Function
---@param use RegexUse
---@return Function
local function regex(row, use)
    row.header, row.hint, row.can_fail = "tenon/functions/regex.h", "matched", true

    ---@param e Expr
    ---@return string
    local function options_of(e)
        return (nodes.constant(e.args[use.options_at]) or "") .. (use.implied or "")
    end

    function row.refine(call, e)
        local given = e.args[use.options_at]
        if given and not call:constant(given, "the options") then
            return nil
        elseif given and given.text:find("[^" .. use.letters .. "]") then
            return call:refuse(given, "the options of '%s' are letters among '%s'", e.name, use.letters)
        end
        local pattern = nodes.constant(e.args[2])
        if not pattern then
            return e
        end
        local groups, problem = host.count_groups(pattern, options_of(e))
        if not groups then
            return call:refuse(e.args[2], "%s", problem)
        end
        return not use.check_groups and e or use.check_groups(call, e, groups)
    end

    function row.c(e, out, values)
        local pattern, options = nodes.constant(e.args[2]), c.string(options_of(e))
        local compiled
        if pattern then
            compiled = out.unit:once(("regex %s %s"):format(options, pattern), function()
                local name = out.unit:name("regex")
                out.unit:define(("static const tn_fn_regex *%s; /* %s */"):format(name, c.comment(pattern:sub(1, 80))))
                local compile = ("%s = tn_fn_regex_constant(%s, %s);"):format(name, c.str(pattern), options)
                table.insert(out.unit:list("setup"), compile)
                return name
            end)
        else
            local cached = ("tn_fn_regex_cached(ev, %s, %s)"):format(values[2].value, options)
            compiled = out:constant("const tn_fn_regex *", "regex", cached)
            out:require(compiled, e)
        end
        local holes = { regex = compiled, group = e.args[3] and "$3" or "0", all = tostring(options:find("g") ~= nil) }
        return (use.call:gsub("%$(%a+)", holes))
    end
    return row
end

---@type Family
return {
    title = "Patterns",
    note = "Regular expressions are PCRE2's. Their `options` are constant letters: `i` ignores case, `s` lets `.` match"
        .. " a line break, and `l` takes the pattern as plain text.",
    header = "tenon/functions/text.h",
    like(
        "like",
        check_like,
        "Whether the whole text fits. `%` stands for any text, and `_` for one character.",
        "'crème' like 'cr_m%'"
    ),
    like("ilike", lower_both, "As `like`, ignoring letter case.", "'CRÈME' ilike '%è%'"),
    regex({
        usage = "regexp_matches(text, pattern[, options])",
        signatures = TESTS,
        doc = "Whether the pattern matches anywhere in the text.",
        example = { "regexp_matches('room 12', '[0-9]+')", "true" },
    }, { options_at = 3, letters = "cils", call = "tn_fn_regex_test(ev, $regex, $1, $out)" }),
    regex({
        usage = "regexp_full_match(text, pattern[, options])",
        signatures = TESTS,
        doc = "Whether the pattern matches the whole text.",
        example = { "regexp_full_match('room 12', '[0-9]+')", "false" },
    }, { options_at = 3, letters = "cils", implied = "w", call = "tn_fn_regex_test(ev, $regex, $1, $out)" }),
    regex({
        usage = "regexp_extract(text, pattern[, group[, options]])",
        signatures = {
            { "string, string -> string" },
            { "string, string, int -> string" },
            { "string, string, int, string -> string" },
        },
        doc = "The first match, or that group of it; empty text if there is none.",
        example = { "regexp_extract('a@b.org', '@(.+)', 1)", "b.org" },
    }, {
        options_at = 4,
        letters = "cils",
        call = "tn_fn_regex_extract(ev, $regex, $1, $group, $out)",
        check_groups = function(call, e, groups)
            local group, last = nodes.constant_int(e.args[3]) or 0, math.min(groups, LAST_GROUP)
            local message = "there is no group %d to extract: the pattern has %d"
            return group >= 0 and group <= last and e or call:refuse(e.args[3], message, group, last)
        end,
    }),
    regex({
        expands = true,
        usage = "regexp_replace(text, pattern, replacement[, options])",
        signatures = { { "string, string, string -> string" }, { "string, string, string, string -> string" } },
        doc = "Replaces the first match, or with the option `g` every match. `\\1` to `\\9` stand for groups.",
        example = { "regexp_replace('Doe, Jo', '(.+), (.+)', '\\2 \\1')", "Jo Doe" },
    }, {
        options_at = 4,
        letters = "cgils",
        call = "tn_fn_regex_replace(ev, $regex, $1, $3, $all, $out)",
        check_groups = function(call, e, groups)
            local problem = host.replacement_problem(nodes.constant(e.args[3]) or "", groups)
            return not problem and e or call:refuse(e.args[3], "%s", problem)
        end,
    }),
    {
        usage = "regexp_escape(text)",
        signatures = { { "string -> string", "tn_fn_regex_escape(ev, $1)" } },
        doc = "A pattern that matches just this text.",
        example = { "regexp_escape('1+1')", "1\\+1" },
    },
}
