-- Excel workbooks, a sheet at a time.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local lists = require("lists")
local options = require("options")
local params = require("params")
local spellings = require("formats.shared.spellings")
local statics = require("formats.shared.statics")
local xlsx_writer = require("formats.shared.xlsx_writer")

local LAST_SHEET = 10000
local HEADERS = { [true] = "NAMES", skip = "SKIP", [false] = "NONE" }
local WANTS =
    { string = "TEXT", bool = "BOOL", double = "REAL", float = "REAL", date = "DATE", timestamp = "TIMESTAMP" }

---@param source Endpoint
---@return any[]
local function listed_sheets(source)
    local sheet = source.options.sheet
    return type(sheet) == "string" and {} or options.flatten({ sheet })
end

---@param source Endpoint
---@param context CheckContext
local function check_source(source, context)
    files.check(source, context)
    spellings.check_marks(source, context.report)
    if type(source.options.sheet) == "string" then
        params.check_text(source.options.sheet, source.place, context)
    end
    for _, sheet in ipairs(listed_sheets(source)) do
        local is_number = math.type(sheet) == "integer" and sheet >= 1 and sheet <= LAST_SHEET
        if not is_number and (type(sheet) ~= "string" or sheet == "") then
            context.report:error(diagnostics.within(source.place, "sheet"), "sheets are named, or numbered from 1")
        end
    end
end

---@param source Endpoint
---@param unit Unit
---@return string
local function open_source(source, unit)
    local given = source.options
    local columns = lists.map(source.columns, function(column)
        local names = ("%s, %s"):format(c.string(column.name), c.string(column.at or column.name))
        local swaps = lists.find(column.formats or {}, function(format)
            return format:find("^%%Y%-%%[de]") and not format:find("%%z")
        end)
        local want = WANTS[column.type.kind] or "EXACT"
        return ("%s, TN_XLSX_%s, %d, %s"):format(names, want, column.type.scale or 0, swaps ~= nil)
    end)
    local sheets = lists.map(listed_sheets(source), function(sheet)
        return type(sheet) == "string" and c.string(sheet) .. ", 0" or "NULL, " .. sheet
    end)
    local nulls = lists.map(spellings.null_texts(source), function(text)
        return ("TN_STR_INIT(%s)"):format(c.string(text))
    end)
    unit:include("tenon/xlsx_read.h")
    spellings.define_marks(source, unit)
    local input = statics.struct(unit, "tn_xlsx_input", source.flow .. "_xlsx", {
        file = files.declare(source, unit),
        columns = statics.array(unit, "tn_xlsx_column", source.flow .. "_columns", columns),
        column_count = #columns,
        sheet = c.string(type(given.sheet) == "string" and given.sheet or ""),
        sheets = statics.array(unit, "tn_xlsx_choice", source.flow .. "_sheets", sheets),
        sheet_count = #sheets,
        header = "TN_XLSX_HEADER_" .. HEADERS[given.header],
        skip = c.int(given.skip),
        footer = c.int(given.footer),
        trim = given.trim,
        ragged = given.ragged,
        merged = "TN_XLSX_MERGED_" .. (given.merged or "stop"):upper(),
        trusts_formulas = given.formulas == "stored",
        numbers = "&" .. spellings.number_style(source),
        nulls = statics.array(unit, "tn_xlsx_null", source.flow .. "_nulls", nulls),
        null_count = #nulls,
    })
    files.setting(source, unit, "sheet", "text", input .. ".sheet")
    statics.row_settings(source, unit, input)
    return ("tn_xlsx_source_open(&%s)"):format(input)
end

---@type Format
return {
    name = "xlsx",
    source = {
        options = files.source_options({
            encoding = false,
            compression = false,
            sheet = {
                is = { "string", "count", "table" },
                doc = 'A name, a place from 1, a list of those, or "*". By default the first that shows.',
            },
            header = {
                is = { "boolean", "string" },
                choices = { true, false, "skip" },
                default = true,
                doc = 'true finds the columns by name. false and "skip" take them by position, from column A.',
            },
            nulls = spellings.nulls,
            decimal = spellings.decimal,
            thousands = spellings.thousands,
            merged = {
                is = "string",
                choices = { "repeat", "first" },
                doc = "Which rows get the value of a cell that is merged down several. By default the job stops.",
            },
            formulas = {
                is = "string",
                choices = { "calculated", "stored" },
                default = "calculated",
                doc = '"stored" takes a formula\'s 0 even from a workbook that is marked as never calculated.',
            },
            skip = { is = "count", default = 0, doc = "Rows to pass over at the top of the sheet." },
            footer = { is = "count", default = 0, doc = "Rows to hold back at its end." },
            trim = { is = "boolean", default = false, doc = "Drops the spaces around text." },
            ragged = { is = "boolean", default = false, doc = "By position, ignores cells past the last column." },
        }),
        null_flags = true,
        typed = true,
        null_texts = spellings.null_texts,
        number_style = spellings.number_style,
        check = check_source,
        open = open_source,
    },
    destination = {
        options = files.destination_options({
            encoding = false,
            compression = false,
            sheet = { is = "string", doc = "The sheet's name. By default the output's." },
            header = { is = "boolean", default = true, doc = "Writes the columns' names first." },
        }),
        native = true,
        check = xlsx_writer.check,
        open = xlsx_writer.open,
        append = xlsx_writer.append,
    },
}
