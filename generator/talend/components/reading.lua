-- What the components that read files share: Talend's parsing of fields, its limit, and its way with bad rows.
local console = require("talend.components.console")
local dates = require("talend.java.dates")
local expressions = require("talend.java.expressions")
local lists = require("lists")
local lua = require("lua_code")
local methods = require("talend.java.methods")
local obstacle = require("talend.obstacle")
local schema = require("talend.schema")
local settings = require("talend.settings")
local specs = require("talend.spec")
local terms = require("talend.terms")

local reading = {}

---@class FileReading
---@field source LuaNode
---@field place string
---@field name? string                     Better than "row1". By default the file's, with no folder or ending.
---@field columns TalendColumn[]
---@field keeps_empty? boolean             An empty field is empty text, not null.
---@field has_typed_cells? boolean         Dates and booleans are not read from text.
---@field stops_at_bad_row? boolean       Whatever the component says.
---@field trimmed? fun(column: TalendColumn): boolean

---@param component Component
---@param source LuaNode
---@param spec ImportedSpec
function reading.number_marks(component, source, spec)
    if component:flag("ADVANCED_SEPARATOR") then
        local thousands = settings.text(component:setting("THOUSANDS_SEPARATOR"), spec)
        source:set("decimal", settings.text(component:setting("DECIMAL_SEPARATOR"), spec))
        source:set("thousands", thousands ~= "" and thousands or nil)
    end
end

---How the input declares a column, and what turns the value read into Talend's.
---@param column TalendColumn
---@param how FileReading
---@param spec ImportedSpec
---@return TalendColumn declared
---@return fun(term: Term): Term
local function plan_column(column, how, spec)
    local declared, default = lists.with(column), nil
    if column.default and column.default ~= "null" and column.default ~= '""' then
        default = expressions.assigned(column.default, column, { notes = spec.notes, contexts = spec.contexts })
        declared.primitive, declared.nullable = false, true
    end
    local is_truth = column.java == "Boolean" and not how.has_typed_cells
    if is_truth then
        declared.type, declared.primitive = "string", false
    elseif column.java == "Date" and not how.has_typed_cells then
        local format, has_time = dates.format(schema.pattern(column), true, spec.notes)
        declared.format, declared.type = format, has_time and "timestamp" or "date"
    end
    local is_text = declared.type == "string"
    declared.nullable = declared.nullable and not (is_text and how.keeps_empty)

    return declared,
        function(term)
            term = is_text and how.trimmed and how.trimmed(column) and methods.trim("trim", term) or term
            if how.keeps_empty and is_text and (default or is_truth or column.java == "Character") then
                term = terms.unless_empty(term)
            end
            if is_truth then
                local truths = terms.new(terms.STRING, "('true', '1')")
                term = terms.binary(terms.BOOL, terms.call(terms.STRING, "lower", term), "in", truths)
                default = default or column.primitive and terms.bool(false) or nil
            elseif column.java == "Character" then
                term = terms.call(column, "left", term, 1)
            end
            return default and terms.coalesce(term, default) or term
        end
end

---The first component after a reject link, if Tenon's bad rows can go where it put Talend's.
---@param link Link
---@param spec ImportedSpec
---@return LuaNode
local function reject_destination(link, spec)
    local target = link.target
    local is_last = #target.outputs == 0 and (target.kind == "tLogRow" or target.kind == "tFileOutputDelimited")
    obstacle.unless(is_last, "a reader's rejects that are processed further", "by %s", target.name)
    spec.notes:differs("Rejected rows have the columns file, line, column, reason and text, not the schema's.")
    if target.kind == "tLogRow" then
        return console.destination(target, spec)
    end
    return lua.table("csv")
        :set("path", settings.path(target, "FILENAME", spec))
        :set("append", target:flag("APPEND") or nil)
end

---Declares the input, and after it a map if Talend did more to the fields than Tenon's reader does.
---@param component Component
---@param how FileReading
---@param spec ImportedSpec
---@return Stream
function reading.read(component, how, spec)
    local declared, mends, limit = {}, {}, settings.count(component, "LIMIT")
    local needs_map = limit ~= nil
    for index, column in ipairs(how.columns) do
        declared[index], mends[index] = plan_column(column, how, spec)
        needs_map = needs_map or not mends[index](terms.column(declared[index], "")).column
    end
    local link = specs.link(component, "FLOW") or component.outputs[1]
    local stem = how.place:gsub("%${.-}", ""):match("[^/\\]*$"):gsub("%.%w+$", "")
    local name = spec:name(specs.label(link, component:label() or how.name or stem))
    local read_as = needs_map and spec:name(name .. "_fields") or name
    local stream, input = spec:input(read_as, how.source, declared, specs.origin(component))
    if not (how.stops_at_bad_row or component:flag("DIE_ON_ERROR")) then
        local rejects = specs.link(component, "REJECT")
        local comment = "As in Talend, a bad row is shown and dropped. Without this line it stops the job."
        input:set(
            "bad_rows",
            rejects and reject_destination(rejects, spec) or specs.stderr(),
            not rejects and comment or nil
        )
        spec.notes:differs("A missing file stops the job. Talend went on with no rows.")
    end
    spec:reads(input, how.place)
    if needs_map then
        local selected = lists.map(specs.whole(stream), function(each, index)
            return { column = how.columns[index], term = mends[index](each.term) }
        end)
        stream = spec:output(spec:map(stream, "The fields as Talend took them."), name, selected)
        stream.output.node:set("limit", limit)
    end
    spec:send(component, stream)
    return stream
end

return reading
