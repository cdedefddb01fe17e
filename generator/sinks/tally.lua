-- Adds its flow's last column to the summary's count of the rows that no parent takes (plan/tree_lists.lua).
local c = require("c")
local statics = require("c.statics")
local template = require("template")

---@class TallySink: Sink
---@field tally {name: string, map: Map}  Shared by the sinks that add to one count.
---@field subtracts? boolean
local Tally = { action = "counts %s" }

function Tally:needs_values()
    return { self.flow.columns[#self.flow.columns] }
end

function Tally.open(_, layout)
    return layout.unit:once("sink with no lanes", function()
        return "&" .. statics.struct(layout.unit, "tn_sink", "counting_sink", { lanes = "0" })
    end)
end

function Tally:append(row, code, layout)
    local map = self.tally.map
    local count = layout:name(self.tally, "unclaimed", function(name)
        local holes = { map = c.string(map.name), kind = "unclaimed", join = c.string(self.tally.name), count = name }
        local tallies = layout.unit:list("tallies")
        holes.kept = "false"
        table.insert(layout.unit:list("counts"), name .. ",")
        table.insert(tallies, { map = map, order = #map.steps + 3 + #tallies, c = template.render("job.tally", holes) })
    end)
    code:line(
        "chunk->counts[%s] %s= (uint64_t)%s;",
        count,
        self.subtracts and "-" or "+",
        row[self:needs_values()[1]].value
    )
end

return Tally
