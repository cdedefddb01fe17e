-- MySQL, PostgreSQL and SQLite. A Tenon job has one transaction for each database, which commits if the job
-- succeeds, so the components that connect, commit, roll back and close need no counterpart.
local lists = require("lists")
local lua = require("lua_code")
local methods = require("talend.java.methods")
local obstacle = require("talend.obstacle")
local schema = require("talend.schema")
local settings = require("talend.settings")
local specs = require("talend.spec")
local terms = require("talend.terms")

---@type Translations, Translations, Translations, Translations
local sources, steps, controls, cleanups = {}, {}, {}, {}
local databases = { sources = sources, steps = steps, controls = controls, cleanups = cleanups }

---@class Database
---@field format string
---@field place string  The same for every component that uses it.
---@field path? string
---@field url? string
---@field user? string
---@field password? string

---A tDBRow's statement that waits for an output to carry it.
---@class PendingStatement
---@field component Component
---@field place string
---@field subjob integer
---@field option LuaValue
---@field text string

local FORMATS = { Mysql = "mysql", Postgresql = "postgres", SQLite = "sqlite" }
local MODES = {
    INSERT = "insert",
    UPDATE = "update",
    INSERT_OR_UPDATE = "upsert",
    UPDATE_OR_INSERT = "upsert",
    REPLACE = "upsert",
    INSERT_IGNORE = "ignore",
    DELETE = "delete",
}
local TABLE_ACTIONS = {
    NONE = {},
    CLEAR = { clears = true },
    TRUNCATE = { clears = true },
    CREATE = { creates = true },
    CREATE_IF_NOT_EXISTS = { creates = true },
    DROP_CREATE = { creates = true, drops = true },
    DROP_IF_EXISTS_AND_CREATE = { creates = true, drops = true },
}

---@param component Component
---@return string
local function format_of(component)
    return FORMATS[component.kind:match("^t(%a+)%u%l+$")]
end

---@param component Component
---@param spec ImportedSpec
---@return Component  The one whose settings name the database.
local function connection_of(component, spec)
    if not component:flag("USE_EXISTING_CONNECTION") then
        return component
    end
    local name = component:setting("CONNECTION")
    return obstacle.unless(spec.job.named[name], "a connection that is missing or disabled", "%s", name)
end

---@param connection Component
---@param format string
---@param spec ImportedSpec
---@return string  The URL's settings.
local function tls_settings(connection, format, spec)
    local properties = (connection:setting("PROPERTIES") or ""):lower()
    if properties:gsub("nodatetimestringsync=true", ""):find("%w") then
        spec.notes:differs(
            "Of the JDBC parameters, only those that ask for TLS are kept. Sessions run in UTC and UTF-8."
        )
    end
    local verifies = properties:find("verifyservercertificate=true") or properties:find("sslmode=verify")
    if verifies or (format == "postgres" and properties:find("%f[%w]ssl=true") and not properties:find("sslmode=")) then
        return format == "mysql" and "?ssl-mode=verify_identity" or "?sslmode=verify-full"
    elseif properties:find("ssl=true") or properties:find("sslmode=require") then
        return format == "mysql" and "?ssl-mode=required" or "?sslmode=require"
    end
    return ""
end

---@param connection Component
---@param name string
---@param spec ImportedSpec
---@return string?
local function password_of(connection, name, spec)
    local given = connection:setting("PASS") or '""'
    local variable = given:match("^context%.([%w_]+)$")
    if variable then
        return ("${%s}"):format(spec.contexts:use(variable).name)
    end
    return given ~= '""' and spec.contexts:add(name .. "_password", nil, "The password of " .. name) or nil
end

---@param component Component
---@param spec ImportedSpec
---@return Database
local function database_of(component, spec)
    local connection, format = connection_of(component, spec), format_of(component)
    settings.refuse(connection, "SPECIFY_DATASOURCE_ALIAS")
    if format == "sqlite" then
        local path = settings.path(connection, "DBNAME", spec)
        return { format = format, place = path, path = path }
    end
    local function setting(name)
        local given = connection:setting(name) or ""
        return given:match("^%d+$") or settings.text(given, spec)
    end
    local name, user, port = setting("DBNAME"), setting("USER"), setting("PORT")
    local escaped = name:gsub("[%s%%/?#@]", function(mark) -- Its parameters are left whole.
        return ("%%%02X"):format(mark:byte())
    end)
    local url = ("%s://%s%s/%s"):format(format, setting("HOST"), port ~= "" and ":" .. port or "", escaped)
    url = url .. tls_settings(connection, format, spec)
    local place = user .. "@" .. url
    if not spec.databases[place] then
        local stem = name:find("^[%w_-]+$") and name:lower() or format
        spec.databases[place] = {
            format = format,
            place = place,
            url = url:find("${", 1, true) and url or spec.contexts:add(stem .. "_url", url, "Where " .. stem .. " is"),
            user = user ~= "" and user or nil,
            password = password_of(connection, stem, spec),
        }
    end
    return spec.databases[place]
end

---@param database Database
---@return LuaNode
local function address_of(database)
    local address = lua.table(database.format):set("path", database.path):set("url", database.url)
    return address:set("user", database.user):set("password", database.password)
end

---@param columns TalendColumn[]
---@param format string
---@param spec ImportedSpec
---@return boolean  Whether there are any.
local function check_dates(columns, format, spec)
    local has_dates = #lists.where(columns, "java", "Date") > 0
    obstacle.unless(#lists.where(columns, "database_type", "TIME") == 0, "a column of SQL type TIME")
    if format == "sqlite" and has_dates then
        spec.notes:differs("Dates in SQLite are text. Talend's driver wrote them as counts of milliseconds.")
    end
    return has_dates
end

---@param component Component
---@param spec ImportedSpec
local function read_query(component, spec)
    local database, columns = database_of(component, spec), schema.source_columns(component, spec.notes)
    local query, text = settings.sql(component:setting("QUERY"), database.format, spec)
    local has_dates = check_dates(columns, database.format, spec)
    local source = address_of(database):set("query", query):set("by_position", true)
    source:set("nulls", database.format == "mysql" and has_dates and { "0000-00-00", "0000-00-00 00:00:00" } or nil)

    local trims = settings.by_column(component, "TRIM_COLUMN")
    local function is_trimmed(column)
        return column.java == "String" and (component:flag("TRIM_ALL_COLUMN") or trims[column.name].TRIM == "true")
    end
    local first_table = (text:match('%f[%w][Ff][Rr][Oo][Mm]%s+([%w_."`]+)') or ""):match("([%w_]*)%W*$")
    local name, trims_any = spec:name(specs.label(component.outputs[1], first_table)), lists.find(columns, is_trimmed)
    local stream, input =
        spec:input(trims_any and spec:name(name .. "_fields") or name, source, columns, specs.origin(component))
    spec:reads(input, database.place, text)
    if trims_any then
        local selected = specs.whole(stream)
        for _, each in ipairs(selected) do
            each.term = is_trimmed(each.column) and methods.trim("trim", each.term) or each.term
        end
        stream = spec:output(spec:map(stream), name, selected)
    end
    spec:send(component, stream)
end

---@param component Component
---@param format string
---@param spec ImportedSpec
---@return string  As the option `table` takes it.
---@return string[]  Its parts.
local function table_of(component, format, spec)
    local owner = component:flag("USE_ALTERNATE_SCHEMA") and component:setting("ALTERNATE_SCHEMA")
        or format == "postgres" and connection_of(component, spec):setting("SCHEMA_DB")
    local parts = { settings.text(component:setting("TABLE"), spec) }
    obstacle.unless(parts[1] ~= "", "a component with no table")
    owner = owner and settings.text(owner, spec) or ""
    if owner ~= "" then
        table.insert(parts, 1, owner)
    end
    local spelt = lists.map(parts, function(part)
        return part:find('[."]') and '"' .. part:gsub('"', '""') .. '"' or part
    end)
    return table.concat(spelt, "."), parts
end

---@param verb string
---@param parts string[]
---@param format string
---@return string
local function statement_on(verb, parts, format)
    local quote = format == "mysql" and "`" or '"'
    local quoted = lists.map(parts, function(part)
        obstacle.unless(not part:find("${", 1, true), "dropping a table whose name varies")
        return quote .. part:gsub(quote, quote .. quote) .. quote
    end)
    return verb .. " " .. table.concat(quoted, ".")
end

---@param component Component
---@param mode string
---@return TalendColumn[] written
---@return string[] key
---@return string[]? updated  Nil if it is all the others.
local function roles_of(component, mode)
    local options, has_options = settings.by_column(component, "FIELD_OPTIONS"), component:flag("USE_FIELD_OPTIONS")
    local written, key, updated = {}, {}, {}
    for _, column in ipairs(schema.columns(component)) do
        local function is(option, otherwise)
            return has_options and options[column.name][option] == "true" or not has_options and otherwise
        end
        local is_key = is(mode == "delete" and "DELETE_KEY" or "UPDATE_KEY", column.is_key)
        local is_updated = (mode == "update" or mode == "upsert") and not is_key and is("UPDATABLE", true)
        local is_inserted = mode ~= "update" and mode ~= "delete" and is("INSERTABLE", true)
        obstacle.unless(mode ~= "upsert" or is_inserted or not is_updated, "a column that is updated but not inserted")
        if is_inserted or is_updated or (is_key and mode ~= "insert") then
            table.insert(written, column)
            key[#key + 1] = is_key and column.database_name or nil
            updated[#updated + 1] = is_updated and column.database_name or nil
        end
    end
    obstacle.unless(#written > 0, "a schema with no columns")
    obstacle.unless(mode == "insert" or #key > 0, "a table's action that needs a key, with none")
    return written, key, (mode == "update" or mode == "upsert") and #key + #updated < #written and updated or nil
end

---@param component Component
---@param spec ImportedSpec
local function note_writing(component, spec)
    spec.notes:differs(
        "Each database commits once, if the whole job succeeds. A value that it would change is an error."
    )
    if not component:flag("DIE_ON_ERROR") then
        spec.notes:differs("A row or a statement that the database refuses stops the job. Talend went on.")
    end
    local connection = connection_of(component, spec)
    local commit = lists.find(spec.job.components, function(other)
        return other.kind:find("Commit$") and other:setting("CONNECTION") == connection.name
    end)
    if component:flag("USE_EXISTING_CONNECTION") and not (commit or connection:flag("AUTO_COMMIT")) then
        spec.notes:differs("The rows are committed. The job had no commit for this connection.")
    end
end

---@param component Component
---@param spec ImportedSpec
local function write_table(component, spec)
    settings.refuse(component, "USE_SPATIAL_OPTIONS", "USE_HINT_OPTIONS")
    obstacle.unless(#component:rows("ADD_COLS") == 0, "a table's additional columns")
    obstacle.unless(not specs.link(component, "REJECT"), "the rows that a database rejects")
    local given = { component:setting("DATA_ACTION") or "INSERT", component:setting("TABLE_ACTION") or "NONE" }
    local mode = obstacle.unless(MODES[given[1]], "the action " .. given[1])
    local action = obstacle.unless(TABLE_ACTIONS[given[2]], "the action " .. given[2])
    local database = database_of(component, spec)
    local format, name, parts = database.format, table_of(component, database.format, spec)
    local columns, key, updated = roles_of(component, mode)
    check_dates(columns, format, spec)
    note_writing(component, spec)
    if action.creates then
        spec.notes:differs(
            "A table is created with Tenon's column types, and with no lengths, defaults or not-null rules."
        )
    end
    if mode ~= "insert" and component:flag("SUPPORT_NULL_WHERE") then
        spec.notes:differs("A null key stops the job.")
    end

    -- `clear` acts once in a job, so it would keep the rows of an earlier subjob.
    local was_written = lists.find(spec.accesses, function(access)
        return access.place == database.place and access.table == name and access.subjob < spec.subjob
    end)
    local verb = action.drops and "drop table if exists" or action.clears and was_written and "delete from"
    local scripts = { sql_before = { verb and statement_on(verb, parts, format) or nil }, sql_after = {} }
    local destination = address_of(database)
        :set("table", name)
        :set("mode", mode ~= "insert" and mode or nil)
        :set("key", #key > 0 and (mode ~= "insert" or action.creates) and key or nil)
        :set("update", updated)
        :set("clear", action.clears and not was_written or nil)
        :set("create", action.creates)
    for _, option in ipairs({ "sql_before", "sql_after" }) do
        destination:set(option, function()
            return #scripts[option] > 1 and scripts[option] or scripts[option][1]
        end)
    end
    local access = spec:write(component, {
        destination = destination,
        place = database.place,
        columns = columns,
        present = function(term, column)
            if term.is_null and not action.creates then
                return terms.NULL, column.database_name
            end
            local is_day = term.type == "timestamp" and column.database_type == "DATE"
            return is_day and terms.cast(term, { java = "Date", type = "date" }) or term, column.database_name
        end,
    })
    access.table, access.scripts = name, scripts
end

---@param component Component
---@param spec ImportedSpec
local function run_statement(component, spec)
    obstacle.unless(#component.inputs + #component.outputs == 0, "a statement that is run for each row")
    settings.refuse(component, "USE_PREPAREDSTATEMENT")
    local option, text = settings.sql(component:setting("QUERY"), format_of(component), spec)
    local place = database_of(component, spec).place
    note_writing(component, spec)
    local statement = { component = component, place = place, subjob = spec.subjob, option = option, text = text }
    table.insert(spec.statements, statement)
end

---Whether a query may see what a statement does. Views and triggers are out of sight.
---@param statement PendingStatement
---@param query string
---@return boolean
local function may_affect(statement, query)
    local words = statement.text:lower():gsub("%s+", " "):gsub(";$", "")
    for _, start in ipairs({ "delete from", "truncate table", "truncate", "update", "insert into" }) do
        local name = not words:find(";") and words:match("^" .. start .. ' ([%w_."`]+)')
        if name then
            return query:lower():find(name:match("([%w_]*)%W*$"), 1, true) ~= nil
        end
    end
    return true
end

---Hands a statement to the output that wrote to its database last before it, or else first after it.
---@param statement PendingStatement
---@param spec ImportedSpec
local function place_statement(statement, spec)
    local before, after
    for _, access in ipairs(spec.accesses) do
        if access.place == statement.place and access.scripts then
            before = access.subjob < statement.subjob and access or before
            after = after or access.subjob > statement.subjob and access or nil
        end
    end
    local function is_read_between(first, last)
        return lists.find(spec.accesses, function(access)
            local is_between = access.subjob > first and access.subjob <= last and access.place == statement.place
            return is_between and access.sql and may_affect(statement, access.sql)
        end)
    end
    if before and not is_read_between(before.subjob, statement.subjob) then
        table.insert(before.scripts.sql_after, statement.option)
    elseif after and not is_read_between(statement.subjob, after.subjob) then
        after.statement_count = (after.statement_count or 0) + 1
        table.insert(after.scripts.sql_before, after.statement_count, statement.option)
    else
        obstacle.raise("a statement that no table's output can carry")
    end
end

---Call this once every component is translated.
---@param spec ImportedSpec
function databases.finish(spec)
    for _, statement in ipairs(spec.statements) do
        spec.notes.component = statement.component.name
        local _, todo = spec:attempt(statement.text, function()
            return place_statement(statement, spec)
        end)
        if todo then
            spec:declare(todo)
        end
    end
end

for vendor in pairs(FORMATS) do
    local kind = "t" .. vendor
    sources[kind .. "Input"] = read_query
    steps[kind .. "Output"] = write_table
    controls[kind .. "Row"] = run_statement
    controls[kind .. "Connection"] = function() end
    controls[kind .. "Commit"] = function(component, spec)
        local stream = spec:incoming(component)
        if stream then
            spec:send(component, stream)
        end
    end
    -- A rollback that runs though nothing failed throws the rows away.
    cleanups[kind .. "Rollback"] = function(component)
        local on_failure = lists.find(component.causes, function(link)
            return link.kind:find("ERROR$")
        end)
        obstacle.unless(on_failure, "a rollback that does not follow a failure")
    end
    cleanups[kind .. "Close"] = function() end
end

return databases
