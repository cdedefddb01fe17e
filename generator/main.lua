-- The command line. Each commands/NAME.lua is a subcommand.
local argparse = require("argparse")
local failure = require("failure")
local kinds = require("kinds")
local lists = require("lists")
local system = require("host.system")

---@class Command
---@field summary string
---@field arguments fun(command: table)  Declares them to argparse.
---@field run fun(args: table): integer? Gives the exit status if it is not 0, or calls failure.raise.
---@field passes_on? boolean             All that follows its first argument is for another program.

---@param words string[]
---@return table
local function parse(words)
    local parser = argparse("tenon", "Compiles a data mapping into one small, fast program.")
    parser:command_target("command"):help_max_width(100):usage_max_width(100)
    parser:flag("--version", "Show Tenon's version and exit."):action(function()
        print("tenon " .. system.version)
        os.exit(0)
    end)
    local function refuse(refusing, message)
        failure.raise(failure.USAGE, "%s\n\n%s", message, refusing:get_usage())
    end
    parser.error = refuse
    -- Only the command that was asked for, if there is one: the others would load the passes for nothing.
    local names = kinds.names("commands")
    for _, name in ipairs(lists.index_of(names, words[1]) and { words[1] } or names) do
        local command = require("commands." .. name) --[[@as Command]]
        local subparser = parser:command(name, command.summary)
        subparser.error = refuse
        command.arguments(subparser)
        if command.passes_on and name == words[1] and words[2] and not words[2]:find("^%-") then
            table.insert(words, 3, "--")
        end
    end
    return parser:parse(#words > 0 and words or { "--help" })
end

---@param raised any
---@return any
local function with_traceback(raised)
    return not failure.is(raised) and os.getenv("TENON_TRACEBACK") and debug.traceback(tostring(raised), 2) or raised
end

---@param words string[]
---@return integer status
return function(words)
    local finished, result = xpcall(function()
        local args = parse(words)
        return require("commands." .. args.command).run(args) or 0
    end, with_traceback)
    if finished then
        return result
    elseif not failure.is(result) then
        error(result, 0)
    end
    local raised = result --[[@as Failure]]
    if raised.message then
        io.stderr:write("tenon: ", (raised.message:gsub("[^\n\t%C]", "?")), "\n")
    end
    return raised.status
end
