-- The C of windows that have `over` (tenon/window/frame.h): what each needs of a row, and what it gives for one.
local accumulators = require("expr.accumulators")
local lists = require("lists")
local modifiers = require("expr.modifiers")
local nodes = require("expr.nodes")
local rows = require("c.rows")
local types = require("types")

local evaluators = {}

---What one window's C is written with. The current row is `row`, and its number from 0 is `index`.
---@class Pass
---@field code Code
---@field frame string  Its `tn_frame *`.
---@field bounds fun(): string, string  Where the current row's frame starts and ends.
---@field peers fun()  Has the current row's peers found.
---@field aggregate fun(needs: {state?: boolean, merge?: boolean, compare?: boolean}): string, string
---                 Defines its tn_frame_aggregate. Gives a pointer to that, and the tag of its state's struct.

---It passes on members, as an accumulator does, and the pipeline that reads them makes the result, which may fail.
---@class Evaluator
---@field members fun(call: Expr): table<string, Type>
---@field result fun(state: State, call: Expr, code: Code): Value
---@field operands? fun(call: Expr, values: Value[]): string?, Value[]  When a row does not count, and what to pack.
---@field evaluate fun(state: State, call: Expr, pass: Pass)  Sets the members for the current row.

---@param number string  A C expression.
---@param needs_peers? boolean
---@return Evaluator
local function numbering(number, needs_peers)
    return {
        members = function()
            return { number = types.int }
        end,
        result = function(state)
            return { type = types.int, value = state.number }
        end,
        evaluate = function(state, _, pass)
            if needs_peers then
                pass.peers()
            end
            pass.code:line("%s = %s;", state.number, number)
        end,
    }
end

evaluators.row_number = numbering("index + 1")
evaluators.rank = numbering("window->first_peer + 1", true)
evaluators.dense_rank = numbering("window->peer_groups", true)

---@param value Value
---@return Value
local function with_null_flag(value)
    return { type = value.type, value = value.value, null = value.null or "false" }
end

---Gives the value of one row.
---@param find fun(call: Expr, pass: Pass, rank: fun(index: string): string): string, string, string
---       The arguments of tn_frame_pick(). `rank` gives the number of rows that count before one.
---@param has_default? boolean  Its second operand is a default. Otherwise any such is null where a filter fails.
---@return Evaluator
local function picker(find, has_default)
    return {
        members = function(call)
            return { kept = call.type, absent = types.bool }
        end,
        result = function(state, call)
            return { type = call.type, value = state.kept, null = state.absent }
        end,
        operands = function(call, values)
            local skipped = call.shape.ignore_nulls and values[1] or not has_default and values[2]
            return skipped and skipped.null or nil,
                lists.map({ values[1], has_default and values[2] or nil }, with_null_flag)
        end,
        evaluate = function(state, call, pass)
            local code, target = pass.code, { type = call.type, value = state.kept, null = state.absent }
            local has_second = #accumulators.operands(call) > 1
            local function rank(index)
                local all_count = not call.shape.ignore_nulls and (has_default or not has_second)
                return all_count and index or ("tn_frame_count_before(%s, %s)"):format(pass.frame, index)
            end
            local picked = code:temp("picked")
            code:line(
                "const char *const %s = tn_frame_pick(%s, %s, %s, %s);",
                picked,
                pass.frame,
                find(call, pass, rank)
            )
            code:line("if (%s) {", picked)
            rows.unpack({ target }, picked, code)
            code:line("} else {")
            if has_default and has_second then -- The default follows the row's own value.
                rows.unpack({ target, target }, ("tn_frame_values(%s, row)"):format(pass.frame), code)
            else
                rows.assign(target, rows.null(call.type), code)
            end
            code:line("}")
        end,
    }
end

---@param direction integer
---@return Evaluator
local function shifted(direction)
    return picker(function(call, _, rank)
        local given = nodes.constant_int(modifiers.parts(call).args[2]) or 1
        local offset = direction * math.max(-modifiers.FARTHEST, math.min(given, modifiers.FARTHEST))
        local found = offset > 0 and ("%s + %d"):format(rank("index + 1"), offset - 1)
            or ("%s - %d"):format(rank("index"), -offset)
        return found, "0", "window->count"
    end, true)
end

evaluators.lag, evaluators.lead = shifted(-1), shifted(1)

evaluators.first = picker(function(_, pass, rank)
    local start, finish = pass.bounds()
    return rank(start), start, finish
end)

evaluators.last = picker(function(_, pass, rank)
    local start, finish = pass.bounds()
    return rank(finish) .. " - 1", start, finish
end)

---@param values Value[]
---@return string?
---@return Value[]
local function values_unless_null(_, values)
    local nulls = lists.pluck(values, "null")
    return #nulls > 0 and table.concat(nulls, " || ") or nil,
        lists.map(values, function(value)
            return { type = value.type, value = value.value }
        end)
end

---@param accumulator Accumulator
---@return Evaluator
function evaluators.of_accumulator(accumulator)
    return {
        members = accumulator.members,
        result = accumulator.result,
        operands = values_unless_null,
        evaluate = function(state, call, pass)
            local start, finish = pass.bounds()
            local is_distinct, slides = call.shape.distinct, call.shape.over.frame.first > -math.huge
            local aggregate, tag = pass.aggregate({ state = true, merge = slides, compare = is_distinct })
            local totals, name =
                pass.code:temp("totals"), is_distinct and "slide_distinct" or slides and "slide" or "grow"
            local arguments =
                table.concat({ pass.frame, aggregate, slides and start .. ", " .. finish or finish }, ", ")
            pass.code:line("const struct %s *const %s = tn_frame_%s(%s);", tag, totals, name, arguments)
            local members = accumulator.members(call)
            for _, member in ipairs(lists.keys(members)) do
                pass.code:line("%s = %s;", state[member], accumulators.read(totals .. "->" .. member, members[member]))
            end
        end,
    }
end

---The plan sorts a whole partition by the value, so that its median needs no memory.
---@type Evaluator
evaluators.median = {
    members = function(call)
        return { low = call.args[1].type, high = call.args[1].type, absent = types.bool }
    end,
    result = accumulators.midpoint,
    operands = values_unless_null,
    evaluate = function(state, call, pass)
        local code, middle = pass.code, pass.code:temp("middle")
        local found = call.shape.over.frame == modifiers.WHOLE_FRAME
                and ("tn_frame_middle_of_sorted(%s, sizeof %s, window->count)"):format(pass.frame, state.low)
            or ("tn_frame_middle(%s, %s, %s, %s)"):format(pass.frame, pass.aggregate({ compare = true }), pass.bounds())
        code:line("const tn_middle %s = %s;\n%s = !%s.low;", middle, found, state.absent, middle)
        code:line("%s = %s = 0;\nif (%s.low && %s.high) {", state.low, state.high, middle, middle)
        for _, side in ipairs({ "low", "high" }) do
            code:line("memcpy(&%s, %s.%s, sizeof %s);", state[side], middle, side, state[side])
        end
        code:line("}")
    end,
}

return evaluators
