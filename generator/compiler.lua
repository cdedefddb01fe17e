-- The passes, in order.
--
--     spec/ ─► check/ ─► plan/ ─► emit/
local diagnostics = require("diagnostics")
local lists = require("lists")

local compiler = {}

---@param job Job
---@param report Report
local function plan(job, report)
    for _, map in ipairs(job.maps) do
        require("plan.losses")(map)
        require("plan.joins")(map, job)
        require("plan.fan_outs")(map)
        require("plan.trials")(map)
        for _, output in ipairs(lists.extend({}, map.outputs)) do
            if output.shape then
                require("plan.shapes")(output, output.shape)
            end
        end
    end
    job.pipelines = require("plan.schedule")(job, report)
    require("plan.demand")(job.pipelines)
    require("plan.widths")(job.pipelines)
    require("plan.shards")(job)
end

---Loads, checks and plans a spec.
---@param path string
---@return Job?  Nil if the report has errors.
---@return Report
function compiler.analyse(path)
    local report = diagnostics.new()
    local job = {
        path = path,
        name = path:match("([^/]*)$"):gsub("%.lua$", ""),
        files_read = {},
        sources = {},
        params = {},
        param_named = {},
        functions = {},
        endpoints = {},
        flows = {},
        maps = {},
    } --[[@as Job]]

    local declarations, nodes = require("spec.load")(job, report)
    if report.error_count == 0 then
        require("check.job")(job, declarations, nodes, report)
    end
    if report.error_count == 0 then
        require("check.warnings")(job, report)
        plan(job, report)
    end
    return report.error_count == 0 and job or nil, report
end

---@param job Job
---@param target Target
---@return string
function compiler.generate(job, target)
    return require("emit.program")(job, target)
end

return compiler
