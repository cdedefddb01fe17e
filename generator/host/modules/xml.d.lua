---@meta host.xml
-- Reads a small XML document whole. Text, comments and namespaces are passed over.

local xml = {}

---@class ParsedElement
---@field tag string  With its prefix.
---@field attributes table<string, string>
---@field [integer] ParsedElement

---@param text string
---@return ParsedElement? root
---@return string? failure
function xml.parse(text) end

return xml
