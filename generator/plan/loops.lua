-- Decides the loops that each map runs as, when each map runs, and how much is inlined.
local cells = require("c.cells")
local graph = require("graph")
local lists = require("lists")
local rows = require("c.rows")

local VALUES_PER_BATCH = 4096 -- Keeps a batch of wide rows in cache.
local ROWS_PER_VECTOR = 8 -- The most that a CPU's kernel parses at once.
local MOST_INLINED_COLUMNS = 160

---Each output's loop looks at every row, so past this many, one mispredicted branch for each row costs less.
local MOST_OUTPUT_LOOPS = 8

---@param map Map
---@return boolean
local function outputs_are_independent(map)
    local may_cancel, share_a_flow = graph.catches(map, "errors"), #graph.fed_flows(map) < #map.outputs
    -- Only rows that come straight from a reader each have a line, by which to tell whose error is the earliest.
    local may_reorder_errors = not map.main.source and (#map.outputs > 1 or map.outputs[1].where)
    return not (may_cancel or share_a_flow or may_reorder_errors or graph.first_fan_out(map))
end

---@param output Output
---@return boolean  Whether it reads what depends on how far its row got.
local function asks_for_step(output)
    return output.catches ~= nil
        and lists.find(lists.extend(graph.columns_of(output), { output.where }), function(e)
                return graph.find(e, function(node)
                    return node.kind == "ref" and (node.ref.step or node.ref.reject == "step")
                end)
            end)
            ~= nil
end

---@param output Output
local function plan_output(output)
    local flow = assert(output.flow)
    local has_calls = lists.index_of(lists.pluck(output.columns, "kind"), "call") ~= nil
    output.is_computed = has_calls or (flow.sinks[1] or {}).has_early_key
    -- Wide rows are printed from a table of offsets, which needs them in one struct.
    local is_in_reach = #flow.columns < cells.FEWEST
        or not lists.find(output.columns, function(e)
            return e.kind ~= "ref" or e.ref.step or e.ref.reject
        end)
    output.is_direct = not output.is_computed and is_in_reach and #flow.feeders == 1 and #flow.maps == 0
end

---@param map Map
local function plan_map(map)
    map.is_ordered = #lists.pluck(map.steps, "is_ordered") > 0
    map.has_inbox = map.is_ordered or #map.main.feeders > 0
    map.by_output = #map.outputs <= MOST_OUTPUT_LOOPS and outputs_are_independent(map)
    map.notes_steps = lists.find(map.outputs, asks_for_step) ~= nil
    -- A function that makes too much text starts again on fewer rows. An ordered step cannot be repeated.
    local is_wide_later = map.routes_wide
    for number = #map.steps, 1, -1 do
        local step = map.steps[number]
        step.number, step.ends_part =
            (map.resumes and map.resumes.number or 0) + number, step.is_ordered and is_wide_later
        is_wide_later = is_wide_later or step.is_wide
    end
    lists.map(lists.extend(lists.pluck(map.outputs, "trial"), map.outputs), plan_output)
end

---An ordered map, and all below it, wait for the chunk's end.
---@param flow Flow
---@param list Map[]
---@param pipeline Pipeline
local function divide(flow, list, pipeline)
    for _, map in ipairs(flow.maps) do
        local own = map.is_ordered and pipeline.deferred or list
        table.insert(own, map)
        for _, fed in ipairs(graph.fed_flows(map)) do
            divide(fed, own, pipeline)
        end
    end
end

---@param job Job
return function(job)
    local widest, columns = 1, 0
    for _, pipeline in ipairs(job.pipelines) do
        pipeline.eager, pipeline.deferred, pipeline.spillables = {}, {}, {}
        for _, map in ipairs(pipeline.maps) do
            plan_map(map)
            local width = #rows.carried(map.main.columns)
            for _, step in ipairs(map.steps) do
                width = width + #step.bindings
                if step.spillable then
                    table.insert(pipeline.spillables, step)
                    step.pipelines = lists.extend(step.pipelines or {}, { pipeline })
                end
            end
            widest = math.max(widest, width)
        end
        divide(pipeline.flow, pipeline.eager, pipeline)
    end
    for _, endpoint in ipairs(job.endpoints) do
        columns = columns + #endpoint.columns
    end
    job.is_wide = columns > MOST_INLINED_COLUMNS
    job.batch_rows = math.max(1, VALUES_PER_BATCH // widest // ROWS_PER_VECTOR) * ROWS_PER_VECTOR
end
