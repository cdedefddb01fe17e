-- The outputs of a map: which rows each takes, and how a row is cancelled in all of them.
local MapCode = require("emit.map_code")
local c = require("c")
local cells = require("emit.cells")
local expr = require("expr")
local flows = require("emit.flows")
local graph = require("graph")
local lists = require("lists")
local rows = require("emit.rows")
local types = require("types")

local outputs = {}

---@param output Output
---@return boolean
function outputs.is_ordinary(output)
    return not output.catches
end

---Sets the members of `out`, a pointer.
---@param output Output
---@param code Code
---@return boolean  Whether it has a key.
local function fill_row(output, code)
    code:line("out->origin = in->origin;")
    local targets, sources = {}, {} -- Of the text that is only passed on.
    for index, e in ipairs(output.columns) do
        local target = rows.value(output.flow.columns[index], "out->")
        if target.value or target.text then
            local value, is_text = expr.emit(e, code), e.type == types.string or not target.value
            if is_text and #output.columns >= cells.FEWEST and cells.row_of(value) == "*in" then
                targets[#targets + 1], sources[#sources + 1] = target, value
            else
                rows.assign(target, value, code)
            end
        elseif e.kind == "call" then -- It is computed only for its errors.
            local value = expr.emit(e, code)
            code:line("(void)%s, (void)%s;", value.value, value.null or "0")
        end
    end
    if #targets > 0 then
        local to, from = cells.table(targets, code), cells.table(sources, code)
        code:line("tn_cells_copy(out, %s, in, %s, %d);", to, from, #targets)
    end
    local sizes = lists.map(output.wide_columns or {}, function(column)
        return rows.value(column, "out->").value .. ".len"
    end)
    sizes[#sizes + 1] = graph.first_fan_out(output.map) and "sizeof *out"
    code:line(#sizes > 0 and ("tn_chunk_charge(chunk, %s);"):format(table.concat(sizes, " + ")) or "")
    return flows.fill_key(output.flow, "out->", code)
end

---@param output Output
---@param layout Layout
---@param code Code
local function give(output, layout, code)
    code:line("struct %s made, *const out = &made;", layout:row(output.flow))
    fill_row(output, code)
    local take = ("%s(chunk, out)"):format(layout:name(output.flow, "take"))
    if layout.can_refuse[output.flow] then
        code:require(take)
    else
        code:line(take .. ";")
    end
end

---@param output Output
---@param layout Layout
---@param code Code
---@param also? string  A statement for a row that it takes.
local function offer(output, layout, code, also)
    code:line('/* Output "%s" */', c.comment(output.name))
    code:line(output.where and ("if (%s) {"):format(expr.emit_condition(output.where, code)) or "{")
    if output.trial then
        code:line("{")
        give(output.trial, layout, code)
        code:line("}")
    end
    give(output, layout, code)
    code:line(also and also .. "\n}" or "}")
end

---Defines the functions that hand a row that has left to the outputs that catch it.
---@param own MapCode
function outputs.catches(own)
    local code = own:new_code(nil, true)
    for _, output in ipairs(own.map.outputs) do
        if output.catches then
            local fates = lists.map(output.catches, MapCode.fate_of)
            code:line("if (fate == %s) {", table.concat(fates, " || fate == "))
            offer(output, own.layout, code)
            code:line("}")
        end
    end
    code:line("return TN_GOES_ON;")
    local catch = own:define(code, "static inline tn_fate", own.map, "catch", { "tn_fate fate" })

    code = own:new_code()
    code:line("return fate == TN_GOES_ON || fate >= TN_ERRORS ? fate : %s(%s, fate);", catch, MapCode.ARGUMENTS)
    own:define(code, "TN_INLINE tn_fate", own.map, "settle", { "tn_fate fate" })
end

---Counts the row if each output's condition is null.
---@param own MapCode
---@param code Code
function outputs.count_null_conditions(own, code)
    local test = own.map.null_conditions
    if test then
        local count = own:count_row(own.layout:count(own.map, "null_conditions"))
        code:line("if (TN_UNLIKELY(%s))\n%s", expr.emit_condition(test, code), count)
    end
end

---Offers the row to each ordinary output, and ends the function.
---@param own MapCode
---@param code Code
function outputs.ordinary(own, code)
    local ordinary = lists.filter(own.map.outputs, outputs.is_ordinary)
    local takes_all = #lists.pluck(ordinary, "where") < #ordinary
    own:note_step(nil, code)
    code:line(takes_all and "" or "bool taken = false;")
    for _, output in ipairs(ordinary) do
        offer(output, own.layout, code, not takes_all and "taken = true;" or nil)
    end
    if not takes_all then
        code:line("if (!taken) {")
        outputs.count_null_conditions(own, code)
        code:line("%s\n}", own:leave("filtered"))
    end
    code:line("return TN_GOES_ON;")
end

---The body of a function that fills `out` and does not take it. An ordinary output's `where` has been tested.
---@param output Output
---@param code Code
---@return boolean  Whether it computes anything.
function outputs.make(output, code)
    if output.catches then
        code:line("const tn_fate fate = row->fate;\n(void)fate;")
        code:line(output.where and ("if (!(%s))\nreturn fate;"):format(expr.emit_condition(output.where, code)) or "")
    end
    local has_key = fill_row(output, code)
    code:line("return TN_GOES_ON;")
    return has_key or lists.index_of(lists.pluck(output.columns, "kind"), "call") ~= nil
end

---The buffers and counts that the map's rows add to.
---@param own MapCode
---@return string[] buffers
---@return string[] counts
function outputs.traces(own)
    local buffers, counts = {}, lists.extend({}, own.cancelled_counts)
    for _, flow in ipairs(graph.fed_flows(own.map)) do
        local more_buffers, more_counts = flows.traces(flow, own.layout)
        lists.extend(buffers, more_buffers)
        lists.extend(counts, more_counts)
    end
    return buffers, counts
end

return outputs
