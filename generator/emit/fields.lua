-- Has the text fields of a batch parsed (tenon/source/fields.h), and reports or sets aside the rows that do not fit.
local Code = require("emit.code")
local lists = require("lists")
local rows = require("emit.rows")
local sources = require("formats.shared.sources")
local template = require("template")
local types = require("types")

local fields = {}

---@param column FlowColumn
---@param number integer  From 1.
---@return string?
local function parse_column(column, number)
    local is_carried = column.needs_value or column.needs_text
    local members = is_carried and rows.value(column, "&batch->") or {}
    local value, text, null = members.value or "NULL", members.text or "NULL", members.null or "NULL"
    if column.type ~= types.string then
        local kind = column.type.c == "tn_int128" and "wide_decimal" or column.type.kind
        return ("tn_parse_%ss(&fields, %d, %s, %s, %s);"):format(kind, number - 1, value, text, null)
    elseif is_carried or not (column.nullable or column.default) then
        return ("tn_parse_strings(&fields, %d, %s, %s);"):format(number - 1, value, null)
    end
    return nil
end

---@param flow Flow
---@param layout Layout
---@return string
local function set_aside(flow, layout)
    local bad_rows = assert(flow.bad_rows)
    local row, code = layout:row(bad_rows), Code.new(layout.unit, "")
    for _, column in ipairs(rows.carried(bad_rows.columns)) do
        local target = rows.value(column, ".")
        code:line(
            "%s = bad.%s,%s",
            target.value,
            column.name,
            target.null and (" %s = !fault.column,"):format(target.null) or ""
        )
    end
    -- Every shard reads all of a lookup, and the first speaks for them all.
    local guard = flow.source.is_main and "" or "if (tn_shard.number > 1)\nreturn;\n"
    return guard
        .. template.render(
            "fields.set_aside",
            { row = row, members = code.lines, take = layout:name(bad_rows, "take") }
        )
end

---Defines `NAME_decode()` and `NAME_reject()`.
---@param flow Flow
---@param layout Layout
---@return string
function fields.define(flow, layout)
    local row = layout:row(flow)
    local columns = lists.map(flow.columns, parse_column)
    layout.unit:include("tenon/source/fields.h")
    return template.render("fields.functions", {
        decode = layout:name(flow, "decode"),
        reject = layout:name(flow, "reject"),
        row = row,
        options = sources.declare(assert(flow.source), layout.unit),
        columns = #columns > 0 and columns or "(void)fields;",
        count = layout:count(flow, "bad"),
        outcome = flow.bad_rows and set_aside(flow, layout) or "tn_bad_row_stop(chunk, rows, r, fault);",
    })
end

return fields
