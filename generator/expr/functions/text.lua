-- Functions of text. Positions and lengths count Unicode characters, from 1.
local lists = require("lists")
local nodes = require("expr.nodes")
local printf = require("expr.printf")
local text = require("value.text")
local types = require("types")

local UNICODE = "tenon/functions/unicode.h"
local DIGEST = "tenon/functions/digest.h"

---Writes values one after another in one allocation, passing over nulls.
---@param out Emitter
---@param values Value[]
---@param separator? string  A C tn_str.
---@return string  A C tn_str, to be evaluated once.
local function join(out, values, separator)
    local at, sizes, steps = out.code:temp("at"), {}, {}
    for _, value in ipairs(values) do
        local ready = value.text or (value.type == types.string and value.value)
        local bound, put = text.print(value, out.code)
        local step = ("%s = %s;"):format(at, ready and ("tn_put(%s, %s)"):format(at, ready) or put(at))
        if separator then
            step, bound =
                ("%s\n%s = tn_put(%s, %s);"):format(step, at, at, separator), ("%s + %s.len"):format(bound, separator)
        end
        if ready and not separator then
            out:ignore(value.null)
        elseif value.null then
            step = ("if (!%s) {\n%s\n}"):format(value.null, step)
        end
        table.insert(sizes, bound)
        table.insert(steps, step)
    end
    out:line("char *%s = tn_fn_room(ev, %s);", at, sizes[1] and table.concat(sizes, " + ") or "0")
    out:line(table.concat(steps, "\n"))
    if separator then
        out:line("if (%s != ev->arena.at)\n%s -= %s.len;", at, at, separator)
    end
    return ("tn_arena_keep(&ev->arena, %s)"):format(at)
end

---@param values Value[]
---@return Value[]
local function not_null(values)
    return lists.map(values, function(value)
        return { type = value.type, value = value.value, text = value.text }
    end)
end

---@param call Call
---@param args Expr[]
---@return Expr
local function check_chain(call, args)
    local parts = {}
    for _, arg in ipairs(args) do
        local is_chain = arg.kind == "call" and arg.name == "||"
        for _, part in ipairs(is_chain and arg.args or { arg }) do
            local before = nodes.constant(parts[#parts])
            if before and nodes.constant(part) and #before < 1000 then
                parts[#parts] = nodes.string(before .. part.text, call.place)
            else
                table.insert(parts, part)
            end
        end
    end
    return #parts == 1 and parts[1] or call:result(types.string, parts)
end

---@param out Emitter
---@return string
local function spell_uuid(_, out)
    return ("tn_fn_uuid(chunk, %s)"):format(out:draw_count())
end

---@param name string
---@param ends string
---@param doc string
---@param result string
---@return Function
local function trimmer(name, ends, doc, result)
    return {
        name = name,
        usage = name .. "(text[, characters])",
        signatures = {
            { "string -> string", ("tn_fn_trim($1, %s)"):format(ends) },
            { "string, string -> string", ("tn_fn_trim_any($1, $2, %s)"):format(ends) },
        },
        doc = doc,
        example = { name .. "('00120', '0')", result },
    }
end

---@param name string
---@param side string
---@param result string
---@return Function
local function padder(name, side, result)
    return {
        name = name,
        usage = name .. "(text, length, fill)",
        expands = true,
        signatures = {
            { "string, int, string -> string", ("tn_fn_pad(ev, $1, $2, $3, TN_FN_%s, $out)"):format(side:upper()) },
        },
        doc = ("Fills the text on the %s to that length. Longer text is cut to it."):format(side),
        example = { name .. "('7', 3, '0')", result },
    }
end

---A function with one signature.
---@param usage string
---@param signature Signature
---@param doc string
---@param example string[]
---@param more? table
---@return Function
local function plain(usage, signature, doc, example, more)
    local row = more or {}
    row.name, row.usage, row.signatures, row.doc, row.example =
        usage:match("^[%w_]+"), usage, { signature }, doc, example
    return row
end

---@type Family
return {
    title = "Text",
    header = "tenon/functions/text.h",
    {
        name = "||",
        usage = "a || b",
        form = "$1 || $2",
        hint = "joined",
        check = check_chain,
        c = function(_, out, values)
            return join(out, not_null(values))
        end,
        doc = "Joins text. A value of another type gives its default text.",
        example = { "'row ' || 7", "row 7" },
    },
    {
        name = "concat",
        usage = "concat(a, b, ...)",
        arity = { 1 },
        check = function(call, args)
            return call:result(types.string, args, false)
        end,
        emit = function(e, out)
            return { type = types.string, value = out:constant("tn_str", "joined", join(out, out:arguments(e))) }
        end,
        doc = "Joins the values' texts.",
        nulls = "Passes over nulls; never null.",
        example = { "concat('a', null, 1.50)", "a1.50" },
    },
    {
        name = "concat_ws",
        usage = "concat_ws(separator, a, b, ...)",
        hint = "joined",
        arity = { 2 },
        check = function(call, args)
            local separator = call:demand(args[1], types.string)
            return separator
                and call:result(types.string, table.move(args, 2, #args, 2, { separator }), separator.nullable)
        end,
        emit = function(e, out)
            local values = out:arguments(e)
            local separator = table.remove(values, 1)
            return out:apply(e, { separator }, function()
                return join(out, values, separator.value)
            end)
        end,
        doc = "Joins the values' texts, with the separator between them.",
        nulls = "Passes over null values; null when the separator is.",
        example = { "concat_ws(', ', 'a', null, 'z')", "a, z" },
    },
    {
        name = "printf",
        usage = "printf(format, a, b, ...)",
        hint = "formatted",
        expands = true,
        header = "tenon/functions/printf.h",
        arity = { 1 },
        check = printf.check,
        c = function(e, out, values)
            return join(out, printf.pieces(e, out, values))
        end,
        doc = "Fills a constant format, as in C: `%s %d %x %o %f %e %g`, a width, a precision, the flags `-+0` and space,"
            .. " and `,` for thousands. `%f` rounds a decimal exactly.",
        example = { "printf('%05d: %,.2f', 42, 1234.565)", "00042: 1,234.57" },
    },
    plain(
        "length(text)",
        { "string -> int", "(int64_t)tn_fn_length($1)" },
        "The number of characters.",
        { "length('crème')", "5" },
        {
            aliases = { "len", "char_length" },
        }
    ),
    plain("strlen(text)", { "string -> int", "(int64_t)$1.len" }, "The number of bytes.", { "strlen('crème')", "6" }),
    plain(
        "upper(text)",
        { "string -> string", "tn_fn_change_case(ev, $1, true)" },
        "In capitals.",
        { "upper('crème')", "CRÈME" },
        {
            header = UNICODE,
        }
    ),
    plain(
        "lower(text)",
        { "string -> string", "tn_fn_change_case(ev, $1, false)" },
        "In small letters.",
        { "lower('ÉTÉ')", "été" },
        {
            header = UNICODE,
        }
    ),
    trimmer(
        "trim",
        "TN_FN_BOTH",
        "Drops spaces of any width, or else any of `characters`, from both ends. A tab is no space.",
        "12"
    ),
    trimmer("ltrim", "TN_FN_LEFT", "As `trim`, from the start.", "120"),
    trimmer("rtrim", "TN_FN_RIGHT", "As `trim`, from the end.", "0012"),
    plain(
        "left(text, count)",
        { "string, int -> string", "tn_fn_left($1, $2)" },
        "The first characters. A negative count leaves out that many at the end.",
        { "left('crème', 3)", "crè" }
    ),
    plain(
        "right(text, count)",
        { "string, int -> string", "tn_fn_right($1, $2)" },
        "The last characters. A negative count leaves out that many at the start.",
        { "right('crème', 3)", "ème" }
    ),
    {
        name = "substring",
        aliases = { "substr" },
        usage = "substring(text, start[, count])",
        signatures = {
            { "string, int -> string", "tn_fn_substring($1, $2, INT64_MAX)" },
            { "string, int, int -> string", "tn_fn_substring($1, $2, $3)" },
        },
        doc = "The characters from `start` on. A negative start counts from the end, and a negative count goes backward.",
        example = { "substring('crème', 3, 2)", "èm" },
    },
    plain(
        "strpos(text, part)",
        { "string, string -> int", "tn_fn_position($1, $2)" },
        "Where the part first stands, or 0; the same as `position(part in text)`.",
        { "strpos('crème', 'm')", "4" },
        { aliases = { "instr" } }
    ),
    plain(
        "contains(text, part)",
        { "string, string -> bool", "tn_fn_find($1, $2) != TN_FN_ABSENT" },
        "Whether the part is in the text.",
        { "contains('crème', 'rè')", "true" }
    ),
    plain(
        "starts_with(text, part)",
        { "string, string -> bool", "tn_fn_starts_with($1, $2)" },
        "Whether the text starts so.",
        { "starts_with('crème', 'cr')", "true" }
    ),
    plain(
        "ends_with(text, part)",
        { "string, string -> bool", "tn_fn_ends_with($1, $2)" },
        "Whether the text ends so.",
        { "ends_with('crème', 'cr')", "false" }
    ),
    plain(
        "replace(text, part, other)",
        { "string, string, string -> string", "tn_fn_replace(ev, $1, $2, $3)" },
        "Replaces the part wherever it stands.",
        { "replace('a-b-c', '-', '')", "abc" },
        { expands = true }
    ),
    plain(
        "translate(text, from, to)",
        { "string, string, string -> string", "tn_fn_translate(ev, $1, $2, $3)" },
        "Replaces each character of `from` by the one at its place in `to`, or by nothing.",
        { "translate('1.234,5', ',.', '.')", "1234.5" }
    ),
    plain(
        "split_part(text, separator, number)",
        { "string, string, int -> string", "tn_fn_split_part($1, $2, $3)" },
        "That part, or empty text. A negative number counts from the end.",
        { "split_part('a@b.org', '@', 2)", "b.org" }
    ),
    padder("lpad", "left", "007"),
    padder("rpad", "right", "700"),
    plain(
        "repeat(text, count)",
        { "string, int -> string", "tn_fn_repeat(ev, $1, $2)" },
        "The text that many times.",
        { "repeat('ab', 3)", "ababab" },
        { expands = true }
    ),
    plain(
        "reverse(text)",
        { "string -> string", "tn_fn_reverse(ev, $1)" },
        "Backward, with accents kept on their letters.",
        { "reverse('crème')", "emèrc" },
        { header = UNICODE }
    ),
    plain(
        "strip_accents(text)",
        { "string -> string", "tn_fn_strip_accents(ev, $1)" },
        "Without accents and other marks.",
        { "strip_accents('crème brûlée')", "creme brulee" },
        { header = UNICODE }
    ),
    plain(
        "nfc_normalize(text)",
        { "string -> string", "tn_fn_compose(ev, $1)" },
        "In Unicode's composed form.",
        { "nfc_normalize('e' || chr(769)) = 'é'", "true" },
        { header = UNICODE }
    ),
    plain(
        "ascii(text)",
        { "string -> int", "tn_fn_first_code($1, 0)" },
        "The code point of the first character, or 0.",
        { "ascii('A')", "65" }
    ),
    plain(
        "unicode(text)",
        { "string -> int", "tn_fn_first_code($1, -1)" },
        "The code point of the first character, or -1.",
        { "unicode('é')", "233" }
    ),
    plain(
        "chr(code)",
        { "int -> string", "tn_fn_character(ev, $1, $out)" },
        "The character at a code point.",
        { "chr(233)", "é" },
        {
            refine = function(call, e)
                local code = nodes.constant_int(e.args[1])
                return code and code > 0 and code < 0xd800 and nodes.string(utf8.char(code), call.place) or e
            end,
        }
    ),
    {
        name = "hex",
        usage = "hex(x)",
        signatures = { { "int -> string", "tn_fn_hex_int(ev, $1)" }, { "string -> string", "tn_fn_hex(ev, $1, true)" } },
        doc = "An int, or the bytes of a text, in hexadecimal.",
        example = { "hex(255)", "FF" },
    },
    plain(
        "md5(text)",
        { "string -> string", "tn_fn_md5(ev, $1)" },
        "The MD5 digest, in hexadecimal.",
        { "left(md5('abc'), 8)", "90015098" },
        { header = DIGEST }
    ),
    plain(
        "sha256(text)",
        { "string -> string", "tn_fn_sha256(ev, $1)" },
        "The SHA-256 digest, in hexadecimal.",
        { "left(sha256('abc'), 8)", "ba7816bf" },
        { header = DIGEST }
    ),
    plain("uuid()", { "-> string", spell_uuid }, "A random UUID, different in every call and every run.", {
        "length(uuid())",
        "36",
    }, { header = "tenon/functions/random.h", volatile = true }),
}
