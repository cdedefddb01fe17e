-- Runs a spec, and gives the constructors that it called.
local diagnostics = require("diagnostics")
local formats = require("spec.formats")
local lists = require("lists")
local options = require("options")
local sandbox = require("spec.sandbox")
local system = require("host.system")
local words = require("spec.words")

local MOST_SECONDS = 5
local MOST_MEBIBYTES = 256
local MOST_SOURCE_MEBIBYTES = 32
local WITHHELD = { io = true, os = true, debug = true, package = true, load = true, dofile = true, loadfile = true }

---@class Loader
---@field job Job
---@field report Report
---@field declarations Node[]
---@field nodes Node[]  Every constructor called.
---@field globals table
local Loader = {}
Loader.__index = Loader

---The line of the spec that is running. A tail call has left no frame, so its caller's line stands in.
---@return Place
function Loader:here()
    for level = 2, 200 do
        local frame = debug.getinfo(level, "Sl")
        if not frame then
            break
        elseif self.job.sources[frame.source:sub(2)] and frame.source:sub(1, 1) == "=" then
            return { file = frame.source:sub(2), line = frame.currentline }
        end
    end
    return { file = self.job.path, line = 0 }
end

---@param path string
---@return string? text
---@return string? problem
function Loader:read(path)
    if not self.job.sources[path] then
        local file, problem = io.open(path, "rb")
        if not file then
            return nil, problem
        end
        local text, unreadable = file:read((MOST_SOURCE_MEBIBYTES << 20) + 1)
        file:close()
        if unreadable or #(text or "") > MOST_SOURCE_MEBIBYTES << 20 then
            return nil,
                ("%s: %s"):format(path, unreadable or ("over the limit of %d MiB"):format(MOST_SOURCE_MEBIBYTES))
        end
        self.job.sources[path] = (text or ""):gsub("^\239\187\191", "")
        table.insert(self.job.files_read, path)
    end
    return self.job.sources[path]
end

---@param relative string
---@return string
function Loader:beside_spec(relative)
    return relative:sub(1, 1) == "/" and relative or (self.job.path:match("^.*/") or "") .. relative
end

---Turns what Lua raised into a diagnostic. Lua starts a message with the file's name, cut short, and the line.
---@param problem any
---@param place Place
---@return table
local function fault_at(problem, place)
    if type(problem) == "table" and rawget(problem, "is_fault") then
        return problem
    end
    local message = type(problem) == "string" and problem or "the spec raised " .. options.describe(problem)
    local file, line, rest = message:match("^(.-):(%d+): (.*)$")
    if file and place.file:sub(1, #file) == file then
        place, message = { file = place.file, line = math.tointeger(line) or 0 }, rest
    end
    return { is_fault = true, place = place, message = message }
end

---@param path string
---@return any
function Loader:run_file(path)
    local text, problem = self:read(path)
    if not text then
        error(fault_at("cannot read " .. problem, self:here()))
    end
    local chunk, mistake = load(text:gsub("^#![^\n]*", ""), "=" .. path, "t", self.globals)
    if not chunk then
        error(fault_at(mistake, { file = path, line = 0 }))
    end
    return chunk()
end

---@return fun(name: string): any
function Loader:new_require()
    local loaded, loading = {}, {}
    return function(name)
        if type(name) ~= "string" then
            error(fault_at("require takes the name of a file beside the spec", self:here()))
        elseif loading[name] then
            error(fault_at(("'%s' requires itself"):format(name), self:here()))
        elseif loaded[name] == nil then
            local stem = name:gsub("%.lua$", "")
            loading[name] = true
            local value = self:run_file(self:beside_spec((stem:find("/") and stem or stem:gsub("%.", "/")) .. ".lua"))
            loading[name], loaded[name] = nil, value == nil or value
        end
        return loaded[name]
    end
end

---@param name string
---@param word {named?: boolean, text?: boolean, declares?: boolean}
---@return fun(argument: any): Node
function Loader:constructor(name, word)
    ---@param node Node
    ---@param body any
    ---@return Node
    local function complete(node, body)
        if node.body or type(body) ~= "table" or options.is_node(body) then
            local form = word.text and '%s "..."' or word.named and '%s "name" { ... }' or "%s { ... }"
            error(fault_at(("write %s; is a comma or a brace missing?"):format(form:format(name)), node.place))
        end
        return rawset(node, "body", body)
    end
    local metatable = { __metatable = options.NODE, __call = complete }
    function metatable.__newindex(_, key)
        error(fault_at(("'%s' belongs in the braces of this %s"):format(key, name), self:here()))
    end

    return function(argument)
        local node = setmetatable({ word = name, place = self:here() }, metatable)
        table.insert(self.nodes, node)
        if word.declares then
            table.insert(self.declarations, node)
        end
        if not word.named and not word.text then
            return complete(node, argument)
        elseif type(argument) ~= "string" or argument == "" then
            complete(node, nil)
        end
        rawset(node, "name", argument).place.text = argument
        return word.text and complete(node, {}) or node
    end
end

---Formats are loaded when they are named, and any other unknown name is a mistake.
---@param name any
---@return any
function Loader:missing_global(name)
    name = tostring(name)
    if formats.find(name) then
        return self:constructor(name, {})
    elseif lists.index_of(formats.words(), name) then
        return self:constructor(name, { named = true })
    end
    local known = lists.extend(lists.extend(lists.keys(self.globals), formats.names()), formats.words())
    local message = WITHHELD[name] and ("a spec cannot use '%s'; take what varies as a param"):format(name)
        or ("unknown name '%s'%s"):format(name, diagnostics.suggest(name, known))
    error(fault_at(message, diagnostics.within(self:here(), name)))
end

---The passes list a table's own entries, so they would miss those that a metatable supplies.
---@param body table
---@return boolean
local function holds_metatable(body)
    local tables, seen = { body }, {}
    for _, each in ipairs(tables) do
        if debug.getmetatable(each) then
            return true
        end
        for _, value in next, each do
            if type(value) == "table" and not seen[value] and not options.is_node(value) then
                tables[#tables + 1], seen[value] = value, true
            end
        end
    end
    return false
end

function Loader:run()
    local path = self.job.path
    system.limit_memory(MOST_MEBIBYTES << 20)
    system.limit_time(MOST_SECONDS, ("%s: error: the spec ran past the limit of %d seconds"):format(path, MOST_SECONDS))
    local sound, fault = xpcall(self.run_file, function(problem)
        return fault_at(problem, self:here())
    end, self, path)
    system.limit_time(nil)
    system.limit_memory(nil)

    if not sound then
        fault = fault_at(fault, { file = path, line = 0 }) -- Lua calls no handler when memory runs out.
        local too_much = ("the spec needs more than the limit of %d MiB of memory"):format(MOST_MEBIBYTES)
        self.report:error(fault.place, fault.message == "not enough memory" and too_much or fault.message)
        return
    end
    for _, node in ipairs(self.nodes) do
        if not node.body then
            self.report:error(node.place, '%s "%s" needs its options after it, in braces', node.word, node.name)
        elseif holds_metatable(node.body) then
            self.report:error(node.place, "%s takes plain tables: copy in what the metatable supplies", node.word)
        end
    end
end

---@param job Job  Gains its sources, and `read_file`.
---@param report Report
---@return Node[] declarations
---@return Node[] nodes  Every constructor called.
return function(job, report)
    local globals = sandbox.new()
    local loader =
        setmetatable({ job = job, report = report, declarations = {}, nodes = {}, globals = globals }, Loader)
    report.sources = job.sources

    for name, word in pairs(words) do
        globals[name] = loader:constructor(name, word)
    end
    globals.require = loader:new_require()
    setmetatable(globals, {
        __index = function(_, name)
            return loader:missing_global(name)
        end,
    })
    function job.read_file(relative, place)
        local text, problem = loader:read(loader:beside_spec(relative))
        if not text then
            report:error(place, "cannot read %s", problem)
        end
        return text
    end

    loader:run()
    return loader.declarations, loader.nodes
end
