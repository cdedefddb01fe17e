-- Gives a row for each of several columns, with its name and its value.
local c = require("c")
local coerce = require("expr.coerce")
local diagnostics = require("diagnostics")
local expr = require("expr")
local lists = require("lists")
local options = require("options")
local rows = require("c.rows")
local steps = require("steps")
local template = require("template")
local types = require("types")

---@class Unpivot: Step
---@field columns Selected[]  All of one type.
local Unpivot = {
    word = {
        doc = "Gives a row for each of the columns listed, nulls included.",
        options = {
            name = { is = "string", required = true, doc = "What to call the name of each column." },
            value = { is = "string", required = true, doc = "What to call its value." },
        },
    },
    fans_out = true,
}

---@param node Node
---@param scope MapScope
---@return Selected[]?
local function check_columns(node, scope)
    local report, columns, taken, sound = scope.context.report, {}, {}, true
    for _, text in ipairs(steps.texts(node, report)) do
        local selected = scope:select(text, node.place)
        sound = sound and selected ~= nil
        for _, column in ipairs(selected or {}) do
            if taken[column.name] then
                report:error(column.place, "'%s' is listed twice; rename one with \"as\"", column.name)
            end
            columns[#columns + 1], taken[column.name] = column, true
        end
        if selected and #selected == 0 then
            report:error(diagnostics.within(node.place, text), "this leaves no column to unpivot")
        end
    end
    return sound and #columns > 0 and columns or nil
end

---@param columns Selected[]
---@param report Report
---@return Type?
local function common_type(columns, report)
    local values = lists.pluck(columns, "expr")
    local type, misfit = coerce.common_type_of(values)
    if type then
        return type == types.null and types.string or type
    end
    local odd, first =
        columns[lists.index_of(values, misfit)], assert(lists.find(columns, function(column)
            return column.expr.type ~= types.null
        end))
    local message = "unpivot needs columns of one type, but '%s' is %s and '%s' is %s; "
        .. 'convert them, as in "cast(x as string) as x"'
    report:error(odd.place, message, odd.name, odd.expr.type.name, first.name, first.expr.type.name)
    return nil
end

function Unpivot:check(node, scope)
    local report = scope.context.report
    local given, sound = options.check(node, self.word.options, report, true)
    local columns = check_columns(node, scope)
    local type = columns and common_type(columns, report)
    self.columns = {}
    if not (sound and columns and type) then
        scope.incomplete = true
        return
    end
    local nullable = false
    for index, column in ipairs(columns) do
        self.columns[index] = { name = column.name, expr = expr.convert(column.expr, type), place = column.place }
        nullable = nullable or column.expr.nullable
    end
    self.bindings = {
        { name = given.name, type = types.string, nullable = false, place = diagnostics.within(node.place, "name") },
        { name = given.value, type = type, nullable = nullable, place = diagnostics.within(node.place, "value") },
    }
    for _, binding in ipairs(self.bindings) do
        binding.step, binding.needs_value = self, true
        scope:add_value(binding)
    end
end

function Unpivot:exprs()
    return lists.pluck(self.columns, "expr")
end

---The rest of the map stands once in one loop, so that each further column costs the C compiler only a small case.
function Unpivot:emit(code, map)
    local holes = map:fan_out(self, code) --[[@as table]]
    holes.names, holes.name = code:temp("names"), rows.value(self.bindings[1], "row->").value
    holes.listed = lists.map(self.columns, function(column)
        return ("TN_STR_INIT(%s),"):format(c.string(column.name))
    end)
    code:line(template.render("unpivot.loop", holes))
    map:note_step(self.number, code)
    code:line("switch (column) {")
    for index, column in ipairs(self.columns) do
        code:line(index < #self.columns and ("case %d: {"):format(index - 1) or "default: {")
        rows.assign(rows.value(self.bindings[2], "row->"), expr.emit(column.expr, code), code)
        code:line("break;\n}")
    end
    code:line(template.render("unpivot.end", holes))
end

function Unpivot:explain(show)
    return ("unpivot into %s, %s"):format(self.bindings[1].name, self.bindings[2].name),
        lists.map(self.columns, function(column)
            return ("%s = %s"):format(column.name, show(column.expr))
        end)
end

return Unpivot
