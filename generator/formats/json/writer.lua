-- Checks a JSON output's keys, and emits the code that prints a row as an object.
local RowPrinter = require("formats.shared.row_printer")
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local json_paths = require("formats.json.paths")
local lists = require("lists")

local json_writer = {}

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
function json_writer.check(destination, context)
    local given, _, clash = destination.options, members_of(destination)
    local function refuse(option, ...)
        context.report:error(diagnostics.within(destination.place, option), ...)
    end
    files.check(destination, context)
    if given.loop and (given.lines or given.append or not json_paths.keys_of(given.loop)) then
        refuse("loop", "'loop' takes the keys that lead to the array, such as data.rows, and no 'lines' or 'append'")
    elseif given.lines == nil and not given.loop then
        local path = given.path:lower()
        given.lines = given.append or path:find("%.jsonl%f[%W]") ~= nil or path:find("%.ndjson%f[%W]") ~= nil
    elseif given.append and not given.lines then
        refuse("append", "an array cannot be appended to; set lines = true")
    end
    if clash then
        refuse("nest", "'%s' needs a key that another column has", clash)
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

---@param row RowPrinter
---@param value Value
local function print_value(row, value)
    local kind = value.type.kind
    local quote = (kind == "string" or kind == "date" or kind == "timestamp") and '"' or ""
    row:literal(quote)
    if kind == "string" then
        row:reserve_text(value.value, "TN_JSON_GROWTH")
        row:put("tn_json_put", value.value)
    else
        row:plain(value)
    end
    row:literal(quote)
end

---@param row RowPrinter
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
                row:reserve(1)
                row:put("tn_json_put_comma")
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
                end, "null")
            end
        end
    end
    row:literal("}")
end

---@param destination Endpoint
---@param unit Unit
---@return string
function json_writer.open(destination, unit)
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

---@param destination Endpoint
---@param values Value[]
---@param code Code
function json_writer.append(destination, values, code)
    local row, lines = RowPrinter.new(code, #values), destination.options.lines
    row:literal(lines and "" or ",\n")
    print_object(row, members_of(destination), values, destination.options.nulls == "omit")
    row:literal(lines and "\n" or "")
    row:finish()
end

return json_writer
