-- Writes the starter spec.
local diagnostics = require("diagnostics")
local lists = require("lists")
local lua = require("lua_code")
local parser = require("expr.parser")
local tables = require("init.tables")

local spec = {}

---Records a doubt about `subject`, if there is one, and gives the remark that shows it in the spec.
---@alias NoteDoubt fun(subject: string, doubt: string|false|nil): string?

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

---@param flow InitTable
---@return LuaNode
local function source_of(flow)
    local reading = flow.reading
    local source = lua.table(flow.format):set("path", (reading.path:gsub("%${", "$${")))
    for _, name in ipairs({ "encoding", "separator", "header", "skip", "footer", "decimal", "thousands" }) do
        local value = reading[name]
        if value ~= true and value ~= 0 and (name ~= "separator" or value ~= ",") then
            source:set(name, value)
        end
    end
    return source:set("nulls", #reading.nulls > 0 and lists.extend({ "" }, reading.nulls) or nil)
end

---@param flow InitTable
---@param note NoteDoubt
---@return LuaNode
local function columns_of(flow, note)
    local list = lua.table():tall()
    for _, column in ipairs(flow.columns) do
        local type = column.type
        local kind = type.kind == "decimal" and ("decimal(%d,%d)"):format(type.precision, type.scale) or type.kind
        local short = column.name .. " " .. (kind == "null" and "string" or kind)
        local long = lua.table():add(short):set("at", column.at):set("format", type.format)
        local doubt = type.other_format
            and "day and month are ambiguous; the format may be " .. lua.quote(type.other_format)
        list:add(#long.entries > 1 and long or short):remark(note(flow.name .. "." .. column.name, doubt or type.doubt))
    end
    return list
end

---@param flow InitTable
---@param note NoteDoubt
---@return LuaNode
local function input_of(flow, note)
    local reading, count, first = flow.reading, flow.findings.bad_count, flow.findings.bad[1]
    local doubt = reading.header == false and "the first row was taken for data, not for a header"
        or reading.footer and "the last rows do not fit the columns, and are held back as a footer"
        or flow.doubt
    local input = lua.table("input", flow.name):set("from", source_of(flow)):remark(note(flow.name, doubt))
    input:set("columns", columns_of(flow, note))
    if first and not reading.footer then
        local rows = count == 1 and "1 bad row is" or count .. " bad rows are"
        input:set("bad_rows", lua.table("csv"):set("path", flow.name .. "_bad_rows.csv"))
        input:remark(note(flow.name, ("%s set aside; on line %d, %s"):format(rows, first.line, first.reason)))
    end
    return input
end

---@param map LuaNode
---@param lookup InitTable
---@param join? InitJoin
---@param note NoteDoubt
local function add_join(map, lookup, join, note)
    local step = lua.table("left_join", lookup.name)
    if not join then
        local disabled = lua.code("-- " .. lua.one_line(lua.print(step:set("on", "..."))))
        map:add(disabled):remark(note(lookup.name, "no key was found to join it by"))
        return
    end
    map:add(step:set("on", reference(lookup, join.key) .. " = " .. reference(join.source, join.probe)))
    if not join.is_unique then
        step:set("match", "all")
        map:remark("Its keys may repeat; each match gives a row.")
    end
end

---@param main InitTable
---@param joins InitJoin[]
---@return LuaNode
local function output_columns(main, joins)
    local list = lua.table():tall():add(identifier(main.name) .. ".*")
    local taken = lists.set(lists.pluck(main.columns, "name"))
    for _, join in ipairs(joins) do
        for _, column in ipairs(join.lookup.columns) do
            if column ~= join.key or #join.lookup.columns == 1 then
                local wanted = taken[column.name] and join.lookup.name .. "_" .. column.name or column.name
                local name = tables.name(wanted, "column", taken)
                list:add(reference(join.lookup, column) .. (name == column.name and "" or " as " .. identifier(name)))
            end
        end
    end
    return list
end

---@param flows InitTable[]  The main one first.
---@param joins InitJoin[]
---@param output string
---@return string text
---@return string[] doubts
function spec.write(flows, joins, output)
    local doubts = {}
    ---@type NoteDoubt
    local function note(subject, doubt)
        doubts[#doubts + 1] = doubt and diagnostics.printable(subject .. ": " .. doubt) or nil
        return doubt and "Check: " .. doubt or nil
    end
    local parts = lists.map(flows, function(flow)
        return lua.print(input_of(flow, note))
    end)
    local map = lua.table("map", flows[1].name)
    for _, lookup in ipairs({ table.unpack(flows, 2) }) do
        add_join(map, lookup, lists.where(joins, "lookup", lookup)[1], note)
    end
    local stdout = lua.table("csv"):set("path", "-")
    map:add(lua.table("output", output):set("columns", output_columns(flows[1], joins)):set("to", stdout))
    table.insert(parts, lua.print(map))
    return table.concat(parts, "\n\n") .. "\n", doubts
end

return spec
