-- The options through which a document says how it spells nulls and numbers.
local c = require("c")
local diagnostics = require("diagnostics")
local files = require("formats.shared.files")
local host = require("host.value")

local spellings = {}

---@type Option
spellings.nulls = { is = "strings", default = {}, doc = "Texts that mean null, as a missing value does." }

---@type Option
spellings.decimal = { is = "string", doc = "The decimal mark of numbers. By default a point." }

---@type Option
spellings.thousands = { is = "string", doc = "What stands between groups of three digits. By default nothing." }

---@param source Endpoint
---@return string[]
function spellings.null_texts(source)
    return source.options.nulls
end

---@param source Endpoint
---@param report Report
function spellings.check_marks(source, report)
    local given = source.options
    local problem = host.style_problem(given.decimal, given.thousands)
    if problem then
        report:error(diagnostics.within(source.place, given.thousands and "thousands" or "decimal"), "%s", problem)
    end
end

---@param source Endpoint
---@return string
function spellings.number_style(source)
    return source.id .. "_numbers"
end

---@param source Endpoint
---@param unit Unit
function spellings.define_marks(source, unit)
    local style, marks = spellings.number_style(source), {}
    unit:include("tenon/value.h")
    unit:define(("static tn_number_style %s;"):format(style))
    for index, option in ipairs({ "decimal", "thousands" }) do
        marks[index] = unit:name(source.flow .. "_" .. option)
        unit:define(("static const char *%s = %s;"):format(marks[index], c.string(source.options[option])))
        files.setting(source, unit, option, "text", marks[index])
    end
    table.insert(unit:list("setup"), ("%s = tn_number_style_of(%s, %s);"):format(style, marks[1], marks[2]))
end

return spellings
