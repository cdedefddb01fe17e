-- Warns of the parts of a sound spec that can do nothing.
local diagnostics = require("diagnostics")
local effects = require("effects")
local graph = require("graph")
local lists = require("lists")

---@param map Map
---@param leaving Leaving
---@return boolean
local function has_step(map, leaving)
    return lists.index_of(lists.pluck(map.steps, "leaves_as"), leaving) ~= nil
end

---For each kind of catch, why a map gives it no rows, if it gives none.
---@type table<string, fun(map: Map): string?>
local WHY_EMPTY = {
    unmatched = function(map)
        return not has_step(map, "unmatched") and "the map has no inner_join" or nil
    end,
    duplicates = function(map)
        return not has_step(map, "duplicates") and "the map has no unique" or nil
    end,
    filtered = function(map)
        local takes_all = not has_step(map, "filtered")
            and lists.find(map.outputs, function(output)
                return not output.catches and not output.where
            end)
        return takes_all and ("the map has no where, and '%s' takes every row"):format(takes_all.name) or nil
    end,
    errors = function(map)
        local has_keys = #lists.pluck(map.outputs, "clauses") > 0 -- The plan has yet to add those to the map.
        return not has_keys and not effects.map_can_fail(map) and "nothing in the map can fail" or nil
    end,
}

---@param job Job
---@param report Report
return function(job, report)
    local looked_up = {}
    local function note_lists(parent)
        for _, list in ipairs(parent.lists or {}) do
            looked_up[list.flow] = true
            note_lists(list)
        end
    end
    lists.map(job.endpoints, note_lists)
    for _, map in ipairs(job.maps) do
        for _, lookup in ipairs(lists.pluck(map.steps, "lookup")) do
            looked_up[lookup] = true
        end
        for _, output in ipairs(map.outputs) do
            for _, kind in ipairs(output.catches or {}) do
                local why = WHY_EMPTY[kind](map)
                if why then
                    report:warning(
                        diagnostics.within(output.place, kind),
                        "catching '%s' can get no rows: %s",
                        kind,
                        why
                    )
                end
            end
        end
    end
    for _, flow in ipairs(job.flows) do
        local is_input = flow.source or flow.members
        if #flow.maps + #flow.sinks == 0 and not looked_up[flow] and not graph.is_guarded(flow) then
            local message = is_input and "nothing reads the input '%s'" or "'%s' has no 'to', and no map reads it"
            report:warning(flow.place, message, flow.name)
        end
    end
end
