-- `tenon explain`: prints how a job will run.
local spec = require("build.spec")

---@type Command
return {
    summary = "Print a job's plan: its keys, the columns it reads, and where each output column comes from.",
    arguments = function(command)
        command:argument("spec", "The job's spec.")
        command:flag("--dot", "Draw the mapping for Graphviz instead.")
    end,
    run = function(args)
        local describe = require(args.dot and "explain.picture" or "explain.plan")
        io.stdout:write(describe(spec.analyse(args.spec)))
    end,
}
