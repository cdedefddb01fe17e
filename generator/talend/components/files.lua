-- Delimited, positional, Excel and JSON files, and tFileList.
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local reading = require("talend.components.reading")
local schema = require("talend.schema")
local settings = require("talend.settings")
local values = require("talend.java.values")

---@type Translations, Translations, Translations
local sources, steps, controls = {}, {}, {}

local LINE_ENDS = { ["\n"] = true, ["\r\n"] = true, ["\r"] = true }

---@param component Component
---@return string
local function line_end(component)
    local name = component:flag("CSV_OPTION") and "CSVROWSEPARATOR" or "ROWSEPARATOR"
    local ending = settings.constant(component:setting(name) or '"\\n"')
    return obstacle.unless(LINE_ENDS[ending] and ending, "a row separator that is not a line break")
end

---@param component Component
---@param options LuaNode
---@param spec ImportedSpec
---@return LuaNode options
local function set_dialect(component, options, spec)
    local separator = settings.text(component:setting("FIELDSEPARATOR") or '";"', spec)
    obstacle.unless(separator ~= "", "an empty field separator")
    if not component:flag("CSV_OPTION") then
        return options:set("separator", separator ~= "," and separator or nil):set("quote", false)
    end
    separator = separator:find("^%${") and separator or separator:match(utf8.charpattern)
    local quote = settings.constant(component:setting("TEXT_ENCLOSURE") or '"""')
    local has_backslash = (component:setting("ESCAPE_CHAR") or ""):find('^"\\\\?"$')
    return options
        :set("separator", separator ~= "," and separator or nil)
        :set("quote", quote ~= "" and quote)
        :set("escape", has_backslash and "\\" or nil)
end

---@param component Component
---@return fun(column: TalendColumn): boolean
local function trimmed_columns(component)
    local rows = settings.by_column(component, "TRIMSELECT")
    return function(column)
        if component:flag("TRIMALL") then
            return component:flag("CSV_OPTION") -- The reader trims all but what is within quotes.
        end
        return rows[column.name].TRIM == "true"
    end
end

---@param component Component
---@param source LuaNode
---@return LuaNode source
local function set_extent(component, source)
    return source
        :set("header", false, "Columns go by position, and a header is only passed over.")
        :set("skip", settings.positive(component, "HEADER"))
        :set("footer", settings.positive(component, "FOOTER"))
        :set("totals", "keep")
end

---@param component Component
---@param source LuaNode
---@param path string
---@param spec ImportedSpec
local function read_text(component, source, path, spec)
    local has_columns = #component:schema() > 0
    if not has_columns then
        spec.notes:differs(
            "The schema has no columns, so each line gives a row with no values. A flow needs one column."
        )
    end
    reading.read(component, {
        source = source,
        place = path,
        columns = has_columns and schema.source_columns(component, spec.notes)
            or { schema.column({ name = "unused" }) },
        keeps_empty = true,
        trimmed = trimmed_columns(component),
    }, spec)
end

function sources.tFileInputDelimited(component, spec)
    settings.refuse(component, "UNCOMPRESS", "RANDOM", "SPLITRECORD", "ENABLE_DECODE")
    line_end(component)
    local path = settings.path(component, "FILENAME", spec)
    local source = set_dialect(component, lua.table("csv"):set("path", path), spec)
    reading.number_marks(component, source:set("encoding", settings.encoding(component, spec)), spec)
    set_extent(component, source)
        :set("trim", component:flag("TRIMALL"), "Text is kept as Talend kept it: an empty field is not null.")
        :set("nulls", {})
        :set("ragged", not component:flag("CHECK_FIELDS_NUM") or nil)
        :set("skip_empty", component.settings.REMOVE_EMPTY_ROW ~= "false" and "lines")
    if component:flag("CSV_OPTION") and not component:flag("CHECK_FIELDS_NUM") then
        spec.notes:differs("A text field that a short row lacks is empty. With CSV options, Talend made it null.")
    end
    read_text(component, source, path, spec)
end

---@param component Component
---@param destination LuaNode
---@param path string
---@param spec ImportedSpec
local function write_text(component, destination, path, spec)
    settings.refuse(component, "USESTREAM", "COMPRESS", "SPLIT")
    local ending, encoding = line_end(component), settings.encoding(component, spec)
    if encoding then
        spec.notes:differs("A character that the encoding lacks is an error. Talend wrote a question mark.")
    end
    if component:flag("DELETE_EMPTYFILE") then
        spec.notes:differs("A file is written even if it has no rows.")
    end
    destination
        :set("encoding", encoding)
        :set("header", component:flag("INCLUDEHEADER"))
        :set("newline", ending ~= "\n" and ending or nil)
        :set("append", component:flag("APPEND") or nil)
    spec:write(component, { destination = destination, place = path })
end

function steps.tFileOutputDelimited(component, spec)
    local path = settings.path(component, "FILENAME", spec)
    local destination = set_dialect(component, lua.table("csv"):set("path", path), spec)
    if component:flag("CSV_OPTION") then
        destination:set("quote_all", true)
        spec.notes:differs("With CSV options, a null is written as nothing and the header is quoted.")
    else
        spec.notes:differs("A separator or a line break in an unquoted field is an error. Talend shifted the columns.")
    end
    reading.number_marks(component, destination, spec)
    write_text(component, destination, path, spec)
end

---@param sizes string[]
---@return integer[]
local function widths_of(sizes)
    return lists.map(sizes, function(size)
        return obstacle.unless(math.tointeger(tonumber(size)), "a positional width that is not a number", "%s", size)
    end)
end

function sources.tFileInputPositional(component, spec)
    settings.refuse(component, "UNCOMPRESS", "USE_BYTE", "ADVANCED_OPTION", "USE_EXISTING_DYNAMIC")
    line_end(component)
    local path = settings.path(component, "FILENAME", spec)
    local sizes = lists.matches(settings.constant(component:setting("PATTERN")), "[^,]+")
    local source = lua.table("fixed"):set("path", path):set("widths", widths_of(sizes))
    reading.number_marks(component, source:set("encoding", settings.encoding(component, spec)), spec)
    set_extent(component, source)
        :set("trim", component.settings.TRIMALL ~= "false")
        :set("nulls", {})
        :set("ragged", true)
    read_text(component, source, path, spec)
end

local ALIGNMENTS = { ["L' '"] = "left", ["R' '"] = "right", ["R'0'"] = "zeros" }

function steps.tFileOutputPositional(component, spec)
    settings.refuse(component, "USE_BYTE", "ADVANCED_SEPARATOR", "USE_EXISTING_DYNAMIC")
    local path, formats = settings.path(component, "FILENAME", spec), component:rows("FORMATS")
    local alignments = lists.map(formats, function(format)
        local way = ((format.ALIGN or ""):match("%u") or "L") .. (format.PADDING_CHAR or "' '")
        return obstacle.unless(ALIGNMENTS[way], "a positional field's padding", "%s", way)
    end)
    spec.notes:differs("A value that is wider than its field is an error. Talend cut it, or shifted the rest.")
    local destination = lua.table("fixed"):set("path", path):set("widths", widths_of(lists.pluck(formats, "SIZE")))
    write_text(component, destination:set("align", alignments), path, spec)
end

---@param component Component
---@param spec ImportedSpec
---@return LuaValue
local function sheets_of(component, spec)
    local sheets = component:flag("ALL_SHEETS") and { "*" }
        or lists.map(component:rows("SHEETLIST"), function(row)
            obstacle.unless(row.USE_REGEX ~= "true", "sheets chosen by a pattern")
            local index = (row.SHEETNAME or ""):match("^%s*(%d%d?%d?)%s*$")
            return index and tonumber(index) + 1 or settings.text(row.SHEETNAME, spec)
        end)
    obstacle.unless(#sheets > 0, "a component with no sheet")
    local has_edges = settings.positive(component, "HEADER") or settings.positive(component, "FOOTER")
    if has_edges and (#sheets > 1 or sheets[1] == "*") and not component:flag("AFFECT_EACH_SHEET") then
        spec.notes:differs("The header and footer are dropped from every sheet. Talend dropped them once for them all.")
    end
    return #sheets == 1 and sheets[1] or sheets
end

function sources.tFileInputExcel(component, spec)
    obstacle.unless(component:flag("VERSION_2007"), "an Excel 97 (.xls) file")
    settings.refuse(component, "CONVERTDATETOSTRING")
    local path, columns = settings.path(component, "FILENAME", spec), schema.source_columns(component, spec.notes)
    obstacle.unless((settings.positive(component, "FIRST_COLUMN") or 1) == 1, "a first column other than A")
    obstacle.unless(
        (settings.positive(component, "LAST_COLUMN") or #columns) >= #columns,
        "a last column within the schema"
    )
    local source = lua.table("xlsx"):set("path", path):set("sheet", sheets_of(component, spec))
    set_extent(component, source)
        :set("trim", component:flag("TRIMALL"))
        :set("ragged", true)
        :set("merged", "first")
        :set("formulas", "stored")
    local talend_did = component:flag("STOPREAD_ON_EMPTYROW") and "stopped at the first" or "gave rows of nulls"
    spec.notes:differs(("Empty rows of a sheet are skipped. Talend %s."):format(talend_did))
    reading.read(component, {
        source = source,
        place = path,
        columns = columns,
        has_typed_cells = true,
        trimmed = trimmed_columns(component),
    }, spec)
end

function steps.tFileOutputExcel(component, spec)
    settings.refuse(component, "USESTREAM", "APPEND_FILE", "ADVANCED_SEPARATOR")
    local is_moved = settings.positive(component, "FIRST_CELL_X") or settings.positive(component, "FIRST_CELL_Y")
    obstacle.unless(not (is_moved and component:flag("FIRST_CELL_Y_ABSOLUTE")), "a first cell other than A1")
    local path = settings.path(component, "FILENAME", spec)
    obstacle.unless(component:flag("VERSION_2007"), "an Excel 97 (.xls) file")
    spec:write(component, {
        destination = lua.table("xlsx")
            :set("path", path)
            :set("sheet", settings.text(component:setting("SHEETNAME") or '"Sheet1"', spec))
            :set("header", component:flag("INCLUDEHEADER")),
        place = path,
        present = function(term, column)
            return term.java == "BigDecimal" and column.precision and values.rescale(term, column.precision) or term
        end,
    })
end

---@param query? string
---@return string  A JSONPath of names and indexes, without its `$`.
local function json_path(query)
    local path = settings.constant(query):gsub("^[$@]%.?", ""):gsub("%[%*%]$", "")
    obstacle.unless(not path:find("%.%.") and not path:find("[*?()'/$]"), "a JSONPath", "%s", query)
    return path
end

function sources.tFileInputJSON(component, spec)
    settings.refuse(component, "USEURL", "ADVANCED_SEPARATOR")
    obstacle.unless(component.settings.READ_BY == "JSONPATH", "JSON that is not read by JSONPath with a loop")
    local path, columns = settings.path(component, "FILENAME", spec), schema.source_columns(component, spec.notes)
    local queries, loop =
        settings.by_column(component, "MAPPING_JSONPATH"), json_path(component:setting("JSON_LOOP_QUERY"))
    for _, column in ipairs(columns) do
        local at = json_path(queries[column.name].QUERY)
        column.at = obstacle.unless(at ~= "" and at, "a JSONPath", "for %s", column.name) ~= column.name and at or nil
    end
    local source = lua.table("json"):set("path", path):set("loop", loop ~= "" and loop or nil)
    source:set("encoding", settings.encoding(component, spec))
    reading.read(component, { source = source, place = path, columns = columns }, spec)
end

function steps.tFileOutputJSON(component, spec)
    local path = settings.path(component, "FILENAME", spec)
    local block = not component:flag("GENERATE_JSON_ARRAY") and settings.constant(component:setting("DATABLOCKNAME"))
    spec:write(component, {
        destination = lua.table("json"):set("path", path):set("loop", block or nil),
        place = path,
        present = function(term, column)
            return term.java == "Date" and schema.printed(term, column, spec.notes) or term
        end,
    })
end

---Components for which one run over all the files is the same as a run for each.
local ROW_BY_ROW =
    lists.set({ "tMap", "tFilterRow", "tFilterColumns", "tConvertType", "tReplicate", "tJoin", "tLogRow" })

---@param component Component
---@param seen table<Component, boolean>
local function check_row_by_row(component, seen)
    for _, link in ipairs(seen[component] and {} or component.outputs) do
        local target = link.target
        local action = target.settings.TABLE_ACTION
        local adds = target:flag("APPEND") or action == "NONE" or action == "CREATE_IF_NOT_EXISTS"
        local is_plain = ROW_BY_ROW[target.kind] and not link.is_lookup
        obstacle.unless(adds or is_plain, "a component that starts afresh for each file", "%s", target.name)
        seen[component] = true
        check_row_by_row(target, seen)
    end
end

function controls.tFileList(component, spec)
    local key = component.name .. "_CURRENT_FILEPATH"
    spec.globals[key] = "*" -- If this fails, the reader is still written.
    settings.refuse(
        component,
        "INCLUDSUBDIR",
        "IFEXCLUDE",
        "ORDER_BY_FILESIZE",
        "ORDER_BY_MODIFIEDDATE",
        "ORDER_ACTION_DESC"
    )
    local masks = component:rows("FILES")
    local is_glob = component.settings.GLOBEXPRESSIONS ~= "false"
        and (component.settings.LIST_MODE or "FILES") == "FILES"
    obstacle.unless(is_glob and #masks <= 1, "a list of files that is not one glob")
    for _, link in ipairs(component.effects) do
        local reader = link.target
        if link.kind == "ITERATE" then
            obstacle.unless(
                (reader:setting("FILENAME") or ""):find(key, 1, true),
                "a loop over files that does not read them"
            )
            obstacle.unless(not settings.count(reader, "LIMIT"), "a limit on the rows of each file")
            check_row_by_row(reader, {})
        end
    end
    local mask = masks[1] and settings.text(masks[1].FILEMASK, spec) or "*"
    if component.settings.CASE_SENSITIVE == "NO" and not mask:find("[$[]") then
        mask = mask:gsub("%a", function(letter)
            return "[" .. letter:lower() .. letter:upper() .. "]"
        end)
    end
    spec.notes:differs("Files are read in name order, and it is an error if there is none.")
    spec.globals[key] = settings.path(component, "DIRECTORY", spec):gsub("/$", "") .. "/" .. mask
end

return { sources = sources, steps = steps, controls = controls }
