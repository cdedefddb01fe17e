-- Delimited text: its options, and the description of a file that tenon/csv_read.h reads.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local lists = require("lists")
local params = require("params")
local spellings = require("formats.shared.spellings")
local template = require("template")
local value = require("host.value")
local writer = require("formats.shared.csv_writer")

local LONGEST_SEPARATOR = 16
local HEADERS = { [true] = "TN_CSV_BY_NAME", skip = "TN_CSV_SKIP_HEADER", [false] = "TN_CSV_NO_HEADER" }
local BLANKS = { [true] = "TN_CSV_BARE_ROWS", lines = "TN_CSV_EMPTY_LINES", [false] = "TN_CSV_NO_BLANKS" }

---@param own table<string, Option>
---@return table<string, Option>
local function with_dialect(own)
    own.separator = { is = "string", default = ",", doc = "What stands between fields: one character or several." }
    own.quote = { is = { "string", "boolean" }, default = '"', doc = "The quote character, or false for no quoting." }
    own.escape =
        { is = "string", doc = "Within quotes, stands before a quote or itself. By default a quote is doubled." }
    own.decimal = { is = "string", doc = "The decimal mark of numbers. By default a point." }
    own.thousands = { is = "string", doc = "What stands between groups of three digits. By default nothing." }
    return own
end

local SOURCE_OPTIONS = files.source_options(with_dialect({
    header = {
        is = { "boolean", "string" },
        choices = { true, false, "skip" },
        default = true,
        doc = 'true finds the columns by name. false and "skip", which passes over the header, take them by position.',
    },
    nulls = { is = "strings", default = { "" }, doc = "The texts that mean null." },
    skip = { is = "count", default = 0, doc = "Lines to pass over at the start of each file." },
    skip_empty = {
        is = { "boolean", "string" },
        choices = { true, false, "lines" },
        default = true,
        doc = 'true skips rows of only separators and spaces, "lines" only lines with nothing on them, and false none.',
    },
    footer = { is = "count", default = 0, doc = "Rows to hold back at the end of each file." },
    trim = { is = "boolean", default = true, doc = "Drops the spaces around a field, but not those within quotes." },
    ragged = { is = "boolean", default = false, doc = "Pads rows with too few fields, and cuts those with too many." },
}))

local DESTINATION_OPTIONS = files.destination_options(with_dialect({
    header = { is = "boolean", default = true, doc = "Writes the columns' names first." },
    nulls = { is = "strings", default = { "" }, doc = "The text written for null; of a list, the first." },
    quote_all = { is = "boolean", default = false, doc = "Quotes every field that is not null." },
    quote_empty = { is = "boolean", default = true, doc = "Quotes the empty string, which tells it from null." },
    newline = { is = "string", choices = { "\n", "\r\n", "\r" }, default = "\n", doc = "What ends a row." },
    bom = { is = "boolean", default = false, doc = "Starts the file with a byte order mark, for spreadsheets." },
    append = files.append,
}))

---@param text? string|boolean
---@return boolean
local function has_parameter(text)
    return type(text) == "string" and text:find("${", 1, true) ~= nil
end

---@param endpoint Endpoint
---@param context CheckContext
---@param option string
---@param format string
---@param ... any
local function refuse(endpoint, context, option, format, ...)
    context.report:error(diagnostics.within(endpoint.place, option), format, ...)
end

---@param endpoint Endpoint
---@param context CheckContext
local function check_quoting(endpoint, context)
    local given = endpoint.options
    given.quote = given.quote == true and '"' or given.quote
    for _, option in ipairs({ "quote", "escape" }) do
        if given[option] and not given[option]:match("^[!-~]$") then
            local instead = option == "quote" and ", or false for no quoting" or ""
            refuse(endpoint, context, option, "'%s' takes one visible ASCII character%s", option, instead)
            given[option] = nil
        end
    end
    for _, option in ipairs({ "escape", "quote_all" }) do
        if given[option] and given.quote == false then
            refuse(endpoint, context, option, "'%s' has no meaning with quote = false", option)
        end
    end
end

---@param endpoint Endpoint
---@param context CheckContext
local function check_separator(endpoint, context)
    local given = endpoint.options
    local separator = given.separator
    if has_parameter(separator) then
        return
    elseif separator == "\\t" then
        refuse(endpoint, context, "separator", 'this separator is a backslash and a t; a tab is "\\t"')
    elseif separator == "" or #separator > LONGEST_SEPARATOR or not utf8.len(separator) then
        refuse(endpoint, context, "separator", "'separator' takes from 1 to %d bytes of text", LONGEST_SEPARATOR)
    elseif
        separator:find("[%z\r\n]")
        or separator:find(given.quote or "\0", 1, true)
        or separator:find(given.escape or "\0", 1, true)
    then
        refuse(endpoint, context, "separator", "'separator' cannot hold a line break, the quote or the escape")
    end
end

---@param endpoint Endpoint
---@param context CheckContext
local function check_dialect(endpoint, context)
    local given = endpoint.options
    files.check(endpoint, context)
    check_quoting(endpoint, context)
    check_separator(endpoint, context)
    for _, option in ipairs({ "separator", "decimal", "thousands" }) do
        if has_parameter(given[option]) and endpoint.is_output then
            refuse(endpoint, context, option, "an output's '%s' is compiled in, so it cannot hold a parameter", option)
        elseif has_parameter(given[option]) then
            params.check_text(given[option], endpoint.place, context)
        end
    end
    local is_known = not has_parameter(given.decimal) and not has_parameter(given.thousands)
    local problem = is_known and value.style_problem(given.decimal, given.thousands)
    if problem then
        refuse(endpoint, context, given.thousands and "thousands" or "decimal", "%s", problem)
    end
end

---@param destination Endpoint
---@param context CheckContext
local function check_destination(destination, context)
    check_dialect(destination, context)
    local given = destination.options
    ---@param text string
    ---@return boolean
    local function breaks_row(text)
        return text:find("[\r\n]") ~= nil or (given.separator ~= "" and text:find(given.separator, 1, true) ~= nil)
    end
    local null = given.nulls[1] or ""
    if breaks_row(null) or null:sub(1, 1) == given.quote then
        refuse(
            destination,
            context,
            "nulls",
            "the text for null cannot hold the separator or a line break, or start with a quote"
        )
    end
    for _, column in ipairs(given.header and given.quote == false and destination.columns or {}) do
        if breaks_row(column.name) then
            refuse(destination, context, "quote", "the header cannot hold '%s' with quote = false", column.name)
        end
    end
end

---@param source Endpoint
---@param unit Unit
---@return string
local function open_source(source, unit)
    local given, variable = source.options, unit:name(source.flow .. "_csv")
    local names = writer.define_names(unit, source.flow .. "_names", lists.pluck(source.columns, "name"))
    local header_names = lists.map(source.columns, function(column)
        return column.at or column.name
    end)
    local is_typed = lists.find(source.columns, function(column)
        return column.type.kind ~= "string"
    end)
    local is_renamed = #lists.pluck(source.columns, "at") > 0
    unit:include("tenon/csv_read.h")
    unit:include("tenon/value.h")
    unit:define(template.render("csv.source", {
        variable = variable,
        numbers = spellings.number_style(source),
        separator = c.string(given.separator),
        quote = given.quote and c.char(given.quote) or 0,
        escape = given.escape and c.char(given.escape) or 0,
        header = HEADERS[given.header],
        blanks = BLANKS[given.skip_empty],
        skip = c.int(given.skip),
        footer = c.int(given.footer),
        trim = tostring(given.trim),
        ragged = tostring(given.ragged),
        decimal = c.string(given.decimal),
        thousands = c.string(given.thousands),
        count = #source.columns,
        names = names,
        header_names = is_renamed and writer.define_names(unit, source.flow .. "_header", header_names) or names,
        is_typed = tostring(is_typed ~= nil),
    }))

    local file = files.declare(source, unit)
    local settings = {
        separator = "text",
        decimal = "text",
        thousands = "text",
        skip = "count",
        footer = "count",
        trim = "bool",
        ragged = "bool",
    }
    for _, option in ipairs(lists.keys(settings)) do
        files.setting(source, unit, option, settings[option], variable .. "." .. option)
    end
    local styled = ("%s = tn_number_style_of(%s.decimal, %s.thousands);"):format(
        spellings.number_style(source),
        variable,
        variable
    )
    table.insert(unit:list("setup"), styled)
    return ("tn_csv_open(%s, &%s)"):format(file, variable)
end

---@type Format
return {
    name = "csv",
    source = {
        options = SOURCE_OPTIONS,
        check = check_dialect,
        open = open_source,
        number_style = spellings.number_style,
        null_texts = function(source)
            return source.options.nulls
        end,
    },
    destination = {
        options = DESTINATION_OPTIONS,
        check = check_destination,
        open = writer.open,
        append = writer.append,
    },
}
