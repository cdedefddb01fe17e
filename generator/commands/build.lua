-- `tenon build`: compiles a spec into an executable.
local Build = require("build.executable")
local cc = require("build.cc")
local files = require("build.files")
local spec = require("build.spec")

---@type Command
return {
    summary = "Compile a spec into one executable. Honours CC, CFLAGS and LDFLAGS.",
    arguments = function(command)
        command:argument("spec", "The job's spec.")
        command:option("-o --output", "The executable. By default the spec's name without .lua."):argname("FILE")
        command:flag("--static", "Link every library in, so that the job runs on a bare system.")
    end,
    run = function(args)
        local job = spec.analyse(args.spec)
        local output = args.output or spec.stem(args.spec)
        spec.refuse_to_overwrite(job, output)
        local scratch <close> = files.scratch()
        local build = Build.new(cc.from_environment(), scratch, args.static)
        build:link(require("compiler").generate(job, build.target), output)
    end,
}
