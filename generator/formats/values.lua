-- Rows that the spec lists. They are checked now, and typed like any other text when the job runs.
local c = require("c")
local diagnostics = require("diagnostics")
local options = require("options")
local sources = require("formats.shared.sources")
local statics = require("c.statics")
local value_parse = require("value.parse")

---@param cell any
---@param column Column
---@return string? text  Its default text.
---@return string? problem
local function read_cell(cell, column)
    if cell == nil then
        return nil, not (column.nullable or column.default) and "it is nil, but is declared not null" or nil
    elseif type(cell) == "table" or type(cell) == "function" then
        return nil, ("%s is not a value"):format(options.describe(cell))
    end
    local text = options.text_of(cell)
    local sound, shown = value_parse.literal(column.type, text, column.formats)
    if sound then
        return column.formats and text or shown
    end
    return nil, shown
end

---@param source Endpoint
---@param context CheckContext
local function check(source, context)
    for number, row in ipairs(source.items) do
        local beyond = type(row) ~= "table" or options.is_node(row)
        for key in pairs(not beyond and row or {}) do
            beyond = beyond or math.type(key) ~= "integer" or key < 1 or key > #source.columns
        end
        if beyond then
            context.report:error(source.place, "row %d must be a list of at most %d values", number, #source.columns)
        end
        for index, column in ipairs(not beyond and source.columns or {}) do
            local _, problem = read_cell(row[index], column)
            if problem then
                local place = diagnostics.within(source.place, type(row[index]) == "string" and row[index] or nil)
                context.report:error(place, "row %d, column '%s': %s", number, column.name, problem)
            end
        end
    end
end

---@param source Endpoint
---@param unit Unit
---@return string
local function open(source, unit)
    local cells = {}
    for _, row in ipairs(source.items) do
        for index, column in ipairs(source.columns) do
            local text = read_cell(row[index], column)
            table.insert(cells, ("{%s, %d}"):format(c.string(text), #(text or "")))
        end
    end
    unit:include("tenon/values/source.h")
    local name = statics.struct(unit, "const tn_literal_rows", source.flow .. "_values", {
        name = c.string(("the values of '%s'"):format(source.flow)),
        source = sources.declare(source, unit),
        cells = statics.list(unit, "const tn_str", source.flow .. "_cells", cells),
        row_count = #source.items,
        is_main = source.is_main,
    })
    return ("tn_literal_rows_open(&%s)"):format(name)
end

---@type Format
return {
    name = "values",
    source = { options = {}, takes_items = true, null_flags = true, origins = { "line" }, check = check, open = open },
}
