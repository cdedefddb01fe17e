-- Prints the rows of a tree that JSON or XML has laid out, and has the runtime put them in their groups.
local RowPrinter = require("formats.shared.row_printer")
local c = require("c")
local files = require("formats.shared.files")
local lists = require("lists")
local statics = require("c.statics")

local tree_writer = {}

---@class TreeSlot  What differs from row to row.
---@field print fun(row: RowPrinter, values: Value[])
---@field if_null string  What it is in a document with no rows.

---@alias TreePart (string|TreeSlot)[]

---A document of one row, cut wherever a group or the loop starts or ends.
---@class TreeLayout
---@field parts TreePart[]
---@field head string
---@field tail string
---@field separator string  Between the rows or groups within a group.
---@field bare_root? string  Where the root has leaves: what stands in for it when there are no rows.

---@param parts TreePart[]
---@param item string|TreeSlot
function tree_writer.add(parts, item)
    table.insert(parts[#parts], item)
end

---@param part TreePart
---@param row RowPrinter
---@param values Value[]
local function print_part(part, row, values)
    for _, item in ipairs(part) do
        if type(item) == "string" then
            row:literal(item)
        else
            item.print(row, values)
        end
    end
end

---@param list TreeList
---@return TreeSlot
local function slot_of(list)
    return {
        if_null = "",
        print = function(row, values)
            local value = values[list.column] -- A row that is written on trial has no lists yet.
            if value then
                row:reserve_text(value.value, "1")
                row:put("tn_put", value.value)
            end
        end,
    }
end

---Lays a node out in the parts where it belongs.
---@param parts TreePart[]
---@param node TreeNode
---@param separator string
---@param lay_out fun(parts: TreePart[])  Adds one occurrence of it.
function tree_writer.place(parts, node, separator, lay_out)
    if node.list then
        local own = { {} }
        lay_out(own)
        node.list.separator = separator
        function node.list.print(row, values)
            print_part(own[1], row, values)
        end
        tree_writer.add(parts, slot_of(node.list))
    elseif node.kind == "element" then
        lay_out(parts)
    else
        table.insert(parts, {})
        local first = #parts
        lay_out(parts)
        -- An innermost group has no loop, so the loop's part stays empty.
        lists.extend(parts, node.kind == "group" and #parts == first and { {}, {}, {} } or { {} })
    end
end

---@param part TreePart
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

---Takes what never varies off both ends.
---@param parts TreePart[]
---@param separator string
---@return TreeLayout
function tree_writer.layout(parts, separator)
    lists.extend(parts, #parts == 1 and { {}, {} } or {})
    local head, opens_with_leaves = fixed_text(parts[1])
    local tail, closes_with_leaves = fixed_text(parts[#parts])
    if opens_with_leaves or closes_with_leaves then
        return { head = "", tail = "", parts = parts, separator = separator, bare_root = head .. tail }
    end
    return { head = head, tail = tail, parts = table.move(parts, 2, #parts - 1, 1, {}), separator = separator }
end

---@param layout TreeLayout
---@return boolean
function tree_writer.is_grouped(layout)
    return #layout.parts > 1
end

---@param layout TreeLayout
---@param destination Endpoint
---@param unit Unit
---@param sink string  A C expression for the sink that takes the text between the head and the tail.
---@return string
function tree_writer.open(layout, destination, unit, sink)
    if not tree_writer.is_grouped(layout) then
        return sink
    end
    unit:include("tenon/tree/groups.h")
    local groups = statics.struct(unit, "const tn_tree_groups", destination.flow .. "_groups", {
        levels = #layout.parts // 2,
        separator = layout.separator ~= "" and c.char(layout.separator),
        bare_root = layout.bare_root and ("TN_STR_INIT(%s)"):format(c.string(layout.bare_root)),
    })
    return ("tn_tree_groups_open(%s, &%s, %s)"):format(files.declare(destination, unit), groups, sink)
end

---@param layout TreeLayout
---@param values Value[]
---@param code Code
function tree_writer.append(layout, values, code)
    local row = RowPrinter.new(code, #values)
    local start = tree_writer.is_grouped(layout) and code:temp("part")
    if start then
        row:reserve(#layout.parts + 1, "TN_TREE_PART_HEAD")
        row:line("char *%s = %s;", start, row.at)
        row:line("%s += TN_TREE_PART_HEAD;", row.at)
    end
    for _, part in ipairs(layout.parts) do
        print_part(part, row, values)
        if start then
            row:line("%s = tn_tree_end_part(&%s, %s);", row.at, start, row.at)
        end
    end
    if start then
        row:line("%s = %s;", row.at, start)
    end
    row:finish()
end

return tree_writer
