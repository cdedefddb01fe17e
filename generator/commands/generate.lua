-- `tenon generate`: writes a job's C.
local failure = require("failure")
local files = require("build.files")
local libraries = require("build.libraries")
local lists = require("lists")
local manifest = require("build.manifest")
local source_file = require("build.source_file")
local spec = require("build.spec")
local system = require("host.system")

---@param path string
---@return string
local function escaped_for_make(path)
    return (path:gsub("[ #:]", "\\%0"):gsub("%$", "$$"))
end

---Each file also gets an empty rule, so that removing one does not stop Make.
---@param output string
---@param job Job
---@return string
local function dependency_rules(output, job)
    local paths = lists.extend({}, job.files_read)
    paths[#paths + 1] = system.realpath("/proc/self/exe")
    local names = lists.map(paths, escaped_for_make)
    local rule = ("%s: %s"):format(escaped_for_make(output), table.concat(names, " \\\n  "))
    return ("%s\n\n%s:\n"):format(rule, table.concat(names, ":\n"))
end

---@type Command
return {
    summary = "Write a job's C source, for a build system to compile.",
    arguments = function(command)
        command:argument("spec", "The job's spec.")
        command:option("-o --output", "The C file. By default standard output."):argname("FILE")
        command:flag("--standalone", "Put in what the job needs of the runtime, to compile where Tenon is not.")
        command:flag("--static", "Generate for a static link, or say why the job cannot have one.")
        command:option("--depfile", "Write the files that the C depends on, as rules for Make."):argname("FILE")
    end,
    run = function(args)
        local output = args.output or "-"
        if args.depfile and output == "-" then
            failure.raise(failure.USAGE, "--depfile needs -o, which names the target of its rule")
        end
        local job = spec.analyse(args.spec)
        spec.refuse_to_overwrite(job, output)
        spec.refuse_to_overwrite(job, args.depfile or output)
        local target = { static = args.static, standalone = args.standalone }
        target.carried = source_file.may_carry(target)
        local text = require("compiler").generate(job, target)
        local needs = manifest.of(text)
        if args.static then
            libraries.require_static(needs.libraries)
        end
        if args.depfile then
            files.write(args.depfile, dependency_rules(output, job))
        end
        files.write(output, source_file.assemble(text, needs, target))
    end,
}
