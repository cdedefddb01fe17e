-- Renders a planned job as one C file.
local Layout = require("emit.layout")
local Unit = require("emit.unit")
local c = require("c")
local emit_job = require("emit.job")
local emit_map = require("emit.maps")
local flows = require("emit.flows")
local graph = require("graph")
local lists = require("lists")
local params = require("params")
local pipelines = require("emit.pipelines")
local readers = require("emit.readers")
local rows = require("emit.rows")
local system = require("host.system")
local template = require("template")

local VALUES_PER_BATCH = 4096 -- Keeps a batch of wide rows in cache.
local ROWS_PER_SWEEP = 4
local MOST_INLINED_COLUMNS = 160

---@param job Job
---@return integer total   The columns that the job reads or writes.
---@return integer widest  The most that one row in flight holds.
local function measure(job)
    local total, widest = 0, 1
    for _, endpoint in ipairs(job.endpoints) do
        total = total + #endpoint.columns
    end
    for _, pipeline in ipairs(job.pipelines) do
        for _, map in ipairs(pipeline.maps) do
            local width = #rows.carried(map.main.columns)
            for _, step in ipairs(map.steps) do
                width = width + #step.bindings
            end
            widest = math.max(widest, width)
        end
    end
    return total, widest
end

---Emits the maps below a flow, those further down first: C needs that order, and so does `uses_origin`.
---@param flow Flow
---@param layout Layout
---@param homes table<Step, Pipeline[]>
---@param texts table<Flow|Map, string>
local function emit_below(flow, layout, homes, texts)
    for _, map in ipairs(flow.maps) do
        for _, fed in ipairs(graph.fed_flows(map)) do
            if not texts[fed] then
                emit_below(fed, layout, homes, texts)
                texts[fed] = flows.take(fed, layout)
            end
        end
        texts[map] = emit_map(map, layout, function(step)
            return pipelines.use_number(step, homes[step], layout)
        end)
    end
end

---Lists the same texts in that order, each only once in the job.
---@param flow Flow
---@param texts table<Flow|Map, string>
---@param listed string[]
local function list_below(flow, texts, listed)
    for _, map in ipairs(flow.maps) do
        for _, fed in ipairs(graph.fed_flows(map)) do
            list_below(fed, texts, listed)
            listed[#listed + 1], texts[fed] = texts[fed], nil
        end
        listed[#listed + 1], texts[map] = texts[map], nil
    end
end

---@param job Job
---@param layout Layout
---@return string[]
local function emit_pipelines(job, layout)
    local homes, texts, sources, heads = pipelines.homes(job), {}, {}, {}
    for index, pipeline in ipairs(job.pipelines) do
        sources[index] = pipelines.source(pipeline.flow, layout)
    end
    for index = #job.pipelines, 1, -1 do -- A sort keeps origins only if a later pipeline turns out to use them.
        local flow = job.pipelines[index].flow
        emit_below(flow, layout, homes, texts)
        heads[index] = (flow.bad_rows and flows.take(flow.bad_rows, layout) .. "\n\n" or "")
            .. readers.process(flow, layout)
    end

    local listed = {}
    for index, pipeline in ipairs(job.pipelines) do
        table.insert(listed, ('/* ---- Pipeline %d, from "%s" ---- */'):format(index, c.comment(pipeline.flow.name)))
        list_below(pipeline.flow, texts, listed)
        table.insert(listed, heads[index])
        table.insert(listed, pipelines.define(pipeline, sources[index], homes, layout))
    end
    return listed
end

---Opens the destinations in the spec's order, which is that of the console's tables.
---@param job Job
---@param layout Layout
---@return string[]
local function open_destinations(job, layout)
    local sink_of = {}
    for _, pipeline in ipairs(job.pipelines) do
        for _, sink in ipairs(pipeline.begins) do
            sink_of[sink.endpoint or sink] = sink
        end
    end
    return lists.map(job.endpoints, function(endpoint)
        return sink_of[endpoint] and pipelines.open(sink_of[endpoint], layout)
    end)
end

---@param flow Flow
---@param layout Layout
---@return string
local function describe_flow(flow, layout)
    local is_input = (flow.source or flow.members) ~= nil
    local function count(role, wanted)
        return wanted and ("&job_counts[%s]"):format(layout:count(flow, role)) or "NULL"
    end
    local function most(limit)
        return limit and c.int(limit) or "UINT64_MAX"
    end
    return ("{%s, %s, %s, %s, %s, %s, %s, %s}"):format(
        c.string(flow.name),
        is_input,
        count("rows", true),
        count("skipped", is_input),
        count("bad", is_input),
        c.int(flow.min_rows or 0),
        most(flow.max_rows),
        most(flow.max_bad_rows)
    )
end

---@param job Job
---@param unit Unit
---@return string[]
local function describe_tallies(job, unit)
    local tallies = unit:list("tallies") --[[@as table[] ]]
    table.sort(tallies, function(a, b)
        if a.map ~= b.map then
            return lists.index_of(job.maps, a.map) < lists.index_of(job.maps, b.map)
        end
        return a.order < b.order
    end)
    return lists.pluck(tallies, "c")
end

---The statements that warn of lost rows, once all are counted.
---@param job Job
---@param layout Layout
---@return string[]
local function warn_of_losses(job, layout)
    local calls = {}
    for _, map in ipairs(job.maps) do
        local holes = { map = c.string(map.name) }
        for _, step in ipairs(map.steps) do
            if step.drops_unmatched then
                holes.join, holes.matched = c.string(step.name), layout:count(step, "matched")
                holes.unmatched = layout:name(step, "unmatched")
                holes.is_part = lists.index_of(job.repeated, map.name) and "false" or "tn_shard.count > 1"
                table.insert(calls, template.render("program.none_matched", holes))
            end
        end
        if map.null_conditions then
            holes.count = layout:count(map, "null_conditions")
            table.insert(calls, template.render("program.null_conditions", holes))
        end
    end
    return calls
end

---@param job Job
---@param target Target
---@return string
return function(job, target)
    local unit = Unit.new(job, target)
    local total, widest = measure(job)
    local layout = Layout.new(unit, total > MOST_INLINED_COLUMNS)
    for _, header in ipairs({ "tenon/job/job.h", "tenon/map/map.h", "tenon/version.h" }) do
        unit:include(header)
    end
    params.declarations(unit)

    local opens = open_destinations(job, layout)
    local emitted = emit_pipelines(job, layout)
    local warnings = warn_of_losses(job, layout)
    local main = emit_job.main(unit, {
        flows = lists.map(job.flows, function(flow)
            return describe_flow(flow, layout)
        end),
        tallies = describe_tallies(job, unit),
        run = "run_job",
    })
    local ordered = lists.extend(lists.extend({}, unit:list("ordered_buffers")), unit:list("ordered_values"))
    if #ordered > 0 then
        table.insert(unit:list("structs"), template.render("program.ordered", { members = ordered }))
    end
    table.sort(unit.includes)

    return c.indent(template.render("program.file", {
        name = c.comment(job.name),
        version = system.version,
        version_numbers = system.version:gsub("%.", ", "),
        includes = lists.map(unit.includes, function(header)
            return ("#include <%s>"):format(header)
        end),
        batch = math.max(1, VALUES_PER_BATCH // widest // ROWS_PER_SWEEP) * ROWS_PER_SWEEP,
        buffers = unit:list("buffers"),
        counts = unit:list("counts"),
        stages = unit:list("stages"),
        variables = unit:list("variables"),
        definitions = table.concat(unit.definitions, "\n\n"),
        structs = table.concat(unit:list("structs"), "\n\n"),
        pipelines = table.concat(emitted, "\n\n"),
        setup = unit:list("setup"),
        opens = opens,
        runs = lists.map(job.pipelines, function(pipeline)
            return layout:name(pipeline.flow, "pipeline") .. "();"
        end),
        warnings = warnings,
        main = main,
    }))
end
