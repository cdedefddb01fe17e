-- Checks the `tree` of an XML output against its columns.
local diagnostics = require("diagnostics")
local lists = require("lists")
local options = require("options")
local xml_names = require("formats.xml.names")
local xml_text = require("formats.shared.xml_text")

local xml_tree = {}

local DEEPEST = 60
local MOST_ELEMENTS = 100000

---@class XmlLeaf
---@field kind "child"|"attribute"|"text"
---@field name string
---@field column integer

---@class XmlElement
---@field kind "element"|"group"|"loop"
---@field name string
---@field constants string  Its fixed attributes, as they are written.
---@field attributes XmlLeaf[]
---@field content (XmlLeaf|XmlElement)[]
---@field has_text boolean

---@param kind "element"|"group"|"loop"
---@param name string
---@param content (XmlLeaf|XmlElement)[]
---@return XmlElement
local function new_element(kind, name, content)
    return { kind = kind, name = name, constants = "", attributes = {}, content = content, has_text = false }
end

---@class TreeChecker
---@field destination Endpoint
---@field report Report
---@field namespaces table<string, string>
---@field used table<integer, boolean>
---@field repeater? XmlElement  The latest group or loop.
---@field count integer
local Checker = {}
Checker.__index = Checker

---@param name any
---@param place Place
---@param mend? string
function Checker:check_name(name, place, mend)
    local _, problem = xml_names.resolve(tostring(name), self.namespaces)
    if problem or name == "xmlns" then
        self.report:error(place, "%s%s", problem or "declare namespaces in 'namespaces'", mend or "")
    end
end

---@param spelt string  "column", "@column", or "column as name", where the name may be "@name" or ".".
---@param place Place
---@return XmlLeaf?
function Checker:leaf(spelt, place)
    local names, at = lists.pluck(self.destination.columns, "name"), diagnostics.within(place, spelt)
    local source, target = spelt:match("^%s*(.-)%s+[aA][sS]%s+(%S+)%s*$")
    source = (source or spelt):gsub('^(@?)"(.*)"$', "%1%2")
    target = target or source
    source = target == source and source:gsub("^@", "") or source
    local column = lists.index_of(names, source)
    if not column then
        self.report:error(at, "the output has no column '%s'%s", source, diagnostics.suggest(source, names))
        return nil
    end
    self.used[column] = true
    local kind = target == "." and "text" or target:sub(1, 1) == "@" and "attribute" or "child"
    local name = kind == "attribute" and target:sub(2) or target
    if kind ~= "text" then
        self:check_name(name, at, name == source and ('; give it one with "%s as name"'):format(source) or nil)
    end
    return { kind = kind, name = name, column = column }
end

---@param node Node
---@param taken table<string, boolean>  The element's attribute names.
---@return string
function Checker:constants(node, taken)
    return table.concat(lists.map(lists.keys(node.body), function(key)
        local at, value = diagnostics.within(node.place, key), node.body[key]
        if key:sub(1, 1) ~= "@" or type(value) ~= "string" or not xml_text.can_hold(value) then
            self.report:error(at, '%s takes leaves, and fixed attributes such as ["@version"] = "1"', node.word)
            return nil
        end
        self:check_name(key:sub(2), at)
        taken[key:sub(2)] = true
        return (' %s="%s"'):format(key:sub(2), xml_text.escape(value))
    end))
end

---Groups and the loop must nest in one line, so that each row has one place.
---@param element XmlElement
---@param outer? XmlElement  The nearest group or loop around it.
---@param place Place
function Checker:check_repeater(element, outer, place)
    if outer and outer.kind == "loop" then
        self.report:error(place, "a loop cannot hold a %s; make the outer one a group", element.kind)
    elseif self.repeater ~= outer then
        local message = "this %s stands beside another; a tree has one line of groups and one loop"
        self.report:error(place, message, element.kind)
    end
    self.repeater = element
end

---@param element XmlElement
---@param leaf XmlLeaf
---@param taken table<string, boolean>
---@param place Place
function Checker:add_leaf(element, leaf, taken, place)
    if leaf.kind ~= "child" and taken[leaf.name] then
        local message = "'%s' already has %s"
        self.report:error(place, message, element.name, leaf.kind == "text" and "its text" or "this attribute")
    end
    taken[leaf.name] = taken[leaf.name] or leaf.kind ~= "child"
    element.has_text = element.has_text or leaf.kind == "text"
    table.insert(leaf.kind == "attribute" and element.attributes or element.content, leaf)
end

---@param node Node
---@param outer? XmlElement
---@param depth integer
---@return XmlElement
function Checker:element(node, outer, depth)
    local taken, at = {}, diagnostics.within(node.place, tostring(node.name))
    local element = new_element(node.word, tostring(node.name), {})
    element.constants = self:constants(node, taken)
    self:check_name(node.name, at)
    self.count = self.count + 1
    if depth > DEEPEST or self.count > MOST_ELEMENTS then
        local message = "a tree is limited to %d levels and %d elements"
        self.report:error(self.destination.place, message, DEEPEST, MOST_ELEMENTS)
        return element
    elseif element.kind ~= "element" then
        self:check_repeater(element, outer, at)
        outer = element
    end
    for _, item in ipairs(options.flatten(node.body)) do
        local leaf = type(item) == "string" and self:leaf(item, node.place)
        if leaf then
            self:add_leaf(element, leaf, taken, diagnostics.within(node.place, item))
        elseif xml_tree.is_element(item) then
            table.insert(element.content, self:element(item, outer, depth + 1))
        elseif type(item) ~= "string" then
            local message = "a tree holds leaves, element, group and loop, not %s"
            self.report:error(node.place, message, options.describe(item))
        end
    end
    return element
end

xml_tree.words = { "element", "group", "loop" }

---@param item any
---@return boolean
function xml_tree.is_element(item)
    return options.is_node(item) and item.body ~= nil and lists.index_of(xml_tree.words, item.word) ~= nil
end

---What stands in for a tree: <flow><row>...</row></flow>, with underscores where a name needs them.
---@param destination Endpoint
---@param report Report
---@return XmlElement
local function flat_tree(destination, report)
    local owners = {}
    local leaves = lists.map(destination.columns, function(column, index)
        local name = xml_names.of_column(column.name)
        if owners[name] then
            local message = "'%s' and '%s' would both be <%s>; rename one"
            report:error(destination.place, message, owners[name], column.name, name)
        end
        owners[name] = column.name
        return { kind = "child", name = name, column = index }
    end)
    return new_element("element", xml_names.of_column(destination.flow), { new_element("loop", "row", leaves) })
end

---@param destination Endpoint
---@param namespaces table<string, string>
---@param report Report
---@return XmlElement?
function xml_tree.check(destination, namespaces, report)
    local node = destination.options.tree
    if not node then
        return flat_tree(destination, report)
    elseif not xml_tree.is_element(node) or node.word ~= "element" then
        local at = diagnostics.within(destination.place, "tree")
        report:error(at, "'tree' takes the root, as element \"name\" { ... }")
        return nil
    end
    local checker = setmetatable(
        { destination = destination, report = report, namespaces = namespaces, used = {}, count = 0 },
        Checker
    )
    local root = checker:element(node, nil, 1)
    if not checker.repeater then
        report:error(node.place, 'the tree needs a loop "name" { ... }, which writes an element for each row')
    elseif checker.repeater.kind ~= "loop" then
        for index, column in ipairs(destination.columns) do
            if not checker.used[index] then
                local message = "the tree has no loop and no leaf for '%s', so rows would be lost in its groups"
                report:error(node.place, message, column.name)
            end
        end
    end
    return root
end

return xml_tree
