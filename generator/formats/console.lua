-- Rows on stdout, for people: a framed table, a box for each row, or bare values.
local c = require("c")
local lists = require("lists")
local params = require("params")
local statics = require("c.statics")
local text = require("value.text")

---@type table<string, Option>
local OPTIONS = {
    style = {
        is = "string",
        choices = { "table", "basic", "vertical" },
        default = "table",
        doc = "A framed table, bare values, or a box for each row.",
    },
    title = { is = "string", doc = "Stands above a table or a box. By default the output's name." },
    separator = { is = "string", default = "|", doc = "Stands between values in the basic style." },
    header = { is = "boolean", default = false, doc = "Prints the columns' names first in the basic style." },
    stderr = { is = "boolean", default = false, doc = "Prints to stderr instead of stdout." },
}

---@param destination Endpoint
---@param context CheckContext
local function check(destination, context)
    params.check_text(destination.options.title or "", destination.place, context)
    params.check_text(destination.options.separator, destination.place, context)
end

---@param destination Endpoint
---@param unit Unit
---@return string
local function open(destination, unit)
    local given = destination.options
    unit:include("tenon/console/console.h")
    local name = statics.struct(unit, "const tn_console_form", destination.flow .. "_console", {
        title = c.string(given.title or (destination.flow:gsub("%${", "$${"))),
        style = given.style ~= "table" and "TN_CONSOLE_" .. given.style:upper(),
        uses_stderr = given.stderr,
        order = lists.index_of(unit.job.endpoints, destination),
        names = statics.column_names(destination, unit),
        column_count = #destination.columns,
        separator = given.separator ~= "|" and c.string(given.separator),
        header = given.header,
    })
    return ("tn_console_open(&%s)"):format(name)
end

---@param _ Endpoint
---@param values Value[]
---@param code Code
local function append(_, values, code)
    for _, value in ipairs(values) do
        code:line("tn_console_add(out, %s, %s);", text.of(value, code), value.null or "false")
    end
end

---@type Format
return { name = "console", destination = { options = OPTIONS, check = check, open = open, append = append } }
