-- Keeps the first row of each key in some order, and needs no sort for it (tenon/window/first.h).
local Spool = require("sinks.spool")
local keys = require("c.keys")
local lists = require("lists")
local pieces = require("c.pieces")
local rows = require("c.rows")

---@class FirstRows: Spool
---@field key FlowColumn[]
---@field order SortKey[]
local FirstRows = {
    action = "keeps each partition's first row of %s",
    contents = "the first rows of %s",
    needs_all_rows = "it computes windows over '%s'",
    header = "tenon/window/first.h",
    keeps_origins = true,
    has_lanes = true,
    has_early_key = true,
    has_large_chunks = true,
    kept_values = Spool.kept_values,
    decode = Spool.decode,
}

function FirstRows:needs_values()
    return lists.extend(lists.pluck(self.order, "column"), self.key)
end

function FirstRows.open()
    return "tn_first_rows_open()"
end

function FirstRows:source(layout)
    return ("tn_group_source(%s)"):format(layout:sink(self))
end

function FirstRows:build_key(row, code)
    keys.as_text(rows.pick(row, self.key), row.key, code)
end

function FirstRows:append(row, code, layout)
    local record =
        { pieces.sort_key(row, self.order), pieces.text({ pieces.values(self:kept_values(row, self.flow)) }) }
    local key = keys.packed(rows.pick(row, self.key), row.key)
    pieces.write(
        record,
        ("tn_group_append(chunk, &chunk->buffers[%s], %s, %%s)"):format(layout:buffer(self), key),
        code
    )
end

return FirstRows
