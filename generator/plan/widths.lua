-- Finds the steps and outputs that may make or copy wide text: far more of it than the chunk that their rows
-- came in, as a lookup's value or repeat() can be. Only those watch their memory row by row.
local functions = require("expr.functions")
local graph = require("graph")
local lists = require("lists")
local types = require("types")

-- A width is a length in bytes for a row whose own values are all of the usual width.
local USUAL_WIDTH, WIDEST_NARROW = 16, 512
local USUAL_GROWTH = 1.5 -- Of a function's result over its arguments.

---@class Widths
---@field known table<Expr, number>
---@field columns table<FlowColumn, number>
local Widths = {}
Widths.__index = Widths

---@param e Expr
---@return number
function Widths:measure(e)
    local binding = e.ref
    if e.type ~= types.string then
        return USUAL_WIDTH
    elseif e.kind == "literal" then
        return #(e.text or "")
    elseif binding and binding.expr then
        return self:of(binding.expr)
    elseif binding and not binding.step then
        return self.columns[binding.column] or USUAL_WIDTH
    elseif binding or e.kind == "param" or functions.of(e).expands then
        return math.huge
    end
    local sum = 0
    for _, arg in ipairs(e.args) do
        sum = sum + self:of(arg)
    end
    return sum * USUAL_GROWTH
end

---@param e Expr
---@return number
function Widths:of(e)
    self.known[e] = self.known[e] or self:measure(e)
    return self.known[e]
end

---@param node Expr
---@return boolean
local function makes_text(node)
    return node.kind == "call" and (node.type == types.string or functions.of(node).expands == true)
end

---Whether evaluating any of these may make wide text.
---@param exprs Expr[]
---@return boolean
function Widths:any_makes(exprs)
    return lists.find(exprs, function(e)
        return graph.find(e, function(node)
            return makes_text(node) and (functions.of(node).expands or self:of(node) > WIDEST_NARROW)
        end)
    end) ~= nil
end

---@param step Step
function Widths:step(step)
    local keys = step:key_exprs()
    local exprs = lists.filter(step:exprs(), function(e)
        return not (step.frees_text and e == step.condition)
    end)
    step.makes_text = step.frees_text and step.condition and graph.find(step.condition, makes_text) ~= nil
    step.is_wide = step.item ~= nil
        or self:any_makes(exprs)
        or lists.find(keys, function(key)
            return self:of(key) > WIDEST_NARROW
        end) ~= nil
end

---@param output Output
---@param fans_out boolean  Then even the main row's text is copied any number of times.
function Widths:output(output, fans_out)
    local flow = assert(output.flow)
    output.wide_columns = {}
    for index, column in ipairs(flow.columns) do
        local width = fans_out and column.type == types.string and math.huge or self:of(output.columns[index])
        self.columns[column] = math.max(self.columns[column] or 0, width)
        if width > WIDEST_NARROW and column.needs_value and #flow.sinks > 0 then
            table.insert(output.wide_columns, column)
        end
    end
    output.is_wide = #output.wide_columns > 0
        or self:any_makes(lists.extend(graph.columns_of(output), { output.where }))
end

---@param map Map
function Widths:map(map)
    local fans_out = graph.first_fan_out(map) ~= nil
    for _, step in ipairs(map.steps) do
        self:step(step)
    end
    for _, output in ipairs(map.outputs) do
        self:output(output, fans_out)
    end
    map.routes_wide = self:any_makes(lists.pluck(map.outputs, "where"))
    map.is_wide = fans_out or #lists.pluck(map.steps, "is_wide") + #lists.pluck(map.outputs, "is_wide") > 0
end

---@param job Job
return function(job)
    local columns = {}
    for _, pipeline in ipairs(job.pipelines) do
        -- A union's flow gets wider with each member, so only the widths of columns outlast a pipeline.
        local widths = setmetatable({ known = {}, columns = columns }, Widths)
        local flow = pipeline.flow
        for _, column in ipairs(flow.store and flow.store.has_large_chunks and flow.columns or {}) do
            columns[column] = math.huge
        end
        for _, map in ipairs(pipeline.maps) do
            widths:map(map)
        end
    end
end
