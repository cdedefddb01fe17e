-- `tenon init`: prints a starter spec for delimited or Parquet files.
local encoding = require("host.encoding")
local failure = require("failure")
local files = require("build.files")
local keys = require("init.keys")
local lists = require("lists")
local parquet = require("init.parquet")
local spec = require("init.spec")
local tables = require("init.tables")

---Files are read more than once, so a pipe will not do.
---@param path string
local function require_plain_file(path)
    if path:lower():find("%.gz$") or path:lower():find("%.zst$") then
        failure.raise(failure.USAGE, "init reads plain files: expand %s, or its first lines, and give that", path)
    end
    local file <close>, problem = io.open(path, "rb")
    failure.unless(file or path == "-", failure.SYSTEM, "cannot open %s", problem)
    failure.unless(file and file:seek("end"), failure.USAGE, "init reads plain files, and %s is not one", path)
end

---@type Command
return {
    summary = "Print a starter spec for delimited or Parquet files, with their types and likely join keys.",
    arguments = function(command)
        command:argument("file", "The main file, then any lookups."):args("+")
        command:option("--separator", "By default the likeliest of comma, semicolon, tab and |."):argname("TEXT")
        command:option("--encoding", "The files' encoding. By default UTF-8."):argname("NAME")
        command:option("--header", "Whether the files have one. By default it is guessed."):choices({ "yes", "no" })
    end,
    run = function(args)
        if args.encoding and not encoding.provider(args.encoding) then
            failure.raise(failure.USAGE, "unknown encoding '%s'", args.encoding)
        end
        args.separator = (args.separator == "\\t" or args.separator == "tab") and "\t" or args.separator
        local taken = {}
        local flows = lists.map(args.file, function(path)
            require_plain_file(path)
            local name = tables.name(path:match("([^/]-)%.[^./]*$") or path:match("[^/]*$"), "rows", taken)
            return parquet.is_parquet(path) and parquet.table_of(path, name) or tables.of(path, name, args)
        end)
        local joined, joins = { flows[1] }, {}
        for index = 2, #flows do
            local join = keys.find(flows[index], joined)
            joins[#joins + 1], joined[#joined + 1] = join, join and flows[index]
        end
        keys.align_types(joins)

        local text, doubts = spec.write(flows, joins, tables.name("result", "result", taken))
        files.write("-", text)
        for _, doubt in ipairs(doubts) do
            io.stderr:write("check ", doubt, "\n")
        end
    end,
}
