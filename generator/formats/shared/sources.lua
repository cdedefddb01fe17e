-- The contract that all sources share: the options that mean the same in every format, and tenon/source/source.h.
--
-- A format names the ones that it honours to `sources.options`. Any other is an error in the spec.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local host = require("host.value")
local lists = require("lists")
local params = require("params")
local statics = require("c.statics")
local value_parse = require("value.parse")

local sources = {}

---@class SharedOption: Option
---@field has_no_default? boolean

---@type table<string, SharedOption>
local SHARED = {
    nulls = { is = "strings", default = {}, doc = "The texts that mean null." },
    decimal = { is = "string", doc = "The decimal mark of numbers. By default a point." },
    thousands = { is = "string", doc = "What stands between groups of three digits. By default nothing." },
    trim = { is = "boolean", default = false, doc = "Drops the spaces around strings." },
    header = {
        is = { "boolean", "string" },
        choices = { true, false, "skip" },
        default = true,
        doc = 'true finds the columns by name. false and "skip", which passes over the header, take them by position.',
    },
    skip = { is = "count", default = 0, doc = "Lines to pass over at the start of each table." },
    footer = { is = "count", default = 0, doc = "Rows to hold back at the end of each table." },
    ragged = { is = "boolean", default = false, doc = "Pads short rows, and cuts long ones." },
    totals = {
        is = "string",
        choices = { "skip", "keep" },
        doc = "Passes over rows that are labelled as totals, or reads them as data. By default they are bad rows.",
    },
}

local HEADER_RULES = { skip = "TN_HEADER_SKIP", [false] = "TN_HEADER_NONE" }

---The shared options of a format whose values are text, and of one that is also laid out as a table.
sources.TEXT = { "nulls", "decimal", "thousands", "trim" }
sources.GRID = lists.extend({ "header", "skip", "footer", "ragged", "totals" }, sources.TEXT)

---Gives a format's own options together with the shared ones that it honours.
---@param shared string[]
---@param own table<string, table|false>  For a shared option, only a `default` or a `doc` that differs.
---@return table<string, Option|false>
function sources.options(shared, own)
    for _, name in ipairs(shared) do
        local option = own[name] or {}
        for field, value in pairs(SHARED[name]) do
            if option[field] == nil and not (field == "default" and option.has_no_default) then
                option[field] = value
            end
        end
        own[name] = option
    end
    return own
end

---Also for a destination that takes `decimal` and `thousands`.
---@param endpoint Endpoint
---@param report Report
function sources.check_number_marks(endpoint, report)
    local given = endpoint.options
    local is_known = not params.has_holes(given.decimal) and not params.has_holes(given.thousands)
    local problem = is_known and host.style_problem(given.decimal, given.thousands)
    if problem then
        report:error(diagnostics.within(endpoint.place, given.thousands and "thousands" or "decimal"), "%s", problem)
    end
end

---@param source Endpoint
---@param context CheckContext
local function check_at(source, context)
    local meaning = source.format.source.at
    for _, column in ipairs(source.columns) do
        local place = diagnostics.within(column.place, column.at)
        if column.at and not meaning then
            context.report:error(place, "%s has no names for 'at' to find", source.format.name)
        elseif params.has_holes(column.at) and meaning == "path" then
            context.report:error(place, "a path is compiled in, so 'at' cannot hold a parameter here")
        elseif column.at then
            params.check_text(column.at, column.place, context)
        end
    end
end

---@param source Endpoint
---@param context CheckContext
function sources.check(source, context)
    local given = source.options
    for _, text in ipairs(lists.extend({ given.decimal or "", given.thousands or "" }, given.nulls or {})) do
        params.check_text(text, source.place, context)
    end
    sources.check_number_marks(source, context.report)
    check_at(source, context)
end

---Has the job fill in the parameters of a text that --set does not reach.
---@param text? string
---@param lvalue string
---@param unit Unit
local function expand(text, lvalue, unit)
    if params.has_holes(text) then
        table.insert(unit:list("setup"), ("%s = tn_job_expand(%s);"):format(lvalue, lvalue))
    end
end

---@param source Endpoint
---@param column Column
---@param unit Unit
---@return string
local function column_entry(source, column, unit)
    ---@type ParseRule
    local rule = {
        type = column.type,
        formats = column.formats,
        also_default = column.formats and source.format.source.typed,
        must_agree = column.formats ~= nil,
    }
    local shape = value_parse.shape(unit, rule)
    local fields = { c.string(column.name), ".rule = " .. value_parse.rule(rule) }
    fields[#fields + 1] = source.format.source.at == "name" and column.at and ".at = " .. c.string(column.at) or nil
    fields[#fields + 1] = shape and ".shape = " .. shape
    fields[#fields + 1] = column.default and ".fallback = " .. c.string(column.default)
    fields[#fields + 1] = not (column.nullable or column.default) and ".not_null = true" or nil
    ---@cast column FlowColumn
    local is_unused = source.format.source.typed and not (column.needs_value or column.needs_text)
    fields[#fields + 1] = is_unused and ".is_unused = true" or nil
    return table.concat(fields, ", ")
end

---@param source Endpoint
---@param unit Unit
---@return string
local function define_columns(source, unit)
    local entries = lists.map(source.columns, function(column)
        return column_entry(source, column, unit)
    end)
    local name = statics.array(unit, "tn_source_column", source.flow .. "_columns", entries)
    for index, column in ipairs(source.format.source.at == "name" and source.columns or {}) do
        expand(column.at, ("%s[%d].at"):format(name, index - 1), unit)
    end
    return name
end

---@param source Endpoint
---@param unit Unit
---@return string
local function define(source, unit)
    local given, format = source.options, assert(source.format.source)
    local nulls = lists.map(given.nulls or {}, c.string)
    unit:include("tenon/source/source.h")
    local name = statics.struct(unit, "tn_source_options", source.flow .. "_options", {
        flow = c.string(source.flow),
        columns = define_columns(source, unit),
        column_count = #source.columns,
        nulls = #nulls > 0 and ("(const char *[]){%s, NULL}"):format(table.concat(nulls, ", ")) or nil,
        has_null_flags = format.null_flags,
        decimal = given.decimal and c.string(given.decimal),
        thousands = given.thousands and c.string(given.thousands),
        trim = given.trim or nil,
        header = format.options.header and given.header ~= true and (HEADER_RULES[given.header] or "TN_HEADER_IF_ANY"),
        skip = (given.skip or 0) > 0 and c.int(given.skip) or nil,
        footer = (given.footer or 0) > 0 and c.int(given.footer) or nil,
        ragged = given.ragged or nil,
        totals = given.totals and c.string(given.totals),
    })
    if format.options.decimal then
        files.settings(source, unit, format.options.header and "tn_grid_settings" or "tn_text_settings", name)
    end
    for index, text in ipairs(given.nulls or {}) do
        expand(text, ("%s.nulls[%d]"):format(name, index - 1), unit)
    end
    table.insert(unit:list("setup"), ("tn_source_resolve(&%s);"):format(name))
    return "&" .. name
end

---Gives a C expression for the source's `tn_source_options *`, the same at every call.
---@param source Endpoint
---@param unit Unit
---@return string
function sources.declare(source, unit)
    return unit:once("source options " .. source.id, function()
        return define(source, unit)
    end)
end

return sources
