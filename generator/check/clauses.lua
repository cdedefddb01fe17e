-- Checks what an output does to its rows as a whole: `group_by`, `having`, `qualify`, `distinct` and `order_by`.
local Scope = require("check.scope")
local diagnostics = require("diagnostics")
local expr = require("expr")
local graph = require("graph")
local lists = require("lists")
local modifiers = require("expr.modifiers")

---@param selected Selected[]
---@param name string
---@return Expr?
local function own_column(selected, name)
    local column = lists.find(selected, function(each)
        return each.name == name
    end) or lists.find(selected, function(each)
        return each.name:lower() == name:lower()
    end)
    return column and column.expr
end

---@param e Expr
---@return Expr?  A window in it that has no `over`.
local function bare_window(e)
    return graph.find(e, function(node)
        return node.kind == "window" and not modifiers.over(node)
    end)
end

---@param e Expr
---@return Expr?
local function aggregate_or_window(e)
    return graph.find_kind(e, "aggregate") or graph.find_kind(e, "window")
end

---What the name of an output's column stands for, unless that cannot be known where it is used.
---@param own? Expr
---@param place Place
---@param inside? Inside
---@param report Report
---@return Expr?
local function usable(own, place, inside, report)
    local inner = own and inside and inside.kind == "aggregate" and aggregate_or_window(own)
    if inside and inner then
        report:error(place, "this stands for a use of '%s', which cannot stand inside '%s'", inner.name, inside.name)
    end
    return own
end

---A term of `group_by` or `order_by`, which may be a column's name or its number.
---@param ast table
---@param selected Selected[]
---@param scope MapScope
---@param is_order boolean  There, as in SQL, the output's own names come first.
---@return Expr?
local function check_term(ast, selected, scope, is_order)
    local place, report = ast.place, scope.context.report
    local function alias(name, column, at, inside)
        return not column and usable(own_column(selected, name), at, inside, report) or nil
    end
    local number = place.text:sub(place.from, place.to):match("^%d+$")
    local term = is_order and ast.kind == "name" and not ast.qualifier and own_column(selected, ast.name) or nil
    if number then
        term = (selected[tonumber(number)] or {}).expr
        if not term then
            report:error(place, "a number here stands for a column, from 1 to %d", #selected)
        end
    else
        term = term or expr.check(ast, scope:for_checker(is_order, alias), report)
    end
    if term and (is_order and bare_window or aggregate_or_window)(term) then
        report:error(place, "this is known only after the rows are %s", is_order and "sorted" or "grouped")
        return nil
    end
    -- A sort key that is a column takes its type with it, once `into` has had its say.
    return is_order and lists.index_of(lists.pluck(selected, "expr"), term) and term or Scope.typed(term)
end

---@param e Expr
---@param known Expr[]
---@return Expr?  A column that `e` reads outside aggregates and outside any of `known`.
local function stray_ref(e, known)
    local is_known = lists.find(known, function(each)
        return expr.same(each, e)
    end)
    if is_known or e.kind == "aggregate" then
        return nil
    end
    for _, arg in ipairs(e.args or {}) do
        local stray = stray_ref(arg, known)
        if stray then
            return stray
        end
    end
    return e.kind == "ref" and e or nil
end

---`having` or `qualify`. A name that both the map and the output have is the map's inside a call that takes the map's
---rows. Elsewhere it must have one meaning.
---@param text? string
---@param place Place
---@param selected Selected[]
---@param keys? Expr[]  Of the groups, if there are any.
---@param scope MapScope
---@return Expr?
local function check_filter(text, place, selected, keys, scope)
    local report = scope.context.report
    local function alias(name, column, at, inside)
        local own, ref = own_column(selected, name), column and scope:ref(column, at)
        local is_in_reach = ref and (not keys or (inside or {}).kind == "aggregate" or not stray_ref(ref, keys))
        if own and ref and is_in_reach and not inside and not expr.same(own, ref) then
            report:error(
                at,
                "'%s' is both a column of the output and what that is made from; rename the output's",
                name
            )
        end
        return not is_in_reach and usable(own, at, inside, report) or nil
    end
    local ast = text and expr.parse(text, place, report)
    return ast and expr.check_condition(ast, scope:for_checker(true, alias), report) or nil
end

---@param exprs Expr[]
---@param find fun(e: Expr, ...: any): Expr?
---@param ... any  Its other arguments.
---@return Expr?
local function first_found(exprs, find, ...)
    for _, e in ipairs(exprs) do
        local found = find(e, ...)
        if found then
            return found
        end
    end
    return nil
end

---Reports windows in clauses that come before they are known, and clauses that `where` would do for.
---@param clauses Clauses
---@param all Expr[]
---@param place Place
---@param report Report
local function check_stages(clauses, all, place, report)
    local having, qualify, bare = clauses.having, clauses.qualify, first_found(all, bare_window)
    if having and graph.find_kind(having, "window") then
        report:error(diagnostics.within(place, "having"), "windows are known only after 'having'; use 'qualify'")
    elseif having and not clauses.group_by then
        report:error(diagnostics.within(place, "having"), "'having' needs 'group_by' or an aggregate; use 'where'")
    end
    local late = qualify and bare_window(qualify)
    if late then
        report:error(late.place, "with no 'over', %s is known only after 'qualify'; add over (order by ...)", late.name)
    elseif qualify and not first_found(all, graph.find, modifiers.over) then
        local other = clauses.group_by and "having" or "where"
        report:error(diagnostics.within(place, "qualify"), "'qualify' needs a window with 'over'; use '%s'", other)
    end
    if clauses.distinct and bare then
        report:error(bare.place, "%s cannot stand with 'distinct'; use it in a map of this output", bare.name)
    end
end

---@param given table
---@param selected Selected[]
---@param place Place
---@param scope MapScope
---@return Clauses?
return function(given, selected, place, scope)
    local report = scope.context.report
    local clauses = { distinct = given.distinct, limit = given.limit }
    clauses.order_by = lists.map(given.order_by or {}, function(text)
        local order = expr.parse_order(text, place, report)
        local term = order and check_term(order.ast, selected, scope, true)
        return order and term and { expr = term, descending = order.descending, nulls_first = order.nulls_first }
    end)
    local keys = lists.map(given.group_by or {}, function(text)
        local ast = expr.parse(text, place, report)
        return ast and check_term(ast, selected, scope, false)
    end)

    local all = lists.extend(lists.pluck(selected, "expr"), lists.pluck(clauses.order_by, "expr"))
    local function keys_if_grouped()
        return (#keys > 0 or first_found(all, graph.find_kind, "aggregate")) and keys or nil
    end
    for _, clause in ipairs({ "having", "qualify" }) do
        clauses[clause] = check_filter(given[clause], place, selected, keys_if_grouped(), scope)
        all[#all + 1] = clauses[clause]
    end
    clauses.group_by = keys_if_grouped()
    for _, e in ipairs(clauses.group_by and #keys == #(given.group_by or {}) and all or {}) do
        local stray = stray_ref(e, keys)
        if stray then
            local message =
                "'%s' can differ within a group: add it to 'group_by', or use an aggregate such as first(%s)"
            report:error(stray.place, message, stray.name, stray.name)
        end
    end
    check_stages(clauses, all, place, report)
    local has_window = first_found(all, graph.find_kind, "window")
    return (clauses.group_by or #clauses.order_by > 0 or clauses.distinct or clauses.limit or has_window) and clauses
        or nil
end
