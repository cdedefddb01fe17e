-- The functions that run a map's loops over a batch of rows, and the one that empties its inbox.
local MapCode = require("emit.map_code")
local c = require("c")
local flows = require("emit.flows")
local template = require("template")

---The loops of one function. A map has several only if it has wide steps after an ordered one.
---@class MapPart
---@field loops string[]
---@field counts string[]  Those that its stages add to.
---@field has_probes? boolean
---@field is_sifted? boolean
---@field may_split? boolean

---@param stages Stages
---@param part MapPart
---@param form string
---@param holes table<string, any>
---@return string
local function define_part(stages, part, form, holes)
    holes.loops, holes.scratch, holes.split = part.loops, {}, ""
    holes.scratch[1] = part.is_sifted and template.render(form .. "live", holes) or nil
    holes.scratch[#holes.scratch + 1] = part.has_probes and template.render(form .. "probes", holes) or nil
    if part.may_split then
        holes.marks, holes.restore = MapCode.savepoint({}, part.counts)
        holes.drains = stages:drain_below()
        table.insert(holes.scratch, template.render("map.split_start", holes))
        holes.split = template.render(form .. "split", holes)
    end
    return template.render(form .. "run", holes)
end

---@param stages Stages
---@return string[]
return function(stages)
    local map, layout = stages.map, stages.layout
    local is_ordered, inbox = flows.is_ordered(map), flows.inbox(map, layout)
    local holes = {
        title = (map.is_named and 'The map of "%s".' or 'Passes on "%s".'):format(c.comment(map.name)),
        drain = layout:name(map, "drain"),
        main = layout:row(map.main),
        row = layout:name(map, "state"),
        inbox = inbox or "",
        room = is_ordered and layout:number("buffers", map, "room") or "",
    }
    local form, drivers = is_ordered and "map.ordered_" or "map.batched_", {}
    for number = #stages.parts, 1, -1 do
        holes.run = stages:part_name(number)
        table.insert(drivers, define_part(stages, stages.parts[number], form, holes))
    end
    if inbox then
        holes.mark = map.is_wide and "const tn_arena mark = chunk->eval.arena;" or ""
        holes.release = map.is_wide and not is_ordered and stages:release() or ""
        table.insert(drivers, template.render(form .. "drain", holes))
    end
    return drivers
end
