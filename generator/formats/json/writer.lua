-- Checks a JSON output's keys, and lays its rows out as objects.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local json_paths = require("formats.json.paths")
local lists = require("lists")
local tree = require("formats.shared.tree")
local tree_writer = require("formats.shared.tree_writer")

local json_writer = {}

---@type table<Endpoint, TreeLayout>
local layout_of = setmetatable({}, { __mode = "k" })

---What stands in for a tree: an object for each row, and with `nest` one for each dotted prefix.
---@param destination Endpoint
---@return TreeNode root
---@return string? clash  A column whose place another has taken.
local function flat_tree(destination)
    local root, clash = tree.node("loop", "", {}, destination.place), nil
    for index, column in ipairs(destination.columns) do
        local items, rest = root.items, column.name
        while true do
            local key, after = (destination.options.nest and rest or ""):match("^([^.]+)%.(.+)$")
            local item = lists.find(items, function(other)
                return other.name == (key or rest)
            end)
            clash = item and not (key and item.items) and column.name or clash
            if not item or not item.items then
                item = key and tree.node("element", key, {}, column.place)
                    or { kind = "child", name = rest, column = index, source = column, place = column.place }
                table.insert(items, item)
            end
            if not key then
                break
            end
            items, rest = item.items, after
        end
    end
    return root, clash
end

---@param text string
---@return string
local function quoted(text)
    return '"'
        .. text:gsub('[%c"\\]', function(byte)
            return (byte == '"' or byte == "\\") and "\\" .. byte or ("\\u%04x"):format(byte:byte())
        end)
        .. '"'
end

---@param row RowPrinter
local function print_comma_if_due(row)
    row:reserve(1)
    row:put("tn_json_put_comma")
end

---@param leaf TreeLeaf
---@param if_null string
---@param key? string        Printed only with a value,
---@param may_follow? boolean  after a comma if some member has been printed.
---@return TreeSlot
local function slot_of(leaf, if_null, key, may_follow)
    local function print_leaf(row, values)
        local value = values[leaf.column]
        local kind = value.type.kind
        local quote = (kind == "string" or kind == "date" or kind == "timestamp") and '"' or ""
        row:unless_null(value, function()
            if may_follow then
                print_comma_if_due(row)
            end
            row:literal((key or "") .. quote)
            if kind == "string" then
                row:reserve_text(value.value, "TN_JSON_GROWTH")
                row:put("tn_json_put", value.value)
            else
                row:plain(value)
            end
            row:literal(quote)
        end, if_null)
    end
    return { print = print_leaf, if_null = if_null }
end

---@param item table  A leaf, a node or a fixed attribute.
---@return string
local function key_of(item)
    return item.kind == "text" and item.source.name or item.name
end

---@param node TreeNode
---@return table[]
local function members_of(node)
    return lists.extend(lists.extend({}, node.constants), node.items)
end

---@param outer TreePart[]
---@param node TreeNode
---@param omits_nulls boolean
local function lay_out(outer, node, omits_nulls)
    local add, members = tree_writer.add, members_of(node)
    tree_writer.place(outer, node, ",", function(parts)
        if #members == 1 and members[1].kind == "text" then
            return add(parts, slot_of(members[1], "null"))
        end
        add(parts, "{")
        local has_member = false -- for certain, whatever is null
        for index, member in ipairs(members) do
            local key, may_follow =
                (has_member and "," or "") .. quoted(key_of(member)) .. ":", index > 1 and not has_member
            if member.source and member.source.nullable and omits_nulls then
                add(parts, slot_of(member, "", key, may_follow))
            else
                has_member = true
                add(parts, may_follow and { print = print_comma_if_due, if_null = "" } or "")
                add(parts, key)
                if member.items then
                    add(parts, member.kind == "element" and "" or "[")
                    lay_out(parts, member, omits_nulls)
                    add(parts, member.kind == "element" and "" or "]")
                else
                    add(parts, member.source and slot_of(member, "null") or quoted(member.value))
                end
            end
        end
        add(parts, "}")
    end)
end

---@param destination Endpoint
---@param root TreeNode
local function set_layout(destination, root)
    local given, parts = destination.options, { {} }
    lay_out(parts, root, given.nulls == "omit")
    local layout = tree_writer.layout(parts, ",")
    if given.lines then
        tree_writer.add(layout.parts, "\n")
    elseif not layout.bare_root then
        table.insert(layout.parts[1], 1, ",\n")
        if root.kind ~= "element" then
            layout.head, layout.tail = "[", "]"
        end
    end
    local keys = json_paths.keys_of(given.loop or "") or {}
    for index = #keys, 1, -1 do
        layout.head, layout.tail = ("{%s:%s"):format(quoted(keys[index]), layout.head), layout.tail .. "}"
    end
    layout_of[destination] = layout
end

---@param node TreeNode
---@param report Report
local function check_keys(node, report)
    local taken = {}
    for _, member in ipairs(members_of(node)) do
        local key = key_of(member)
        if not utf8.len(key) then
            report:error(member.place, "a key must be valid UTF-8")
        elseif taken[key] then
            report:error(member.place, "'%s' already has the key '%s'", node.name, key)
        end
        taken[key] = true
        if member.items then
            check_keys(member, report)
        end
    end
end

---@param destination Endpoint
---@param context CheckContext
function json_writer.check(destination, context)
    local given = destination.options
    local function refuse(option, ...)
        context.report:error(diagnostics.within(destination.place, option), ...)
    end
    files.check(destination, context)
    if given.loop and (given.lines or given.append or not json_paths.keys_of(given.loop)) then
        refuse("loop", "'loop' takes the keys that lead to the array, such as data.rows, and no 'lines' or 'append'")
    elseif given.lines == nil and not given.loop then
        local path = given.path:lower()
        given.lines = given.append or path:find("%.jsonl%f[%W]") ~= nil or path:find("%.ndjson%f[%W]") ~= nil
    elseif given.append and not given.lines then
        refuse("append", "an array cannot be appended to; set lines = true")
    end
    if not given.tree then
        local root, clash = flat_tree(destination)
        if clash then
            refuse("nest", "'%s' needs a key that another column has", clash)
        end
        set_layout(destination, root)
    elseif not tree.is_node(given.tree) then
        refuse("tree", "'tree' takes an element, a group or a loop, as loop \"name\" { ... }")
    elseif given.nest then
        refuse("nest", "'nest' cannot stand with 'tree'; use an element for each object")
    elseif given.lines and given.tree.word == "element" then
        refuse("tree", "each line is a group or a row, so start the tree with a group or a loop, or set lines = false")
    else
        tree.check(destination, context, function(root)
            check_keys(root, context.report)
            set_layout(destination, root)
        end)
    end
end

---@param destination Endpoint
---@param unit Unit
---@return string
function json_writer.open(destination, unit)
    local file, layout = files.declare(destination, unit), layout_of[destination]
    local tail = layout.tail .. (destination.options.lines and "" or "\n")
    unit:include("tenon/json/write.h")
    local sink = (destination.options.lines or layout.bare_root)
            and ("tn_text_sink_open(%s, %s, %s)"):format(file, c.str(layout.head), c.str(tail))
        or ("tn_json_array_open(%s, %s, %s)"):format(file, c.string(layout.head), c.string(tail))
    sink = files.check_appending(destination, unit, sink, "tn_append_to_json_lines")
    return tree_writer.open(layout, destination, unit, sink)
end

---@param destination Endpoint
---@return boolean
function json_writer.streams(destination)
    return not tree_writer.is_grouped(layout_of[destination])
end

---@param destination Endpoint
---@param values Value[]
---@param code Code
function json_writer.append(destination, values, code)
    tree_writer.append(layout_of[destination], values, code)
end

return json_writer
