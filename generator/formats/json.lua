-- JSON, as lines or as an array.
local PrintedRow = require("formats.shared.printed_row")
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local json_paths = require("formats.json.paths")
local letter_case = require("formats.shared.letter_case")
local lists = require("lists")
local sources = require("formats.shared.sources")
local statics = require("formats.shared.statics")

---@type SourceFormat
local source_format = {
    options = files.source_options(sources.options(sources.TEXT, {
        loop = { is = "string", doc = "The path of the array that holds the rows. By default the top." },
        lines = { is = "boolean", doc = "Whether each line is a row. By default, what the file's start shows." },
        optional_loop = { is = "boolean", default = false, doc = "Lets a value in the file lack the loop." },
        exact_names = letter_case.exact_names,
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
        fields.layout = (fields.loop_count > 0 or lines == false) and "TN_JSON_DOCUMENT"
            or (lines and "TN_JSON_LINES" or "TN_JSON_DETECT")
        local input = statics.struct(unit, "const tn_json_input", source.flow .. "_json", fields)
        return ("tn_json_source_open(&%s)"):format(input)
    end,
}

---@class JsonMember
---@field key string
---@field column? integer
---@field members? JsonMember[]

---@param destination Endpoint
---@return JsonMember[] members
---@return string? clash  A column whose place another has taken.
local function members_of(destination)
    local top, clash = {}, nil
    for index, column in ipairs(destination.columns) do
        local members, rest = top, column.name
        while true do
            local key, after = (destination.options.nest and rest or ""):match("^([^.]+)%.(.+)$")
            local member = lists.find(members, function(other)
                return other.key == (key or rest)
            end)
            clash = member and not (key and member.members) and column.name or clash
            if not member or not member.members then
                member = { key = key or rest, members = key and {}, column = not key and index or nil }
                table.insert(members, member)
            end
            if not key then
                break
            end
            members, rest = member.members, after
        end
    end
    return top, clash
end

---@param destination Endpoint
---@param context CheckContext
local function check_destination(destination, context)
    local given = destination.options
    files.check(destination, context)
    if given.loop and (given.lines or given.append or not json_paths.keys_of(given.loop)) then
        local at = diagnostics.within(destination.place, "loop")
        context.report:error(
            at,
            "'loop' takes the keys that lead to the array, such as data.rows, and no 'lines' or 'append'"
        )
    elseif given.lines == nil and not given.loop then
        local path = given.path:lower()
        given.lines = given.append or path:find("%.jsonl%f[%W]") ~= nil or path:find("%.ndjson%f[%W]") ~= nil
    elseif given.append and not given.lines then
        context.report:error(
            diagnostics.within(destination.place, "append"),
            "an array cannot be appended to; set lines = true"
        )
    end
    local _, clash = members_of(destination)
    if clash then
        context.report:error(
            diagnostics.within(destination.place, "nest"),
            "'%s' needs a key that another column has",
            clash
        )
    end
end

---@param key string
---@return string
local function quoted(key)
    return '"'
        .. key:gsub('[%c"\\]', function(byte)
            return (byte == '"' or byte == "\\") and "\\" .. byte or ("\\u%04x"):format(byte:byte())
        end)
        .. '"'
end

---@param row PrintedRow
---@param value Value
local function print_value(row, value)
    local kind = value.type.kind
    local quote = (kind == "string" or kind == "date" or kind == "timestamp") and '"' or ""
    row:literal(quote)
    if kind == "string" then
        row:put("tn_json_put", value.value, ("TN_JSON_GROWTH * (%s).len"):format(value.value))
    else
        row:plain(value)
    end
    row:literal(quote)
end

---@param row PrintedRow
---@param members JsonMember[]
---@param values Value[]
---@param omits_nulls boolean
local function print_object(row, members, values, omits_nulls)
    row:literal("{")
    local has_member = false -- for certain, whatever is null
    for index, member in ipairs(members) do
        local value = values[member.column]
        local function print_key()
            if index > 1 and not has_member then
                row:statement(("if (%s[-1] != '{')\n*%s++ = ',';"):format(row.at, row.at), 1)
            end
            row:literal((has_member and "," or "") .. quoted(member.key) .. ":")
        end
        if value and value.null and omits_nulls then
            row:unless_null(value, function()
                print_key()
                print_value(row, value)
            end)
        else
            print_key()
            has_member = true
            if member.members then
                print_object(row, member.members, values, omits_nulls)
            else
                row:unless_null(value, function()
                    print_value(row, value)
                end, function()
                    row:literal("null")
                end)
            end
        end
    end
    row:literal("}")
end

---@param destination Endpoint
---@param unit Unit
---@return string
local function open_destination(destination, unit)
    local file, head, tail = files.declare(destination, unit), "", "\n"
    unit:include("tenon/json/write.h")
    if destination.options.lines then
        local sink = ('tn_text_sink_open(%s, TN_STR(""), TN_STR(""))'):format(file)
        return files.check_appending(destination, unit, sink, "tn_append_to_json_lines")
    end
    for _, key in ipairs(assert(json_paths.keys_of(destination.options.loop or ""))) do
        head, tail = ("%s{%s:"):format(head, quoted(key)), "}" .. tail
    end
    return ("tn_json_array_open(%s, %s, %s)"):format(file, c.string(head .. "["), c.string("]" .. tail))
end

---@type DestinationFormat
local destination_format = {
    options = files.destination_options({
        lines = {
            is = "boolean",
            doc = "Writes a line for each row, not an array. The default for .jsonl and .ndjson.",
        },
        loop = { is = "string", doc = "The keys that lead to the array of rows. By default it is the top." },
        nest = { is = "boolean", default = false, doc = "Writes a column named a.b as the key b of an object a." },
        nulls = {
            is = "string",
            choices = { "null", "omit" },
            default = "null",
            doc = "Writes nulls, or omits their keys.",
        },
        append = files.append,
    }),
    check = check_destination,
    open = open_destination,
    append = function(destination, values, code)
        local row, lines = PrintedRow.new(code, #values), destination.options.lines
        row:literal(lines and "" or ",\n")
        print_object(row, members_of(destination), values, destination.options.nulls == "omit")
        row:literal(lines and "\n" or "")
        row:finish()
    end,
}

---@type Format
return { name = "json", source = source_format, destination = destination_format }
