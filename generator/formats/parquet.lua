-- Parquet files, whose columns are typed in both directions.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local lists = require("lists")
local sources = require("formats.shared.sources")
local statics = require("c.statics")
local types = require("types")
local value_parse = require("value.parse")

---@param source Endpoint
---@param unit Unit
---@return string
local function open_source(source, unit)
    unit:include("tenon/parquet/read.h")
    return ("tn_parquet_source_open(%s, %s)"):format(files.declare(source, unit), sources.declare(source, unit))
end

---@param destination Endpoint
---@param context CheckContext
local function check_destination(destination, context)
    files.check(destination, context)
    if destination.options.append then
        context.report:error(
            diagnostics.within(destination.place, "append"),
            "a Parquet file cannot be appended to; write a new file on each run, and read them through a glob"
        )
    end
end

---A column that is always null is written as a string.
---@param destination Endpoint
---@param unit Unit
---@return string
local function open_destination(destination, unit)
    local entries = lists.map(destination.columns, function(column)
        local type = column.type == types.null and types.string or column.type
        return { name = c.string(column.name), type = value_parse.c_type(type) }
    end)
    unit:include("tenon/parquet/write.h")
    local columns = statics.array(unit, "const tn_parquet_column", destination.flow .. "_parquet_columns", entries)
    return ("tn_parquet_sink_open(%s, %s, %d)"):format(files.declare(destination, unit), columns, #entries)
end

---Lays a row out as tenon/parquet/write.h describes.
---@param _ Endpoint
---@param values Value[]
---@param code Code
local function append(_, values, code)
    local at, lengths, slots, texts = code:temp("at"), {}, {}, {}
    local function put(list, name, ...)
        table.insert(list, ("%s = %s(%s);"):format(at, name, table.concat({ at, ... }, ", ")))
    end
    for _, value in ipairs(values) do
        local kind, null = value.type.kind, value.null or "false"
        if kind == "null" then
            table.insert(lengths, "0")
            put(slots, "tn_parquet_put_length", "true", "0")
        elseif kind == "string" then
            table.insert(lengths, ("(%s).len"):format(value.value))
            put(slots, "tn_parquet_put_length", null, lengths[#lengths])
            put(texts, "tn_put", value.value)
        elseif value.type.c == "tn_int128" then
            table.insert(lengths, "sizeof(tn_int128)")
            put(slots, "tn_parquet_put_length", null, ("tn_parquet_wide_length(%s)"):format(null))
            put(texts, "tn_parquet_put_wide", null, value.value)
        else
            local is_real = kind == "double" or kind == "float"
            put(slots, is_real and "tn_parquet_put_real" or "tn_parquet_put_number", null, value.value)
        end
    end
    table.insert(lengths, 1, ("TN_PARQUET_SIZE_BYTES + %d * TN_PARQUET_NUMBER_BYTES"):format(#values))
    code:line("{\nchar *%s = tn_buffer_reserve(out, %s) + TN_PARQUET_SIZE_BYTES;", at, table.concat(lengths, " + "))
    code:line("%s", table.concat(lists.extend(slots, texts), "\n"))
    code:line("tn_parquet_end_row(out, %s);\n}", at)
end

---@type Format
return {
    name = "parquet",
    source = {
        options = files.source_options(sources.options(sources.TEXT, { encoding = false, compression = false })),
        null_flags = true,
        typed = true,
        at = "name",
        check = files.check,
        open = open_source,
    },
    destination = {
        options = files.destination_options({
            encoding = false,
            compression = {
                is = "string",
                choices = { "zstd", "snappy", "none" },
                doc = 'The codec of the pages. By default "zstd".',
            },
            append = { is = { "boolean", "string" }, doc = "Refused, since a file ends with its footer." },
        }),
        native = true,
        check = check_destination,
        open = open_destination,
        append = append,
    },
}
