-- `tenon run`: builds a job unless the cache has it, and runs it.
--
-- The cache holds each executable under the hash of its C, and for each spec a note of what it last
-- led to. While the files in the note are unchanged, the job starts without the passes being loaded.
local cache = require("build.cache")
local cc = require("build.cc")
local failure = require("failure")
local files = require("build.files")
local lists = require("lists")
local resources = require("host.resources")
local spec = require("build.spec")
local system = require("host.system")

---A note is the executable's name and the spec's warnings, and then each file's path and hash.
local PAIR = "s4s4"

---@param note string
---@return string? executable
local function recall(note)
    local text = cache.use(note) and files.read(note)
    if not text then
        return nil
    end
    local name, warnings, at = PAIR:unpack(text)
    while at <= #text do
        local path, hash
        path, hash, at = PAIR:unpack(text, at)
        local status = system.stat(path)
        local content = status and status.kind == "file" and files.read(path) -- Reading a pipe would empty it.
        if not content or system.hash((content:gsub("^\u{FEFF}", ""))) ~= hash then -- The loader drops that mark too.
            return nil
        end
    end
    local executable = cache.folder() .. "/" .. name
    if not cache.use(executable) then
        return nil
    end
    io.stderr:write(warnings)
    return executable
end

---@param path string
---@param compiler Compiler
---@param note string
---@return string executable
local function build_and_note(path, compiler, note)
    local job, warnings = spec.analyse(path)
    local scratch <close> = files.scratch(cache.folder())
    local build = require("build.executable").new(compiler, scratch)
    local text = require("compiler").generate(job, build.target)
    local executable = cache.entry("job", resources.fingerprint, compiler.identity, text)
    if not cache.use(executable) then
        build:link(text, executable)
    end
    local hashes = lists.map(job.files_read, function(read)
        return PAIR:pack(read, system.hash(job.sources[read]))
    end)
    files.write(note, PAIR:pack(executable:match("%x+$"), warnings) .. table.concat(hashes))
    cache.trim()
    return executable
end

---@type Command
return {
    summary = "Build a job, unless it is cached, and run it in its spec's folder.",
    passes_on = true,
    arguments = function(command)
        command:argument("spec", "The job's spec.")
        command:argument("options", "The job's own options: `tenon run SPEC --help` lists them."):args("*")
    end,
    run = function(args)
        local compiler = cc.from_environment()
        local path, zones = system.realpath(args.spec) or "", os.getenv("TZDIR") or ""
        local note = cache.entry("note", resources.fingerprint, compiler.identity, path, args.spec, zones)
        local executable = recall(note) or build_and_note(args.spec, compiler, note)
        -- A --dir among the user's options comes later, and so wins.
        local command = lists.extend({ spec.stem(args.spec), "--dir", files.folder_of(args.spec) }, args.options)
        local _, message = system.exec(command, executable)
        local advice = "CC must compile for this machine, and the cache's file system must allow programs."
        failure.raise(failure.SYSTEM, "cannot start the job %s\n%s", message, advice)
    end,
}
