-- Gives the text fields of a batch their types, and reports or sets aside the rows that do not fit.
local Code = require("emit.code")
local c = require("c")
local lists = require("lists")
local rows = require("emit.rows")
local template = require("template")
local types = require("types")
local value_parse = require("value.parse")

local fields = {}

---A C condition for `field`, which is at index `at`, being null.
---@param source Endpoint
---@param type Type
---@return string
local function null_test(source, type)
    local format = assert(source.format.source)
    local texts = format.null_texts and format.null_texts(source) or {}
    local tests = { format.null_flags and "column.nulls[at]" or nil }
    if lists.index_of(texts, "") or (type ~= types.string and not format.null_flags) then
        table.insert(tests, "field.len == 0")
    end
    for _, text in ipairs(texts) do
        tests[#tests + 1] = text ~= "" and ("tn_str_equal(field, %s)"):format(c.str(text)) or nil
    end
    return #tests > 0 and table.concat(tests, " || ") or "false"
end

---@param source Endpoint
---@param column FlowColumn
---@return ParseRequest
local function request_for(source, column)
    local format = assert(source.format.source)
    return {
        type = column.type,
        text = "field",
        formats = column.formats,
        also_default = format.typed,
        style = types.is_number(column.type) and format.number_style and "&" .. format.number_style(source) or nil,
    }
end

---@param column FlowColumn
---@return Value?  What stands in for null; nothing if that is a bad row.
local function absent_value(column)
    if column.default then
        return {
            type = column.type,
            value = value_parse.literal(column.type, column.default),
            text = c.str(column.default),
        }
    end
    return column.nullable and rows.null(column.type) or nil
end

---What is done with each field of a column.
---@param source Endpoint
---@param column FlowColumn
---@param target Value
---@param layout Layout
---@return string
local function decode_field(source, column, target, layout)
    local code, spoil = Code.new(layout.unit, ""), "tn_spoil(spoilt, r, index + 1);"
    local is_null, absent = null_test(source, column.type), absent_value(column)
    if column.type == types.string and is_null == "field.len == 0" and column.nullable then
        rows.assign(target, { type = column.type, value = "field", null = is_null }, code)
        return table.concat(code.lines, "\n")
    end
    code:line("if (TN_UNLIKELY(%s)) {", is_null)
    if absent then
        rows.assign(target, absent, code)
    else
        code:line(spoil)
    end
    code:line("continue;\n}")
    if column.type == types.string then
        rows.assign(target, { type = column.type, value = "field" }, code)
    else
        local request = request_for(source, column)
        request.value, request.rendered = target.value, target.text
        code:line("if (TN_UNLIKELY(!%s))\n%s", value_parse.emit(layout.unit, request), spoil)
        rows.assign({ type = column.type, null = target.null }, { type = column.type }, code)
    end
    return table.concat(code.lines, "\n")
end

---What takes the usual fields of a column at once, if anything can.
---@param source Endpoint
---@param column FlowColumn
---@param target Value
---@param row string
---@param unit Unit
---@return string?
local function sweep_column(source, column, target, row, unit)
    local request = request_for(source, column)
    request.value = target.value
    local sweep, rule = value_parse.sweep(unit, request)
    local format = assert(source.format.source)
    local null_has_digits = table.concat(format.null_texts and format.null_texts(source) or {}):find("%d")
    if not (sweep and rule) or format.null_flags or null_has_digits then
        return nil
    end
    local value, text = target.value and "value" or "NULL", target.text and "text" or "NULL"
    return template.render("fields.sweep", {
        targets = ("%s, %s, %s"):format(value, text, target.null and "null" or "NULL"),
        row = row,
        takes_empty = tostring(column.nullable and not column.default),
        sweep = sweep,
        rule = rule,
    })
end

---Calls a loop over one column of a batch. Columns that are read alike share it.
---@param flow Flow
---@param index integer  From 0.
---@param loops string[]  Gains the loop if it is new.
---@param layout Layout
---@return string?
local function decode_column(flow, index, loops, layout)
    local column = flow.columns[index + 1]
    local is_carried = column.needs_value or column.needs_text
    if column.type == types.string and not is_carried and absent_value(column) then
        return nil
    end
    local members = is_carried and rows.value(column, "&batch->") or {}
    local target = { type = column.type } ---@type table<string, any>
    local parameters, arguments = "", ""
    for _, form in ipairs({ "value", "text", "null" }) do
        if members[form] then
            local c_type = ({ value = column.type.c, text = "tn_str", null = "bool" })[form]
            parameters, arguments = ("%s, %s *%s"):format(parameters, c_type, form), arguments .. ", " .. members[form]
            target[form] = ("TN_IN_ROW(%s, r, struct %s)"):format(form, layout:row(flow))
        end
    end
    local source, row = assert(flow.source), layout:row(flow)
    local sweep = sweep_column(source, column, target, row, layout.unit)
    local holes = {
        parameters = parameters,
        sweep = sweep or "",
        count = sweep and "left_count" or "count",
        index = sweep and "left[i]" or "i",
        body = decode_field(source, column, target, layout),
    }
    local name = layout.unit:once(row .. parameters .. holes.sweep .. holes.body, function()
        holes.name = layout.unit:name(flow.name:sub(1, 24) .. "_" .. column.type.kind .. "s")
        table.insert(loops, template.render("fields.column", holes))
        return holes.name
    end)
    return ("%s(chunk, rows, first, count, spoilt, %d%s);"):format(name, index, arguments)
end

---@param flow Flow
---@param layout Layout
---@return string
local function decode_fields(flow, layout)
    local code, row, loops = Code.new(layout.unit, ""), layout:row(flow), {}
    for index = 0, #flow.columns - 1 do
        code.lines[#code.lines + 1] = decode_column(flow, index, loops, layout)
    end
    local parameters = {
        "tn_chunk *chunk",
        "const tn_rows *rows",
        "size_t first",
        "size_t count",
        ("struct %s *restrict batch"):format(row),
        "tn_spoilt *spoilt",
    }
    local comment = "/* A column at a time, so that each loop is small and keeps its constants in registers. */\n"
    table.insert(loops, comment .. code:as_function("static void " .. layout:name(flow, "decode"), parameters))
    return table.concat(loops, "\n\n")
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

---@param flow Flow
---@param layout Layout
---@return string
local function reject(flow, layout)
    local source = assert(flow.source)
    local cases = lists.map(flow.columns, function(column, number)
        local why = column.type ~= types.string and value_parse.why(layout.unit, request_for(source, column))
        return why and ("case %d:\nfault.reason = %s;\nbreak;"):format(number, why)
    end)
    return template.render("fields.reject", {
        name = layout:name(flow, "reject"),
        ev = (#cases > 0 or flow.bad_rows) and "tn_eval *const ev = &chunk->eval;" or "",
        names = table.concat(lists.map(lists.pluck(flow.columns, "name"), c.string), ", "),
        explain = #cases > 0
                and template.render("fields.explain", { is_null = null_test(source, types.int), cases = cases })
            or "",
        count = layout:count(flow, "bad"),
        outcome = flow.bad_rows and set_aside(flow, layout) or "tn_bad_row_stop(chunk, rows, r, fault);",
    })
end

---Defines `NAME_decode()` and `NAME_reject()`.
---@param flow Flow
---@param layout Layout
---@return string
function fields.define(flow, layout)
    return decode_fields(flow, layout) .. "\n\n" .. reject(flow, layout)
end

return fields
