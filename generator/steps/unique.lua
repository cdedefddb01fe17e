-- Keeps the first row of each key (tenon/grouping/distinct.h). An output's `distinct` is one of these too.
local expr = require("expr")
local keys = require("c.keys")
local lists = require("lists")
local options = require("options")
local steps = require("steps")
local template = require("template")

---@class Unique: Step
local Unique = {
    word = { doc = "A row whose key was seen before leaves as one of the duplicates.", options = {} },
    leaves_as = "duplicates",
    is_ordered = true,
    remembers = true,
    needs_all_rows = "it removes duplicates from '%s'",
}

function Unique:check(node, scope)
    local report = scope.context.report
    options.check(node, {}, report, true)
    self.key = lists.map(steps.texts(node, report), function(text)
        local ast = expr.parse(text, node.place, report)
        return ast and scope:value(ast)
    end)
end

function Unique:spillable(layout)
    local set, stage = layout:variable(self, "set", "tn_distinct *"), layout:number("stages", self, "stage", true)
    return {
        open = ("%s = tn_distinct_open(%s);"):format(set, stage),
        handle = ("tn_distinct_spillable(%s)"):format(set),
        close = ("tn_distinct_free(%s);"):format(set),
    }
end

---Computes the key into the map's row.
---@param code Code
---@param map MapCode
---@return table<string, string>  The holes of its templates.
function Unique:store_key(code, map)
    local values = lists.map(self.key, function(e)
        return expr.emit(e, code)
    end)
    local member = "key_" .. self.number
    code.unit:include("tenon/grouping/distinct.h")
    map:add_member(keys.room(values, member))
    keys.store(values, "row->" .. member, code)
    code:line(self.is_wide and keys.form(values) == "text" and ("tn_chunk_charge(chunk, row->%s.len);"):format(member))
    return { use = map.layout:use(self), key = keys.stored(values, "row->" .. member), is_new = "is_new_" .. member }
end

function Unique:emit(code, map)
    local holes = self:store_key(code, map)
    code:line(template.render("steps.unique_add", holes))
    code:line(template.render("steps.unique_test_row", holes))
    return "*" .. holes.is_new
end

function Unique:emit_batch(batch)
    local holes = self:store_key(batch.code, batch)
    batch:end_loop("make_key") -- Hashing a key that was only just written would stall.
    batch.code:line(template.render("steps.unique_add", holes))
    batch:end_loop("add_key")
    batch:add(template.render("steps.unique_test_batch", holes))
    holes.i = batch:live().i
    batch:filter(template.render("steps.unique_fate", holes), self)
end

return Unique
