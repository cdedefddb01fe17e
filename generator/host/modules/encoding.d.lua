---@meta host.encoding
-- The runtime's encodings, at build time.

---@class HostEncoding
---@field provider fun(name: string): "runtime"|"east asian"|"iconv"|nil  What converts it, if anything does.
---@field names fun(): string[]  The usual ones.
local encoding = {}

return encoding
