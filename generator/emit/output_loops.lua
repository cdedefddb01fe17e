-- The end of a map whose outputs are independent: a loop for each, over the rows that it takes. So no
-- branch has to guess where a row goes, and each loop is short enough for a CPU to overlap its rows.
local MapCode = require("emit.map_code")
local expr = require("expr")
local graph = require("graph")
local groups = require("emit.groups")
local lists = require("lists")
local outputs = require("emit.outputs")
local template = require("template")

local output_loops = {}

---Each loop looks at every row, so past this many one guess for each row costs less.
local MOST_OUTPUTS = 8

---They are not if a row may have to be cancelled in all of them, if a join fans out, or if two of them feed one flow.
---@param map Map
---@return boolean
function output_loops.suit(map)
    local fans_out = lists.index_of(lists.pluck(map.steps, "match"), "all")
    local are_independent = not graph.catches(map, "errors") and not fans_out and #graph.fed_flows(map) == #map.outputs
    return are_independent and #map.outputs <= MOST_OUTPUTS
end

---Adds a stage that tests the outputs' conditions, and leaves the rows that none takes.
---@param stages Stages
---@param ordinary Output[]
---@return table<Output, string>  A C test of `rows[r]`, for those that do not take all that is alive.
local function route(stages, ordinary)
    local code, tests, flags = stages.code, {}, {}
    for index, output in ipairs(ordinary) do
        if output.where then
            local flag = "goes_to_" .. index
            table.insert(stages.members, ("bool %s;"):format(flag))
            code:line("row->%s = %s;", flag, expr.emit_condition(output.where, code))
            flags[#flags + 1], tests[output] = "row->" .. flag, #ordinary > 1 and "rows[r]." .. flag or nil
        end
    end
    if #flags < #ordinary then
        stages:end_stage()
    else
        stages:note_step(nil, code)
        local any_takes = { kind = "where", place = stages.map.place, bindings = {} }
        stages:end_stage(any_takes, #flags > 0 and ("(%s)"):format(table.concat(flags, " | ")) or "false")
    end
    return tests
end

---@param stages Stages
---@param output Output
---@param test? string
local function add_loop(stages, output, test)
    local layout, flow = stages.layout, assert(output.flow)
    local row = layout:row(flow)
    stages.code = stages:new_code(nil, output.catches ~= nil)
    local is_computed = outputs.make(output, stages.code)
    local holes = stages:rows_of(output.catches ~= nil)
    holes.row, holes.test, holes.take = row, test, layout:name(flow, "take")
    holes.make = stages:define_stage(output, "make", ("struct %s *restrict out"):format(row))
    holes.refused = layout.can_refuse[flow] and "tn_row_error(chunk, next->origin);" or "continue;"
    stages.can_fail = stages.can_fail or layout.can_refuse[flow]
    local fold = flow.sinks[1] and flow.sinks[1].kind == "group" and groups.folder(flow.sinks[1], layout)
    holes.fold = fold and ("out = %s(chunk, made, (size_t)(out - made));"):format(fold) or ""
    holes.choose = template.render(test and "map.choose_some" or "map.choose_all", holes)
    holes.body = template.render(is_computed and "map.make_then_take" or "map.make_and_take", holes)
    table.insert(stages.loops, template.render("map.output", holes))
end

---@param stages Stages
function output_loops.add(stages)
    local all = stages.map.outputs
    local tests = route(stages, lists.filter(all, outputs.is_ordinary))
    for _, output in ipairs(all) do
        local fates = lists.map(output.catches or {}, function(kind)
            return ("(rows[r].fate == %s)"):format(MapCode.fate_of(kind))
        end)
        add_loop(
            stages,
            output,
            output.catches and (stages.is_sifted and table.concat(fates, " | ") or "false") or tests[output]
        )
    end
end

return output_loops
