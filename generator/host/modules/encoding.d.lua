---@meta host.encoding
-- The runtime's encodings, at build time.

---@class HostEncoding
---@field is_built_in fun(name: string): boolean  Whether a static job carries it.
---@field is_in_iconv fun(name: string): boolean
---@field names fun(): string[]  The usual ones.
local encoding = {}

return encoding
