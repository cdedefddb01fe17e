-- Functions of text that holds JSON (tenon/json/values.h).
local c = require("c")
local lists = require("lists")
local lpeg = require("lpeg")
local types = require("types")

---@class JsonSelector
---@field key? string
---@field index? integer  From 0, or if negative from the end.

---@class Expr
---@field selectors? JsonSelector[]

-- The paths are DuckDB's, which are not those of a column's `at`.
local P, R, S, C, Cs, Cg, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cs, lpeg.Cg, lpeg.Ct
local digits = R("09") * R("09") ^ -17
local quoted_key = '"' * Cs(("\\" * C(S('"\\')) / 1 + (1 - P('"'))) ^ 1) * '"'
local bare_key = C((1 - S('.["*')) * (1 - S(".[")) ^ 0)
local key = "." * Cg(quoted_key + bare_key, "key")
local index = "[" * (P("#") * #P("-")) ^ -1 * Cg(P("-") ^ -1 * digits / tonumber, "index") * "]"
local token = Cs((P("~0") / "~" + P("~1") / "/" + (1 - S("/~"))) ^ 0)
local pointer = Ct(Ct("/" * Cg(token, "key")) ^ 0)
local lone_key = Ct(Ct(Cg((1 - S("$/.[")) * (1 - S(".[")) ^ 0, "key")))
local PATH = ("$" * Ct(Ct(key + index) ^ 0) + lone_key + pointer) * -1
local POINTER_INDEX = (P("0") + digits) / tonumber * -1

---@param text string
---@return JsonSelector[]?
local function parse_path(text)
    local selectors = PATH:match(text)
    for _, selector in ipairs(text:sub(1, 1) == "/" and selectors or {}) do -- A pointer's number is a key or an index.
        selector.index = POINTER_INDEX:match(selector.key)
    end
    return selectors
end

---@param call Call
---@param e Expr
---@return Expr?
local function check_path(call, e)
    local path = call:constant(e.args[2], "the path")
    if not path then
        return nil
    end
    e.nullable, e.selectors = true, parse_path(e.args[2].type == types.int and ("$[%s]"):format(path) or path)
    if not e.selectors then
        local hint = path:find("*", 1, true) and "; for each item of an array, use explode with json = true" or ""
        return call:refuse(e.args[2], [[write a path to one value, such as '$.a.b[0]' or '$."odd.key"'%s]], hint)
    end
    return e
end

---@param e Expr
---@param out Emitter
---@return Value
local function emit_extract(e, out)
    local text, found = out:value(e.args[1]), out.code:temp("found")
    local selectors = lists.map(e.selectors, function(selector)
        local at = selector.index and c.int(selector.index) or "TN_JSON_NO_INDEX"
        return ("{%s, %d, %s}"):format(c.string(selector.key), #(selector.key or ""), at)
    end)
    local path = #selectors > 0 and out.code:temp("path") or "NULL"
    if #selectors > 0 then
        out:line("static const tn_json_selector %s[] = {%s};", path, table.concat(selectors, ", "))
    end
    out:line("bool %s = false;", found)
    local result =
        out:apply(e, { text }, ("tn_json_extract(ev, $1, %s, %d, &%s, $out)"):format(path, #selectors, found))
    return { type = e.type, value = result.value, null = "!" .. found }
end

---@type Family
return {
    title = "JSON",
    header = "tenon/json/values.h",
    {
        name = "json_extract_string",
        usage = "json_extract_string(text, path)",
        hint = "extracted",
        signatures = { { "string, string -> string" }, { "string, int -> string" } },
        refine = check_path,
        emit = emit_extract,
        can_fail = true,
        doc = "The value at a constant path: `'$.a.b[0]'`, `'$.\"odd.key\"[-1]'`, `'/a/b/0'`, one key or one index."
            .. " A string comes without its quotes and escapes, and anything else as JSON. Malformed JSON is a row error.",
        nulls = "Null for JSON's null, and where the path leads nowhere.",
        example = { [[json_extract_string('{"tags": ["red", "tall"]}', '$.tags[1]')]], "tall" },
    },
    { -- For explode: the text, checked and ready for tn_json_first_item().
        name = "json array",
        hint = "array",
        signatures = { { "string -> string", "tn_json_check_array(ev, $1, $out)" } },
    },
}
