-- `a.* is not distinct from b.*`: the same test of each pair of columns that have one name.
local coerce = require("expr.coerce")
local lists = require("lists")

local whole_rows = {}

---Pairs names that are spelt alike, and then those that differ only in letter case, where that leaves no choice.
---@param left Selected[]
---@param right Selected[]
---@return table<Selected, Selected>  In both directions.
local function pair_up(left, right)
    local partners = {}
    for _, key_of in ipairs({ tostring, string.lower }) do
        local function unpaired(columns)
            local by_key = {}
            for _, column in ipairs(columns) do
                if not partners[column] then
                    by_key[key_of(column.name)] = by_key[key_of(column.name)] == nil and column
                end
            end
            return by_key
        end
        local others = unpaired(right)
        for key, column in pairs(unpaired(left)) do
            if column and others[key] then
                partners[column], partners[others[key]] = others[key], column
            end
        end
    end
    return partners
end

---@param call Call
---@param stars Star[]
---@param sides Selected[][]
---@return Expr?
function whole_rows.compare(call, stars, sides)
    local partners, errors_before = pair_up(sides[1], sides[2]), call.report.error_count
    for index, star in ipairs(stars) do
        local alone = lists.map(sides[index], function(column)
            return not partners[column] and column.name or nil
        end)
        if #alone > 0 then
            local listed = table.concat(alone, ", ", 1, math.min(#alone, 10)) .. (#alone > 10 and ", ..." or "")
            local message = "rows are compared by column name, and '%s' has no %s; write %s.* exclude (%s)"
            call:refuse(star, message, stars[3 - index].flow, listed, star.flow, listed)
        end
    end
    local tests = lists.map(sides[1], function(own)
        local other = partners[own]
        if other and not coerce.common_type(own.expr.type, other.expr.type) then
            local message = "cannot compare '%s', which is %s in '%s' and %s in '%s'; exclude or replace it"
            return call:refuse(
                call,
                message,
                own.name,
                own.expr.type.name,
                stars[1].flow,
                other.expr.type.name,
                stars[2].flow
            )
        end
        return other and call:check({ own.expr, other.expr })
    end)
    if call.report.error_count > errors_before then
        return nil
    elseif #tests == 0 then
        return call:refuse(call, "no column is left to compare")
    end
    return call:delegate_all("and", tests)
end

return whole_rows
