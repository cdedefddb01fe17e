-- XML documents: a row for each element on the `loop` path in, and a `tree` of elements out.
local diagnostics = require("diagnostics")
local exact_names = require("formats.shared.exact_names")
local files = require("formats.shared.files")
local lists = require("lists")
local sources = require("formats.shared.sources")
local statics = require("c.statics")
local tree = require("formats.shared.tree")
local tree_writer = require("formats.shared.tree_writer")
local xml_names = require("formats.xml.names")
local xml_paths = require("formats.xml.paths")
local xml_tree = require("formats.xml.tree")
local xml_writer = require("formats.xml.writer")

local WIDEST_INDENT = 16

---@type table<Endpoint, XmlPaths>
local paths_of = setmetatable({}, { __mode = "k" })

---@type table<Endpoint, TreeLayout>
local layout_of = setmetatable({}, { __mode = "k" })

---@type SourceFormat
local source_format = {
    options = files.source_options(sources.options(sources.TEXT, {
        loop = { is = "string", required = true, doc = "The absolute path of the elements that are rows." },
        namespaces = { is = "table", doc = "The URI of each prefix that the paths use." },
        trim = {
            has_no_default = true,
            doc = "Drops the spaces around text. By default only where it stands on its own lines.",
        },
        encoding = { is = "string", doc = "Overrides the encoding that the file declares, by iconv's name for it." },
        exact_names = exact_names.option,
    })),
    null_flags = true,
    at = "path",
    check = function(source, context)
        files.check(source, context)
        paths_of[source] = xml_paths.check(source, context.report)
    end,
    open = function(source, unit)
        unit:include("tenon/xml/read.h")
        local fields = xml_paths.define(paths_of[source], source, unit)
        fields.file, fields.source = files.declare(source, unit), sources.declare(source, unit)
        local input = statics.struct(unit, "const tn_xml_input", source.flow .. "_xml", fields)
        return ("tn_xml_source_open(&%s)"):format(input)
    end,
}

---@param destination Endpoint
---@param context CheckContext
local function check_destination(destination, context)
    local given, report = destination.options, context.report
    files.check(destination, context)
    if given.encoding and not given.encoding:match("^%a[%w._-]*$") then
        local at = diagnostics.within(destination.place, "encoding")
        report:error(at, "the file declares its encoding, so give a plain name")
    end
    if type(given.indent) == "number" and given.indent > WIDEST_INDENT then
        report:error(diagnostics.within(destination.place, "indent"), "'indent' takes at most %d", WIDEST_INDENT)
        given.indent = true
    end
    local namespaces = xml_names.check_namespaces(destination, report)
    namespaces.xsi = given.nulls == "nil" and "http://www.w3.org/2001/XMLSchema-instance" or namespaces.xsi
    local function set_layout(root)
        local declarations = lists.map(lists.keys(namespaces), function(prefix)
            return { name = prefix == "" and "xmlns" or "xmlns:" .. prefix, value = namespaces[prefix] }
        end)
        root.constants = lists.extend(declarations, root.constants)
        layout_of[destination] = xml_writer.layout(destination, root)
    end
    if not given.tree then
        set_layout(xml_tree.flat(destination, report))
    elseif not tree.is_node(given.tree) or given.tree.word ~= "element" then
        report:error(
            diagnostics.within(destination.place, "tree"),
            "'tree' takes the root, as element \"name\" { ... }"
        )
    else
        tree.check(destination, context, function(root)
            xml_tree.check(root, namespaces, report)
            set_layout(root)
        end)
    end
end

---@type DestinationFormat
local destination_format = {
    options = files.destination_options({
        tree = { is = "node", doc = "The document's structure, from element, group and loop." },
        indent = { is = { "boolean", "count" }, default = true, doc = "Spaces for each level; true is 2." },
        nulls = {
            is = "string",
            choices = { "omit", "empty", "nil" },
            default = "omit",
            doc = "Leaves a null out, writes it empty, or marks its element with xsi:nil.",
        },
        namespaces = { is = "table", doc = 'The URI of each prefix, declared on the root. [""] is the default one.' },
    }),
    check = check_destination,
    open = function(destination, unit)
        return xml_writer.open(layout_of[destination], destination, unit)
    end,
    streams = function(destination)
        return not tree_writer.is_grouped(layout_of[destination])
    end,
    can_refuse = function()
        return true
    end,
    append = function(destination, values, code)
        tree_writer.append(layout_of[destination], values, code)
    end,
}

---@type Format
return { name = "xml", words = tree.words, source = source_format, destination = destination_format }
