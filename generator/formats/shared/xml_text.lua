-- Fixed text within XML, for documents and for workbooks.
local xml_text = {}

local REFERENCES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

---@param text string
---@return boolean
function xml_text.can_hold(text)
    return utf8.len(text) ~= nil and not text:find("[%z\1-\8\11\12\14-\31]") and not text:find("\239\191[\190\191]")
end

---For an attribute's value or an element's text.
---@param text string
---@return string
function xml_text.escape(text)
    return (
        text:gsub('[&<>"\t\r\n]', function(byte)
            return REFERENCES[byte] or ("&#%d;"):format(byte:byte())
        end)
    )
end

return xml_text
