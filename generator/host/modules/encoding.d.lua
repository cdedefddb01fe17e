---@meta host.encoding
-- The runtime's encodings, at build time.

---@class HostEncoding
---@field is_known fun(name: string): boolean
---@field names fun(): string[]  Those that are built in.
local encoding = {}

return encoding
