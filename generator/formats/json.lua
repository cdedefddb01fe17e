-- JSON, as lines or as an array.
local exact_names = require("formats.shared.exact_names")
local files = require("formats.shared.files")
local json_paths = require("formats.json.paths")
local json_writer = require("formats.json.writer")
local sources = require("formats.shared.sources")
local statics = require("c.statics")

---@type SourceFormat
local source_format = {
    options = files.source_options(sources.options(sources.TEXT, {
        loop = { is = "string", doc = "The path of the array that holds the rows. By default the top." },
        lines = { is = "boolean", doc = "Whether each line is a row. By default, what the file's start shows." },
        optional_loop = { is = "boolean", default = false, doc = "Lets a value in the file lack the loop." },
        exact_names = exact_names.option,
    })),
    null_flags = true,
    at = "path",
    check = function(source, context)
        files.check(source, context)
        json_paths.check(source, context.report)
    end,
    open = function(source, unit)
        unit:include("tenon/json/read.h")
        local fields, lines = json_paths.define(source, unit), source.options.lines
        fields.file, fields.source = files.declare(source, unit), sources.declare(source, unit)
        fields.optional_loop = source.options.optional_loop
        fields.layout = (fields.loop_count > 0 or lines == false) and "TN_JSON_DOCUMENT" or lines and "TN_JSON_LINES"
        local input = statics.struct(unit, "const tn_json_input", source.flow .. "_json", fields)
        return ("tn_json_source_open(&%s)"):format(input)
    end,
}

---@type DestinationFormat
local destination_format = {
    options = files.destination_options({
        lines = {
            is = "boolean",
            doc = "Writes a line for each row, not an array. The default for .jsonl and .ndjson.",
        },
        loop = { is = "string", doc = "The keys that lead to the array of rows. By default it is the top." },
        tree = { is = "node", doc = "The document's structure, from element, group and loop." },
        nest = { is = "boolean", default = false, doc = "Writes a column named a.b as the key b of an object a." },
        nulls = {
            is = "string",
            choices = { "null", "omit" },
            default = "null",
            doc = "Writes nulls, or omits their keys.",
        },
        append = files.append,
    }),
    check = json_writer.check,
    open = json_writer.open,
    streams = json_writer.streams,
    append = json_writer.append,
}

---@type Format
return { name = "json", source = source_format, destination = destination_format }
