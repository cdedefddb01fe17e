-- The function that runs one pipeline, with the sinks and sets that begin and end with it.
local c = require("c")
local flows = require("emit.flows")
local lists = require("lists")
local template = require("template")

local pipelines = {}

---The joins and `unique` steps of a pipeline, each after those that its rows pass first.
---@param pipeline Pipeline
---@return Step[]
function pipelines.uses(pipeline)
    local uses = {}
    for _, map in ipairs(pipeline.maps) do
        lists.extend(
            uses,
            lists.filter(map.steps, function(step)
                return step.kind == "join" or step.kind == "unique"
            end)
        )
    end
    return uses
end

---The pipelines that a step runs in: one, or below a union, one for each member.
---@param job Job
---@return table<Step, Pipeline[]>
function pipelines.homes(job)
    local homes = {}
    for _, pipeline in ipairs(job.pipelines) do
        for _, step in ipairs(pipelines.uses(pipeline)) do
            homes[step] = homes[step] or {}
            table.insert(homes[step], pipeline)
        end
    end
    return homes
end

---The C for a step's number among its pipeline's uses.
---@param step Step
---@param homes Pipeline[]
---@param layout Layout
---@return string
function pipelines.use_number(step, homes, layout)
    return #homes > 1 and layout:variable(step, "use", "unsigned ")
        or tostring(lists.index_of(pipelines.uses(homes[1]), step) - 1)
end

---@param sink Sink
---@param layout Layout
---@return string  The statement that opens it.
function pipelines.open(sink, layout)
    local emitter = flows.SINKS[sink.kind]
    if emitter.header then
        layout.unit:include(emitter.header)
    end
    return ("%s = %s;"):format(layout:sink(sink), emitter.open(sink, layout))
end

---@param flow Flow
---@param layout Layout
---@return string  A C expression for its `tn_source *`.
function pipelines.source(flow, layout)
    if flow.source then
        return flow.source.format.source.open(flow.source, layout.unit)
    end
    return ("%s(%s)"):format(flows.SINKS[flow.store.kind].source, layout:sink(flow.store))
end

---@param pipeline Pipeline
---@param homes table<Step, Pipeline[]>
---@param layout Layout
---@param begins string[]
---@param finishes string[]
---@return string  The statements that run it.
local function consult(pipeline, homes, layout, begins, finishes)
    local uses = lists.map(pipelines.uses(pipeline), function(step, number)
        local own, kind = homes[step], step.sink and "lookup" or "distinct"
        local keeper = step.sink and layout:sink(step.sink) or layout:variable(step, "set", "tn_distinct *")
        if not step.sink and own[1] == pipeline then
            table.insert(
                begins,
                ("%s = tn_distinct_open(%s);"):format(keeper, layout:number("stages", step, "stage", true))
            )
        end
        if #own > 1 then
            table.insert(begins, ("%s = %d;"):format(pipelines.use_number(step, own, layout), number - 1))
        end
        finishes[#finishes + 1] = own[#own] == pipeline and ("tn_%s_free(%s);"):format(kind, keeper) or nil
        return ("tn_%s_spillable(%s)"):format(kind, keeper)
    end)
    if #uses == 0 then
        return "tn_pipeline_run(&pipeline);"
    end
    table.insert(uses, "NULL")
    local has_state, buffers = #layout.unit:list("ordered_values") > 0, #layout.unit:list("ordered_buffers")
    return template.render("program.consult", {
        uses = table.concat(uses, ", "),
        state = has_state
                and (", .state = &ordered_state, .state_size = sizeof ordered_state, .state_buffers = %d"):format(
                    buffers
                )
            or "",
        column_count = pipeline.flow.source and #pipeline.flow.columns or 0,
    })
end

---Defines `NAME_pipeline()`. Every map has been emitted by now.
---@param pipeline Pipeline
---@param source string
---@param homes table<Step, Pipeline[]>
---@param layout Layout
---@return string
function pipelines.define(pipeline, source, homes, layout)
    local flow, begins, finishes = pipeline.flow, {}, {}
    for _, sink in ipairs(pipeline.begins) do
        begins[#begins + 1] = not sink.endpoint and pipelines.open(sink, layout) or nil
        table.insert(begins, ("tn_sink_begin(%s);"):format(layout:sink(sink)))
    end
    if flow.store and flow.store.kind == "group" then
        local origin, name = layout:variable(flow.store, "origin", "tn_origin "), ("a group of '%s'"):format(flow.name)
        table.insert(begins, ('%s = tn_origin_add(%s, "row");'):format(origin, c.string(name)))
    end
    local run = consult(pipeline, homes, layout, begins, finishes)
    for _, sink in ipairs(pipeline.finishes) do
        table.insert(finishes, ("tn_sink_finish(%s);"):format(layout:sink(sink)))
    end
    local outlets = lists.map(pipeline.sinks, function(sink)
        return ("{%s, %s}"):format(layout:sink(sink), layout:buffer(sink))
    end)
    table.insert(outlets, "{NULL, 0}")

    return template.render("program.pipeline", {
        name = layout:name(flow, "pipeline"),
        begins = begins,
        source = source,
        process = layout:name(flow, "process"),
        outlets = table.concat(outlets, ", "),
        skipped = flow.source and ("&job_counts[%s]"):format(layout:count(flow, "skipped")) or "NULL",
        run = run,
        finishes = finishes,
    })
end

return pipelines
