-- Translates one Talend job into the text of a spec.
--
--     item ─► subjobs ─► components/ ─► spec ─► lua_code
--                             └─► java/ ─► terms
local contexts = require("talend.contexts")
local databases = require("talend.components.databases")
local findings = require("talend.findings")
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local schema = require("talend.schema")
local specs = require("talend.spec")
local subjobs = require("talend.subjobs")

---Each file of components/ has a table of these for each role that its components play, by their kind.
---@alias Translations table<string, fun(component: Component, spec: ImportedSpec)>

---A source needs rows to go somewhere, and a step needs them to come. A cleanup may run after a failure, since Tenon
---does as much by itself.
local ROLES = { "sources", "steps", "controls", "cleanups" }

---@type table<string, { role: string, translate: function? }>
local RULES = { tPrejob = { role = "controls" }, tPostjob = { role = "controls" } }
for _, family in ipairs({ "console", "databases", "files", "fixed_rows", "mapper", "rows", "xml", "xml_mapper" }) do
    for _, role in ipairs(ROLES) do
        for kind, translate in pairs(require("talend.components." .. family)[role] or {}) do
            RULES[kind] = { role = role, translate = translate }
        end
    end
end

local PLAIN_TRIGGERS = { SUBJOB_OK = true, COMPONENT_OK = true }
local CODE_SETTINGS = { "CODE", "CODE_MAIN", "QUERY", "COMMAND" }

---@param component Component
---@param role? string
---@param spec ImportedSpec
local function check_causes(component, role, spec)
    for _, link in ipairs(component.causes) do
        local is_glob = link.kind == "ITERATE" and link.source.kind == "tFileList"
        if not (PLAIN_TRIGGERS[link.kind] or is_glob or role == "cleanups") then
            local met = { kind = ("a link of kind %s"):format(link.kind), detail = "from " .. link.source.name }
            spec:declare(spec:todo(met, link.kind == "RUN_IF" and link.condition or nil))
        end
    end
end

---Empty flows in place of a component's, so that what follows it is still written.
---@param component Component
---@param spec ImportedSpec
local function stand_in(component, spec)
    for _, link in ipairs(component.outputs) do
        local columns = schema.columns(component, link.kind == "REJECT" and "REJECT" or link.schema_name)
        if not spec.streams[link] then
            columns[1] = columns[1] or schema.column({ name = "unknown" })
            local comment = "Stands in for the rows of " .. component.name
            spec.streams[link] = spec:input(spec:name(link.label), lua.table("values"), columns, comment)
        end
    end
end

---@param component Component
---@param spec ImportedSpec
local function translate_component(component, spec)
    local rule = RULES[component.kind]
    local role = rule and rule.role
    check_causes(component, role, spec)
    if role == "sources" and #component.outputs == 0 or role == "steps" and not spec:incoming(component) then
        if #component.inputs == 0 then
            spec.notes:differs("A component that no rows come to or leave is left out.")
        end
        return
    end
    local code = lists.map(CODE_SETTINGS, function(name)
        return component:setting(name)
    end)
    local _, todo = spec:attempt(code[1], function()
        local translate = obstacle.unless(rule, "the component " .. component.kind).translate
        for _, link in ipairs(component.inputs) do
            local stream = spec.streams[link] or {}
            local takes_document = stream.document and component.kind == "tXMLMap"
                or stream.tree and component.kind == "tFileOutputXML"
            obstacle.unless(takes_document or not (stream.document or stream.tree), "a whole XML document as a value")
        end
        return translate and translate(component, spec)
    end)
    if todo then
        spec:declare(todo)
        stand_in(component, spec)
    end
end

---@param job TalendJob
---@param name string
---@param context? string
---@return string spec
---@return ImportNotes
return function(job, name, context)
    local notes = findings.new()
    local spec = specs.new(job, notes, contexts.new(job, context, notes))
    if job.settings.IMPLICIT_TCONTEXTLOAD == "true" then
        notes:differs("The job loaded its context from a file or a table. Give such values with --params.")
    end
    for number, subjob in ipairs(subjobs(job)) do
        spec.subjob = number
        for _, component in ipairs(subjob) do
            notes.component = component.name
            translate_component(component, spec)
        end
    end
    databases.finish(spec)

    notes.component = nil
    if #spec:print() == 0 then
        spec:declare(spec:todo({ kind = "no rows are read or written" }))
    end
    local parts = { lua.comment(("The Talend job %s."):format(name)) }
    local params = spec.contexts:print()
    parts[#parts + 1] = params ~= "" and params or nil
    return table.concat(lists.extend(parts, spec:print()), "\n"), notes
end
