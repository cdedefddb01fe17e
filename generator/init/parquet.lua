-- Describes one Parquet file from its schema. No values are read.
local failure = require("failure")
local host = require("host.parquet")
local lists = require("lists")
local tables = require("init.tables")

local parquet = {}

---@param path string  Of a plain file.
---@return boolean
function parquet.is_parquet(path)
    local file <close> = assert(io.open(path, "rb"))
    local head = file:read(5) or ""
    return head:find("^PAR1%c") ~= nil or path:lower():find("%.parquet$") ~= nil
end

---@param path string
---@param name string
---@return InitTable
function parquet.table_of(path, name)
    local readable, titles, doubt = {}, {}, nil
    for _, column in ipairs(host.columns(path)) do
        if column.is_readable then
            readable[#readable + 1], titles[#titles + 1] = column, column.path
        else
            doubt = (doubt and doubt .. ", " or "left out, since Tenon cannot read their types: ") .. column.path
        end
    end
    if #readable == 0 then
        failure.raise(failure.USAGE, "%s has no column that Tenon can read", path)
    end
    local types = lists.map(readable, function(column, index)
        return { column = index, kind = column.kind, precision = column.precision, scale = column.scale }
    end)
    return {
        name = name,
        format = "parquet",
        doubt = doubt,
        reading = { path = path, separator = ",", header = true, names = titles, nulls = {} },
        columns = tables.columns(types, titles, {}, true),
        findings = { rows = 0, last_sound_line = 0, bad_count = 0, bad = {}, misfits = {} },
        is_all_sampled = false,
    }
end

return parquet
