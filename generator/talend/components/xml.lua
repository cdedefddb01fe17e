-- XML files, and the trees in which rows are written.
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local reading = require("talend.components.reading")
local schema = require("talend.schema")
local settings = require("talend.settings")

---@type Translations, Translations
local sources, steps = {}, {}
local xml = { sources = sources, steps = steps }

---@class XmlBranch
---@field name string
---@field word? "loop"|"group"
---@field is_attribute? boolean
---@field column? string
---@field text? string  An attribute's fixed value.
---@field children XmlBranch[]

---@class XmlTree
---@field root XmlBranch
---@field namespaces LuaNode
---@field omits_empty? boolean

---@param query string
---@return string  The same, if it has only the steps that Tenon's paths have.
function xml.path(query)
    local plain = query:gsub("%[%d+%]", ""):gsub("%[@[%w_:.-]+%s*=%s*'[^']*'%]", ""):gsub("text%(%)$", "")
    local has_other_steps = plain:find("//") or plain:find("::") or plain:find("[][()|=%s]")
    obstacle.unless(query ~= "" and not has_other_steps, "an XPath", "%s", query)
    return (query:gsub("^%./(.)", "%1"))
end

---@param component Component
---@param loop string
---@param columns TalendColumn[]
---@param namespaces? LuaNode
---@param spec ImportedSpec
---@return FileReading
function xml.reading(component, loop, columns, namespaces, spec)
    settings.refuse(component, "ADVANCED_SEPARATOR")
    local path = settings.path(component, "FILENAME", spec)
    local source = lua.table("xml"):set("path", path):set("loop", loop):set("namespaces", namespaces):set("trim", false)
    spec.notes:differs(
        "An empty XML node is null, and a repeated one is a bad row. Talend gave empty text, and the first."
    )
    return { source = source, place = path, name = loop:match("([%w_]*)$"), columns = columns }
end

function sources.tFileInputXML(component, spec)
    local loop, queries = settings.constant(component:setting("LOOP_QUERY")), settings.by_column(component, "MAPPING")
    local declared = schema.columns(component)
    if #declared == 1 and declared[1].class == "Document" then
        local is_whole = loop:find("^/[^/]*$") and settings.constant(queries[declared[1].name].QUERY) == "."
        obstacle.unless(is_whole, "a part of an XML file as a value")
        spec:send(component, { flow = component.name, columns = declared, document = component })
        return
    end
    local columns = schema.source_columns(component, spec.notes)
    for _, column in ipairs(columns) do
        obstacle.unless(queries[column.name].NODECHECK ~= "true", "a part of an XML file as a value")
        local at = xml.path(settings.constant(queries[column.name].QUERY))
        column.at = at ~= column.name and at or nil
    end
    obstacle.unless(loop:find("^/[^@]+$") or loop:find("^/.*%]$"), "an XPath", "%s", loop)
    reading.read(component, xml.reading(component, xml.path(loop), columns, nil, spec), spec)
end

---@param branch XmlBranch
---@return LuaValue
local function branch_node(branch)
    local target = (branch.is_attribute and "@" or "") .. branch.name
    if branch.column and #branch.children == 0 and not branch.word then
        return branch.column == branch.name and target or branch.column .. " as " .. target
    end
    local element = lua.table(branch.word or "element", branch.name):add(branch.column and branch.column .. " as .")
    for _, child in ipairs(branch.children) do
        if child.is_attribute and not child.column then
            element:set("@" .. child.name, child.text)
        else
            element:add(branch_node(child))
        end
    end
    return element
end

---@param component Component
---@param tree XmlTree
---@param columns TalendColumn[]
---@param spec ImportedSpec
local function write_tree(component, tree, columns, spec)
    settings.refuse(
        component,
        "USESTREAM",
        "SPLIT",
        "MERGE",
        "ADVANCED_SEPARATOR",
        "FILE_VALID",
        "USE_DYNAMIC_GROUPING"
    )
    obstacle.unless(not tree.root.word, "an XML file for each row")
    local path = settings.path(component, "FILENAME", spec)
    spec:write(component, {
        destination = lua.table("xml")
            :set("path", path)
            :set("encoding", settings.encoding(component, spec))
            :set("namespaces", #tree.namespaces.entries > 0 and tree.namespaces or nil)
            :set("nulls", not tree.omits_empty and "empty" or nil)
            :set("tree", branch_node(tree.root)),
        place = path,
        columns = columns,
    })
end

function steps.tFileOutputXML(component, spec)
    local stream = assert(spec:incoming(component))
    if component:flag("INPUT_IS_DOCUMENT") then
        write_tree(component, obstacle.unless(stream.tree, "a whole XML document as a value"), stream.columns, spec)
        return
    end
    local columns, mapping = schema.columns(component), settings.by_column(component, "MAPPING")
    local leaves = lists.map(columns, function(column)
        local row = mapping[column.name]
        local name = row.SCHEMA_COLUMN_NAME == "false" and settings.constant(row.LABEL) or column.name
        return { name = name, column = column.name, is_attribute = row.AS_ATTRIBUTE == "true", children = {} }
    end)
    local branch =
        { name = settings.constant(component:setting("ROW_TAG") or '"row"'), word = "loop", children = leaves }
    local tags = #component:rows("ROOT_TAGS") > 0 and component:rows("ROOT_TAGS") or { { TAG = '"root"' } }
    for index = #tags, 1, -1 do
        branch = { name = settings.constant(tags[index].TAG), children = { branch } }
    end
    write_tree(component, { root = branch, namespaces = lua.table() }, columns, spec)
end

---@param notes ImportNotes
function xml.note_groups(notes)
    notes:differs("An XML group holds all the rows of its value. Talend started a new one whenever the value changed.")
end

---The rows of ROOT, GROUP and LOOP in document order. Those on the way to the loop are marked "main".
---@param component Component
---@return table[]
local function tree_rows(component)
    local rows = {}
    for _, part in ipairs({ "ROOT", "GROUP", "LOOP" }) do
        for index, cells in ipairs(component:rows(part)) do
            local row = cells --[[@as table]]
            row.word = row.ATTRIBUTE == "main"
                    and (part == "GROUP" and "group" or part == "LOOP" and index == 1 and "loop")
                or nil
            row.rank = (tonumber(row.ORDER or "") or 0) + #rows / 1e6
            table.insert(rows, row)
        end
    end
    table.sort(rows, function(a, b)
        return a.rank < b.rank
    end)
    return rows
end

function steps.tAdvancedFileOutputXML(component, spec)
    settings.refuse(component, "ADD_DOCUMENT_AS_NODE", "OUTPUT_AS_XSD")
    local top, namespaces, columns, used = { children = {} }, lua.table(), schema.columns(component), {}
    local at, last = { [""] = top }, top
    for _, row in ipairs(tree_rows(component)) do
        local path, column, text = row.PATH or "", (row.COLUMN or ""):match(".+"), (row.VALUE or ""):match(".+")
        used[column or ""] = true
        if row.ATTRIBUTE == "ns" then
            namespaces:set(path, obstacle.unless(text, "a namespace that varies"))
        elseif row.ATTRIBUTE == "attri" then
            local attribute = { name = path, is_attribute = true, column = column, text = text, children = {} }
            table.insert(last.children, attribute)
        else
            obstacle.unless(column or not text, "an XML element with fixed text", "%s", path)
            local parent, name = path:match("^(.*)/([^/]+)$")
            last = { name = name, word = row.word or nil, column = column, children = {} }
            table.insert(obstacle.unless(at[parent], "an XML element with no parent", "%s", path).children, last)
            at[path] = last
        end
    end
    if #component:rows("GROUP") > 0 then
        xml.note_groups(spec.notes)
    end
    local root = obstacle.unless(top.children[1], "an XML tree with no root")
    local tree =
        { root = root, namespaces = namespaces, omits_empty = component.settings.CREATE_EMPTY_ELEMENT == "false" }
    local mapped = lists.filter(columns, function(column)
        return used[column.name]
    end)
    write_tree(component, tree, mapped, spec)
end

return xml
