-- The whole graph as it stands between two passes, for those who work on the generator.
local lists = require("lists")
local phrases = require("explain.phrases")

---@param part table
---@return string  Its fields that are true.
local function flags(part)
    local set = lists.filter(lists.keys(part), function(key)
        return part[key] == true
    end)
    return #set > 0 and (" [%s]"):format(table.concat(set, " ")) or ""
end

---@param job Job
---@return string
return function(job)
    local lines, flows, numbers = {}, {}, {}
    local function add(format, ...)
        table.insert(lines, format:format(...) .. "\n")
    end
    local function name_of(flow) -- The plan makes several flows of one name.
        if not numbers[flow] then
            table.insert(flows, flow)
            numbers[flow] = #flows
        end
        return ("%s#%d"):format(flow.name, numbers[flow])
    end
    lists.map(job.flows, name_of)
    for _, flow in ipairs(flows) do
        add("flow %s%s", name_of(flow), flags(flow))
        for _, column in ipairs(flow.columns) do
            add("  column %s %s%s", column.name, column.type.name, flags(column))
        end
        for _, sink in ipairs(flow.sinks) do
            add("  sink %s%s%s", sink.kind, sink.result and " -> " .. name_of(sink.result) or "", flags(sink))
        end
        for _, map in ipairs(flow.maps) do
            add("  map%s", flags(map))
            for _, step in ipairs(map.steps) do
                local heading, details = step:explain(phrases.expression)
                add("    %s%s", table.concat(lists.extend({ heading }, details), "; "), flags(step))
            end
            for _, output in ipairs(map.outputs) do
                local columns = table.concat(lists.map(output.columns, phrases.expression), ", ")
                add("    output -> %s: %s%s", name_of(output.flow), columns, flags(output))
            end
        end
    end
    for number, pipeline in ipairs(job.pipelines or {}) do
        add("pipeline %d from %s", number, name_of(pipeline.flow))
    end
    return table.concat(lines)
end
