-- Decides which columns each flow carries, and in what form. A value that is only passed on
-- travels as the text that was read, and one that nothing uses is checked and dropped.
local graph = require("graph")
local lists = require("lists")
local types = require("types")

---@param e Expr
---@return FlowColumn?  The column that `e` only passes on.
local function passed_on(e)
    return e.kind == "ref" and e.ref.column or nil
end

---@param column FlowColumn
---@return boolean
local function has_text(column)
    if column.has_text == nil then
        column.has_text = column.kept_from ~= nil and has_text(column.kept_from)
            or #column.fed_by > 0
                and not lists.find(column.fed_by, function(e)
                    return not passed_on(e) or not has_text(passed_on(e) --[[@as FlowColumn]])
                end)
    end
    return column.has_text
end

---@param column FlowColumn
---@param form "needs_value"|"needs_text"
local function need(column, form)
    form = has_text(column) and form or "needs_value"
    if not column[form] then
        column[form] = true
        for _, earlier in ipairs(lists.extend(lists.map(column.fed_by, passed_on), { column.kept_from })) do
            need(earlier, form)
        end
        for _, twin in ipairs(column.twins or {}) do
            need(twin, form)
        end
    end
end

---@param e? Expr
local function need_inputs(e)
    if e and passed_on(e) then
        need(e.ref.column, "needs_value")
    end
    for _, arg in ipairs(e and e.args or {}) do
        if e and e.definition and e.definition.takes_text and passed_on(arg) then
            need(arg.ref.column, "needs_text")
        else
            need_inputs(arg)
        end
    end
end

---Everything computed is computed even if nothing uses it, so that its errors do not depend on that.
---@param map Map
local function need_for_map(map)
    for _, e in ipairs(graph.conditions_and_keys(map)) do
        need_inputs(e)
    end
    for _, output in ipairs(map.outputs) do
        for _, e in ipairs(graph.columns_of(output)) do
            need_inputs(not passed_on(e) and e or nil)
        end
    end
end

---@param sink Sink
local function need_for_sink(sink)
    for _, column in ipairs(sink:needs_values()) do
        need(column, "needs_value")
    end
    local native = sink.endpoint and sink.endpoint.format.destination.native
    for _, column in ipairs(sink.endpoint and not native and sink.flow.columns or {}) do
        need(column, "needs_text")
    end
end

---@param job Job
return function(job)
    local pipelines = assert(job.pipelines)
    for _, pipeline in ipairs(pipelines) do
        local format = pipeline.flow.source and pipeline.flow.source.format.source
        local gives_text = format and (not format.typed or format.numbers_as_text) or false
        for _, column in ipairs(format and pipeline.flow.columns or {}) do
            column.has_text = gives_text
                and column.type ~= types.string
                and not (column.formats or column.implied or column.from)
        end
    end
    for _, pipeline in ipairs(pipelines) do
        lists.map(pipeline.maps, need_for_map)
        lists.map(pipeline.sinks, need_for_sink)
        for _, map in ipairs(pipeline.maps) do
            for _, trial in ipairs(lists.pluck(map.outputs, "trial")) do
                lists.map(trial.flow.trials, need_for_sink)
            end
        end
    end
end
