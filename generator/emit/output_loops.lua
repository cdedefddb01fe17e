-- The end of a map. Where the plan finds its outputs independent, each has a loop over the rows that it takes: no
-- branch then has to predict where a row goes, and each loop is short enough for a CPU to overlap its rows.
-- Otherwise one last loop writes them all, row by row, so that a row can be cancelled.
local Batch = require("emit.batch")
local MapCode = require("emit.map_code")
local c = require("c")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local outputs = require("emit.outputs")
local template = require("template")

local output_loops = {}

local MARK = "const tn_arena mark = chunk->eval.arena;" -- The outputs free the text that is made after this.

---Adds a loop that tests the outputs' conditions. The rows that none takes leave there, as at a `where`.
---@param batch Batch
---@param ordinary Output[]
---@return table<Output, string>  A C test of `rows[r]`, for each that may not take all the live rows.
local function route(batch, ordinary)
    local code, tests, flags = batch.code, {}, {}
    for _, output in ipairs(ordinary) do
        local test = output.where and expr.emit_condition(output.where, code)
        if test and #ordinary > 1 then
            local flag = batch:member_name("goes_to_" .. output.name)
            batch:add_member(("bool %s;"):format(flag))
            code:line("row->%s = %s;", flag, test)
            test, tests[output] = "row->" .. flag, "rows[r]." .. flag
        end
        flags[#flags + 1] = test
    end
    code.is_wide = code.is_wide or batch.map.routes_wide
    outputs.count_null_conditions(batch, code)
    if #flags < #ordinary then
        batch:end_loop(#flags > 0 and "route" or "compute")
    else
        batch:note_step(nil, code)
        batch:end_loop("route", nil, #flags > 1 and ("(%s)"):format(table.concat(flags, " | ")) or flags[1] or "false")
    end
    return tests
end

---@param batch Batch
---@param output Output
---@return string  A C test of `rows[r]`.
local function is_caught(batch, output)
    local fates = lists.map(assert(output.catches), function(kind)
        return "rows[r].fate == " .. MapCode.fate_of(kind)
    end)
    return not batch.is_filtered and "false" or #fates > 1 and ("(%s)"):format(table.concat(fates, ") | (")) or fates[1]
end

---Starts the function for one of the output's rows. An ordinary output's `where` has been tested.
---@param batch Batch
---@param output Output
---@return Code
local function start_function(batch, output)
    local code = batch:new_code(nil, output.catches ~= nil)
    batch.code, batch.parameters, batch.arguments = code, { "tn_fate fate" }, { fate = "rows[r].fate" }
    code:line(batch.layout:quote(output.place))
    if output.catches and output.where then
        code:line("if (%s)", c.negation(expr.emit_condition(output.where, code)))
        batch:leave(code, "filtered")
    end
    return code
end

---A loop that makes several rows before the first is taken, since reading fresh bytes would stall.
---@param batch Batch
---@param output Output
---@param rows Selection
---@return string
local function computed_loop(batch, output, rows)
    local layout, flow, code = batch.layout, assert(output.flow), start_function(batch, output)
    rows.row = layout:row(flow)
    table.insert(batch.parameters, ("struct %s *restrict out"):format(rows.row))
    outputs.make(output, code)
    local make, take = batch:take_call("make_" .. output.name), layout.takes[flow]:call({ row = "next" })
    local shortcut = flow.sinks[1] and flow.sinks[1].shortcut and flow.sinks[1]:shortcut(layout)

    rows.index = rows.list and rows.list .. "[i]" or "i"
    rows.make = code.gives_fate and ("out += %s == TN_GOES_ON;"):format(make) or make .. ";\nout++;"
    rows.has_room = output.is_wide and " && !tn_chunk_is_heavy(chunk, &mark)" or ""
    rows.shortcut = shortcut and ("out = %s(chunk, made, (size_t)(out - made));"):format(shortcut) or ""
    rows.take = flow.can_refuse and ("if (!%s)\ntn_row_error(chunk, next->origin);"):format(take) or take .. ";"
    rows.release = { output.is_wide and batch:release() or nil }
    rows.release[#rows.release + 1] = batch.map.is_ordered and "tn_chunk_release(chunk, NULL);" or nil
    rows.row_index = c.variables(make).r and ("const size_t r = %s;"):format(rows.index) or ""
    return template.render("map.make_then_take", rows)
end

---@param batch Batch
---@param output Output
---@param rows Selection
---@return string
local function plain_loop(batch, output, rows)
    outputs.write(output, start_function(batch, output), batch.layout)
    local role = batch.map.loads_lookup and "store" or "write_" .. output.name
    local body = { batch:take_call(role) .. ";", output.is_wide and batch:release() or nil }
    body[#body + 1] = batch.map.is_ordered and template.render("map.release_at_times", rows) or nil
    return Batch.loop(rows, body)
end

---@param batch Batch
function output_loops.each_its_own(batch)
    local all = batch.map.outputs
    local tests = route(batch, lists.filter(all, outputs.is_ordinary))
    batch:add(#lists.pluck(all, "is_wide") > 0 and MARK or nil)
    for _, output in ipairs(all) do
        local rows = output.catches and Batch.selection(nil, "count") or batch:live()
        rows.test = output.catches and is_caught(batch, output) or tests[output]
        local chosen = rows.test and Batch.selection("chosen", "chosen_count")
        local loop = (output.is_computed and computed_loop or plain_loop)(batch, output, chosen or rows)
        batch:add("\n")
        if chosen then
            local body = { loop:find("chosen[i]", 1, true) and "chosen[chosen_count] = (uint32_t)r;" or nil }
            table.insert(body, ("chosen_count += %s;"):format(rows.test))
            batch:add("chosen_count = 0;\n" .. Batch.loop(rows, body))
        end
        batch:add(loop)
    end
end

---The statements that take row `r` to the outputs, and cancel it in all of them after an error.
---@param batch Batch
---@param settle string
---@param has_probe boolean
---@return string[]
local function cancellable(batch, settle, has_probe)
    local marks, restores = MapCode.savepoint(outputs.traces(batch))
    local holes = { settle = settle, restore = restores, errors = batch:tally("errors") }
    holes.catch = outputs.catch(batch):call({ ["in"] = Batch.ROW["in"], row = Batch.ROW.row, fate = "TN_ERRORS" })
    if batch.map.fan_out and batch.map.fan_out.rehearses then
        local more_marks, more_restores = MapCode.savepoint({}, batch.draws)
        lists.extend(marks, more_marks)
        marks[#marks + 1] = has_probe and "const tn_probes prefetched_mark = prefetched;" or nil
        more_restores[#more_restores + 1] = has_probe and "prefetched = prefetched_mark;" or nil
        holes.rewind = more_restores
        settle = template.render("map.rehearse", holes)
    end
    return lists.extend(marks, { settle, template.render("map.cancel", holes) })
end

---@param batch Batch
function output_loops.one_for_all(batch)
    local map, fans_out = batch.map, graph.first_fan_out(batch.map)
    if not fans_out then
        outputs.ordinary(batch, batch.code)
    end
    batch.code.gives_fate = batch.code.gives_fate or batch.has_catches
    local has_probe = (batch.arguments or {}).probe ~= nil
    local call = batch:take_call(fans_out and "fan_out" or "write", true)
    if batch.has_catches and batch.is_filtered then
        call = ("rows[r].fate == TN_GOES_ON ? %s : rows[r].fate"):format(call)
    end
    local body = { call .. ";" }
    if batch.has_catches then
        local settle = outputs.settle(batch, call, Batch.ROW)
        body = batch.catches_errors and cancellable(batch, settle, has_probe) or { settle }
        table.insert(body, 1, "tn_fate fate;")
    end
    if fans_out then
        local holes = { pairs = batch.layout:count(map, "pairs"), drains = batch:drain_below() }
        table.insert(body, template.render("map.flush", holes))
    elseif map.is_wide then
        table.insert(body, batch:release())
    end
    batch:add(map.is_wide and MARK or nil)
    batch:each_row(table.concat(body, "\n"), batch.has_catches and Batch.selection(nil, "count") or nil)
end

return output_loops
