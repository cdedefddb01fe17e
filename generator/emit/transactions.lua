-- A main row's way through the end of its map: how it is cancelled, and how its matches are kept within memory.
local MapCode = require("emit.map_code")
local lists = require("lists")
local outputs = require("emit.outputs")
local template = require("template")

local transactions = {}

---The C around and within a loop over a row's matches.
---@class MatchLoop
---@field before string
---@field each string
---@field after string

---@param own MapCode
---@param rest string  The call that takes a match through the rest of the map.
---@return MatchLoop
function transactions.match_loop(own, rest)
    local plan = own.map.fan_out or {}
    local holes = { call = own:settled(rest), pairs = own.layout:count(own.map, "pairs") }
    holes.row = own.layout:name(own.map, "state")
    local form = plan.outlasts_errors and "join.each_past_errors" or "join.each"
    local before = { plan.outlasts_errors and template.render("join.first_error", holes) or nil }
    local each = { template.render(form, holes) }
    if plan.rehearses or not own.catches_errors then
        table.insert(before, "const tn_arena mark = chunk->eval.arena;")
        if plan.rehearses then
            local marks, restores = MapCode.savepoint((outputs.traces(own)), {})
            lists.extend(before, marks)
            holes.restore = restores
            holes.rewinds = plan.outlasts_errors and "if (!has_failed)" or ""
            table.insert(each, template.render("join.rehearse", holes))
        end
        table.insert(each, (plan.rehearses and "if (row->is_rehearsed)\n" or "") .. own:release())
    end
    return {
        before = table.concat(before, "\n"),
        each = table.concat(each, "\n"),
        after = plan.outlasts_errors and template.render("join.raise_first_error") or "",
    }
end

---The body of the last loop of a map that catches errors.
---@param own MapCode
---@param call string  Takes row `r` to the outputs, and gives its fate.
---@return string[]
function transactions.cancellable(own, call)
    local marks, restores = MapCode.savepoint(outputs.traces(own))
    local holes = { call = call, restore = restores, errors = own:tally("errors") }
    holes.catch = own.layout:name(own.map, "catch")
    local run = ("const tn_fate fate = %s;"):format(call)
    if own.map.fan_out and own.map.fan_out.rehearses then
        local draw_marks, draw_restores = MapCode.savepoint({}, own.draws)
        lists.extend(marks, draw_marks)
        holes.restore_draws = draw_restores
        run = template.render("map.rehearse", holes)
    end
    return lists.extend(marks, { run, template.render("map.cancel", holes) })
end

return transactions
