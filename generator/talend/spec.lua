-- The spec while it is being written: its flows, their names, and what must wait for what.
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local schema = require("talend.schema")
local terms = require("talend.terms")

local specs = {}

---A column of an output.
---@class SelectedColumn
---@field column TalendColumn
---@field term Term
---@field todo? LuaNode

---@class ImportedOutput
---@field node LuaNode
---@field selected SelectedColumn[]
---@field destinations LuaNode[]
---@field after string[]

---The rows that a link carries.
---@class Stream
---@field flow string
---@field columns TalendColumn[]
---@field output? ImportedOutput      Can be given destinations.
---@field is_shared? boolean       Others depend on its columns, so a destination may not change them.
---@field document? Component     Its reader, if it is one XML file whose loop and columns only a tXMLMap knows.
---@field tree? XmlTree            Its rows make one XML document.

---A use of a file or a database.
---@class Access
---@field place string
---@field subjob integer
---@field output? ImportedOutput  If it writes.
---@field flow? string
---@field table? string
---@field sql? string          If it reads a database.
---@field scripts? table<string, LuaValue[]>  A table's `sql_before` and `sql_after`.
---@field statement_count? integer  How many of `sql_before` come from earlier subjobs, and so stand first.

---@class ImportedSpec
---@field job TalendJob
---@field notes ImportNotes
---@field contexts Contexts
---@field subjob integer  Counts from 1, in the order in which they run.
---@field streams table<Link, Stream>
---@field accesses Access[]
---@field globals table<string, string>  What stands in an option for a key of globalMap.
---@field sequences table<string, boolean>
---@field kept table<Component, Stream[]>  What each tHashOutput holds.
---@field databases table<string, Database>
---@field statements PendingStatement[]
---@field package declarations {node: LuaNode, comment?: string}[]
---@field package taken table<string, boolean>
---@field package columns_of table<string, TalendColumn[]>
local Spec = {}
Spec.__index = Spec

---@param job TalendJob
---@param notes ImportNotes
---@param contexts Contexts
---@return ImportedSpec
function specs.new(job, notes, contexts)
    return setmetatable({
        job = job,
        notes = notes,
        contexts = contexts,
        subjob = 0,
        streams = {},
        accesses = {},
        globals = {},
        sequences = {},
        kept = {},
        databases = {},
        statements = {},
        declarations = {},
        taken = { reject = true },
        columns_of = {},
    }, Spec)
end

---@param wanted string
---@return string  A flow's name that is free.
function Spec:name(wanted)
    local stem =
        wanted:gsub("[^%w_]+", "_"):gsub("^_+", ""):gsub("_+$", ""):gsub("^%f[%d%z]", "rows_"):gsub("^$", "rows")
    return lists.claim(self.taken, stem, string.lower)
end

---A link's own name, unless that is just "row1".
---@param link Link
---@param better? string
---@return string
function specs.label(link, better)
    return link.label:find("^row%d+$") and better and better:find("%a") and #better <= 40 and better or link.label
end

---@param declaration LuaNode
---@param comment? string
---@return LuaNode
function Spec:declare(declaration, comment)
    table.insert(self.declarations, { node = declaration, comment = comment })
    return declaration
end

---@param met Obstacle
---@param text? string
---@return LuaNode  The mark for the spec.
function Spec:todo(met, text)
    return lua.word("todo", self.notes:block(met, text))
end

---Undoes what the work declared if it meets an obstacle.
---@generic T
---@param text? string  What is being translated.
---@param work fun(): T
---@return T? result
---@return LuaNode? todo
function Spec:attempt(text, work)
    local declared = #self.declarations
    local result, met = obstacle.catch(work)
    while met and #self.declarations > declared do
        table.remove(self.declarations)
    end
    return result, met and self:todo(met, text)
end

---@param component Component
---@return string  For a comment.
function specs.origin(component)
    return component:label() and ("%s, %s"):format(component.name, component:label()) or component.name
end

---@param name string
---@param source LuaNode
---@param columns TalendColumn[]
---@param comment? string
---@return Stream
---@return LuaNode
function Spec:input(name, source, columns, comment)
    local input =
        lua.table("input", name):tall():set("from", source):set("columns", lists.map(columns, schema.declaration))
    self.columns_of[name] = columns
    return { flow = name, columns = columns }, self:declare(input, comment)
end

---@param main Stream
---@param comment? string
---@return LuaNode
function Spec:map(main, comment)
    return self:declare(lua.table("map", main.flow):tall(), comment)
end

---Every column as it is.
---@param stream Stream
---@return SelectedColumn[]
function specs.whole(stream)
    return lists.map(stream.columns, function(column)
        return { column = column, term = terms.column(column, stream.flow) }
    end)
end

---@param selected SelectedColumn[]
---@param from integer
---@return integer  How many of the columns from there on `flow.*` stands for.
function Spec:star_width(selected, from)
    local flow = selected[from].term.flow
    local columns = flow and self.columns_of[flow] or {}
    for offset, column in ipairs(columns) do
        local next = selected[from + offset - 1]
        local is_kept = next and next.term.flow == flow and next.term.column == column.name
        if not (is_kept and next.column.name == column.name) then
            return 0
        end
    end
    return #columns
end

---@param selected SelectedColumn[]
---@return LuaNode
function Spec:column_list(selected)
    local list, index = lua.table(), 1
    while selected[index] do
        local width, term, name = self:star_width(selected, index), selected[index].term, selected[index].column.name
        local text = term.column == name and term.text or term.text .. " as " .. terms.identifier(name)
        list:add(selected[index].todo):add(width > 1 and terms.identifier(term.flow) .. ".*" or text)
        index = index + math.max(width, 1)
    end
    return list
end

---@param map LuaNode
---@param name string
---@param selected SelectedColumn[]
---@param head? LuaNode  The output, with the options that come before its columns.
---@return Stream
function Spec:output(map, name, selected, head)
    local output = { node = head or lua.table("output", name), selected = selected, destinations = {}, after = {} }
    map:add(output.node:set("columns", function()
        return self:column_list(output.selected)
    end))
    self.columns_of[name] = lists.map(selected, function(each)
        local typed = lists.with(terms.typed(each.term), { primitive = each.column.primitive })
        return lists.with(lists.with(each.column, typed), { format = false, at = false })
    end)
    return { flow = name, columns = self.columns_of[name], output = output }
end

---@return LuaNode  The destination for what Talend printed on stderr.
function specs.stderr()
    return lua.table("console"):set("style", "basic"):set("stderr", true)
end

---@param component Component
---@return LuaNode output
---@return string comment
function Spec:dropped_errors(component)
    local output = lua.table("output", self:name(component.name .. "_errors")):set("catch", "errors")
    return output:set("columns", { "reject.message" }):set("to", specs.stderr()),
        "As in Talend, a row on which an expression fails is dropped. Without this output it stops the job."
end

---@param component Component
---@return Stream?  Its main flow.
function Spec:incoming(component)
    return self.streams[lists.where(component.inputs, "is_lookup", false)[1]]
end

---Gives the rows to each of a component's links but its rejects.
---@param component Component
---@param stream Stream
function Spec:send(component, stream)
    local links = lists.filter(component.outputs, function(link)
        return link.kind ~= "REJECT"
    end)
    for _, link in ipairs(links) do
        self.streams[link] = #links > 1 and lists.with(stream, { is_shared = true }) or stream
    end
end

---@param component Component
---@param kind string
---@return Link?
function specs.link(component, kind)
    return lists.where(component.outputs, "kind", kind)[1]
end

---The outputs of earlier subjobs that this one must wait for before it uses a file or a database: the last ones
---to write there, and, if this one writes too, those that have read what they wrote.
---@param place string
---@param writes? boolean
---@return string[]
function Spec:waits(place, writes)
    local last_writer, readers, flows = nil, {}, {}
    for _, access in ipairs(self.accesses) do
        if access.place == place and access.subjob < self.subjob and access.output then
            last_writer, readers = access.subjob, {}
        elseif access.place == place and access.subjob < self.subjob then
            readers[access.subjob] = writes and last_writer ~= nil
        end
    end
    for _, access in ipairs(self.accesses) do
        local is_awaited = readers[access.subjob] or (access.subjob == last_writer and access.place == place)
        if access.output and is_awaited and not lists.index_of(flows, access.flow) then
            table.insert(flows, access.flow)
        end
    end
    return flows
end

---@param input LuaNode
---@param place string
---@param sql? string
function Spec:reads(input, place, sql)
    local waits = self:waits(place)
    input:set("after", #waits > 0 and waits or nil)
    table.insert(self.accesses, { place = place, subjob = self.subjob, sql = sql })
end

---@class Delivery
---@field destination LuaNode
---@field place? string
---@field columns? TalendColumn[]  Each is filled from the stream's column of its name. By default the component's.
---Gives what is written, and under which name. By default that is the text that Talend prints.
---@field present? fun(term: Term, column: TalendColumn): Term, string?

---@param from SelectedColumn[]
---@param delivery Delivery
---@return SelectedColumn[] selected
---@return boolean is_same
local function delivered(from, delivery)
    local named, is_same = {}, #from == #delivery.columns
    for _, each in ipairs(from) do
        named[each.column.name] = each
    end
    local selected = lists.map(delivery.columns, function(column, index)
        local source = obstacle.unless(named[column.name], "an unknown column", "%s", column.name)
        local term, name = delivery.present(source.term, column)
        is_same = is_same
            and source == from[index]
            and term.text == source.term.text
            and (name or column.name) == column.name
        return { column = lists.with(column, { name = name }), term = term, todo = source.todo }
    end)
    return selected, is_same
end

---Writes a component's rows, and passes them on. The output that made them takes the destination where it can.
---@param component Component
---@param delivery Delivery
---@return Access
function Spec:write(component, delivery)
    delivery.columns = delivery.columns or schema.columns(component)
    delivery.present = delivery.present
        or function(term, column)
            return schema.printed(term, column, self.notes)
        end
    local stream = assert(self:incoming(component))
    local is_shared, written = stream.is_shared or #component.outputs > 0, stream
    local selected, is_same = delivered(specs.whole(stream), delivery)
    if stream.output and not is_shared then
        stream.output.selected = delivered(stream.output.selected, delivery)
    elseif not (stream.output and is_same) then
        local name = self:name(("%s_%s"):format(stream.flow, delivery.destination.head))
        written = self:output(self:map(stream, specs.origin(component)), name, selected)
    end

    local output = assert(written.output)
    if #output.destinations == 0 then
        output.node:tall():set("after", function()
            return #output.after > 0 and output.after or nil
        end)
        output.node:set("to", function()
            return #output.destinations == 1 and output.destinations[1] or output.destinations
        end)
    end
    table.insert(output.destinations, delivery.destination)
    for _, flow in ipairs(delivery.place and self:waits(delivery.place, true) or {}) do
        output.after[#output.after + 1] = not lists.index_of(output.after, flow) and flow or nil
    end
    local access = { place = delivery.place or "", subjob = self.subjob, output = output, flow = written.flow }
    table.insert(self.accesses, access)
    self:send(component, lists.with(stream, { is_shared = true }))
    return access
end

---@return string[]  Each declaration's Lua.
function Spec:print()
    return lists.map(self.declarations, function(declaration)
        return (declaration.comment and lua.comment(declaration.comment) or "") .. lua.print(declaration.node) .. "\n"
    end)
end

return specs
