-- Gives a row for each part of a text, or for each item of a JSON array.
local Call = require("expr.call")
local c = require("c")
local diagnostics = require("diagnostics")
local expr = require("expr")
local nodes = require("expr.nodes")
local options = require("options")
local rows = require("c.rows")
local steps = require("steps")
local template = require("template")
local types = require("types")

---@class Explode: Step
---@field text Expr
---@field separator? string  Absent for JSON.
local Explode = {
    word = {
        doc = 'Gives a row for each part of a text, written "expression as name".',
        options = {
            separator = { is = "string", doc = "What stands between the parts." },
            json = { is = "boolean", default = false, doc = "The text is a JSON array, whose items are the parts." },
        },
    },
    fans_out = true,
}

---@param node Node
---@param report Report
---@return string? separator
local function check_options(node, report)
    local given = options.check(node, Explode.word.options, report, true)
    if (node.body.separator ~= nil) == not not node.body.json then
        report:error(node.place, [[explode needs either 'separator', such as separator = "|", or json = true]])
    elseif given.separator and (utf8.len(given.separator) or 0) == 0 then
        report:error(diagnostics.within(node.place, "separator"), "'separator' takes one or more UTF-8 characters")
    end
    return given.separator
end

function Explode:check(node, scope)
    local report = scope.context.report
    self.separator = check_options(node, report)
    local texts = steps.texts(node, report)
    if #texts > 1 then
        report:error(diagnostics.within(node.place, texts[2]), "explode takes one expression; give each its own step")
    end
    local text, name, place = nil, nil, node.place
    if #texts == 1 then
        text, name, place = scope:named_value(texts[1], node.place)
    end
    if text and text.type ~= types.string then
        report:error(text.place, "explode needs text, not %s", Call.describe(text))
    end
    if not (text and name and text.type == types.string) then
        scope.incomplete = true
        return
    end
    self.text = text
    local part = { name = name, type = types.string, nullable = true, needs_value = true, step = self, place = place }
    part.expr = self.separator and text or expr.call("json array", { text }, text.place)
    self.bindings = { part }
    scope:add_value(part)
end

function Explode:emit(code, map)
    local text, part = expr.emit(self.bindings[1].expr, code), rows.value(self.bindings[1], "row->")
    local holes = map:fan_out(self, code) --[[@as table]]
    holes.text, holes.part, holes.is_null, holes.rest = text.value, part.value, part.null, code:temp("rest")
    if self.separator then
        code.unit:include("tenon/functions/text.h")
        holes.separator, holes.size = c.str(self.separator), #self.separator
        holes.or_null = text.null and " || " .. text.null or ""
    else
        code:line(text.null and ("(void)%s;"):format(text.null)) -- A null's text is empty, which has no items.
    end
    code:line(template.render(self.separator and "explode.parts" or "explode.items", holes))
end

function Explode:explain(show)
    local how = self.separator and "split at " .. show(nodes.string(self.separator, self.place))
    return ("explode %s as %s"):format(show(self.text), self.bindings[1].name), { how or "the items of a JSON array" }
end

return Explode
