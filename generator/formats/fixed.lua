-- Text whose fields stand at fixed places.
local RowPrinter = require("formats.shared.row_printer")
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local lists = require("lists")
local params = require("params")
local sources = require("formats.shared.sources")
local statics = require("c.statics")
local text = require("value.text")
local types = require("types")

local WIDEST = 1000000

---@param number any
---@return boolean
local function is_width(number)
    return math.type(number) == "integer" and number >= 1 and number <= WIDEST
end

---@param name string
---@param width integer
---@return string cut
---@return integer length
local function cut(name, width)
    local kept = name:sub(1, (utf8.len(name) and utf8.offset(name, width + 1) or #name + 1) - 1)
    return kept, utf8.len(kept) or #kept
end

---@param endpoint Endpoint
---@param option string
---@param report Report
local function check_one_for_each_column(endpoint, option, report)
    local list = endpoint.options[option]
    if list and #list ~= #endpoint.columns then
        local at = diagnostics.within(endpoint.place, option)
        report:error(at, "'%s' lists %d, but there are %d columns", option, #list, #endpoint.columns)
    end
end

---@param endpoint Endpoint
---@param context CheckContext
local function check_widths(endpoint, context)
    files.check(endpoint, context)
    check_one_for_each_column(endpoint, "widths", context.report)
    for _, width in ipairs(endpoint.options.widths or {}) do
        if not is_width(width) then
            local at = diagnostics.within(endpoint.place, "widths")
            context.report:error(at, "a width is a whole number from 1 to %d", WIDEST)
        end
    end
end

---@param source Endpoint
---@return { start: integer, width: integer }[]  For each column, from 0.
local function places_of(source)
    local next_start = 0
    return lists.map(source.columns, function(column, index)
        local own = column.options or {}
        local start, width = own.start and own.start - 1 or next_start, own.width or source.options.widths[index]
        next_start = start + width
        return { start = start, width = width }
    end)
end

---In a file that lacked any other, the columns after it would have moved.
---@param source Endpoint
---@param report Report
local function check_optional_columns(source, report)
    local places, last_required = places_of(source), -1
    for index, column in ipairs(source.columns) do
        last_required = column.optional and last_required or math.max(last_required, places[index].start)
    end
    for index, column in ipairs(source.columns) do
        if column.optional and places[index].start < last_required then
            report:error(
                column.place,
                "only the last columns of a line can be optional, and '%s' is not one",
                column.name
            )
        end
    end
end

---@param source Endpoint
---@param context CheckContext
local function check_source(source, context)
    local given, report = source.options, context.report
    local errors_before = report.error_count
    check_widths(source, context)
    for _, column in ipairs(source.columns) do
        local own = column.options or {}
        if (own.width ~= nil) == (given.widths ~= nil) then
            report:error(column.place, "give '%s' either a 'width' or its place in 'widths'", column.name)
        elseif not is_width(own.width or 1) or not is_width(own.start or 1) then
            report:error(column.place, "'width' and 'start' are from 1 to %d", WIDEST)
        end
    end
    if report.error_count == errors_before then
        check_optional_columns(source, report)
    end
    if given.starts_with and (#given.starts_with == 0 or lists.index_of(given.starts_with, "")) then
        report:error(diagnostics.within(source.place, "starts_with"), "'starts_with' cannot be empty")
    end
    for _, start in ipairs(given.starts_with or {}) do
        params.check_text(start, source.place, context)
    end
end

---@param source Endpoint
---@param unit Unit
---@return string
local function open_source(source, unit)
    local line_width = 0
    local places = lists.map(places_of(source), function(place)
        line_width = math.max(line_width, place.start + place.width)
        return ("%d, %d"):format(place.start, place.width)
    end)
    unit:include("tenon/fixed/read.h")
    local input = statics.struct(unit, "const tn_fixed_input", source.flow .. "_fixed", {
        file = files.declare(source, unit),
        source = sources.declare(source, unit),
        places = statics.array(unit, "const tn_fixed_place", source.flow .. "_places", places),
        width = line_width,
        starts_with = sources.text_list(source.options.starts_with),
    })
    sources.expand_list(source.options.starts_with, input .. ".starts_with", unit)
    return ("tn_fixed_source_open(&%s)"):format(input)
end

---@type SourceFormat
local source_format = {
    options = files.source_options(sources.options(sources.GRID, {
        widths = { is = "table", doc = "Each column's width in characters, unless the columns give their own." },
        starts_with = { is = "strings", doc = "Reads only the records that start with this, or with one of a list." },
        header = {
            has_no_default = true,
            doc = 'true requires the names, and "skip" passes over one line. By default the names may be there or not.',
        },
        nulls = { default = { "" } },
        trim = { default = true },
        ragged = { doc = "Takes lines that end inside a number or run past the last column." },
    })),
    column_options = {
        width = { is = "count", doc = "Its width in characters." },
        start = { is = "count", doc = "Its first character's place, from 1. By default, just after the column before." },
    },
    check = check_source,
    open = open_source,
    at = "name",
}

---@param destination Endpoint
---@param index integer
---@return string
local function alignment(destination, index)
    local listed = destination.options.align
    return listed and listed[index] or (types.is_number(destination.columns[index].type) and "right" or "left")
end

---@param destination Endpoint
---@param unit Unit
---@return string
local function open_destination(destination, unit)
    local given = destination.options
    local headings = lists.map(destination.columns, function(column, index)
        local name, length = cut(column.name:gsub("%c", " "), given.widths[index])
        local padding = (" "):rep(given.widths[index] - length)
        return alignment(destination, index) == "left" and name .. padding or padding .. name
    end)
    local head = given.header and table.concat(headings) .. given.newline or ""
    unit:include("tenon/fixed/write.h")
    local sink = ('tn_text_sink_open(%s, %s, TN_STR(""))'):format(files.declare(destination, unit), c.str(head))
    return files.check_appending(destination, unit, sink, "tn_append_to_fixed", c.string(table.concat(headings)))
end

---@type DestinationFormat
local destination_format = {
    options = files.destination_options({
        widths = { is = "table", required = true, doc = "Each column's width in characters." },
        align = {
            is = "strings",
            choices = { "left", "right", "zeros" },
            doc = "Each column's alignment. By default numbers go right, and the rest left.",
        },
        header = { is = "boolean", default = false, doc = "Writes the columns' names first, cut to their widths." },
        newline = files.newline,
        append = files.append,
    }),
    check = function(destination, context)
        check_widths(destination, context)
        check_one_for_each_column(destination, "align", context.report)
    end,
    open = open_destination,
    streams = files.always_streams,
    can_refuse = function()
        return true
    end,
    append = function(destination, values, code)
        local row = RowPrinter.new(code, #values)
        for index, value in ipairs(values) do
            local width, align = destination.options.widths[index], alignment(destination, index):upper()
            local name = c.string(destination.columns[index].name)
            row:reserve(value.type.kind == "string" and 4 * width or width)
            row:try("tn_fixed_put", text.of(value, code), width, "TN_FIXED_" .. align, name)
        end
        row:literal(destination.options.newline)
        row:finish()
    end,
}

---@type Format
return { name = "fixed", source = source_format, destination = destination_format }
