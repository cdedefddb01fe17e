-- Emits the straight-line code that adds a row to a delimited file, over tenon/csv/write.h.
local c = require("c")
local cells = require("c.cells")
local files = require("formats.shared.files")
local lists = require("lists")
local template = require("template")
local text = require("value.text")
local types = require("types")

local writer = {}

---Further inlined fields would cost more to compile than they save to run.
local MOST_INLINED_IN_JOB = 48

---The fewest fields that are worth a table.
local SHORTEST_RUN = 3

---The bytes that each type's default text may hold.
local ALPHABETS = {
    int = "[%d-]",
    decimal = "[%d.-]",
    double = "[%d.e+-]",
    float = "[%d.e+-]",
    bool = "[truefals]",
    null = "[truefals]",
    date = "[%d-]",
    timestamp = "[%d:. -]",
}

---@param unit Unit
---@param hint string
---@param names string[]
---@return string
local function define_names(unit, hint, names)
    local variable = unit:name(hint)
    unit:define(
        ("static const char *const %s[] = {%s};"):format(variable, table.concat(lists.map(names, c.string), ", "))
    )
    return variable
end

---How a destination's rows are written.
---@class CsvForm
---@field destination Endpoint
---@field given table         The destination's options.
---@field defers_quoting boolean  The sink adds the quotes. Numbers and dates alone need none.
---@field escapes_formulas boolean
---@field separator string
---@field row_end string

---@param destination Endpoint
---@return CsvForm
local function form_of(destination)
    local given = destination.options
    local is_usual = given.quote and (given.escape or given.quote) == given.quote and #given.separator == 1
    local spells_null = (given.nulls[1] or "") ~= "" or #destination.columns == 1
    local has_strings = lists.index_of(lists.pluck(destination.columns, "type"), types.string) ~= nil
    local defers_quoting = is_usual and has_strings and not (given.quote_all or spells_null) or false
    return {
        destination = destination,
        given = given,
        defers_quoting = defers_quoting,
        escapes_formulas = given.formulas == "escape" or (given.bom and not given.formulas),
        separator = defers_quoting and "\xff" or given.separator,
        row_end = defers_quoting and given.newline:gsub(".", { ["\r"] = "\xfd", ["\n"] = "\xfe" }) or given.newline,
    }
end

---@param destination Endpoint
---@param unit Unit
---@return string
local function style_of(destination, unit)
    return unit:once("csv style " .. destination.id, function()
        local given, variable = destination.options, unit:name(destination.flow .. "_style")
        local form = form_of(destination)
        unit:include("tenon/csv/write.h")
        unit:define(template.render("csv.style", {
            variable = variable,
            separator = c.string(given.separator),
            newline = c.string(given.newline),
            null = c.string(given.nulls[1] or ""),
            decimal = c.string(given.decimal ~= "" and given.decimal or "."),
            thousands = c.string(given.thousands or ""),
            quote = given.quote and c.char(given.quote) or 0,
            escape = given.quote and c.char(given.escape or given.quote) or 0,
            quote_all = tostring(given.quote_all),
            quote_empty = tostring(given.quote_empty),
            alone = tostring(#destination.columns == 1),
            escaping_flow = form.escapes_formulas and (".escaping_flow = %s,"):format(c.string(destination.flow)) or "",
            defers_quoting = tostring(form.defers_quoting),
            row_end = c.string(form.row_end),
        }))
        return "&" .. variable
    end)
end

---@param destination Endpoint
---@param unit Unit
---@return string
function writer.open(destination, unit)
    local given, names = destination.options, lists.pluck(destination.columns, "name")
    local header = given.header and define_names(unit, destination.flow .. "_names", names) or "NULL"
    local file, style = files.declare(destination, unit), style_of(destination, unit)
    local sink = ("tn_csv_sink_open(%s, %s, %s, %d, %s)"):format(file, style, header, #names, tostring(given.bom))
    local listed = given.append == true and define_names(unit, destination.flow .. "_columns", names) or ""
    return files.check_appending(destination, unit, sink, "tn_append_to_csv", style, listed, tostring(#names))
end

---One row in the making. Each field adds its statements and the most bytes that they may write.
---@class CsvRow
---@field code Code
---@field form CsvForm
---@field style string
---@field outline boolean
---@field has_null_text boolean  Null is written as something: a text, or quotes for a field that is alone.
---@field lines string[]
---@field fixed_size integer
---@field text_sizes string[]

---@param row CsvRow
---@param format string
---@param ... any
local function add(row, format, ...)
    table.insert(row.lines, format:format(...))
end

---@param row CsvRow
---@param bytes string
local function add_bytes(row, bytes)
    row.fixed_size = row.fixed_size + #bytes
    if #bytes == 1 then
        add(row, "*at++ = %s;", c.char(bytes))
    elseif #bytes > 1 then
        add(row, "at = (char *)memcpy(at, %s, %d) + %d;", c.string(bytes), #bytes, #bytes)
    end
end

---@param row CsvRow
---@param call string  Gives the new `at`, or without quotes perhaps NULL.
---@param column Column
---@param shown string  The tn_str to show if it does.
local function add_checked(row, call, column, shown)
    add(row, "at = %s;", call)
    if not row.form.given.quote then
        local refusal = ("tn_csv_refuse(ev, %s, %s);"):format(c.string(column.name), shown)
        add(row, "if (TN_UNLIKELY(!at)) {\n%s\n%s\n}", refusal, row.code:fail())
    end
end

---@param row CsvRow
---@param value Value
---@param column Column
local function add_string(row, value, column)
    local content, is_null = value.text or value.value, value.null or "false"
    if row.form.escapes_formulas then
        local escaped = row.code:temp("escaped")
        row.code:line("const tn_str %s = tn_csv_escape_formula(&ev->arena, %s);", escaped, content)
        content = escaped
    end
    local call = ("tn_csv_put(at, %s, %s, %s)"):format(content, is_null, row.style)
    if row.form.defers_quoting then
        call = ("tn_csv_put_unquoted(at, %s, %s)"):format(content, row.form.given.quote_empty and is_null or "true")
    end
    table.insert(row.text_sizes, ("(%s).len"):format(content))
    add_checked(row, call, column, content --[[@as string]])
end

---What a type's default text needs before it is a field of this file.
---@param form CsvForm
---@param type Type
---@return "nothing"|"point"|"reprinting"
local function treatment_of(form, type)
    local given, is_number = form.given, types.is_number(type)
    local has_point = is_number and type.kind ~= "int" and type.scale ~= 0
    local point = has_point and given.decimal ~= "" and given.decimal or "."
    local special = form.defers_quoting and "" or given.separator .. (given.quote or "") .. (given.escape or "")
    if special:find(ALPHABETS[type.kind]) or (is_number and (given.thousands or "") ~= "") then
        return "reprinting"
    elseif point == "." then
        return "nothing"
    end
    return type.kind == "decimal" and #point == 1 and not special:find(point, 1, true) and "point" or "reprinting"
end

---@param row CsvRow
---@param value Value
---@param column Column
local function add_typed(row, value, column)
    local given, treatment = row.form.given, treatment_of(row.form, value.type)
    local bound, put = text.print(value, row.code, row.outline)
    local is_bare = treatment == "nothing" and not given.quote_all and not row.has_null_text
    local tests_null = value.null and not (value.text and is_bare)
    if tests_null then
        add(row, "if (!(%s)) {", value.null)
    end
    if treatment == "reprinting" then
        local marks = #(given.decimal or "") + bound // 3 * #(given.thousands or "")
        local start, stop = row.code:temp("start"), row.code:temp("end")
        row.fixed_size = row.fixed_size + 2 * (bound + marks)
        add(row, "char *%s = at, *%s = %s;", start, stop, put("at"))
        local call = ("tn_csv_reprint(%s, %s, %s, %s)"):format(start, stop, types.is_number(value.type), row.style)
        add_checked(row, call, column, ("(tn_str){%s, (size_t)(%s - %s)}"):format(start, stop, start))
    else
        local quote = given.quote_all and given.quote or ""
        row.fixed_size = row.fixed_size + bound
        add_bytes(row, quote)
        add(row, "at = %s;", put("at"))
        if treatment == "point" then
            add(row, "at[-%d] = %s;", value.type.scale + 1, c.char(given.decimal))
        end
        add_bytes(row, quote)
    end
    if tests_null and row.has_null_text then
        add(row, '} else {\nat = tn_csv_put(at, TN_STR(""), true, %s);', row.style)
    end
    if tests_null then
        add(row, "}")
    end
end

---Whether a value is text in the row's struct that needs nothing but quoting, so that a loop can write it.
---@param form CsvForm
---@param value Value
---@return boolean
local function is_cell(form, value)
    if value.type.kind == "string" then
        return cells.row_of(value) == "*row" and not form.escapes_formulas
    end
    return cells.row_of(value) == "*row" and treatment_of(form, value.type) == "nothing"
end

---Straight code for the values from `first` to `last`. It adds nothing to the buffer unless it adds them all.
---@param form CsvForm
---@param values Value[]
---@param first integer
---@param last integer
---@param code Code
local function append_straight(form, values, first, last, code)
    local destination, null, count = form.destination, form.given.nulls[1] or "", last + 1 - first
    local inlined = code.unit:list("inlined csv fields")
    ---@type CsvRow
    local row = {
        code = code,
        form = form,
        style = style_of(destination, code.unit),
        outline = #values >= cells.FEWEST or #inlined + count > MOST_INLINED_IN_JOB,
        has_null_text = null ~= "" or #values == 1,
        lines = {},
        fixed_size = count * (#null + #'""'),
        text_sizes = {},
    }
    for index = first, last do
        local value, column = values[index], destination.columns[index]
        if value.type.kind == "string" then
            add_string(row, value, column)
        else
            add_typed(row, value, column)
        end
        add_bytes(row, index < #values and form.separator or form.row_end)
        inlined[#inlined + 1] = not row.outline and column.name or nil
    end
    local text_room = #row.text_sizes > 0
            and (" + %d * (%s)"):format(form.defers_quoting and 1 or 2, table.concat(row.text_sizes, " + "))
        or ""
    code:line("{\nchar *at = tn_buffer_reserve(out, %d%s);", row.fixed_size, text_room)
    code:line(table.concat(row.lines, "\n"))
    code:line("out->at = at;\n}")
end

---@param destination Endpoint
---@param values Value[]
---@param code Code
function writer.append(destination, values, code)
    -- Without quotes a field may be refused, so the row stays in one piece.
    local by_table, written = #values >= cells.FEWEST and destination.options.quote, 0
    local form, first = form_of(destination), 1
    while by_table and first <= #values do
        local run = {}
        while values[first + #run] and is_cell(form, values[first + #run]) do
            table.insert(run, values[first + #run])
        end
        if #run >= SHORTEST_RUN then
            if written + 1 < first then
                append_straight(form, values, written + 1, first - 1, code)
            end
            written = first + #run - 1
            local name, style = cells.table(run, code), style_of(destination, code.unit)
            code:line("tn_csv_put_cells(out, row, %s, %d, %s, %s);", name, #run, style, written == #values)
        end
        first = first + #run + 1
    end
    if written < #values then
        append_straight(form, values, written + 1, #values, code)
    end
end

return writer
