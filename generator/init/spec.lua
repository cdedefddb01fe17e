-- Writes the starter spec.
local diagnostics = require("diagnostics")
local lists = require("lists")
local parser = require("expr.parser")
local tables = require("init.tables")

local spec = {}

local ESCAPES = { ["\t"] = "\\t", ["\n"] = "\\n", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param text string
---@return string
local function literal(text)
    local escaped = text:gsub(utf8.len(text) and '[%c"\\]' or '[%c"\\\128-\255]', function(byte)
        return ESCAPES[byte] or ("\\%03d"):format(byte:byte())
    end)
    return '"' .. escaped .. '"'
end

---@param name string
---@return string
local function identifier(name)
    return name:find("^%a[%w_]*$") and not parser.RESERVED[name] and name or '"' .. name .. '"'
end

---@param flow InitTable
---@param column InitColumn
---@return string
local function reference(flow, column)
    return identifier(flow.name) .. "." .. identifier(column.name)
end

---A spec in the making, and the doubts that its comments voice.
---@class Draft
---@field lines string[]
---@field doubts string[]

---@param draft Draft
---@param format string
---@param ... any
local function add(draft, format, ...)
    table.insert(draft.lines, format:format(...))
end

---Gives the comment for something that the user should check.
---@param draft Draft
---@param subject string
---@param doubt? string
---@return string
local function remark(draft, subject, doubt)
    draft.doubts[#draft.doubts + 1] = doubt and diagnostics.printable(subject .. ": " .. doubt)
    return doubt and " -- Check: " .. diagnostics.printable(doubt) or ""
end

---@param reading Reading
---@return string
local function source_options(reading)
    local options = { "path = " .. literal((reading.path:gsub("%${", "$${"))) }
    for _, name in ipairs({ "encoding", "separator", "header", "skip", "footer", "decimal", "thousands" }) do
        local value = reading[name]
        if value ~= nil and value ~= true and value ~= 0 and (name ~= "separator" or value ~= ",") then
            table.insert(options, name .. " = " .. (type(value) == "string" and literal(value) or tostring(value)))
        end
    end
    if #reading.nulls > 0 then
        table.insert(options, ('nulls = { "", %s }'):format(table.concat(lists.map(reading.nulls, literal), ", ")))
    end
    return table.concat(options, ", ")
end

---@param draft Draft
---@param flow InitTable
---@param column InitColumn
local function add_column(draft, flow, column)
    local guess = column.guess
    local type = guess.kind == "decimal" and ("decimal(%d,%d)"):format(guess.precision, guess.scale) or guess.kind
    local parts = { literal(column.name .. " " .. (type == "null" and "string" or type)) }
    parts[#parts + 1] = column.at and "at = " .. literal(column.at)
    parts[#parts + 1] = guess.format and "format = " .. literal(guess.format)
    local doubt = guess.other_format
        and ("day and month are ambiguous; the format may be %s"):format(literal(guess.other_format))
    local entry = #parts > 1 and "{ " .. table.concat(parts, ", ") .. " }" or parts[1]
    add(draft, "    %s,%s", entry, remark(draft, flow.name .. "." .. column.name, doubt or guess.doubt))
end

---@param draft Draft
---@param flow InitTable
local function add_input(draft, flow)
    local reading, findings = flow.reading, flow.findings
    local doubt = reading.header == false and "the first row was taken for data, not for a header"
        or reading.footer and "the last rows do not fit the columns, and are held back as a footer"
    add(draft, "input %s {", literal(flow.name))
    add(draft, "  from = csv { %s },%s", source_options(reading), remark(draft, flow.name, doubt or nil))
    add(draft, "  columns = {")
    for _, column in ipairs(flow.columns) do
        add_column(draft, flow, column)
    end
    add(draft, "  },")
    if findings.bad[1] and not reading.footer then
        local count, first = findings.bad_count, findings.bad[1]
        local why = ("%d bad row%s set aside; on line %d, %s"):format(
            count,
            count == 1 and " is" or "s are",
            first.line,
            first.reason
        )
        add(
            draft,
            "  bad_rows = csv { path = %s },%s",
            literal(flow.name .. "_bad_rows.csv"),
            remark(draft, flow.name, why)
        )
    end
    add(draft, "}\n")
end

---@param draft Draft
---@param join InitJoin
local function add_join(draft, join)
    local condition = literal(reference(join.lookup, join.key) .. " = " .. reference(join.source, join.probe))
    local match = join.is_unique and " }," or ', match = "all" }, -- Its keys may repeat; each match gives a row.'
    add(draft, "  left_join %s { on = %s%s", literal(join.lookup.name), condition, match)
end

---@param draft Draft
---@param main InitTable
---@param joins InitJoin[]
local function add_output_columns(draft, main, joins)
    local taken = {}
    for _, column in ipairs(main.columns) do
        taken[column.name] = true
    end
    add(draft, "      %s,", literal(identifier(main.name) .. ".*"))
    for _, join in ipairs(joins) do
        for _, column in ipairs(join.lookup.columns) do
            if column ~= join.key or #join.lookup.columns == 1 then
                local name = tables.name(
                    taken[column.name] and join.lookup.name .. "_" .. column.name or column.name,
                    "column",
                    taken
                )
                local renaming = name == column.name and "" or " as " .. identifier(name)
                add(draft, "      %s,", literal(reference(join.lookup, column) .. renaming))
            end
        end
    end
end

---@param flows InitTable[]  The main one first.
---@param joins InitJoin[]
---@param output string
---@return string text
---@return string[] doubts
function spec.write(flows, joins, output)
    local draft = { lines = {}, doubts = {} }
    for _, flow in ipairs(flows) do
        add_input(draft, flow)
    end
    add(draft, "map %s {", literal(flows[1].name))
    for _, lookup in ipairs({ table.unpack(flows, 2) }) do
        local join = lists.find(joins, function(each)
            return each.lookup == lookup
        end)
        if join then
            add_join(draft, join)
        else
            add(
                draft,
                '  -- left_join %s { on = "..." },%s',
                literal(lookup.name),
                remark(draft, lookup.name, "no key was found to join it by")
            )
        end
    end
    add(draft, "%s  output %s {\n    columns = {", #flows > 1 and "\n" or "", literal(output))
    add_output_columns(draft, flows[1], joins)
    add(draft, '    },\n    to = csv { path = "-" },\n  },\n}\n')
    return table.concat(draft.lines, "\n"), draft.doubts
end

return spec
