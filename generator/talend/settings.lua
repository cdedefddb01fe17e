-- A component's settings are Java expressions. This reads them as a spec's options.
local dates = require("talend.java.dates")
local encoding = require("host.encoding")
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local parser = require("talend.java.parser")

local settings = {}

---One of the things that `+` joins.
---@class TextPiece
---@field text? string
---@field variable? string  A context variable.
---@field now? string       The time, in this Java pattern.
---@field global? string    A key of globalMap.

---@param node JavaNode
---@return TextPiece
local function call_piece(node)
    local name, first = (parser.dotted(node.target) or "") .. "." .. node.text, node.args[1]
    local text = first and first.kind == "string" and first.text
    if text and name == "globalMap.get" then
        return { global = text }
    elseif text and name == "TalendDate.getDate" then
        return { now = dates.modernize(text) }
    end
    local is_now = name == "TalendDate.formatDate" and node.args[2] and node.args[2].text == "getCurrentDate"
    return { now = obstacle.unless(is_now and text, "a setting that Java computes", "%s", name) }
end

---@param node JavaNode
---@param pieces TextPiece[]
local function add_pieces(node, pieces)
    if node.kind == "binary" and node.text == "+" then
        add_pieces(node.args[1], pieces)
        add_pieces(node.args[2], pieces)
    elseif node.kind == "cast" then
        add_pieces(node.args[1], pieces)
    elseif node.kind == "call" then
        table.insert(pieces, call_piece(node))
    elseif node.kind == "field" and parser.dotted(node.target) == "context" then
        table.insert(pieces, { variable = node.text })
    else
        local is_text = node.kind == "string" or node.kind == "character" or node.kind == "number" and #pieces > 0
        obstacle.unless(is_text and not node.text:find("%z"), "a setting that Java computes", "%s", node.text)
        local last = pieces[#pieces]
        if last and last.text then
            last.text = last.text .. node.text
        else
            table.insert(pieces, { text = node.text })
        end
    end
end

---@param java? string
---@return TextPiece[]
function settings.pieces(java)
    local pieces = {}
    if java == '"""' then -- How Talend stores a CSV quote.
        return { { text = '"' } }
    elseif java and java:find("%S") then
        add_pieces(parser.parse(java), pieces)
    end
    return pieces
end

---@param java? string
---@return string
function settings.constant(java)
    local pieces = settings.pieces(java)
    local text = #pieces <= 1 and (pieces[1] or { text = "" }).text
    return obstacle.unless(text, "a setting that must be constant", "%s", java)
end

---@param text string
---@return string  As an option spells it, in which `${` starts a parameter.
function settings.escape(text)
    return (text:gsub("%${", "$${"))
end

---@param java? string
---@param spec ImportedSpec
---@return string  With a `${...}` for each part that varies.
function settings.text(java, spec)
    return table.concat(lists.map(settings.pieces(java), function(piece)
        if piece.now then
            spec.notes:differs("${now} is in UTC. Talend read the machine's clock.")
            return ("${now:%s}"):format(dates.format(piece.now, false, spec.notes))
        elseif piece.global then
            return obstacle.unless(spec.globals[piece.global], "globalMap", "%s", piece.global)
        end
        return piece.text and settings.escape(piece.text) or ("${%s}"):format(spec.contexts:use(piece.variable).name)
    end))
end

---@param component Component
---@param name string
---@param spec ImportedSpec
---@return string
function settings.path(component, name, spec)
    local path = settings.text(component:setting(name), spec)
    obstacle.unless(path ~= "" and path ~= "-", "a component with no file")
    if path:find("^%a:[/\\]") then
        spec.notes:differs("Paths are kept as Windows spelt them. Edit them, or give --in and --out.")
    end
    return path
end

---@param component Component
---@param name string
---@return integer?  Nil if it is blank or negative.
function settings.count(component, name)
    local text = component:setting(name)
    if not text or text == '""' or text:find("^%-%d+$") then
        return nil
    end
    local count = text:find("^%d+$") and math.tointeger(tonumber(text))
    return obstacle.unless(count, "a setting that must be constant", "%s = %s", name, text)
end

---@param component Component
---@param name string
---@return integer?  Nil for zero too.
function settings.positive(component, name)
    local count = settings.count(component, name)
    return count ~= 0 and count or nil
end

---@param component Component
---@param spec ImportedSpec
---@return string?  Nil for UTF-8.
function settings.encoding(component, spec)
    local name = settings.text(component:setting("ENCODING") or '"ISO-8859-15"', spec)
    name = name:gsub("^[Cc][Pp](125%d)$", "windows-%1")
    obstacle.unless(name:find("${", 1, true) or encoding.provider(name), "an encoding", "%s", name)
    return name:upper():gsub("-", "") ~= "UTF8" and name or nil
end

---Raises if any of these boxes is ticked.
---@param component Component
---@param ... string
function settings.refuse(component, ...)
    for _, name in ipairs({ ... }) do
        obstacle.unless(not component:flag(name), ("the setting %s of %s"):format(name, component.kind))
    end
end

---A table that has a row for each column.
---@param component Component
---@param name string
---@return table<string, Cells>
function settings.by_column(component, name)
    local rows = {}
    for _, row in ipairs(component:rows(name)) do
        rows[row.SCHEMA_COLUMN or ""] = row
    end
    return setmetatable(rows, {
        __index = function()
            return {}
        end,
    })
end

---Replaces each variable within a quoted SQL literal by a bound parameter.
---@param sql string  A variable stands as a zero byte, its name and another zero.
---@param dialect string
---@param spec ImportedSpec
---@return string
local function bind_quoted(sql, dialect, spec)
    local function bind(literal)
        local parts = {}
        for text, name in (literal:sub(2, -2) .. "\0\0"):gmatch("(%Z*)%z(%Z*)%z") do
            parts[#parts + 1] = text ~= "" and "'" .. text .. "'" or nil
            parts[#parts + 1] = name ~= "" and ":" .. spec.contexts:use(name).name or nil
        end
        local joined = dialect == "mysql" and "concat(%s)" or "(%s)"
        return #parts == 1 and parts[1] or joined:format(table.concat(parts, dialect == "mysql" and ", " or " || "))
    end
    local parts, at = {}, 1
    while at <= #sql do
        local literal = sql:match("^'[^']*'", at)
        while literal and sql:find("^'[^']*'", at + #literal) do
            literal = literal .. sql:match("^'[^']*'", at + #literal)
        end
        local part = literal or sql:match("^%-%-[^\n]*", at) or sql:match("^/%*.-%*/", at) or sql:match("^.[^-'/]*", at)
        table.insert(parts, literal and literal:find("%z") and bind(literal) or part)
        at = at + #part
    end
    return table.concat(parts)
end

---SQL in which Java spliced variables. Values become bound parameters, and names are joined in by Lua.
---@param java? string
---@param dialect string
---@param spec ImportedSpec
---@return LuaValue option
---@return string text  For looking at.
function settings.sql(java, dialect, spec)
    local marked = lists.map(settings.pieces(java), function(piece)
        obstacle.unless(not piece.global, "globalMap", "%s", piece.global)
        return piece.text or ("\0" .. obstacle.unless(piece.variable, "the time in SQL") .. "\0")
    end)
    local sql = table.concat(marked):gsub("[ \t]*\r?\n", "\n"):gsub("\r", "\n"):match("^%s*(.*%S)")
    obstacle.unless(sql, "a component with no SQL")
    local has_password = sql:lower():find("identified%s+by") or sql:lower():find("password%s+'")
    obstacle.unless(not has_password, "a password in SQL")
    sql = bind_quoted(sql, dialect, spec)

    local code, pending = {}, ""
    for text, name, after in (sql .. "\0\0"):gmatch("(%Z*)%z(%Z*)%z()") do
        pending = pending .. text
        local typed = name ~= "" and spec.contexts:find(name).typed
        local stands_alone = not pending:find('[%w_."`]$') and not sql:find('^[%w_."`%z]', after)
        if typed and stands_alone and typed.type ~= "string" then
            pending = pending .. ":" .. spec.contexts:use(name).name
        elseif typed then
            code[#code + 1] = pending ~= "" and lua.quote(pending) or nil
            table.insert(code, spec.contexts:at_build_time(name))
            pending = ""
        end
    end
    code[#code + 1] = pending ~= "" and lua.quote(pending) or nil
    return lua.code(table.concat(code, " .. ")), sql
end

return settings
