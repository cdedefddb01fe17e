-- Describes the constructors to lua-language-server, from the same tables that specs are checked against.
local files = require("build.files")
local flatten = require("options").flatten
local lists = require("lists")
local lua = require("lua_code")

---@type table<OptionKind, string>
local LUA_TYPES = {
    string = "string",
    boolean = "boolean",
    count = "integer",
    number = "number",
    strings = "string|table",
    table = "table",
    node = "table",
}

---@param option Option
---@return string
local function lua_type(option)
    local names = lists.map(option.choices or {}, function(choice)
        return lua.print(choice)
    end)
    for _, kind in ipairs(flatten({ option.is })) do
        if not option.choices and not lists.index_of(names, LUA_TYPES[kind]) then
            table.insert(names, LUA_TYPES[kind])
        elseif option.choices and kind == "strings" then
            table.insert(names, ("(%s)[]"):format(table.concat(names, "|")))
        end
    end
    return table.concat(names, "|")
end

---@param lines string[]
---@param class string
---@param options table<string, Option>
local function add_class(lines, class, options)
    table.insert(lines, "---@class " .. class)
    for _, name in ipairs(lists.keys(options)) do
        local option = options[name]
        local shows_default = option.default ~= nil and type(option.default) ~= "table"
        local doc = option.doc .. (shows_default and (" Default: `%s`."):format(lua.print(option.default)) or "")
        local mark = option.required and "" or "?"
        table.insert(lines, ("---@field %s%s %s # %s"):format(name, mark, lua_type(option), doc))
    end
    table.insert(lines, "")
end

---@param lines string[]
---@param name string
---@param word Word
local function add_word(lines, name, word)
    local class = "tenon." .. name
    if not word.text then
        add_class(lines, class, word.options)
    end
    table.insert(lines, "---" .. word.doc)
    local parameter = word.text and "text" or word.named and "name" or "options"
    table.insert(lines, ("---@param %s %s"):format(parameter, parameter == "options" and class or "string"))
    table.insert(lines, word.named and ("---@return fun(options: %s): table"):format(class) or "---@return table")
    table.insert(lines, ("function %s(%s) end\n"):format(name, parameter))
end

---One constructor serves both directions, so it takes the options of either, and requires those of both.
---@param format Format
---@return Word
local function format_word(format)
    local reading = format.source and format.source.options
    local writing = format.destination and format.destination.options
    local options = {}
    for _, side in ipairs({ writing or {}, reading or {} }) do
        for name, option in pairs(side) do
            local read, written = (reading or side)[name], (writing or side)[name]
            local only = not read and "When writing: " or not written and "When reading: " or ""
            local merged = { is = option.is, doc = only .. option.doc, default = option.default }
            merged.required = read and written and read.required and written.required
            if read and written and lua_type(read) ~= lua_type(written) then
                merged.is = lists.extend(flatten({ read.is }), flatten({ written.is }))
            else
                merged.choices = option.choices
            end
            options[name] = merged
        end
    end
    local role = reading and writing and "A source or a destination." or reading and "A source." or "A destination."
    return { doc = role, options = options }
end

---@return string
local function definitions()
    local formats, words = require("spec.formats"), require("spec.words")
    local lines = { "---@meta", "-- The constructors of a Tenon spec, as `tenon definitions` writes them.", "" }
    for _, name in ipairs(lists.keys(words)) do
        add_word(lines, name, words[name])
    end
    for _, name in ipairs(formats.names()) do
        local format = assert(formats.find(name))
        add_word(lines, name, format_word(format))
        for _, word in ipairs(format.words or {}) do
            add_word(lines, word, { doc = ("For use within `%s`."):format(name), named = true, options = {} })
        end
    end
    return table.concat(lines, "\n")
end

---@type Command
return {
    summary = "Write the definitions with which lua-language-server completes and checks specs.",
    arguments = function(command)
        command:option("-o --output", "The file. By default standard output."):argname("FILE")
    end,
    run = function(args)
        files.write(args.output or "-", definitions())
    end,
}
