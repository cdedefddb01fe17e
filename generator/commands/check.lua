-- `tenon check`: reports a spec's errors and warnings.
local spec = require("build.spec")

---@type Command
return {
    summary = "Report what is wrong with a spec, and build nothing.",
    arguments = function(command)
        command:argument("spec", "The job's spec.")
    end,
    run = function(args)
        spec.analyse(args.spec)
    end,
}
