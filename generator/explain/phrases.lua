-- The words for the parts of a job, which its plan and its picture share.
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")

local phrases = {}

---@param ref Expr
---@return string
local function full_name(ref)
    return ref.ref.qualifier and ref.ref.qualifier .. "." .. ref.name or ref.name
end

---@param e Expr
---@return string
function phrases.expression(e)
    return expr.show(e, full_name)
end

---@param exprs Expr[]
---@return string
local function listed(exprs)
    return table.concat(lists.map(exprs, phrases.expression), ", ")
end

---Never a URL or a query, which may hold what is private.
---@param endpoint Endpoint
---@return string
function phrases.endpoint(endpoint)
    local where = endpoint.options.table or endpoint.options.path
    return where and ("%s %s"):format(endpoint.format.name, where) or endpoint.format.name
end

---@param flow Flow
---@param job Job
---@return string?  Where it comes from or goes to.
function phrases.ends(flow, job)
    if flow.members then
        return "union of " .. table.concat(lists.pluck(flow.members, "name"), ", ")
    end
    local own = lists.map(job.endpoints, function(endpoint)
        return endpoint.flow == flow.name and phrases.endpoint(endpoint) or nil
    end)
    return #own > 0 and table.concat(own, ", ") or nil
end

---@param step Step
---@return boolean
function phrases.must_scan(step)
    return step.kind == "join" and step.word ~= "cross_join" and #graph.indexed(step) == 0
end

---How a join finds its matches.
---@param step Step
---@return string[]
local function join_details(step)
    local details = lists.map(graph.indexed(step), function(key)
        local role = key == step.low and "range: %s <= %s"
            or key == step.high and "range: %s >= %s"
            or key.nulls_match and "key: %s is not distinct from %s"
            or "key: %s = %s"
        return role:format(phrases.expression(key.stored), phrases.expression(key.probe))
    end)
    if phrases.must_scan(step) then
        table.insert(
            details,
            ("must scan all of %s for each row: 'on' has no equality or range to index"):format(step.name)
        )
    end
    details[#details + 1] = step.on_load and "loads only: " .. phrases.expression(step.on_load)
    details[#details + 1] = step.condition and "tests each: " .. phrases.expression(step.condition)
    return details
end

---@param step Step
---@return string heading
---@return string[] details
function phrases.step(step)
    if step.kind == "join" then
        local alias = step.name ~= step.lookup.name and " as " .. step.name or ""
        local match = step.word ~= "cross_join" and ", match " .. step.match or ""
        return ("%s %s%s%s"):format(step.word, step.lookup.name, alias, match), join_details(step)
    elseif step.kind == "let" then
        return "let",
            lists.map(step.bindings, function(binding)
                return ("%s = %s"):format(binding.name, phrases.expression(binding.expr))
            end)
    end
    return ("%s %s"):format(step.kind, listed(step.key or { step.condition })), {}
end

---Which rows an output takes, and what it does with them.
---@param output Output
---@return string[]
function phrases.output(output)
    local shape, said = output.shape or { order_by = {} }, {}
    local order = lists.map(shape.order_by, function(key)
        return phrases.expression(key.expr) .. (key.descending and " desc" or "")
    end)
    said[#said + 1] = output.catches and "catch " .. table.concat(output.catches, ", ")
    said[#said + 1] = output.where and "where " .. phrases.expression(output.where)
    said[#said + 1] = shape.group_by and (#shape.group_by > 0 and "group by " .. listed(shape.group_by) or "one group")
    said[#said + 1] = shape.distinct and "distinct" or nil
    said[#said + 1] = #order > 0 and "order by " .. table.concat(order, ", ") or nil
    said[#said + 1] = shape.limit and "limit " .. shape.limit
    return said
end

return phrases
