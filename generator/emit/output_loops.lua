-- The end of a map whose outputs are independent: a loop for each, over the rows that it takes. So no
-- branch has to guess where a row goes, and each loop is short enough for a CPU to overlap its rows.
local MapCode = require("emit.map_code")
local expr = require("expr")
local flows = require("emit.flows")
local graph = require("graph")
local groups = require("emit.groups")
local lists = require("lists")
local outputs = require("emit.outputs")
local template = require("template")

local output_loops = {}

---Each loop looks at every row, so past this many one guess for each row costs less.
local MOST_OUTPUTS = 8

---Whether a map may end in this way.
---@param map Map
---@return boolean
function output_loops.suit(map)
    local may_cancel = graph.catches(map, "errors")
    local fans_out = graph.first_fan_out(map)
    local share_a_flow = #graph.fed_flows(map) < #map.outputs
    -- Only rows that come straight from a reader each have a line, by which to tell whose error is the earliest.
    local may_reorder_errors = not map.main.source and (#map.outputs > 1 or map.outputs[1].where)
    return not (may_cancel or fans_out or share_a_flow or may_reorder_errors or #map.outputs > MOST_OUTPUTS)
end

---Adds a stage that tests the outputs' conditions. The rows that none takes leave there, as at a `where`.
---@param stages Stages
---@param ordinary Output[]
---@return table<Output, string>  A C test of `rows[r]`, for each that may not take all the rows that are left.
local function route(stages, ordinary)
    local code, tests, flags = stages.code, {}, {}
    for index, output in ipairs(ordinary) do
        if output.where then
            local flag = "goes_to_" .. index
            table.insert(stages.members, ("bool %s;"):format(flag))
            code:line("row->%s = %s;", flag, expr.emit_condition(output.where, code))
            table.insert(flags, "row->" .. flag)
            tests[output] = #ordinary > 1 and "rows[r]." .. flag or nil
        end
    end
    code.is_wide = code.is_wide or stages.map.routes_wide
    outputs.count_null_conditions(stages, code)
    if #flags < #ordinary then
        stages:end_stage()
    else
        stages:note_step(nil, code)
        stages:end_stage("filtered", #flags > 0 and ("(%s)"):format(table.concat(flags, " | ")) or "false")
    end
    return tests
end

---@param stages Stages
---@param output Output
---@return string  A C test of `rows[r]`.
local function is_caught(stages, output)
    local fates = lists.map(assert(output.catches), function(kind)
        return ("(rows[r].fate == %s)"):format(MapCode.fate_of(kind))
    end)
    return stages.is_sifted and table.concat(fates, " | ") or "false"
end

---@param stages Stages
---@param output Output
---@param test? string
local function add_loop(stages, output, test)
    local layout, flow, is_catching = stages.layout, assert(output.flow), output.catches ~= nil
    stages.code = stages:new_code(nil, is_catching)
    local is_computed = outputs.make(output, stages.code)

    local holes = stages:rows_of(is_catching)
    holes.row, holes.test = layout:row(flow), test
    holes.make = stages:define_stage(output, "make", ("struct %s *restrict out"):format(holes.row))
    holes.take = layout:name(flow, "take") .. "(chunk, next)"
    if layout.can_refuse[flow] then
        holes.take = ("if (!%s)\ntn_row_error(chunk, next->origin)"):format(holes.take)
        stages.can_fail = true
    end
    local fold = flow.sinks[1] and flow.sinks[1].kind == "group" and groups.folder(flow.sinks[1], layout)
    holes.fold = fold and ("out = %s(chunk, made, (size_t)(out - made));"):format(fold) or ""

    holes.choose = test and template.render("map.choose", holes) or ""
    holes.from, holes.to = test and "0" or "first", test and "chosen_count" or "stop"
    holes.chosen = test and "chosen[i]" or holes.index
    holes.release = output.is_wide and stages:release() or ""
    local computed = output.is_wide and "map.make_wide_then_take" or "map.make_then_take"
    holes.body = template.render(is_computed and computed or "map.make_and_take", holes)
    holes.relieve = flows.is_ordered(stages.map) and "tn_chunk_release(chunk, NULL);" or ""
    stages:add_loop(template.render("map.output", holes))
end

---@param stages Stages
function output_loops.add(stages)
    local all = stages.map.outputs
    local tests = route(stages, lists.filter(all, outputs.is_ordinary))
    stages:mark_outputs()
    for _, output in ipairs(all) do
        add_loop(stages, output, output.catches and is_caught(stages, output) or tests[output])
    end
end

return output_loops
