-- Lays a checked tree out as XML.
local c = require("c")
local files = require("formats.shared.files")
local lists = require("lists")
local tree_writer = require("formats.shared.tree_writer")
local xml_text = require("formats.shared.xml_text")

local xml_writer = {}

---@class XmlStyle
---@field step string  What a child's margin adds.
---@field nulls string
---@field refuses boolean  Otherwise a character that XML cannot hold is spelt out.

---@param leaf TreeLeaf
---@param margin string
---@param style XmlStyle
---@return TreeSlot
local function slot_of(leaf, margin, style)
    local before, after, if_null, nulls = "", "", "", style.nulls
    if leaf.kind == "attribute" then
        before, after = (' %s="'):format(leaf.name), '"'
        if_null = nulls == "empty" and before .. after or ""
    elseif leaf.kind == "child" then
        before, after = ("%s<%s>"):format(margin, leaf.name), ("</%s>"):format(leaf.name)
        if_null = nulls == "omit" and ""
            or ("%s<%s%s/>"):format(margin, leaf.name, nulls == "nil" and ' xsi:nil="true"' or "")
    end
    local function print_leaf(row, values)
        local value, name = values[leaf.column], style.refuses and leaf.source.name or nil
        row:unless_null(value, function()
            row:literal(before)
            if value.type.kind == "string" then
                row:reserve(1, "TN_XML_EMPTY_BYTES")
                row:reserve_text(value.value, "TN_XML_GROWTH")
                row:try("tn_xml_put", value.value, tostring(leaf.kind == "attribute"), c.string(name))
            else
                row:plain(value)
            end
            row:literal(after)
        end, if_null)
    end
    return { print = print_leaf, if_null = if_null }
end

---@param outer TreePart[]
---@param node TreeNode
---@param margin string  What stands before its tags.
---@param style XmlStyle
local function lay_out(outer, node, margin, style)
    local content = lists.filter(node.items, function(item)
        return item.kind ~= "attribute"
    end)
    -- Indentation within an element that has text would become part of that text.
    local is_indented = margin ~= "" and #content > 0 and not lists.index_of(lists.pluck(content, "kind"), "text")
    local inner = is_indented and margin .. style.step or ""
    if node.list then
        node.list.can_refuse = true
    end
    tree_writer.place(outer, node, "", function(parts)
        tree_writer.add(parts, ("%s<%s"):format(margin, node.name))
        for _, constant in ipairs(node.constants) do
            tree_writer.add(parts, (' %s="%s"'):format(constant.name, xml_text.escape(constant.value)))
        end
        for _, item in ipairs(node.items) do
            tree_writer.add(parts, item.kind == "attribute" and slot_of(item --[[@as TreeLeaf]], "", style) or "")
        end
        tree_writer.add(parts, #content > 0 and ">" or "/>")
        for _, item in ipairs(content) do
            if item.items then
                lay_out(parts, item --[[@as TreeNode]], inner, style)
            else
                tree_writer.add(parts, slot_of(item --[[@as TreeLeaf]], inner, style))
            end
        end
        tree_writer.add(parts, #content > 0 and ("%s</%s>"):format(is_indented and margin or "", node.name) or "")
    end)
end

---@param destination Endpoint
---@param root TreeNode
---@return TreeLayout  Its head follows the declaration.
function xml_writer.layout(destination, root)
    local given, parts = destination.options, { {} }
    local indent = given.indent == true and 2 or given.indent
    local style = { step = (" "):rep(indent or 0), nulls = given.nulls }
    style.refuses = not destination.flow:find("%.bad_rows$")
    lay_out(parts, root, indent and "\n" or "", style)
    local layout = tree_writer.layout(parts, "")
    layout.head, layout.tail = (indent and "" or "\n") .. layout.head, layout.tail .. "\n"
    return layout
end

---@param layout TreeLayout
---@param destination Endpoint
---@param unit Unit
---@return string
function xml_writer.open(layout, destination, unit)
    local file = files.declare(destination, unit)
    local head = ("tn_xml_head(%s, %s)"):format(file, c.string(layout.head))
    unit:include("tenon/xml/write.h")
    local sink = ("tn_text_sink_open(%s, %s, %s)"):format(file, head, c.str(layout.tail))
    return tree_writer.open(layout, destination, unit, sink)
end

return xml_writer
