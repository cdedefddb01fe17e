-- XML's names, namespaces and escapes, as a spec spells them.
local diagnostics = require("diagnostics")
local lists = require("lists")

local xml_names = {}

local LONGEST = 255
local XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
local REFERENCES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

-- The characters past ASCII that XML 1.0 allows to start a name, and those that it allows later.
-- stylua: ignore
local STARTERS = {
    0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x2FF, 0x370, 0x37D, 0x37F, 0x1FFF, 0x200C, 0x200D, 0x2070, 0x218F,
    0x2C00, 0x2FEF, 0x3001, 0xD7FF, 0xF900, 0xFDCF, 0xFDF0, 0xFFFD, 0x10000, 0xEFFFF,
}
local FOLLOWERS = { 0xB7, 0xB7, 0x300, 0x36F, 0x203F, 0x2040 }

---@param ranges integer[]
---@param code integer
---@return boolean
local function within(ranges, code)
    for i = 1, #ranges, 2 do
        if code >= ranges[i] and code <= ranges[i + 1] then
            return true
        end
    end
    return false
end

---Whether `name` is a name with no prefix.
---@param name string
---@return boolean
function xml_names.is_plain(name)
    if not utf8.len(name) or #name > LONGEST or not name:match("^[%a_\128-\255][%w_.%-\128-\255]*$") then
        return false
    end
    for position, code in utf8.codes(name) do
        if code > 127 and not within(STARTERS, code) and not (position > 1 and within(FOLLOWERS, code)) then
            return false
        end
    end
    return true
end

---@class XmlName
---@field name string
---@field uri? string

---@param spelt string  "name" or "prefix:name"
---@param namespaces table<string, string>
---@return XmlName?
---@return string? problem
function xml_names.resolve(spelt, namespaces)
    local prefix, name = spelt:match("^([^:]+):(.*)$")
    local uri = prefix and (prefix == "xml" and XML_NAMESPACE or namespaces[prefix])
    if not xml_names.is_plain(name or spelt) then
        return nil, ("'%s' is not an XML name"):format(spelt)
    elseif prefix and not uri then
        return nil,
            ("the prefix '%s' is not in 'namespaces'%s"):format(
                prefix,
                diagnostics.suggest(prefix, lists.keys(namespaces))
            )
    end
    return { name = name or spelt, uri = uri }
end

---@param text string
---@return boolean
function xml_names.can_hold(text)
    return utf8.len(text) ~= nil and not text:find("[%z\1-\8\11\12\14-\31]") and not text:find("\239\191[\190\191]")
end

---For an attribute's value or an element's text.
---@param text string
---@return string
function xml_names.escape(text)
    return (
        text:gsub('[&<>"\t\r\n]', function(byte)
            return REFERENCES[byte] or ("&#%d;"):format(byte:byte())
        end)
    )
end

---Gives the sound entries of the option.
---@param endpoint Endpoint
---@param report Report
---@return table<string, string>
function xml_names.check_namespaces(endpoint, report)
    local sound, is_sound = {}, true
    for prefix, uri in pairs(endpoint.options.namespaces or {}) do
        local is_prefix = type(prefix) == "string"
            and prefix ~= "xmlns"
            and (prefix == "" or xml_names.is_plain(prefix))
        if is_prefix and type(uri) == "string" and uri ~= "" and xml_names.can_hold(uri) then
            sound[prefix] = uri
        else
            is_sound = false
        end
    end
    if not is_sound then
        local at = diagnostics.within(endpoint.place, "namespaces")
        report:error(at, "'namespaces' maps prefixes to URIs, as in { atom = \"http://www.w3.org/2005/Atom\" }")
    end
    return sound
end

return xml_names
