-- Keeps the first few rows of each key in some order, and needs no sort for it (tenon/window/first.h).
local Spool = require("sinks.spool")
local keys = require("c.keys")
local lists = require("lists")
local pieces = require("c.pieces")
local rows = require("c.rows")

---@class FirstRows: Spool
---@field key FlowColumn[]
---@field order SortKey[]
---@field most integer  Rows for each key.
---@field number? FlowColumn  The result's column for a row's number among those.
local FirstRows = {
    action = "keeps each partition's first rows of %s",
    contents = "the first rows of %s",
    needs_all_rows = "it computes windows over '%s'",
    header = "tenon/window/first.h",
    keeps_origins = true,
    has_lanes = true,
    has_early_key = true,
    has_large_chunks = true,
    kept_values = Spool.kept_values,
}

function FirstRows:needs_values()
    return lists.extend(lists.extend(lists.pluck(self.order, "column"), self.key), { self.number })
end

function FirstRows:open()
    return ("tn_first_rows_open(%d)"):format(self.most)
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
        ("tn_first_rows_append(chunk, &chunk->buffers[%s], %s, %d, %%s)"):format(layout:buffer(self), key, self.most),
        code
    )
end

function FirstRows:decode(code)
    Spool.decode(self, code)
    if self.number then
        rows.assign(rows.value(self.number, "row->"), { type = self.number.type, value = "record.key.ptr[0]" }, code)
    end
end

return FirstRows
