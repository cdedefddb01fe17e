---@meta host.value
-- The runtime's parsers, at build time.

---@class HostValue
---@field parse fun(kind: TypeKind, precision: integer, scale: integer, text: string, ...: string): string?, string  Takes date formats last. Gives the value's bytes as C holds them and its default text, or nil and the reason.
---@field format_problem fun(format: string, for_parsing: boolean): string?
---@field format_bound fun(format: string): integer  The most bytes that a date takes in the format.
---@field style_problem fun(decimal: string?, thousands: string?): string?  Why numbers could be misread with these marks.
local value = {}

return value
