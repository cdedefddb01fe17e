-- The components that filter, sort, group, convert, copy and keep rows.
local dates = require("talend.java.dates")
local expressions = require("talend.java.expressions")
local lists = require("lists")
local lua = require("lua_code")
local obstacle = require("talend.obstacle")
local parser = require("talend.java.parser")
local schema = require("talend.schema")
local settings = require("talend.settings")
local specs = require("talend.spec")
local terms = require("talend.terms")
local values = require("talend.java.values")

---@type Translations, Translations
local sources, steps = {}, {}

---@param stream Stream
---@param name? string
---@param qualified? boolean
---@return Term
local function column_of(stream, name, qualified)
    return terms.column(schema.find(stream.columns, name), stream.flow, qualified)
end

---Adds the output of a component that has one kind of link.
---@param component Component
---@param spec ImportedSpec
---@param map LuaNode
---@param suffix string  For the flow's name.
---@param selected SelectedColumn[]
---@return LuaNode  The output.
local function only_output(component, spec, map, suffix, selected)
    local link, main = specs.link(component, "FLOW") or component.outputs[1], assert(spec:incoming(component))
    local stream = spec:output(map, spec:name(specs.label(link, main.flow .. "_" .. suffix)), selected)
    spec:send(component, stream)
    return stream.output.node
end

---The columns of the component's schema. Those for which `term_of` gives nothing are blank.
---@param component Component
---@param term_of fun(column: TalendColumn): Term?
---@return SelectedColumn[]
local function select_schema(component, term_of)
    return lists.map(schema.columns(component), function(column)
        return { column = column, term = term_of(column) or values.blank(column) }
    end)
end

---Makes a rule for a step that has no effect unless its rows go somewhere.
---@param translate fun(component: Component, spec: ImportedSpec, stream: Stream, map: LuaNode)
---@return fun(component: Component, spec: ImportedSpec)
local function mapping_rule(translate)
    return function(component, spec)
        local stream = assert(spec:incoming(component))
        if #component.outputs > 0 then
            translate(component, spec, stream, spec:map(stream, specs.origin(component)))
        end
    end
end

---@param component Component
---@param spec ImportedSpec
---@param stream Stream
---@return JavaScope
local function row_scope(component, spec, stream)
    return {
        notes = spec.notes,
        contexts = spec.contexts,
        column = function(flow, name)
            return (flow == "input_row" or flow == component.inputs[1].label) and column_of(stream, name) or nil
        end,
    }
end

---The Java that Talend makes of one row of conditions.
---@param row Cells
---@param stream Stream
---@return string
local function condition_java(row, stream)
    local column, target, template = schema.find(stream.columns, row.INPUT_COLUMN), row.RVALUE or "", row.FUNCTION or ""
    if template == "" and (column.primitive or target == "null") then
        template = "$source $operator $target"
    elseif template == "" then
        template = "$source != null && $source.compareTo($target) $operator 0"
        if values.is_numeric(column) then
            target = ('new %s(%s + "")'):format(column.java, target)
            target = values.is_number(column) and (row.RVALUE or ""):find("^%s*%-?%d+%s*$") and row.RVALUE or target
            template = target == row.RVALUE and "$source != null && $source $operator $target" or template
        end
    end
    local holes = { source = "input_row." .. column.name, target = target, operator = row.OPERATOR }
    return "(" .. template:gsub("^$source == null%? false : ", "$source != null && "):gsub("%$(%l+)", holes) .. ")"
end

steps.tFilterRow = mapping_rule(function(component, spec, stream, map)
    local parts = lists.map(component:rows("CONDITIONS"), function(row)
        return condition_java(row, stream)
    end)
    parts[#parts + 1] = component:flag("USE_ADVANCED") and ("(%s\n)"):format(component:setting("ADVANCED_COND")) or nil
    local java = #parts > 0 and table.concat(parts, component:setting("LOGICAL_OP") or "&&") or "true"
    local condition, todo = spec:attempt(java, function()
        return expressions.filter(java, row_scope(component, spec, stream))
    end)
    map:add(todo):add(condition and lua.word("where", condition.text))
    for _, link in ipairs(component.outputs) do
        local is_reject, selected = link.kind == "REJECT", specs.whole(stream)
        local name = spec:name(specs.label(link, stream.flow .. (is_reject and "_rejected" or "_filtered")))
        if is_reject then
            spec.notes:differs("The errorMessage of a filtered row does not say which condition failed.")
            local column = schema.column({ name = "errorMessage" })
            table.insert(selected, { column = column, term = terms.new(terms.STRING, "reject.reason") })
        end
        local head = lua.table("output", name):set("catch", is_reject and "filtered" or nil)
        spec.streams[link] = spec:output(map, name, selected, head)
    end
    if not specs.link(component, "FILTER") and not specs.link(component, "FLOW") then
        spec:output(map, spec:name(stream.flow .. "_filtered"), specs.whole(stream))
    end
end)

steps.tFilterColumns = mapping_rule(function(component, spec, stream, map)
    local selected = select_schema(component, function(column)
        return lists.where(stream.columns, "name", column.name)[1]
            and values.assign(column_of(stream, column.name), column)
    end)
    only_output(component, spec, map, "columns", selected)
end)

---A tJavaRow is a map if it only assigns to its output's columns, each from its input's.
local assign_columns = mapping_rule(function(component, spec, stream, map)
    local columns, made = schema.columns(component), {}
    local statements = obstacle.catch(function()
        return parser.assignments(component:setting("CODE") or "")
    end)
    for _, statement in ipairs(obstacle.unless(statements, "a tJavaRow that does more than assign columns")) do
        local flow, name = (statement.target or ""):match("^(.*)%.(.*)$")
        local is_output = flow == "output_row" or flow == component.outputs[1].label
        obstacle.unless(is_output, "a tJavaRow that does more than assign columns")
        made[name] =
            expressions.assigned(statement.value, schema.find(columns, name), row_scope(component, spec, stream))
    end
    local selected = select_schema(component, function(column)
        return made[column.name]
    end)
    only_output(component, spec, map, "computed", selected)
end)

function steps.tJavaRow(component, spec)
    obstacle.unless(#component.outputs > 0, "a tJavaRow that does more than assign columns")
    assign_columns(component, spec)
end

steps.tSortRow = mapping_rule(function(component, spec, stream, map)
    local order_by = lists.map(component:rows("CRITERIA"), function(row)
        local term, is_ascending = column_of(stream, row.COLNAME, true), row.ORDER == "asc"
        if row.SORT == "alpha" and not values.is_text(term) then
            local pattern = term.java == "Date" and schema.pattern(schema.find(schema.columns(component), row.COLNAME))
            term = pattern and dates.print(term, pattern, spec.notes) or term
            term = terms.cast(values.shown(term, spec.notes), terms.STRING)
        elseif row.SORT ~= "alpha" and values.is_text(term) then
            values.mismatch("text cannot be sorted as %s", row.SORT)
        end
        return term.text .. (is_ascending and (term.nullable and " nulls first" or "") or " desc")
    end)
    only_output(component, spec, map, "sorted", specs.whole(stream)):set("order_by", order_by)
end)

---@param row Cells
---@param term Term
---@param column TalendColumn
---@param component Component
---@param spec ImportedSpec
---@return Term
local function aggregate(row, term, column, component, spec)
    local name, takes_null = row.FUNCTION, term.nullable and row.IGNORE_NULL ~= "true"
    local function counted(text)
        return values.assign(terms.new(terms.INT, text), column.java == "BigDecimal" and terms.INT or column)
    end
    if name == "count" then
        return counted(term.nullable and not takes_null and ("count(%s)"):format(term.text) or "count(*)")
    elseif name == "distinct" then
        local null_too = takes_null and (" + if(count(*) > count(%s), 1, 0)"):format(term.text) or ""
        return counted(("count(distinct %s)%s"):format(term.text, null_too))
    elseif name == "list" then
        local text = terms.cast(takes_null and values.shown(term, spec.notes) or term, terms.STRING)
        local delimiter = settings.constant(component:setting("LIST_DELIMITER") or '","')
        return terms.coalesce(terms.call(terms.STRING, "string_agg", text, delimiter), terms.string(""))
    elseif name == "first" or name == "last" or name == "min" or name == "max" then
        local skips_nulls = term.nullable and not takes_null and (name == "first" or name == "last")
        obstacle.unless(not skips_nulls, ("the aggregate %s that ignores nulls"):format(name))
        return values.assign(terms.call(term, name, term), column)
    end
    obstacle.unless(name == "sum" or name == "avg", "the aggregate " .. tostring(name))
    obstacle.unless(values.is_numeric(term) and values.is_numeric(column), "a sum of what is not a number")
    local is_exact = column.scale
        or (component:flag("USE_FINANCIAL_PRECISION") and term.type ~= "int" and column.type ~= "int")
    if is_exact and not term.scale then
        term = term.type == "int" and values.rescale(term, 0)
            or terms.cast(term, { java = "BigDecimal", type = "decimal", scale = 20, padded = true })
    elseif name == "sum" and column.type == "int" then
        term = values.convert(term, column)
    end
    local total = terms.call(term, "sum", term)
    total = takes_null and terms.coalesce(total, terms.int(0)) or total
    if name == "avg" then
        local typed = term.scale and lists.with(term, { scale = math.max(term.scale, 12), padded = true })
            or terms.DOUBLE
        total = takes_null and terms.binary(typed, total, "/", terms.new(terms.INT, "count(*)"))
            or terms.call(typed, "avg", term)
    end
    return column.scale and total or values.convert(total, column)
end

steps.tAggregateRow = mapping_rule(function(component, spec, stream, map)
    local columns, made, group_by = schema.columns(component), {}, {}
    for _, row in ipairs(component:rows("GROUPBYS")) do
        made[row.OUTPUT_COLUMN or ""] = column_of(stream, row.INPUT_COLUMN)
        table.insert(group_by, column_of(stream, row.INPUT_COLUMN, true).text)
    end
    for _, row in ipairs(component:rows("OPERATIONS")) do
        local column = schema.find(columns, row.OUTPUT_COLUMN)
        made[column.name] = aggregate(row, column_of(stream, row.INPUT_COLUMN), column, component, spec)
    end
    spec.notes:differs(
        #group_by > 0 and "Groups come in order of first appearance. Talend's order was that of a hash table."
            or "With no rows, aggregates alone give one row. Talend gave none."
    )
    local selected = select_schema(component, function(column)
        return made[column.name]
    end)
    only_output(component, spec, map, "totals", selected):set("group_by", #group_by > 0 and group_by or nil)
end)

steps.tUniqRow = mapping_rule(function(component, spec, stream, map)
    local unique = lua.table("unique")
    for _, row in ipairs(component:rows("UNIQUE_KEY")) do
        local term = row.KEY_ATTRIBUTE == "true" and column_of(stream, row.SCHEMA_COLUMN)
        if term then
            local ignores_case = term.java == "String" and row.CASE_SENSITIVE ~= "true"
            unique:add((ignores_case and terms.call(term, "lower", term) or term).text)
        end
    end
    map:add(#unique.entries > 0 and unique or nil)
    for _, link in ipairs(component.outputs) do
        local is_duplicate = link.kind == "DUPLICATE"
        local name = spec:name(specs.label(link, stream.flow .. (is_duplicate and "_duplicates" or "_unique")))
        local head = lua.table("output", name):set("catch", is_duplicate and "duplicates" or nil)
        local taken = spec:output(map, name, specs.whole(stream), head)
        if is_duplicate and component:flag("ONLY_ONCE_EACH_DUPLICATED_KEY") then
            local again = spec:map(taken, "Each duplicated key only once."):add(unique)
            taken = spec:output(again, spec:name(name .. "_once"), specs.whole(taken))
        end
        spec.streams[link] = taken
    end
end)

---@param term Term
---@param from TalendColumn
---@param to TalendColumn
---@param notes ImportNotes
---@return Term
local function converted(term, from, to, notes)
    if term.java == to.java or to.java == "Object" then
        return term
    elseif term.java == "String" and to.java == "Date" then
        return dates.read(term, schema.pattern(to), notes)
    elseif term.java == "Date" and to.java == "String" then
        return dates.print(term, schema.pattern(from), notes)
    elseif to.java == "String" then
        return terms.cast(term.java == "BigDecimal" and values.decimal_text(term, notes) or term, terms.STRING)
    end
    local can_convert = values.is_numeric(to) and (term.java == "String" or values.is_numeric(term))
    obstacle.unless(can_convert, "a conversion", "from %s to %s", term.java, to.java)
    return term.java == "String" and terms.cast(term, to) or values.convert(term, to)
end

steps.tConvertType = mapping_rule(function(component, spec, stream, map)
    obstacle.unless(not specs.link(component, "REJECT"), "the rows that tConvertType rejects")
    local source_of, names = {}, lists.pluck(stream.columns, "name")
    for _, row in ipairs(component:flag("AUTOCAST") and {} or component:rows("MANUALTABLE")) do
        source_of[row.OUTPUT_COLUMN or ""] = row.INPUT_COLUMN
    end
    local selected = select_schema(component, function(column)
        local name = source_of[column.name] or lists.index_of(names, column.name) and column.name
        local from = name and schema.find(stream.columns, name)
        if not from or not (source_of[column.name] or component:flag("AUTOCAST") or from.java == column.java) then
            return nil
        end
        local term = column_of(stream, name)
        if term.java == "String" and component:flag("EMPTYTONULL") then
            term = terms.unless_empty(term)
        end
        return converted(term, from, column, spec.notes)
    end)
    only_output(component, spec, map, "converted", selected)
    if not component:flag("DIEONERROR") then
        map:add(spec:dropped_errors(component))
    end
end)

---@param name string
---@param streams Stream[]
---@param comment string
---@param spec ImportedSpec
---@return Stream
local function unite(name, streams, comment, spec)
    local columns = lists.map(streams[1].columns, function(first)
        local column = lists.with(first, { format = false, at = false, primitive = false })
        for _, stream in ipairs(streams) do
            local other = schema.find(stream.columns, column.name)
            if other.java ~= column.java and not (values.is_number(other) and other.type == column.type) then
                values.mismatch("%s is both %s and %s", column.name, column.java, other.java)
            end
            column.type, column.nullable =
                other.type == "timestamp" and other.type or column.type, column.nullable or other.nullable
            column.padded = column.padded or other.padded or other.scale ~= column.scale
            column.scale = column.scale and math.max(column.scale, other.scale)
        end
        return column
    end)
    local source = lua.table("union")
    for _, stream in ipairs(streams) do
        source:add(stream.flow)
    end
    local stream = spec:input(spec:name(name), source, columns, comment)
    stream.columns = lists.map(columns, function(column, index)
        return lists.with(column, { primitive = streams[1].columns[index].primitive })
    end)
    return stream
end

function steps.tUnite(component, spec)
    local links = lists.filter(component.inputs, function(link)
        return spec.streams[link]
    end)
    table.sort(links, function(a, b)
        return a.merge_order < b.merge_order or (a.merge_order == b.merge_order and a.label < b.label)
    end)
    local streams = lists.map(links, function(link)
        return spec.streams[link]
    end)
    if #component.outputs > 0 then
        spec:send(component, unite(specs.label(component.outputs[1], "united"), streams, specs.origin(component), spec))
    end
end

function steps.tReplicate(component, spec)
    spec:send(component, assert(spec:incoming(component)))
end

---@param component Component
---@param spec ImportedSpec
---@return Component  The tHashOutput that holds its rows.
local function hash_owner(component, spec)
    if component.kind == "tHashOutput" and not component:flag("LINK_WITH") then
        return component
    end
    local owner = spec.job.named[component:setting("LIST")]
    local is_linked = component:flag("LINK_WITH") and owner and not owner:flag("LINK_WITH")
    obstacle.unless(is_linked, "a hash that is not linked to its first tHashOutput")
    return owner
end

function steps.tHashOutput(component, spec)
    local keeps = component:setting("KEYS_MANAGEMENT") or "KEEP_ALL"
    obstacle.unless(keeps == "KEEP_ALL", "a hash that keeps one row of a key")
    local owner, stream = hash_owner(component, spec), assert(spec:incoming(component))
    spec.kept[owner] = lists.extend(spec.kept[owner] or {}, { { flow = stream.flow, columns = stream.columns } })
    spec:send(component, lists.with(stream, { is_shared = true }))
end

function sources.tHashInput(component, spec)
    local owner = hash_owner(component, spec)
    local kept = obstacle.unless(spec.kept[owner], "a hash that is read before it is filled")
    local name = specs.label(component.outputs[1], kept[1].flow .. "_all")
    spec:send(component, #kept == 1 and kept[1] or unite(name, kept, specs.origin(component), spec))
    spec.kept[owner] = not component:flag("RELEASE_CACHE") and kept or nil
end

return { sources = sources, steps = steps }
