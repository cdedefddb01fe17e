-- tLogRow.
local form = require("talend.form")
local schema = require("talend.schema")
local settings = require("talend.settings")

local console = {}

---@param component Component
---@param draft SpecDraft
---@return Form
function console.destination(component, draft)
    local destination, title = form.new("console"), settings.escape(component:label() or component.name)
    if component:flag("TABLE_PRINT") then
        return destination:set("title", title)
    elseif component:flag("VERTICAL") then
        local both = component:flag("PRINT_UNIQUE_LABEL") and component.name .. "--" .. title
        return destination
            :set("style", "vertical")
            :set("title", both or component:flag("PRINT_LABEL") and title or component.name)
    end
    if
        component:flag("PRINT_UNIQUE_NAME")
        or component:flag("PRINT_COLNAMES")
        or component:flag("USE_FIXED_LENGTH")
    then
        draft.notes:differs("The console prints bare values, with no prefix or padding.")
    end
    local separator = settings.text(component:setting("FIELDSEPARATOR") or '"|"', draft)
    return destination
        :set("style", "basic")
        :set("separator", separator ~= "|" and separator or nil)
        :set("header", component:flag("PRINT_HEADER") or nil)
end

---@param component Component
---@param draft SpecDraft
local function log_rows(component, draft)
    if #component.inputs > 0 and #schema.columns(component) == 0 then
        draft.notes:differs("A tLogRow with no columns printed no values, and is left out.")
        draft:send(component, assert(draft:incoming(component)))
        return
    end
    draft:write(component, {
        destination = console.destination(component, draft),
        columns = schema.columns(component),
        present = function(term, column)
            return schema.printed(term, column, draft.notes)
        end,
    })
end

---@type table<string, ComponentRule>
console.rules = { tLogRow = { role = "step", translate = log_rows } }

return console
