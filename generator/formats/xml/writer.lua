-- Turns a checked tree into the text around the rows and the code that prints a row.
local RowPrinter = require("formats.shared.row_printer")
local c = require("c")
local files = require("formats.shared.files")
local lists = require("lists")
local statics = require("c.statics")

local xml_writer = {}

---@class XmlSlot  The place of a leaf's value.
---@field column integer
---@field is_attribute boolean
---@field before string
---@field after string
---@field if_null string

---@alias XmlPart (string|XmlSlot)[]

---A document of one row, cut wherever a group or the loop starts or ends.
---@class XmlLayout
---@field head string  What follows the declaration.
---@field tail string
---@field parts XmlPart[]
---@field bare_root? string  Where the root has leaves: what stands in for it when there are no rows.

---@param leaf XmlLeaf
---@param margin string
---@param nulls string
---@return XmlSlot
local function slot_of(leaf, margin, nulls)
    local slot =
        { column = leaf.column, is_attribute = leaf.kind == "attribute", before = "", after = "", if_null = "" }
    if leaf.kind == "attribute" then
        slot.before, slot.after = (' %s="'):format(leaf.name), '"'
        slot.if_null = nulls == "empty" and slot.before .. slot.after or ""
    elseif leaf.kind == "child" then
        slot.before, slot.after = ("%s<%s>"):format(margin, leaf.name), ("</%s>"):format(leaf.name)
        slot.if_null = nulls == "omit" and ""
            or ("%s<%s%s/>"):format(margin, leaf.name, nulls == "nil" and ' xsi:nil="true"' or "")
    end
    return slot
end

---@param parts XmlPart[]
---@param element XmlElement
---@param margin string  What stands before its tags.
---@param step string    What a child's margin adds.
---@param nulls string
local function lay_out(parts, element, margin, step, nulls)
    ---@param item string|XmlSlot
    local function add(item)
        table.insert(parts[#parts], item)
    end
    -- Indentation within an element that has text would become part of that text.
    local is_indented = margin ~= "" and not element.has_text and #element.content > 0
    local inner = is_indented and margin .. step or ""
    parts[#parts + 1] = element.kind ~= "element" and {} or nil
    local first = #parts
    add(("%s<%s%s"):format(margin, element.name, element.constants))
    for _, leaf in ipairs(element.attributes) do
        add(slot_of(leaf, "", nulls))
    end
    add(#element.content > 0 and ">" or "/>")
    for _, item in ipairs(element.content) do
        if item.column then
            add(slot_of(item --[[@as XmlLeaf]], inner, nulls))
        else
            lay_out(parts, item --[[@as XmlElement]], inner, step, nulls)
        end
    end
    -- An innermost group has no loop, so its place stays empty.
    if element.kind == "group" and #parts == first then
        lists.extend(parts, { {}, {} })
    end
    add(#element.content > 0 and ("%s</%s>"):format(is_indented and margin or "", element.name) or "")
    parts[#parts + 1] = element.kind ~= "element" and {} or nil
end

---@param part XmlPart
---@return string text  With every leaf null.
---@return boolean has_leaves
local function fixed_text(part)
    local has_leaves = false
    local texts = lists.map(part, function(item)
        has_leaves = has_leaves or type(item) == "table"
        return type(item) == "table" and item.if_null or item
    end)
    return table.concat(texts), has_leaves
end

---@param destination Endpoint
---@param root XmlElement
---@return XmlLayout
function xml_writer.layout(destination, root)
    local given, parts = destination.options, { {} }
    local indent = given.indent == true and 2 or given.indent
    lay_out(parts, root, indent and "\n" or "", (" "):rep(indent or 0), given.nulls)
    local line_end = indent and "" or "\n"
    local opening, opens_with_leaves = fixed_text(parts[1])
    local closing, closes_with_leaves = fixed_text(parts[#parts])
    if opens_with_leaves or closes_with_leaves then
        return { head = line_end, tail = "\n", parts = parts, bare_root = opening .. closing }
    end
    return { head = line_end .. opening, tail = closing .. "\n", parts = table.move(parts, 2, #parts - 1, 1, {}) }
end

---@param layout XmlLayout
---@param destination Endpoint
---@param unit Unit
---@return string
function xml_writer.open(layout, destination, unit)
    local file = files.declare(destination, unit)
    unit:include("tenon/xml/write.h")
    if #layout.parts == 1 then
        local head = ("tn_xml_head(%s, %s)"):format(file, c.string(layout.head))
        return ("tn_text_sink_open(%s, %s, %s)"):format(file, head, c.str(layout.tail))
    end
    unit:include("tenon/xml/groups.h")
    local groups = statics.struct(unit, "const tn_xml_groups", destination.flow .. "_groups", {
        file = file,
        levels = #layout.parts // 2,
        head = c.string(layout.head),
        tail = ("TN_STR_INIT(%s)"):format(c.string(layout.tail)),
        bare_root = layout.bare_root and ("TN_STR_INIT(%s)"):format(c.string(layout.bare_root)),
    })
    return ("tn_xml_groups_open(&%s)"):format(groups)
end

---@param row RowPrinter
---@param slot XmlSlot
---@param value Value
---@param name? string  Absent where a character that XML cannot hold is spelt out.
local function print_slot(row, slot, value, name)
    row:unless_null(value, function()
        row:literal(slot.before)
        if value.type.kind == "string" then
            row:reserve(1, "TN_XML_EMPTY_BYTES")
            row:reserve_text(value.value, "TN_XML_GROWTH")
            row:try("tn_xml_put", value.value, tostring(slot.is_attribute), c.string(name))
        else
            row:plain(value)
        end
        row:literal(slot.after)
    end, slot.if_null)
end

---@param layout XmlLayout
---@param destination Endpoint
---@param values Value[]
---@param code Code
function xml_writer.append(layout, destination, values, code)
    local row, is_grouped = RowPrinter.new(code, #values), #layout.parts > 1
    local is_bad_rows = destination.flow:find("%.bad_rows$") ~= nil
    local start = is_grouped and code:temp("part")
    if is_grouped then
        row:reserve(#layout.parts + 1, "TN_XML_PART_HEAD")
        row:line("char *%s = %s;", start, row.at)
        row:line("%s += TN_XML_PART_HEAD;", row.at)
    end
    for _, part in ipairs(layout.parts) do
        for _, item in ipairs(part) do
            if type(item) == "string" then
                row:literal(item)
            else
                local name = not is_bad_rows and destination.columns[item.column].name or nil
                print_slot(row, item, values[item.column], name)
            end
        end
        if is_grouped then
            row:line("%s = tn_xml_end_part(&%s, %s);", row.at, start, row.at)
        end
    end
    if is_grouped then
        row:line("%s = %s;", row.at, start)
    end
    row:finish()
end

return xml_writer
