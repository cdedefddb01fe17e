-- Writes rows outside the job, as its format says.
local rows = require("c.rows")

---@class Destination: Sink
local Destination = { action = "writes %s" }

function Destination:needs_values()
    return self.endpoint.format.destination.native and self.flow.columns or {}
end

function Destination:open(layout)
    return self.endpoint.format.destination.open(self.endpoint, layout.unit)
end

function Destination:append(row, code, layout)
    code:line("tn_buffer *const out = &chunk->buffers[%s];", layout:buffer(self))
    self.endpoint.format.destination.append(self.endpoint, rows.pick(row, self.flow.columns), code)
end

return Destination
