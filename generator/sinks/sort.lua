-- A spool that gives its rows back in the order of a key (tenon/grouping/sort.h).
local Spool = require("sinks.spool")
local c = require("c")
local keys = require("c.keys")
local lists = require("lists")
local rows = require("c.rows")

---@class SortKey
---@field expr Expr
---@field column? FlowColumn
---@field descending? boolean
---@field nulls_first? boolean

---@class Sort: Spool
---@field order SortKey[]
---@field limit? integer
local Sort = {
    action = "sorts %s",
    contents = "the sort of %s",
    needs_all_rows = "it sorts '%s'",
    header = "tenon/grouping/sort.h",
    keeps_origins = true,
    has_early_key = true,
    kept_values = Spool.kept_values,
    decode = Spool.decode,
}

function Sort:needs_values()
    return lists.pluck(self.order, "column")
end

function Sort:open()
    return ("tn_sort_open(%s)"):format(self.limit and c.int(self.limit) or "TN_NO_LIMIT")
end

function Sort:source(layout)
    return ("tn_sort_source(%s)"):format(layout:sink(self))
end

function Sort:build_key(row, code)
    code:line("%s = %s;", row.key, keys.ordered(rows.pick(row, self:needs_values()), self.order, code))
end

function Sort:append(row, code, layout)
    code:line(self.limit and ("if (tn_sort_may_keep(%s, %s)) {"):format(layout:sink(self), row.key))
    Spool.append(self, row, code, layout)
    code:line(self.limit and "}")
end

return Sort
