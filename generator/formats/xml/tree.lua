-- What XML asks of a tree: names that it can hold, and each attribute once.
local lists = require("lists")
local tree = require("formats.shared.tree")
local xml_names = require("formats.xml.names")
local xml_text = require("formats.shared.xml_text")

local xml_tree = {}

---@param node TreeNode
---@param namespaces table<string, string>
---@param report Report
function xml_tree.check(node, namespaces, report)
    local taken = {}
    local function check_name(named, mend)
        local _, problem = xml_names.resolve(named.name, namespaces)
        if problem or named.name == "xmlns" then
            report:error(named.place, "%s%s", problem or "declare namespaces in 'namespaces'", mend or "")
        end
    end
    for _, constant in ipairs(node.constants) do
        check_name(constant)
        taken[constant.name] = true
        if not xml_text.can_hold(constant.value) then
            report:error(constant.place, "a fixed attribute cannot hold a control character")
        end
    end
    check_name(node)
    for _, item in ipairs(node.items) do
        if item.items then
            xml_tree.check(item --[[@as TreeNode]], namespaces, report)
        elseif item.kind ~= "text" then
            check_name(item, item.name == item.source.name and ('; give it one with "%s as name"'):format(item.name))
        end
        if item.kind == "text" or item.kind == "attribute" then
            if taken[item.name] then
                local what = item.kind == "text" and "its text" or "this attribute"
                report:error(item.place, "'%s' already has %s", node.name, what)
            end
            taken[item.name] = true
        end
    end
end

---What stands in for a tree: <flow><row>...</row></flow>, with underscores where a name needs them.
---@param destination Endpoint
---@param report Report
---@return TreeNode
function xml_tree.flat(destination, report)
    local owners, place = {}, destination.place
    local leaves = lists.map(destination.columns, function(column, index)
        local name = xml_names.of_column(column.name)
        if owners[name] then
            report:error(place, "'%s' and '%s' would both be <%s>; rename one", owners[name], column.name, name)
        end
        owners[name] = column.name
        return { kind = "child", name = name, column = index, source = column, place = place }
    end)
    local rows = tree.node("loop", "row", leaves, place)
    return tree.node("element", xml_names.of_column(destination.flow), { rows }, place)
end

return xml_tree
