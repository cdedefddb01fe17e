-- XML's names and namespaces, as a spec spells them.
local diagnostics = require("diagnostics")
local lists = require("lists")
local xml = require("host.xml")
local xml_text = require("formats.shared.xml_text")

local xml_names = {}

local LONGEST = 255
local XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"

---Whether `name` is a name with no prefix. Expat decides past ASCII, since it allows fewer characters than XML's
---fifth edition does, as many other parsers do.
---@param name string
---@return boolean
function xml_names.is_plain(name)
    return #name <= LONGEST
        and name:find("^[%a_\128-\255][%w_.%-\128-\255]*$") ~= nil
        and (not name:find("[\128-\255]") or xml.parse(("<%s/>"):format(name)) ~= nil)
end

---The element that stands for a column, in writing and in reading: its name, with underscores where XML needs them.
---@param name string
---@return string
function xml_names.of_column(name)
    local spelt = name:gsub(utf8.charpattern, function(character)
        return not xml_names.is_plain("_" .. character) and "_" or nil
    end)
    spelt = xml_names.is_plain(spelt:match("^" .. utf8.charpattern) or "") and spelt or "_" .. spelt
    return #spelt > LONGEST and spelt:sub(1, utf8.offset(spelt, 0, LONGEST + 1) - 1) or spelt
end

---@class XmlName
---@field name string
---@field uri? string
---@field is_exact? boolean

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
        if is_prefix and type(uri) == "string" and uri ~= "" and xml_text.can_hold(uri) then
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
