-- Flows one after another. It reads nothing itself: check/inputs.lua turns it into maps.

---@type Format
return {
    name = "union",
    source = {
        options = {},
        takes_items = true,
        open = function()
            error("a union has no reader")
        end,
    },
}
